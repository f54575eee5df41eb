"""The files and ids that each page's reader is taken to have."""

import json
import shutil
import subprocess

from openpyxl import Workbook

from tests.manual.pages import ROOT, blocks_of
from tests.manual.reader import Scene
from tests.webhook import Webhook

GOOD_JOB = "synthetic-0003"
LIVE_MODEL = "openai-chat:gpt-4o"
RULE = {"match": "email.send", "action": "deny", "when": "!args.to.endsWith('@example.com')"}
PROMPTFOO = """
prompts: ["{{request}}"]
tests:
  - vars: {request: Where is A-1002?}
    assert: [{type: contains, value: shipped}]
"""
LOOK = """input: {type: object, properties: {id: {type: string}}}
steps:
  - {id: order, tool: shop.get_order, with: {order_id: "${input.id}"}}
result: ${steps.order.totl}
"""
SHOP = '''
from typing import TypedDict

class Order(TypedDict):
    total: float

def get_order(order_id: str) -> Order:
    """Gets an order."""
    return {"total": 42.5}

def refund_order(order_id: str, amount: float):
    """Refunds an order."""

def send_refund(order_id: str, amount: float):
    return {"amount": amount}
'''
PAYER = {
    "tools.yaml": "sources: {team: {python: team.py}}\nfunctions: {team.note: {class: write}}",
    "team.py": "def note(text: str):\n    return 'noted'",
    "agents/payer.yaml": """
model: scripted
tools: [team.note]
script: [{turns: [{call: team.note, with: {text: hi}}, {say: Done}]}]
""",
}
ASK_NOTES = ("policy", "ask", "team.note", "--id", "notes")


def answer(request):
    """The scripted model."""
    return json.dumps(RULE) if "outside example.com" in str(request.said) else "It has shipped."


def each(*steps):
    return lambda reader: [step(reader) for step in steps]


def typing(*words):
    return lambda reader: reader(*words)


def writing(files):
    return lambda reader: [reader.write(name, text) for name, text in files.items()]


def meaning(words):
    return lambda reader: reader.means.update(words)


def traces(*names):
    """The demo's first jobs, as a real model's."""

    def write(reader):
        lines = (reader.demo / "synthetic-traces.jsonl").read_text().splitlines()[:40]
        records = [json.loads(line) | {"model": "gpt-4o"} for line in lines]
        for name in names:
            reader.write(name, "\n".join(map(json.dumps, records)))

    return write


def copy_as(name):
    skipped = shutil.ignore_patterns(".greenroom", "*.jsonl", "greenroom-demo")
    return lambda reader: shutil.copytree(reader.folder, reader.folder / name, ignore=skipped)


def example(page, file):
    """Writes the page's own example of that file."""
    text = next(block for block in blocks_of(page, "yaml") if block.startswith(f"# {file}\n"))
    return writing({file: text})


def in_git(reader):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in ("init -b main", "add .", "commit --no-gpg-sign -m First", "tag v1.4"):
        subprocess.run(["git", *settings, *words.split()], check=True, capture_output=True)


def draft_policy(reader):
    shutil.copy("draft-policy.yaml", "draft.yaml")


def reworded(reader):
    file = reader.folder / "map.yaml"
    file.write_text(f"{file.read_text()}# Edited.\n")


def on_a_live_model(reader):
    reader.write("agents/support.yaml", f"model: {LIVE_MODEL}\ntools: [orders.*]\n")


def waiting_approval(reader):
    reader.means["ID"] = reader.json("approval", "list")["approvals"][0]["id"]


def tokens(**users):
    def issue(reader):
        for name, user in users.items():
            reader.means[name] = reader.json("token", "add", user)["token"]

    return issue


def webhook(reader):
    server = reader.stack.enter_context(Webhook())
    reader.write("slack-url.txt", server.url)
    reader.means["https://ops.example.com/hook"] = server.url
    reader.means["https://greenroom.example.com"] = server.origin


def provider_address(reader):
    reader.means["http://127.0.0.1:8080/v1"] = f"{reader.provider.url}/v1"


def provider_for_exporter(reader):
    """Nothing is sent there: the page only sets the address."""
    reader.means["http://127.0.0.1:4318"] = reader.provider.url


def corpus(reader):
    shutil.copytree(ROOT / "examples/eval/open-ticket", "examples/eval/open-ticket")


def workbook(name, *rows):
    def write(_):
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)

    return write


