from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from itertools import product
from threading import Barrier

import pytest

from greenroom.cel import CelError, compile_tree, literal, parse, to_json
from greenroom.cel.tree import Name, Select
from tests.cel.running import run, typed


def outcome(source, **variables):
    try:
        return typed(run(source, **variables))
    except CelError as error:
        return str(error)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("x > 99.5", 100),
        ("x != 1 && x != 1.0 && !(x in [1]) && !(x in {1: 0}) && [x] != [1]", True),
        ("x != true && !(x in [true]) && !(x in {true: 0})", 1),
        ("size({1: 'a', true: 'b'}) == 2 && {1: 'a', true: 'b'}[x] == 'b'", True),
        ("x > 9007199254740992.0 && x != 9007199254740992.0", 2**53 + 1),
        ("x > 18446744073709551615u && x > 1e300 && type(x) == int", 10**400),
        ("!x.endsWith('@example.com') && x.matches('other.test$')", "a@example.com\0@other.test"),
        ("!x.matches('^a$') && x.matches('(?m)^a$')", "a\n"),
        ("size(x) == 2 && x.matches('^.a$') && x.upperAscii().endsWith('A')", "\ud800a"),
        ("x == [1, 2] && x + [3] == [1, 2, 3] && x[1] == 2 && type(x) == list", (1, 2)),
        ("x == 'read' && x in ['read'] && x.startsWith('r')", StrEnum("Class", ["READ"]).READ),
        ("double(x) == 98 && string(double(x)) == '98'", "98.00"),
        ("x != x && !(x > 0) && !(x <= 0) && [x] != [x]", float("nan")),
        ("x.all(x, x.all(x, x == 1)) && size(x) == 1", [[1]]),
        ("x.substring(1, 3) == 'é🐱' && x.split('', 2) == ['a', 'é🐱']", "aé🐱"),
        ("timestamp(x).getHours('Europe/Paris') == 3", "2027-03-28T01:00:00Z"),
        (
            "string(timestamp(x)) == x",
            "0001-01-01T00:00:00.000000001Z",
        ),
        (
            "type(duration(x)) == google.protobuf.Duration && string(duration(x)) == '-5400s'",
            "-1.5h",
        ),
    ],
)
def test_holds(source, value):
    assert run(source, x=value) is True


def test_the_quick_forms_answer_as_the_general_rules_do():
    constants = [None, True, False, 0, 1, 1.0, 2.5, "", "1", 2**63 - 1, 2.0**63]
    values = [*constants, [1], {"1": 1}, 2**63, 10**400, float("nan")]
    for value, constant in product(values, constants):
        for form in ("x == C", "x != C", "x < C", "x >= C", "x in [C, 7]", "x.endsWith(C)"):
            quick = outcome(form.replace("C", literal(constant)), x=value)
            assert quick == outcome(form, x=value, C=constant), (form, value, constant)


FAILURES = {
    "args.amount > 1": "no key 'amount'",
    "absent": "no variable 'absent'",
    "args.card > 100": "cannot order string against int",
    "args.card.last": "cannot read key 'last' of string",
    "has(args.card.last)": "cannot look for key 'last' in string",
    "args[args.card]": "the map has no such key",
    "[1][args.pin]": "the list has no item at that index",
    "[1][-1]": "the list has no item at that index",
    "{args.card: 1, args.card: 2}": "a map has the same key twice",
    "double(args.card)": "the string is not a number",
    "double('1_000')": "the string is not a number",
    "int(' 1')": "the string is not a whole number",
    "'a'.matches(args.card)": "the pattern is not a regular expression",
    "args.card.charAt(args.pin)": "the position is outside the string",
    "args.pin * 1.5": "cannot apply '*' to int and double; convert both sides with double()",
    "args.pin.startsWith('4')": "cannot apply startsWith() to int and string",
    "args.card && true": "'&&' needs bool, not string",
    "args.card.all(x, true)": "all() needs a list or a map, not string",
    "timestamp('2027-02-30T00:00:00Z')": "the timestamp names a day or a time that does not exist",
    "timestamp(args.card)": (
        "a timestamp needs a date, a time and an offset, as in 2027-03-01T09:30:00Z"
    ),
    "timestamp(0).getHours(args.card)": (
        "a time zone is a name such as Europe/Paris, or an offset such as +02:00"
    ),
}


@pytest.mark.parametrize("source", FAILURES)
def test_an_error_says_why_without_quoting_the_data(source, capfd):
    assert outcome(source, args={"card": "Visa (4111", "pin": 4321}) == FAILURES[source]
    assert capfd.readouterr().err == ""


class Withheld(dict):
    def __missing__(self, key):
        raise CelError("withheld")


@pytest.mark.parametrize("term", ["other", "job.taint", "job['taint']", "[1].all(x, job.taint)"])
def test_an_error_from_the_variables_is_absorbed_like_any_other(term):
    variables = Withheld(job=Withheld())
    assert compile_tree(parse(f"{term} || true"))(variables) is True
    assert compile_tree(parse(f"{term} && false"))(variables) is False
    with pytest.raises(CelError, match=r"^withheld$"):
        compile_tree(parse(f"{term} || false"))(variables)


def test_a_spliced_name_needs_no_spelling():
    assert compile_tree(Select(Name("$0"), "a"))({"$0": {"a": 1}}) == 1


def test_deep_data_compares():
    deep = []
    for _ in range(5000):
        deep = [{"a": deep}]
    assert run("x == x", x=deep) is True


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x.all(a, x.all(b, x.all(c, true)))", "all() stopped after 1,000 steps"),
        ("['a']" + ".map(s, s + s)" * 60, "the result would hold more than 10,000,000"),
        ("['aaaa']" + ".map(s, s.replace('a', s))" * 9, "the result would hold more than"),
        ("[1]" + ".map(v, [v, v])" * 60 + ".all(v, v == v)", "cannot compare values of more than"),
    ],
)
def test_runaway_evaluation_is_stopped(source, message, monkeypatch):
    monkeypatch.setattr("greenroom.cel.loops.MAX_STEPS", 1000)
    monkeypatch.setattr("greenroom.cel.comparing.MAX_STEPS", 1000)
    assert outcome(source, x=list(range(500))).startswith(message)


def test_threads_share_a_program_even_in_the_middle_of_a_macro():
    program = compile_tree(parse("[n, n + 1].map(x, [pause, x])"))
    together = Barrier(4)

    class Pausing(dict):
        def __missing__(self, key):
            together.wait(timeout=30)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(program, [Pausing(n=n) for n in range(4)]))
    assert results == [[[None, n], [None, n + 1]] for n in range(4)]


def test_a_result_becomes_plain_json():
    result = run("{1: [2u, b'hi'], true: timestamp(0) + duration('1.5s'), 'd': duration('1m')}")
    wanted = {"1": [2, "aGk="], "true": "1970-01-01T00:00:01.500Z", "d": "60s"}
    assert typed(to_json(result)) == typed(wanted)


@pytest.mark.parametrize("source", ["1.0 / 0.0", "[int]", "{1: 0, '1': 0}"])
def test_a_result_that_json_cannot_hold_is_an_error(source):
    result = run(source)
    with pytest.raises(CelError, match="JSON"):
        to_json(result)
