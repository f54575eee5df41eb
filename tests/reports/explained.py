"""A plugin with one of all that `explain` tells of."""

import json

API = {
    "openapi": "3.0.3",
    "info": {"title": "Pay", "version": "1"},
    "servers": [{"url": "https://pay.example/v1"}],
    "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "paths": {
        "/refunds": {"post": {"operationId": "refund", "summary": "Pay money back."}},
        "/charges": {"get": {"operationId": "charges"}, "delete": {"operationId": "void"}},
    },
}
FILES = {
    "plugin.yaml": "name: claims\ndescription: Settles claims for damaged parcels.\n",
    "openapi/pay.json": json.dumps(API),
    "desk.py": "open('imported', 'w')\ndef look(id): ...\ndef guard(call): ...\n",
    "tools.yaml": """
sources:
  pay: {openapi: openapi/pay.json, credentials: {key: PAY_TOKEN}}
  desk: {python: desk.py}
  wiki: {mcp: {url: "https://wiki.example/mcp?key=hunter2", headers: {X-Key: WIKI_KEY}}}
  files: {mcp: {command: [npx, -y, "@acme/files", --token, hunter2], env: [FILES_ROOT]}}
functions:
  desk.look: {class: read}
  desk.mail: {class: egress, approval: {deadline: 2h}}
  wiki.search: {class: read, untrusted: true, outbound: true}
""",
    "agents/judge.yaml": """
description: Weighs a claim.
model: openai-chat:gpt-4o
tools: [desk.look, desk.send_note, wiki.*, files.*, pay.charges]
hooks: {before: [{python: "desk.py:guard", match: pay.*}]}
""",
    "agents/own.yaml": """
harness: {command: [python, desk.py, --key, hunter2], env: [CRM_KEY]}
tools: [pay.*]
""",
    "flows/settle.yaml": """
description: Pays each claim that the judge finds fair.
steps:
  - id: claims
    for_each: ${input.claims}
    as: claim
    steps:
      - {id: order, tool: desk.look, with: {id: "${claim}"}, retry: 3}
      - {id: verdict, agent: judge, with: "${steps.order}"}
  - id: size
    if: input.amount > 100
    then:
      - {id: sign_off, approval: "Pay ${input.amount}?", deciders: [admins], deadline: 4h}
    else:
      - {id: note, command: [logger, small]}
  - id: refund
    tool: pay.refund
    on_error:
      - {id: give_up, fail: The bank refused}
  - {id: tell, if: input.notify, tool: desk.mail}
""",
    "rules.yaml": """
rules:
  - {id: rule-big, match: pay.refund, action: ask, when: args.amount > 500, deciders: [admins]}
  - {id: rule-not-own, match: pay.*, action: deny, callers: [own]}
  - {id: rule-watch, match: desk.look, action: deny, mode: shadow}
  - {id: rule-elsewhere, match: crm.*, action: deny}
""",
}


def write_claims(greenroom):
    for name, text in FILES.items():
        greenroom.write(name, text)
    greenroom("policy", "apply", "-f", "rules.yaml")


def write_large(greenroom, agents=60, sources=25, each=40):
    verbs = ("get", "list", "update", "send", "delete")
    for source in range(sources):
        tools = [{"name": f"{verbs[n % 5]}_thing_{n}", "parameters": {}} for n in range(each)]
        greenroom.write(f"lists/s{source}.json", json.dumps(tools))
    listed = {f"s{source}": {"listing": f"lists/s{source}.json"} for source in range(sources)}
    greenroom.write("tools.json", json.dumps({"sources": listed}))
    for number in range(agents):
        model = ("openai:gpt-4o", "anthropic:claude-sonnet-5-5")[number % 2]
        tools = [f"s{number % sources}.*", f"s{number * 7 // 3 % sources}.get_*"]
        greenroom.write(f"agents/a{number}.json", json.dumps({"model": model, "tools": tools}))
    steps = [{"id": f"step{n}", "tool": f"s0.{verbs[n % 5]}_thing_{n % 5}"} for n in range(300)]
    steps[150] = {"id": "sign", "approval": "Go on?"}
    greenroom.write("flows/long.json", json.dumps({"steps": steps}))
