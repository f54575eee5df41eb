"""Seeded generators of catalogs, policies and situations. They share a few names and constants, so
that rules overlap and calls land on their edges."""

from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.core.durations import SECOND
from greenroom.core.figures import timestamp
from greenroom.core.function import FunctionClass
from greenroom.core.limits import Limits
from greenroom.policy.conditions import label_egress_condition
from greenroom.policy.rules import DEFAULT_LEVELS, Defaults, Earlier, Policy, Rule
from greenroom.policy.situation import Situation
from greenroom.policy.validation import flaws_of
from greenroom.spec.catalog import Catalog
from greenroom.spec.plugin import Plugin
from greenroom.spec.tools import ToolsFile
from greenroom.traces.times import time_of

PLUGIN = "shop"
NOW = 1_800_000_000 * SECOND
DAY = 86_400 * SECOND
ENDS = (NOW - DAY, NOW + DAY, NOW + 9 * DAY)
NAMES = ("pay.send", "pay.refund", "pay.get", "mail.send", "web.fetch", "crm.get", "wipe")
STRANGERS = ("pay.delete", "pay.a.send", "send", "mail.get", "pay__send", "old_name", "a", "pay.")
PATTERNS = ("*", "*", "pay.*", "pay.*", "*.send", "*.get", "*e*", "p*.*d", "*a*a*", "mail.*")
AGENTS = ("support", "support-eu", "billing", "billing-eu")
CALLERS = ("support", "support*", "*-eu", "billing")
ORIGINS = ("user", "trusted", "untrusted", "model")
CLASSES = tuple(FunctionClass)
ACTIONS = tuple(Action)

_NUMBERS = ("0", "5", "5.5", "100", "100.0", "101")
_TEXTS = ("'a'", "'b'", "''", "'a@example.com'")
_OPERATORS = ("==", "!=", "<", "<=", ">", ">=")
_PATHS = ("args.amount", "args.amount", "args['to']", "mcp.tool.arguments.amount", "args.meta.n")
_OF_ARGUMENTS = (
    "has(args.amount)", "has(args.meta.n)", "has(args.meta)", "'to' in args", "'n' in args.meta",
    "'a' in args.tags", "5 in args.tags", "args.urgent", "args.urgent == false", "args.to == null",
    "args.to in ['a', 'b']", "args.amount in [5, 100.0, true]", "has(args.to) == false",
    "size(args) > 1", "size(args) == 2",
)  # fmt: skip
_OF_THE_REST = (
    "job.tainted", "job.labels.level >= 2", "job.labels.level == 1", "tool.outbound",
    "tool.class == 'read'", "tool.class in ['egress', 'destructive']", "caller.agent == 'support'",
    "caller.role != 'admin'", "caller.user in ['ann', 'bo']", "'ops' in caller.teams",
    "caller.plugin == 'shop'", "mcp.tool.name == 'send'", "mcp.tool.target != 'pay'",
)  # fmt: skip
_UNKNOWN = (
    "args.to.endsWith('@example.com')", "args.to.startsWith('a')", "args.to.matches('^[ab]$')",
    "double(args.amount) > 5", "double(args.amount) <= 100", "size(args.tags) > 1",
    "args.tags.all(t, t == 'a')", "args.tags.exists(t, t > 5)", "args.amount > args.meta.n",
    "args.tags == []", "args.amount + 1 > 100", "'web.fetch' in job.taint", "size(job.taint) > 1",
    "mcp.tool.name.startsWith('s')", "caller.agent.endsWith('-eu')", "args.to == caller.user",
    "type(args.amount) == int", "args.amount > job.labels.level", "args.to == tool.class",
)  # fmt: skip
_VALUES = {
    "amount": (-1, 0, 3, 5, 5.0, 5.25, 5.5, 50, 100, 100.5, 101, 500, "98.00", "nan", "a", True),
    "to": ("a", "b", "", "ab", "a@example.com", "z@other.test", "ann", "read", 5, ["a", "b"]),
    "urgent": (True, False),
    "tags": ([], ["a"], ["a", "a"], ["a", "b"], [5.0], [6, "a"], {"a": 1}),
    "meta": ({}, {"n": 0}, {"n": 5}, {"n": 100}, {"n": 200}, {"n": "a"}, ["n"]),
    "note": ("hello", "https://example.org/a"),
}
_ODD = (None, False, 7, "text", [], {})


