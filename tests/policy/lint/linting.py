"""Lints rules against a small catalog, without a store or a command line."""

import json
import shlex

from msgspec.structs import replace

from greenroom.core.durations import DAY
from greenroom.core.figures import timestamp
from greenroom.core.limits import Limits
from greenroom.policy.lint import Facts, lint
from greenroom.policy.reading import read_policy
from greenroom.spec.catalog import Catalog
from greenroom.spec.plugin import Plugin
from greenroom.spec.tools import ToolsFile

NOW = 1_800_000_000 * 10**9


def takes(*names, **schemas):
    return {"type": "object", "properties": {name: {} for name in names} | schemas}


SCHEMAS = {
    "bank.pay": takes(
        "note",
        amount={"type": "number"},
        payee=takes("iban", "name"),
        items={"type": "array", "items": takes("sku", price={"type": "string"})},
    ),
    "bank.refund": takes("order", amount={"type": ["number", "string"]}),
    "bank.get_balance": takes("account"),
    "git.create_issue": takes("repo", "title", "body"),
    "git.create_branch": takes("repo", "branch"),
    "git.delete_file": takes("repo", "path"),
}
SOURCES = {"bank": {"openapi": "bank.yaml"}, "git": {"listing": "git.json"}}
LABELS = {
    "bank.get_balance": {"class": "read", "aliases": ["balance"]},
    "git.delete_file": {"class": "destructive"},
}


def rule(match, action="deny", when=None, **more):
    """`age` is the days since it was saved."""
    return {"match": match, "action": action, **({"when": when} if when else {}), **more}


def policy_of(*rules):
    """The ids are r0, r1 and so on."""
    written = [
        {"id": f"r{place}"} | {key: value for key, value in one.items() if key != "age"}
        for place, one in enumerate(rules)
    ]
    policy = read_policy(json.dumps({"rules": written}), "policy.json", Limits(), NOW)
    stamped = [
        replace(read, created_at=timestamp(NOW - int(one["age"] * DAY))) if "age" in one else read
        for read, one in zip(policy.rules, rules, strict=True)
    ]
    return replace(policy, rules=tuple(stamped))


def facts_of(schemas=SCHEMAS, labels=LABELS, **changed):
    functions = {name: {"class": "write"} | labels.get(name, {}) for name in schemas}
    tools = ToolsFile.model_validate({"sources": SOURCES, "functions": functions})
    usual = {
        "catalog": Catalog(Plugin(tools=tools)),
        "plugin": "shop",
        "functions": list(schemas),
        "unlisted_sources": (),
        "schema_of": schemas.get,
        "seen_in_calls": lambda wanted: {},
        "called_since": lambda since: (),
        "history_days": None,
        "command": lambda *words: shlex.join(["greenroom", *words]),
        "now": NOW,
    }
    return Facts(**usual | {"first_watched": lambda _rule: None} | changed)


def linted(*rules, **facts):
    return lint(policy_of(*rules), facts_of(**facts))


def warnings_of(code, *rules, **facts):
    return [one for one in linted(*rules, **facts).warnings if one.code == code]


def warned(code, *rules, **facts):
    return [one.rule for one in warnings_of(code, *rules, **facts)]


def fix_of(code, *rules, **facts):
    """The words after `greenroom policy` in the fix of the only such warning."""
    (warning,) = warnings_of(code, *rules, **facts)
    return shlex.split(warning.fix)[2:]