recorded = typing("test", "--record")
shop = writing({"tools.yaml": "sources: {shop: {python: shop.py}}", "shop.py": SHOP})
instructions = writing({"new.txt": "Be brief.", "new-prompt.txt": "Be brief."})

SCENES = {
    "README": Scene(
        each(
            traces("traces.jsonl"),
            instructions,
            writing({"promptfooconfig.yaml": PROMPTFOO}),
            meaning({"JOB": GOOD_JOB}),
        ),
        before={"compare support": copy_as("../draft")},
        starts_empty=True,
    ),
    "backtest": Scene(
        each(draft_policy, typing("policy", "ask", "stripe.*", "--shadow", "--id", "big-refunds"))
    ),
    "ci": Scene(each(recorded, typing("coverage", "export"))),
    "compare-traffic": Scene(
        each(traces("t.jsonl"), typing("import", "t.jsonl"), instructions),
        before={
            "compare support": each(typing("agent", "from-job", GOOD_JOB), copy_as("../draft"))
        },
        starts_empty=True,
    ),
    "compare": Scene(
        each(
            recorded,
            in_git,
            typing("plugin", "install"),
            reworded,
            copy_as("../new"),
            writing({"before.json": '{"a": 1, "b": 0}', "after.csv": "case,score\na,1\nb,1\n"}),
        )
    ),
    # The scripted model drafts no flow, and the report that says so verifies.
    "corpus": Scene(corpus, exits={"corpus authoring-eval": 1}, starts_empty=True),
    "coverage": Scene(traces("traces.jsonl"), exits={"coverage --profile": 1}),
    "drafting": Scene(typing("plugin", "check", "--start")),
    "edge": Scene(
        lambda reader: (reader.folder.parent / "billing-agent").mkdir(),
        before={"tenant add": tokens(TOKEN="on-call")},
    ),
    "existing-tests": Scene(
        each(
            traces("traces.jsonl"),
            writing({"promptfooconfig.yaml": PROMPTFOO}),
            writing({"evalsets/tables.csv": blocks_of("existing-tests", "csv")[0]}),
            workbook("golden.xlsx", ["input", "tools"], ["Where is A-1?", "orders.lookup"]),
        )
    ),
    "explain": Scene(each(recorded, typing("plugin", "install"))),
    "flow-author": Scene(
        each(shop, typing("plugin", "check", "--start")),
        exits={"flow author --name refund --no-llm": 1},
        starts_empty=True,
    ),
    "flow-build": Scene(
        each(shop, writing({"flows/look.yaml": LOOK})), exits={"flow build": 1}, starts_empty=True
    ),
    "flows": Scene(each(shop, example("flows", "flows/refund.yaml")), starts_empty=True),
    "four-eyes": Scene(before={"policy set": tokens(ANN="ann", BO="bo")}),
    "harness": Scene(
        each(
            example("harness", "agents/own.yaml"),
            lambda _: shutil.copy(ROOT / "tests/connectors/harness/bare.py", "bare.py"),
            writing({"agent.py": "import bare\nprint(bare.loop(bare.said))"}),
            lambda reader: reader.cases({"input": "Hi", "checks": [{"contains": "shipped"}]}),
        ),
        starts_empty=True,
    ),
    "keep": Scene(each(traces("traces.jsonl"), meaning({"37b523de": GOOD_JOB})), starts_empty=True),
    "models": Scene(each(on_a_live_model, provider_address)),
    "notifications": Scene(webhook),
    "policy-diff": Scene(draft_policy),
    "policy-lint": Scene(draft_policy),
    "path-coverage": Scene(recorded, exits={"test --min": 1}),
    "release": Scene(each(recorded, in_git, traces("traces/today.jsonl"))),
    "replays": Scene(
        meaning(
            {
                "CASE": "order-status",
                "evals/cassettes/CASE.json": "evals/cassettes/order-status.json",
            }
        )
    ),
    "revisions": Scene(each(recorded, in_git, reworded)),
    "running": Scene(before={"approval approve": waiting_approval}, starts_empty=True),
    "shadow": Scene(has_true_output=False),
    "sources": Scene(provider_for_exporter),
    "suggested-rules": Scene(
        each(writing(PAYER), typing(*ASK_NOTES), typing("run", "payer", "hi", "--no-wait")),
        starts_empty=True,
    ),
    "traces": Scene(
        each(
            traces("traces.jsonl", "exports/more.jsonl"),
            meaning({"ID": GOOD_JOB}),
            workbook("calls.xlsx", ["Ticket", "Operation"], ["T-1", "orders.lookup"]),
        ),
        starts_empty=True,
    ),
}