def catalog_of(functions=None, sources=None):
    tools = ToolsFile.model_validate({"functions": functions or {}, "sources": sources or {}})
    return Catalog(Plugin(tools=tools))


def _function(rng, declared):
    return {
        "class": rng.choice(CLASSES).value,
        "guessed": not declared and rng.random() < 0.2,
        "outbound": rng.random() < 0.25,
        "untrusted": rng.random() < 0.3,
        "level": rng.choice((None, None, *DEFAULT_LEVELS)),
    }


def catalog(rng, *, declared=False):
    """With `declared`, each of NAMES has a stated class."""
    functions = {n: _function(rng, declared) for n in NAMES if declared or rng.random() < 0.75}
    sources = {"pay": {"python": "pay.py"}, "mail": {"listing": "mail.json"}}
    return catalog_of(functions, {n: one for n, one in sources.items() if rng.random() < 0.6})


def changed_catalog(rng, old):
    """One function is described anew, dropped or given an alias, or a source comes or goes."""
    functions = {name: spec.model_dump(by_alias=True) for name, spec in old.specs.items()}
    sources = {name: one.model_dump(exclude_none=True) for name, one in old.sources.items()}
    name, fresh, roll = rng.choice(NAMES), _function(rng, declared=False), rng.random()
    if roll < 0.6:
        key = rng.choice(list(fresh))
        functions[name] = functions.get(name, {}) | {key: fresh[key]}
    elif roll < 0.7:
        functions.pop(name, None)
    elif roll < 0.85:
        functions[name] = functions.get(name, {}) | {"aliases": [rng.choice(STRANGERS)]}
    elif not sources.pop("pay", None):
        sources["pay"] = {"listing": "pay.json"}
    return catalog_of(functions, sources)


def condition(rng, *, simple=False, depth=2):
    """With `simple`, only comparisons with constants, membership and has()."""
    roll = rng.random()
    if depth and roll < 0.4:
        a, b, c = (condition(rng, simple=simple, depth=depth - 1) for _ in range(3))
        forms = (f"{a} && {b}", f"{a} && {b}", f"{a} || {b}", f"!({a})", f"{a} ? {b} : {c}")
        return f"({rng.choice(forms)})"
    if rng.random() < 0.4:
        constant = rng.choice(_NUMBERS if rng.random() < 0.75 else _TEXTS)
        sides = rng.sample([rng.choice(_PATHS), constant], 2)
        return f" {rng.choice(_OPERATORS)} ".join(sides)
    return rng.choice(_OF_ARGUMENTS + _OF_THE_REST + (() if simple else _UNKNOWN))


def _step(rng):
    return rng.choice(
        (
            Earlier(match=rng.choice(NAMES + PATTERNS)),
            Earlier(function_class=rng.choice(CLASSES[:4])),
            Earlier(level=rng.choice(DEFAULT_LEVELS)),
        )
    )


def _raising(rng):
    origins = {rng.choice(("to", "amount")): tuple(rng.sample(ORIGINS, rng.randint(1, 3)))}
    return rng.choice(
        (
            {"preset": "label-egress", "when": label_egress_condition(rng.randint(1, 2))},
            {"preset": "taint-default"},
            {"preset": "origin-default", "match": "*", "plugin": None},
            {"origins": origins},
            {"sequence": tuple(_step(rng) for _ in range(rng.randint(1, 2)))},
        )
    )


