"""The loosening check, on one change at a time."""

import json

import msgspec
import pytest

from greenroom.core.figures import timestamp
from greenroom.core.limits import Limits
from greenroom.policy.diff import Removals, budget, compare
from greenroom.policy.reading import read_policy
from tests.policy.generated import DAY, NOW, PLUGIN, catalog_of

FUNCTIONS = {
    "pay.send": {"class": "write"},
    "pay.void": {"class": "destructive"},
    "mail.send": {"class": "egress"},
    "web.fetch": {"class": "read", "untrusted": True},
    "crm.get": {"class": "read", "level": "confidential"},
}
CATALOG = catalog_of(FUNCTIONS)


def rule(action, when=None, match="pay.send", **more):
    return {"match": match, "action": action, **({"when": when} if when else {}), **more}


def policy(written):
    written = written if isinstance(written, dict) else {"rules": written}
    return read_policy(json.dumps(written), "policy.yaml", Limits(), NOW)


def diff(old, new, catalog=CATALOG, **options):
    return compare(policy(old), policy(new), catalog, plugin=PLUGIN, now=NOW, **options)


def looser(old, new, **options):
    """The example, as JSON."""
    found = diff(old, new, **options)
    assert (found.verdict, found.reason) == ("loosens", None)
    assert found.new.decision.rank < found.old.decision.rank
    return msgspec.json.decode(msgspec.json.encode(found.example))


def sent(args=None, **more):
    return {"function": "pay.send", "args": args or {}, **more}


