"""The commands that fill a sample's store, and those whose results are recorded with it."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.compatibility.shop import MODEL, TRACE
from tests.webhook import Webhook

_EXAMPLES = Path(__file__).parents[2] / "examples/eval"
_GONE = 410


def play(greenroom):
    """Returns the ids of what it made, and the users' tokens."""

    def run(command, code=0):
        return greenroom.json(*shlex.split(command), code=code)

    tokens = {
        "ann": run("user add ann --role admin --content --team finance")["token"],
        "bo": run("user add bo --role admin --content")["token"],
        "cy": run("user add cy --role viewer")["token"],
    }
    run("token add --traces-only --label collector --expires 90d")
    run("retention set 365d")
    run("import ../files/chats.jsonl ../files/spans.json")
    run("job erase erased --yes")
    run("job mark looked slow")
    run("plugin check --start")
    run("test --record")
    run("keep kept --yes --no-verify")
    run("policy apply -f ../files/policy.yaml")
    run("plugin install -m First")
    _edit("agents/support.yaml", "Help with orders.", "Help with orders, briefly.")
    run("test --record --stale")
    ids = {"comparison": run("compare support")["id"]}
    run("plugin install -m Shorter")
    with Webhook() as webhook:
        run(f"notify add on-call {webhook.url}")
        ids |= {
            "done": run("run support 'Where is A-1?' --conversation c-2 --subject s-3")["id"],
            "replay": run("run support --replay look")["id"],
            "agent": run("run support 'Please refund A-1' --no-wait")["id"],
            "flow": run("""run amends '{"order": "A-4"}' --no-wait""")["id"],
        }
        run("policy set --four-eyes on")
        run("notify retry")
        webhook.usual = _GONE  # which disables the rule: no copy of the store will send anything
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GREENROOM_TOKEN", tokens["ann"])
            ids["change"] = run("policy remove no-mail")["change"]
        assert run("notify list")["rules"][0]["disabled"]
    ids["call"], ids["step"] = (one["id"] for one in run("approval list")["approvals"])
    ids["backtest"] = run("policy backtest --promote watch --against ungated")["id"]
    run("coverage")
    run("coverage export -o ../files/profile.json")
    run("release check --policy ../files/policy.yaml --out ../files/release")
    ids["release"] = run("release list")["releases"][0]["id"]
    for name in ("open-ticket", "denied-command"):
        shutil.copytree(_EXAMPLES / name, f"../corpus/{name}")
    run("corpus scorecard --root ../corpus --out ../files/scorecard")
    run(f"corpus authoring-eval --root ../corpus --model {MODEL} --out ../files/authoring-eval")
    run("policy export -o ../files/exported-policy.yaml")
    greenroom("audit", "export", "-o", "../files/audit.jsonl")
    run("audit verify --save-head ../files/audit.head")
    Path("ledger").unlink()
    return ids, tokens


def _edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def steps(ids):
    """By file of results. A step's `without` names keys that depend on more than the sample."""
    jobs = ["looked", "paid", "angry", TRACE, ids["done"], ids["replay"], ids["agent"], ids["flow"]]
    verify = {"without": ["checks"]}  # only the build that drew a page draws it again
    of_the_database = ["is_overwritten", "is_on_server"]
    return {
        "store": [
            "audit verify --head ../files/audit.head",
            "audit list --limit 0",
            "job list --replays",
            "job list --search lawyer",
            *(f"job show {job} --full" for job in jobs),
            "approval list --all",
            "user list",
            "team list",
            "token list",
            {"command": "user me", "as": "cy"},
            "retention show",
            "policy show",
            "policy show --version 1",
            "policy history",
            "policy shadow-report",
            f"policy report {ids['backtest']}",
            "change list --all",
            "catalog show",
            "coverage history",
            "coverage",
            "plugin log",
            "plugin diff",
            f"compare --show {ids['comparison']}",
            "release list",
            f"release show {ids['release']}",
            "notify list",
            "notify deliveries",
        ],
        "files": [
            {"command": "test --strict", "without": ["seconds"]},
            "case list",
            "case show refund",
            "map show",
            "coverage --profile ../files/profile.json",
            "policy diff ../files/exported-policy.yaml current",
            """policy check shop.refund --args '{"amount": 101}' --policy ../files/policy.yaml""",
            "audit verify ../files/audit.jsonl",
            {"command": "report verify ../files/release/release.json", **verify},
            {"command": "report verify ../files/scorecard/scorecard.json", **verify},
            {"command": "report verify ../files/authoring-eval/authoring-eval.json", **verify},
        ],
        "going-on": [
            {"command": f"approval approve {ids['call']} --confirm 120.5", "as": "ann"},
            {"command": f"approval approve {ids['step']}", "as": "bo"},
            {"command": "run support Thanks --conversation c-2", "without": ["id", "cost"]},
            {"command": f"change approve {ids['change']}", "as": "bo"},
            "import ../files/chats.jsonl ../files/late-span.json",
            f"job show {TRACE}",
            {"command": "job erase --subject s-2 --yes", "without": of_the_database},
            "plugin rollback",
        ],
    }
