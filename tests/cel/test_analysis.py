import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.cel import CelError, free_names, literal, parse, path_of, rewrite, unparse
from greenroom.cel.tree import Name
from tests.cel.generated import Generator
from tests.cel.running import run, typed

TEXT = st.text(st.characters(exclude_categories=()))
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=10,
)


@given(JSON)
def test_a_literal_gives_its_value_back(value):
    assert typed(run(literal(value))) == typed(value)


@pytest.mark.parametrize("value", [2**63, 2**80, -(2**70), "'\"\\\0\n\ud83d\ude00\u202e"])
def test_an_awkward_value_has_a_printable_literal_that_equals_it(value):
    assert literal(value).isprintable()
    assert run(f"x == {literal(value)}", x=value) is True


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 2**80 + 1, 10**400, {1, 2}])
def test_some_values_have_no_literal(value):
    with pytest.raises(ValueError, match=r"no literal|cannot use"):
        literal(value)


@pytest.mark.parametrize(
    ("source", "canonical"),
    [
        ('( a.b=="x" )&&(c)', "a.b == 'x' && c"),
        ("(a || b) && (c && d)", "(a || b) && c && d"),
        ("(a - b) - (c - d) * 0x10", "a - b - (c - d) * 16"),
        ("-(1) + -(-a) + (-a).b + !(a in b)", "-(1) + --a + (-a).b + !(a in b)"),
        ("(a ? b : c) ? (d ? e : f) : (g ? h : i)", "(a ? b : c) ? (d ? e : f) : g ? h : i"),
        ("a.map(x,x>1,{x:[1u,1e3,b'é']})", r"a.map(x, x > 1, {x: [1u, 1000.0, b'\xc3\xa9']})"),
        ("has(a.`b`.`c-d`)", "has(a.b.`c-d`)"),
    ],
)
def test_canonical_text(source, canonical):
    assert unparse(parse(source)) == canonical


@pytest.mark.slow
def test_canonical_text_means_the_same():
    def outcome(source, arguments):
        try:
            return typed(run(source, args=arguments))
        except CelError as error:
            return str(error)

    generator = Generator(seed=5)
    for _ in range(1500):
        source, arguments = generator.expression(), generator.arguments()
        assert outcome(unparse(parse(source)), arguments) == outcome(source, arguments), source


@pytest.mark.parametrize(
    ("source", "path"),
    [("args.a['b']", ("args", "a", "b")), ("a", ("a",)), ("a[0]", None), ("f().b", None)],
)
def test_paths(source, path):
    assert path_of(parse(source)) == path


def test_a_macro_binds_its_variable_only_inside():
    assert free_names(parse("a.map(x, x > b, x + c)")) == {"a", "b", "c"}
    assert free_names(parse("x.all(x, x)")) == {"x"}


def test_a_rewrite_replaces_the_outermost_match():
    def change(node):
        path = path_of(node)
        return Name("_".join(path)) if path else None

    tree = parse("a.b.c ? f(a.b)[c.d] : {a.k: [-a.v]}.map(x, x.p, x.q.g(has(x.r.s)))")
    assert unparse(rewrite(tree, change)) == (
        "a_b_c ? f(a_b)[c_d] : {a_k: [-a_v]}.map(x, x_p, x_q.g(has(x_r.s)))"
    )
