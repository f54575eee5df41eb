"""A shop with a policy, and a person at its Policy pages without a browser."""

import html
import re

from tests.support import chat

POLICY = """
defaults: {destructive: allow}
rules:
- {id: small, match: refund, action: allow, when: args.amount <= 50}
- {id: large, match: refund, action: ask, when: args.amount > 100, reason: payments}
- {id: watched, match: ship, action: deny, mode: shadow}
"""
MAP = "capabilities:\n- {name: Refunds, tools: [refund], money: {tool: refund, field: amount}}\n"


def open_shop(greenroom, *more, policy=POLICY):
    """Refunds of 20, 120 and 300, one without an amount, and a shipment."""
    refunds = [
        chat("get_order", ("refund", {"amount": amount}), id=f"refund-{amount}", agent="till")
        for amount in (20, 120, 300)
    ]
    blank = chat(("refund", {}), id="refund-blank", agent="till")
    greenroom.load(*refunds, blank, chat("ship", id="shipment", agent="depot"), *more)
    greenroom.write("map.yaml", MAP)
    greenroom("policy", "apply", "-f", greenroom.write("draft.yaml", policy))


def rules_of(greenroom):
    return {rule["id"]: rule for rule in greenroom.json("policy", "show")["rules"]}


def words(markup):
    """A page's text, as one line."""
    inline = re.sub(r"</?(?:strong|code|mark|a|bdi)\b[^>]*>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())


class Desk:
    def __init__(self, edge, token):
        self._edge, self._token = edge, token

    def get(self, path="", status=200):
        return self._send("GET", path, status)

    def post(self, path, status=200, /, **form):
        return self._send("POST", path, status, data=form)

    def _send(self, method, path, status, **options):
        response = self._edge.send(
            method, f"/studio/policy{path}", self._token, follow_redirects=True, **options
        )
        assert response.status_code == status, words(response.text)
        self.path = response.url.path.removeprefix("/studio/policy")
        return response.text
