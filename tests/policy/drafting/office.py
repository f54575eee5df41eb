"""A plugin to draft rules for, and what a scripted model says of it."""

import json

SENTENCE = "never email outside example.com"
WHEN = "!args.to.all(r, r.endsWith('@example.com'))"
MODEL = "openai-chat:scripted"


def answer(**changes):
    return json.dumps({"match": "mail.send", "action": "deny", "when": WHEN} | changes)


def tool(name, description, required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema}


TEXT, NUMBER = {"type": "string"}, {"type": "number"}
FILES = {
    "tools.yaml": """
sources:
  mail: {python: mail.py}
  bank: {listing: bank.json}
functions:
  mail.send: {class: egress}
  bank.pay: {class: write}
  bank.balance: {class: read}
""",
    "mail.py": '''
def send(to: list[str], subject: str):
    """Sends an e-mail."""
    return "sent"
''',
    "bank.json": json.dumps(
        [
            tool(
                "pay",
                "Pays a bill.",
                ["amount"],
                amount=NUMBER,
                currency={"type": "string", "enum": ["EUR", "USD"]},
                memo={"anyOf": [TEXT, {"type": "null"}]},
                due_date=TEXT,
            ),
            tool("balance", "Reads an account.", account=TEXT),
        ]
    ),
    "flows/write.yaml": """
steps: [{id: a, tool: mail.send, with: {to: ['${input}'], subject: Quarterly quince}}]
""",
}


def open_office(greenroom):
    for name, text in FILES.items():
        greenroom.write(name, text)
