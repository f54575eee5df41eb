import random
from contextlib import suppress

import pytest

from greenroom.cel import (
    DYN,
    CelError,
    CelSourceError,
    check,
    compile_tree,
    free_names,
    parse,
    rewrite,
    unparse,
    walk,
)
from tests.cel.generated import Generator
from tests.cel.running import run

CURLY = "\u201c"


def refusal(source):
    with pytest.raises(CelSourceError) as caught:
        parse(source)
    return f"{caught.value.where(source)}: {caught.value}"


SLIPS = {
    "args.amount = 100": "column 13: '=' is not an operator; write ==",
    "a === 1": "column 3: '===' is not an operator; write ==",
    "a !== 1": "column 3: '!==' is not an operator; write !=",
    "a <> 1": "column 3: '<>' is not an operator; write !=",
    "a => 1": "column 3: '=>' is not an operator; write >=",
    "a & b": "column 3: '&' is not an operator; write &&",
    "a > 1 and b": "column 7: unexpected 'and'; write &&",
    "(a OR b)": "column 4: unexpected 'OR'; write ||",
    "not a": "column 1: CEL has no 'not'; write !",
    "a not in b": "column 3: unexpected 'not'; write !(a in b) or !(a == b)",
    "a == True": "column 6: CEL has no 'True'; write true",
    "a != None": "column 6: CEL has no 'None'; write null",
    f"a == {CURLY}x": "column 6: this quote is curly; use straight quotes: ' or \"",
    "a == 'x": "column 6: this string is never closed; end it with '",
    "(a || b": "column 1: this '(' is never closed; add ')'",
    "(a in [1, 2)": "column 7: this '[' is never closed; add ']'",
    "a)": "column 2: unexpected ')'; remove it, or add the bracket that opens it",
    "a > $100": "column 5: unexpected '$'; write an amount without its currency sign",
    "a > 1,500": "column 6: a number cannot hold a comma; write 1000, not 1,000",
    "a in [1,000]": "column 8: a number cannot hold a comma; write 1000, not 1,000",
    "a >\n": "column 4: a value is missing after '>'",
    "a && || b": "column 6: a value is missing before '||'",
    "a ? b": "column 3: this '?' has no ':'; write test ? a : b, and bracket any inner choice",
    "a.in": "column 3: a field's name is missing after '.'; write ['in'] in place of .in",
    "if a": "column 1: 'if' is a reserved word",
    " // nothing": "column 1: the expression is empty",
    "a > 1 &&\n  b = 2": "line 2, column 5: '=' is not an operator; write ==",
    "has(a['b'])": "column 1: has() takes one field; write 'key' in args for has(args['key'])",
    "9223372036854775808": "column 1: this number does not fit in 64 bits; add .0 to make a double",
    "a in ('x', 'y')": "column 10: unexpected ','; write a list in square brackets",
    r"a.matches('\d+')": (
        r"column 12: \d is not an escape; double the backslash, or put r before the opening quote"
    ),
    "a\u00a0> 1": (
        "column 2: there is an invisible character here (U+00A0, no-break space); "
        "delete it, or type a plain space"
    ),
    "a.all(x > 1)": (
        "column 3: all() takes a name for each item, and an expression; "
        "write it as in items.all(x, x > 0)"
    ),
}


@pytest.mark.parametrize("source", SLIPS)
def test_a_slip_gets_its_column_and_fix(source):
    assert refusal(source) == SLIPS[source]


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (r"'\a\x41\101\u00e9\U0001F431\''", "\aAAé🐱'"),
        (r"r'\d\'", "\\d\\"),
        ("'''a'\nb'''", "a'\nb"),
        (r"b'é\xff\377'", b"\xc3\xa9\xff\xff"),
        ("'// text' // a comment\r\n + 'x'", "// textx"),
        ("[100,200,]", [100, 200]),
        ("-0x10 - -1", -15),
        ("{'if': 1}.if", 1),
    ],
)
def test_literals_are_read(source, value):
    assert run(source) == value


def test_each_node_knows_its_text():
    source = "(a + -1) * 2 > b.c[0] && !has(d.e)"
    assert [source[node.start : node.end] for node in walk(parse(source))] == [
        source, "(a + -1) * 2 > b.c[0]", "(a + -1) * 2", "a + -1", "a", "-1", "2",
        "b.c[0]", "b.c", "b", "0", "!has(d.e)", "has(d.e)", "d",
    ]  # fmt: skip


def use_in_every_way(source):
    tree = parse(source)
    assert unparse(parse(unparse(tree))) == unparse(rewrite(tree, lambda node: None))
    with suppress(CelSourceError):
        check(tree, dict.fromkeys(free_names(tree), DYN))
    with suppress(CelError):
        compile_tree(tree)({"a": [1], "args": {"s": "\ud800", "i": 10**400, "l": [[]], "m": {}}})


def test_a_long_chain_of_alternatives_works():
    assert run("||".join(["a"] * 5000 + ["b"]), a=False, b=True) is True


@pytest.mark.parametrize(
    ("before", "after", "most"),
    [
        ("(", ")", 40),
        ("[", "]", 40),
        ("{1:", "}", 40),
        ("size(", ")", 40),
        ("a.all(x,", ")", 40),
        ("a||a&&a==a+a*(", ")", 19),
        ("!", "", 99),
        ("", "+a", 99),
        ("", ".b", 99),
        ("", ".trim()", 99),
        ("", ".map(x,x)", 99),
        ("a?a:", "", 99),
    ],
)
def test_nesting_works_up_to_its_limit_and_is_refused_past_it(before, after, most):
    use_in_every_way(before * most + "a" + after * most)
    for count in (most + 1, 3000):
        assert refusal(before * count + "a" + after * count).endswith("split the expression")


@pytest.mark.slow
def test_damaged_text_gives_a_tree_or_a_source_error():
    generator, chance = Generator(seed=2), random.Random(2)
    pieces = [*"()[]{}'\"`\\.,:?!-=<&|$ \n\0\ud800é0ux", "", "'''", "has(", ".map(", "9" * 5000]
    parsed = 0
    for _ in range(4000):
        source = generator.expression()
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(source) + 1)
            source = source[:at] + chance.choice(pieces) + source[at + chance.randrange(3) :]
        try:
            parse(source)
        except CelSourceError as error:
            assert 0 <= error.offset <= len(source)
            assert str(error).isprintable()
        else:
            use_in_every_way(source)
            parsed += 1
    assert parsed > 200
