import copy

import pytest

from greenroom import cel
from greenroom.spec.base import MistakesError
from greenroom.spec.templates import Template

VARIABLES = {"n": 42.5, "name": "Zoë", "items": [1, None], "sly": "${n}", "nothing": None}


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("${n}", 42.5),
        ("${ items }\n", [1, None]),
        ("${nothing}", None),
        (" ${n}", " 42.5"),
        ("${n}${n}", "42.542.5"),
        ("Refund $${n} to ${name}: ${items}, ${n > 1}", "Refund $42.5 to Zoë: [1, null], true"),
        (r"\${n} and \\${n} in a\b", r"${n} and \42.5 in a\b"),
        ("${{'a': {'b': n}}}", {"a": {"b": 42.5}}),
        ("""${'}' + "{" + '\\'}' + r'\\' + '''it's }'''}""", "}{'}\\it's }"),
        ("${n // it's a } comment\n}", 42.5),
        ("${sly} ${'${n}'}", "${n} ${n}"),
        ("${timestamp('2027-03-01T09:30:00Z')}", "2027-03-01T09:30:00Z"),
        ({"a": ["${n}", 1, True, ""], "b": "$ {n}"}, {"a": [42.5, 1, True, ""], "b": "$ {n}"}),
    ],
)
def test_fills(written, filled):
    assert Template(written).fill(VARIABLES) == filled


def test_text_keeps_the_end_of_a_line_and_writes_other_values_as_json():
    assert Template("${items}\n").text(VARIABLES) == "[1, null]\n"
    assert Template({"to": "${name}"}).text(VARIABLES) == '{"to": "Zoë"}'


def test_every_mistake_has_its_path_column_and_fix():
    written = {"a": ["Hi ${n = 1}"], "b": "x\n${n", "c": "${{ n }}", "${d}": float("inf")}
    with pytest.raises(MistakesError) as raised:
        Template(written)
    assert [(mistake.path, str(mistake)) for mistake in raised.value.mistakes] == [
        (("${d}",), "a key cannot hold an expression"),
        (("a", 0), "column 8: '=' is not an operator"),
        (("b",), "line 2, column 1: this ${ is never closed"),
        (("c",), "column 3: an expression has one pair of braces"),
        (("${d}",), "JSON has no infinity and no NaN"),
    ]
    assert raised.value.mistakes[3].fix == "write ${n}"


def test_unknown_variables_are_found_before_any_data():
    [mistake] = Template({"to": "Dear ${nmae}"}).mistakes({"name": cel.STRING})
    assert (mistake.path, str(mistake), mistake.fix) == (
        ("to",),
        "column 8: unknown variable 'nmae'",
        "did you mean 'name'?",
    )


def test_a_failure_names_the_expression():
    with pytest.raises(cel.CelError, match=r"no key 'total'.*, in \$\{order.total\}"):
        Template("It is ${order.total}").fill({"order": {}})


def test_a_copy_is_equal_and_works():
    copied = copy.deepcopy(Template(["${n}"]))
    assert (copied, copied.fill(VARIABLES)) == (Template(["${n}"]), [42.5])