@pytest.mark.parametrize("catalog", [catalog_of(), CATALOG], ids=["undeclared", "declared"])
def test_the_worked_changes_get_their_verdicts(shared, catalog):
    lines = (shared / "worked/policy-diffs.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    found = {one["why"]: diff(one["old"], one["new"], catalog).verdict for one in cases}
    assert found == {one["why"]: one["verdict"] for one in cases}


@pytest.mark.parametrize(
    ("old", "new", "args"),
    [
        ("args.n > 100", "args.n > 200", {"n": 101}),
        ("args.n >= 100", "args.n > 100", {"n": 100}),
        ("args.n > 100", "args.n >= 101", {"n": 100.5}),
        ("args.n > 100", "has(args.n) && args.n > 100", {}),
        ("args.a.b < 0", "args.a.b < -1", {"a": {"b": -1}}),
        ("args.c in ['eur', 'usd']", "args.c == 'eur'", {"c": "usd"}),
        ("args.c != 'eur'", "args.c == 'usd'", {"c": "some c"}),
        ("args.c > 'a'", "args.c >= 'a\\u0001'", {"c": "a\0"}),
        ("args.x in [1, true]", "args.x == 1", {"x": True}),
        ("'vip' in args.tags", "false", {"tags": ["vip"]}),
        ("'k' in args", "has(args.k) && args.k != null", {"k": None}),
        ("size(args) > 1", "size(args) > 2", {"other1": True, "other2": True}),
        ("args.n >= 9007199254740993", "args.n > 9007199254740993", {"n": 2**53 + 1}),
        ("double(args.n) > 100", "double(args.n) > 200", {"n": 101}),
        ("args.n > 100", "double(args.n) > 100", {"n": "100"}),
        ("size(args.ids) > 2", "size(args.ids) > 3", {"ids": "xxx"}),
        ("args.a > args.b", "args.a > args.b + 1", {"a": 1, "b": 0}),
        ("args.to.endsWith('.test')", "args.to.endsWith('b.test')", {"to": "x.test"}),
        ("args.id.matches('^A-[0-9]{3}$')", "args.id.matches('^B')", {"id": "A-111"}),
        ("args.l.exists(i, i.n > 5)", "args.l.exists(i, i.n > 9)", {"l": [{"n": 6}]}),
        ("args.l == []", "args.l == [1]", {"l": []}),
    ],
)
def test_a_narrower_refusal_loosens_with_a_call_that_shows_it(old, new, args):
    assert looser([rule("deny", old)], [rule("deny", new)]) == sent(args)


@pytest.mark.parametrize(
    ("action", "old", "new", "verdict"),
    [
        ("deny", "args.n > 100", "100.0 < mcp.tool.arguments['n']", "same"),
        ("deny", "args.n > 100", "!(args.n <= 100)", "same"),
        ("deny", "args.c in ['a', 'b']", "args.c == 'b' || args.c == 'a'", "same"),
        ("deny", "has(args.k)", "'k' in args", "same"),
        ("deny", "has(args.a)", "size(args) > 0 && 'a' in args", "same"),
        ("deny", "args.t.endsWith('x')", "args['t'].endsWith(\"x\")", "same"),
        ("allow", "has(args.t) && args.t.endsWith('x')", "args.t.endsWith('x')", "same"),
        ("allow", "args.t.endsWith('x')", "args.t.endsWith('x') && args.n < 5", "tightens"),
        ("deny", "double(args.n) > 200", "double(args.n) > 100", "tightens"),
        ("deny", "size(args.l) > 9", "size(args.l) >= 10", "same"),
        ("deny", "job.labels.level > 1", "job.labels.level >= 2", "same"),
        ("deny", "'web.fetch' in job.taint", "job.tainted", "tightens"),
        ("deny", "caller.role == 'intern'", "caller.role != 'admin'", "tightens"),
    ],
)  # fmt: skip
def test_what_does_not_loosen_is_proved(action, old, new, verdict):
    rest = [rule("ask")]
    found = diff([rule(action, old), *rest], [rule(action, new), *rest])
    assert (found.verdict, found.example is not None) == (verdict, verdict == "tightens")


def test_what_is_neither_proved_nor_shown_names_the_test_and_the_rule():
    old, new = (
        [rule("deny", f"args.to.endsWith('{end}')", id="outside")] for end in ("a.test", ".test")
    )
    found = diff(old, new)
    assert (found.verdict, found.example) == ("may_loosen", None)
    assert found.reason == (
        "whether it loosens pay.send depends on `args.to.endsWith('a.test')` and "
        "`args.to.endsWith('.test')`, for which there is neither a proof nor an example "
        "(rule outside)"
    )


@pytest.mark.parametrize(
    ("narrowed", "more"),
    [
        ({"callers": ["support*"]}, {"agent": "supportother"}),
        ({"plugin": "other"}, {"plugin": "other"}),
        ({"when": "caller.agent == 'bot'"}, {"agent": "bot"}),
        ({"when": "caller.agent.endsWith('-eu')"}, {"agent": "x-eu"}),
        ({"when": "caller.user == 'ann'"}, {"user": "ann"}),
        ({"when": "'ops' in caller.teams"}, {"teams": ["ops"]}),
        ({"when": "job.tainted"}, {"tainted": True}),
        ({"when": "'web.fetch' in job.taint"}, {"after": ["web.fetch"]}),
        ({"when": "job.labels.level == 2"}, {"level": "confidential"}),
        ({"sequence": ["web.*", {"level": "internal"}]}, {"after": ["web.fetch", "crm.get"]}),
        ({"origins": {"to": ["user"]}}, {"args": {"to": "some to"}}),
        (
            {"origins": {"to": ["user", "model"]}},
            {"args": {"to": "some to"}, "origins": {"to": "trusted"}},
        ),
    ],
)  # fmt: skip
def test_an_example_says_only_what_it_needs_of_the_caller_and_the_job(narrowed, more):
    assert looser([rule("deny", **narrowed)], []) == sent() | more
    assert diff([], [rule("deny", **narrowed)]).verdict == "tightens"


def test_a_shorter_sequence_and_fewer_origins_tighten():
    long, short = ([rule("deny", sequence=steps)] for steps in (["web.*", "crm.*"], ["crm.*"]))
    assert diff(long, short).verdict == "tightens"
    wide, narrow = ([rule("ask", origins={"to": ok})] for ok in (["user", "trusted"], ["user"]))
    assert diff(wide, narrow).verdict == "tightens"


def test_no_name_in_the_taint_stands_for_being_tainted():
    named = "'(an untrusted function)' in job.taint"
    assert diff([rule("deny", "job.tainted")], [rule("deny", named)]).verdict == "loosens"


def test_turning_off_or_replacing_a_built_in_rule_loosens():
    tainted = {"function": "mail.send", "args": {}, "tainted": True}
    assert looser([], {"taint_default": False}) == tainted
    assert looser([], [rule("deny", preset="taint-default")]) == tainted
    address = {"url": "https://example.net/"}
    assert looser([], {"origin_default": False}) == sent(address, origins={"url": "untrusted"})


def test_a_default_or_a_level_can_loosen():
    assert looser([], {"defaults": {"destructive": "allow"}})["function"] == "pay.void"
    rules = [rule("deny", "job.labels.level >= 2")]
    moved = {"levels": ["public", "confidential", "internal", "secret"], "rules": rules}
    assert looser(rules, moved) == sent(level="confidential")
    assert diff([], {"levels": ["low", "high"]}).verdict == "same"


def test_an_example_is_now_if_it_can_be_and_else_later_before_earlier():
    past, future = timestamp(NOW - DAY), timestamp(NOW + DAY)
    ended = [rule("deny", expires=past)]
    assert looser([rule("deny")], ended) == sent()
    assert looser(ended, []) == sent(at=timestamp(NOW - DAY - 10**9))
    assert diff(ended, [], from_now=True).verdict == "same"
    mail = {"action": "deny", "match": "mail.send"}
    assert looser([*ended, mail], [mail | {"expires": future}])["at"] == future


def test_patterns_with_several_stars_are_compared_exactly():
    def denying(*patterns):
        return [rule("deny", match=pattern) for pattern in patterns]

    assert diff(denying("*q*z*"), denying("*z*")).verdict == "tightens"
    assert diff(denying("q*", "q*z*q"), denying("q*")).verdict == "same"
    allowed = [rule("allow", match="q*"), *denying("*q")]
    assert looser(denying("*q"), [*denying("q*q"), *allowed])["function"] == "q"
    many = denying(*(f"*word{letter}*" for letter in "abcdefghijklmnop"))
    assert diff(many, many[::-1]).verdict == "same"


def test_a_name_in_the_catalog_comes_before_one_made_up():
    allowed = [rule("allow", match="pay.*")]
    assert looser([], allowed)["function"] == "pay.void"
    assert looser([], allowed, catalog=catalog_of())["function"] == "pay.delete"


def test_tests_of_the_own_name_and_the_source_split_the_names():
    by_target = [rule("deny", "mcp.tool.target == 'pay'", match="*")]
    by_pattern = [rule("deny", match="pay.*")]
    assert looser(by_pattern, by_target)["function"] == "pay.other.other"
    sourced = catalog_of(FUNCTIONS, {"pay": {"python": "pay.py"}})
    assert diff(by_pattern, by_target, sourced).verdict == "same"
    assert (
        diff(by_pattern, [rule("deny", match="*", kinds=["python"])], sourced).verdict == "tightens"
    )


def test_only_an_undeclared_function_may_yet_have_any_class():
    allowed = [rule("allow", id="payments")]
    assert diff([], allowed).verdict == "same"
    found = diff([], allowed, catalog_of())
    assert (found.verdict, found.reason) == (
        "may_loosen",
        "it loosens only if pay.send were destructive (rule payments); declare it in tools.yaml",
    )


@pytest.mark.parametrize(
    ("name", "now", "rules", "example"),
    [
        ("pay.void", {"class": "write"}, [], {"function": "pay.void"}),
        ("web.fetch", {"class": "read"}, [], {"function": "mail.send", "after": ["web.fetch"]}),
        (
            "crm.get",
            {"class": "read"},
            [rule("deny", "job.labels.level >= 2")],
            {"function": "pay.send", "after": ["crm.get"]},
        ),
        (
            "crm.get",
            {"class": "write", "level": "confidential"},
            [rule("deny", sequence=[{"class": "read"}])],
            {"function": "pay.send", "after": ["crm.get"]},
        ),
        (
            "mail.send",
            {"class": "egress", "aliases": ["wire"]},
            [rule("deny", match="wire")],
            {"function": "wire"},
        ),
    ],
)
def test_the_catalog_alone_can_loosen(name, now, rules, example):
    changed = catalog_of(FUNCTIONS | {name: now})
    assert looser(rules, rules, new_catalog=changed) == {"args": {}, **example}


def test_trusting_a_function_is_in_doubt_where_only_an_origin_would_show_it():
    settings = {"taint_default": False}
    found = diff(
        settings, settings, new_catalog=catalog_of(FUNCTIONS | {"web.fetch": {"class": "read"}})
    )
    assert found.verdict == "may_loosen"
    assert "came from web.fetch, whose result is no longer untrusted" in found.reason


def test_a_catalog_read_again_is_the_same():
    rules = [rule("deny", sequence=["crm.*"])]
    assert diff(rules, rules, new_catalog=catalog_of(FUNCTIONS)).verdict == "same"


def test_thirty_rules_on_different_arguments_are_decided():
    actions = ("allow", "ask", "deny")
    rules = [rule(actions[n % 3], f"args.a{n} > {n} && args.b{n} != 'x'") for n in range(30)]
    assert diff(rules, [*rules[:29], rule("deny", "args.a29 > 0")]).verdict == "tightens"
    assert diff(rules, rules[:29]).verdict == "loosens"


def test_too_much_work_is_never_a_proof(monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS", 10_000)
    # With each `a` read before any `b`, every subset of them needs a node of its own.
    first = rule("deny", " && ".join(f"has(args.a{n})" for n in range(24)))
    pairs = [rule("deny", f"has(args.a{n}) && has(args.b{n})") for n in range(24)]
    found = diff([first, *pairs], [first, *pairs[:-1], pairs[-1] | {"when": "has(args.a23)"}])
    assert found.verdict == "may_loosen"
    assert "too many ways" in found.reason


def test_removals_tell_which_rules_hold_something_back():
    rules = policy(
        [
            rule("allow", "args.n < 5"),
            rule("deny", "args.n > 200"),
            rule("deny", "args.n > 100"),
            rule("ask", match="pay.void"),
            rule("ask", match="unheard.delete"),
            rule("deny", match="mail.send", mode="shadow"),
        ]
    )
    removals = Removals(rules, CATALOG, plugin=PLUGIN, now=NOW)
    found = [removals.may_loosen(one) for one in rules.rules]
    assert found == [False, False, True, False, True, False]
