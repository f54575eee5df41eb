"""A shop under four eyes, and its admins at the command line."""

import json
import os
from unittest import mock

TOOLS = """
sources:
  pay: {python: tools/pay.py}
functions:
  pay.refund: {class: destructive}
  pay.charge: {class: write}
  pay.lookup: {class: read, untrusted: true, level: confidential}
"""
PAY = """
from pathlib import Path

def refund(amount: int) -> str:
    Path("refunded").write_text(str(amount))
    return "done"

def charge(amount: int) -> str:
    return "done"

def lookup() -> str:
    return "found"
"""
POLICY = """
four_eyes: true
rules:
- {id: big, match: pay.refund, action: deny, when: args.amount > 100}
- {id: charges, match: pay.charge, action: ask, confirm: amount, deciders: ["team:finance"]}
"""
FLOW = "steps: [{id: pay, tool: %s, with: {amount: 500}}]"


class Admin:
    """`greenroom`, with a token."""

    def __init__(self, greenroom, token):
        self._greenroom, self.token = greenroom, token

    def __call__(self, *words, **options):
        with mock.patch.dict(os.environ, GREENROOM_TOKEN=self.token):
            return self._greenroom(*words, **options)

    def json(self, *words, **options):
        return json.loads(self("--json", *words, **options).stdout)

    def add_admin(self, name, *options):
        added = self.json("user", "add", name, "--role", "admin", *options)
        return Admin(self._greenroom, added["token"])

    def proposes(self, *words):
        """The id of the request, which must wait."""
        saved = self.json(*words)
        assert saved["status"] == "pending", saved
        return saved["change"]

    def is_refused(self, change):
        """Why they cannot approve it."""
        return " ".join(self("change", "approve", change, code=2).output.split())


class Office:
    """`ann`, `bo` and `cy` were admins before four eyes began. Only `cy` lacks `content`."""

    def __init__(self, greenroom):
        self.write, self.folder, self.owner = (
            greenroom.write,
            greenroom.folder,
            Admin(greenroom, ""),
        )
        self.write("plugin.yaml", "name: shop")
        self.write("tools.yaml", TOOLS)
        self.write("tools/pay.py", PAY)
        self.write("flows/till.yaml", FLOW % "pay.refund")
        self.ann, self.bo = (self.owner.add_admin(name, "--content") for name in ("ann", "bo"))
        self.cy = self.owner.add_admin("cy")
        self.owner("policy", "apply", "-f", self.write("policy.yaml", POLICY))

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text
        self.write(file, text.replace(old, new))

    def rules(self):
        return {rule["id"]: rule for rule in self.owner.json("policy", "show")["rules"]}

    def decision(self, function, amount):
        args = json.dumps({"amount": amount})
        return self.owner.json("policy", "check", function, "--args", args)["decision"]

    def waiting(self):
        return self.owner.json("change", "list")["changes"]
