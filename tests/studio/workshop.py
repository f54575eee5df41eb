"""A plugin whose jobs take every kind of step, for the Inbox, the bench and the debugger."""

import html
import json
import re
import time

FILES = {
    "tools.yaml": """
sources:
  shop: {python: shop.py}
functions:
  shop.look: {class: read}
  shop.hold: {class: read}
  shop.ship: {class: write, timeout: 0.3s}
  shop.refund: {class: destructive}
  shop.wipe: {class: destructive}
""",
    "shop.py": '''
import os, time

def look(order: str):
    return {"order": order, "total": 140}

def refund(order: str, amount: float):
    with open(LEDGER, "a") as ledger:
        print(order, file=ledger)
    return "refunded"

def wipe(order: str):
    return "wiped"

def ship():
    time.sleep(2)

def hold():
    """Until the test lets it go."""
    while not os.path.exists(LEDGER):
        time.sleep(0.02)

def guard(call):
    return {"block": "not that one"} if call["args"]["order"] == "locked" else None
''',
    "agents/desk.yaml": """
description: Answers about orders.
model: scripted
tools: [shop.*]
agents: [clerk]
questions: true
hooks: {before: [{python: "shop.py:guard", match: shop.refund}]}
script:
  - match: 'refund (?P<id>.+)'
    turns:
      - {call: shop.look, with: {order: "${id}"}, as: order}
      - call: shop.refund
        with: {order: "${id}", amount: "${order.total}"}
        on_error: [{say: "No refund: ${error}"}]
      - say: Refunded ${id}.
  - match: tidy
    turns:
      - {call: greenroom.agent.clerk, with: {input: A-1}}
      - {call: shop.wipe, with: {order: A-1}, on_error: [{say: I may not.}]}
      - say: Tidied.
  - match: choose
    turns:
      - {call: greenroom.ask, with: {question: "Which colour?"}, as: colour}
      - say: It is ${colour}.
  - match: again
    earlier: hello
    turns: [{say: Hello again.}]
  - turns: [{say: Hello.}]
""",
    "agents/clerk.yaml": """
model: scripted
tools: [shop.look]
script:
  - turns:
      - {call: shop.look, with: {order: "${input}"}}
      - say: It is there.
""",
    "flows/echo.yaml": """
description: Gives its input back.
input:
  type: object
  required: [name, count]
  properties:
    name: {type: string, description: As on the parcel.}
    count: {type: integer, minimum: 1}
    price: {type: number}
    rush: {type: boolean}
    size: {enum: [small, 2], default: small}
    codes: {type: array, items: {type: integer}}
    days: {type: array, items: {enum: [mon, tue]}}
steps: [{id: same, value: "${input}"}]
""",
    "flows/nested.yaml": """
input: {type: object, properties: {to: {type: object}}}
steps: [{id: same, value: "${input}"}]
""",
    "flows/route.yaml": """
steps:
  - id: carrier
    question: How does it travel?
    schema:
      type: object
      required: [by, boxes]
      properties: {by: {enum: [air, road]}, boxes: {type: integer}}
""",
    "flows/review.yaml": """
steps:
  - {id: order, tool: shop.look, with: {order: A-1}}
  - id: sign_off
    approval: Release A-1?
    details: {total: "${steps.order.total}"}
    deadline: 50m
    deciders: [admins]
    not_starter: true
""",
    "flows/send.yaml": "steps: [{id: parcel, tool: shop.ship}]",
    "flows/nap.yaml": "steps: [{id: rest, wait: 1h}]",
    "flows/slow.yaml": """
steps:
  - {id: first, agent: clerk, with: A-1}
  - {id: second, tool: shop.hold}
result: let go
""",
    "rules.yaml": """
rules:
  - {id: rule-watch, match: shop.look, action: deny, mode: shadow}
  - {id: rule-keep, match: shop.wipe, action: deny, when: "args.order != ''"}
  - {id: rule-money, match: shop.refund, action: ask, confirm: amount, reason: Money leaves}
""",
}


def write_workshop(greenroom):
    for name, text in FILES.items():
        greenroom.write(name, text.replace("LEDGER", repr(str(greenroom.folder / "ledger"))))
    greenroom("policy", "apply", "-f", "rules.yaml")


def text_of(response):
    """What a reader sees of a page's main part, with single spaces."""
    main = response.text.rpartition("<main")[2]
    inline = re.sub(r"</?(code|bdi|a|strong)\b[^>]*>", "", main)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())


class Workshop:
    """The studio over HTTP, as a user of `tokens`."""

    def __init__(self, greenroom, tokens, edge):
        write_workshop(greenroom)
        self.greenroom, self.tokens, self.edge = greenroom, tokens, edge

    def call(self, operation, who="chief", **request):
        return self.edge.call(operation, self.tokens[who], **request)

    def get(self, address, who="chief", status=200):
        response = self.edge.send("GET", address, self.tokens[who])
        assert response.status_code == status, response.text
        return response

    def read(self, address, who="chief", status=200):
        return text_of(self.get(address, who, status))

    def post(self, address, form, who="chief", status=303):
        response = self.edge.send("POST", address, self.tokens[who], data=form)
        assert response.status_code == status, text_of(response)
        return response

    def until(self, job, is_there):
        for _ in range(600):
            if is_there(progress := self.call("run.progress", job=job, content=False)):
                return progress
            time.sleep(0.05)
        raise AssertionError(json.dumps(progress))

    def rested(self, job):
        return self.until(job, lambda progress: progress["status"] != "running")

    def run(self, name, given=None, who="keeper"):
        """The job's id, once it has ended or waits."""
        return self.rested(self.call("run.start", who, name=name, input=given)["id"])["id"]

    def asked(self, name, given=None, who="keeper"):
        """The job's id, and the address of what it waits for."""
        job = self.run(name, given, who)
        return job, f"/studio/inbox/{self.rested(job)['approvals'][0]['id']}"

    def answer_of(self, job):
        self.rested(job)
        return self.call("run.progress", job=job)["answer"]

    def looks(self):
        return len(self.call("audit.list", action="content.view", limit=1000)["entries"])

    @property
    def refunds(self):
        ledger = self.greenroom.folder / "ledger"
        return ledger.read_text().splitlines() if ledger.exists() else []