def rule(rng, *, simple=False, patterns=NAMES + PATTERNS):
    """With `simple`, a plain rule with a simple condition."""

    def sometimes(chance, value, otherwise=None):
        return value if rng.random() < chance else otherwise

    plain = Rule(
        id=f"rule-{rng.getrandbits(40):x}",
        match=rng.choice(patterns),
        action=rng.choice(ACTIONS),
        when=sometimes(0.7, condition(rng, simple=simple)),
        mode=sometimes(0.1, "shadow", "enforce"),
        expires=sometimes(0.15, timestamp(rng.choice(ENDS))),
        plugin=sometimes(0.08, rng.choice((PLUGIN, "other"))),
        kinds=sometimes(0.08, (rng.choice(("python", "mcp")),), ()),
        callers=sometimes(0.15, tuple(rng.sample(CALLERS, rng.randint(1, 2))), ()),
    )
    if simple or rng.random() < 0.7:
        return plain
    return replace(plain, action=rng.choice(ACTIONS[1:]), **_raising(rng))


def _valid(make):
    while True:
        made = make()
        if not any(flaws_of(made, Limits())):
            return made


def policy(rng, *, most_rules=6, **kind):
    """A valid policy. `kind` is as for `rule`."""
    return _valid(
        lambda: Policy(
            defaults=Defaults(*rng.choices(ACTIONS, k=4)) if rng.random() < 0.3 else Defaults(),
            taint_default=rng.random() < 0.7,
            origin_default=rng.random() < 0.7,
            rules=tuple(rule(rng, **kind) for _ in range(rng.randint(0, most_rules))),
        )
    )


def changed(rng, old, **kind):
    """A valid policy that is one edit away, of a rule, of the order or of a setting."""
    return _valid(lambda: _edited(rng, old, kind))


def _edited(rng, old, kind):
    rules, fresh, roll = list(old.rules), rule(rng, **kind), rng.random()
    if roll < 0.15:
        levels = tuple(rng.sample((*DEFAULT_LEVELS, "top"), rng.randint(3, 5)))
        default = {rng.choice(CLASSES[:4]).value: rng.choice(ACTIONS)}
        settings = {
            "levels": levels,
            "defaults": replace(old.defaults, **default),
            "taint_default": not old.taint_default,
            "origin_default": not old.origin_default,
        }
        return replace(old, **dict([rng.choice(list(settings.items()))]))
    if roll < 0.35 or not rules:
        rules.insert(rng.randint(0, len(rules)), fresh)
        return replace(old, rules=tuple(rules))
    at = rng.randrange(len(rules))
    if roll < 0.5:
        del rules[at]
    elif roll < 0.6:
        rules.insert(rng.randrange(len(rules)), rules.pop(at))
    elif roll < 0.7 and rules[at].when and fresh.when:
        joined = f"{rules[at].when} {rng.choice(('&&', '||'))} {fresh.when}"
        rules[at] = replace(rules[at], when=joined)
    else:
        keys = [k for k in Rule.__struct_fields__ if getattr(fresh, k) != getattr(rules[at], k)]
        key = rng.choice(keys)
        rules[at] = replace(rules[at], **{key: getattr(fresh, key)})
    return replace(old, rules=tuple(rules))


def situation(rng):
    args = {
        name: rng.choice(values if rng.random() < 0.9 else _ODD)
        for name, values in _VALUES.items()
        if rng.random() < 0.6
    }
    return Situation(
        function=rng.choice(NAMES + NAMES + STRANGERS),
        args=args,
        at=timestamp(rng.choice(ENDS) - rng.choice((0, 1))) if rng.random() < 0.4 else None,
        agent=rng.choice((None, *AGENTS)),
        plugin=rng.choice((None, None, None, "other", "third")),
        user=rng.choice((None, "ann", "cy")),
        role=rng.choice((None, "admin")),
        teams=rng.choice(((), ("ops",), ("sales",))),
        tainted=rng.random() < 0.2,
        level=rng.choice((None, None, None, None, *DEFAULT_LEVELS, "top")),
        after=tuple(rng.choices(NAMES + NAMES + STRANGERS, k=rng.choice((0, 0, 1, 2, 3)))),
        origins={name: rng.choice(ORIGINS) for name in args if rng.random() < 0.2},
    )


def decide(decider, catalog, situation):
    """As `policy check` does."""
    at = NOW if situation.at is None else time_of(situation.at, "at")
    return decider.decide(situation.call(catalog, PLUGIN), situation.state(catalog), at)
