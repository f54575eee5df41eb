import pytest

from greenroom.cel import (
    BOOL,
    DOUBLE,
    DYN,
    INT,
    STRING,
    CelError,
    CelSourceError,
    check,
    free_names,
    list_of,
    map_of,
    parse,
    record,
    rewrite,
    walk,
)
from greenroom.cel.tree import Name
from greenroom.cel.values import kind_of
from tests.cel.generated import Generator
from tests.cel.running import run

VARIABLES = {
    "args": map_of(DYN),
    "tool": record({"class": STRING}, outbound=BOOL),
    "job": record(tainted=BOOL, taint=list_of(STRING), labels=map_of(INT)),
}

MISTAKES = {
    "arg.amount > 1": "column 1: unknown variable 'arg'; did you mean 'args'?",
    "amount > 1": "column 1: unknown variable 'amount'; the variables are args, job, tool",
    "args.a.all(x, y)": "column 15: unknown variable 'y'; the variables are args, job, tool, x",
    "job.tained": "column 5: job has no field 'tained'; did you mean 'tainted'?",
    "has(tool.name)": "column 10: tool has no field 'name'; the fields are class, outbound",
    "tool['clas']": "column 6: tool has no field 'clas'; did you mean 'class'?",
    "job.taint.size": "column 11: job.taint is list, so it has no field 'size'; write size(...)",
    "args.a.startswith('x')": "column 8: unknown function 'startswith'; did you mean 'startsWith'?",
    "len(args.a)": "column 1: unknown function 'len'; did you mean 'size'?",
    "trim(args.a)": "column 1: trim() follows its value; write value.trim(...)",
    "args.a.double()": "column 8: double() takes its value in the brackets; write double(value)",
    "args.a.endsWith()": "column 8: endsWith() takes 1 argument, not 0",
    "args.a.matches('(')": "column 16: this is not an RE2 pattern: missing ): (",
    "job.tainted > 3": "column 1: cannot order bool against int",
    "1 < args.a < 5": "column 1: cannot order bool against int; write a < b && b < c",
    "args.a > null": "column 1: cannot order dyn against null",
    "args.a && tool.class == 3": "column 11: string never equals int",
    "3 in job.taint": "column 1: int never equals string",
    "job.taint.exists(x, x > 1)": "column 21: cannot order string against int",
    "size(1)": "column 1: cannot apply size() to int",
    "job.labels.a * 1.5": (
        "column 1: cannot apply '*' to int and double; convert both sides with double()"
    ),
    "args.a == 'x' || 'y'": (
        "column 18: '||' needs true or false, not string; compare it with something"
    ),
    "'r' in tool.class": (
        "column 8: 'in' needs a list or a map, not string; write a.contains('text')"
    ),
    "duration('1d')": (
        "column 10: a duration needs numbers with the units h, m, s, ms, us or ns, as in 1h30m"
    ),
}


@pytest.mark.parametrize("source", MISTAKES)
def test_a_mistake_gets_its_column_and_fix(source):
    with pytest.raises(CelSourceError) as caught:
        check(parse(source), VARIABLES)
    assert f"{caught.value.where(source)}: {caught.value}" == MISTAKES[source]


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("args.a.b[0]", DYN),
        ("args.a + args.b", DYN),
        ("args.a + 1", INT),
        ("double(args.a)", DOUBLE),
        ("job.labels.any > 1.5 && tool.class != null", BOOL),
        ("type(args.a) == string || type(args.a) == google.protobuf.Timestamp", BOOL),
        ("job.taint.map(job, size(job))", list_of(INT)),
        ("args.filter(key, key != '')", list_of(STRING)),
        ("job.tainted ? 'a' : 1", DYN),
        ("tool.class.split('-')[0]", STRING),
    ],
)
def test_the_type_of_the_result(source, result):
    assert check(parse(source), VARIABLES) == result


def test_a_type_that_is_claimed_is_the_type_that_comes_out():
    generator, compared = Generator(seed=3), 0
    for _ in range(2000):
        source = generator.expression()
        try:
            claimed = check(parse(source), {"args": DYN})
            value = run(source, args=generator.arguments())
        except (CelSourceError, CelError):
            continue
        assert claimed.kind in ("dyn", kind_of(value)), source
        compared += 1
    assert compared > 800


def test_no_alarm_where_no_type_is_known():
    generator = Generator(seed=4)
    for _ in range(1000):
        tree = parse(generator.expression())
        for node in walk(tree):
            unknown = rewrite(node, lambda part, top=node: None if part is top else Name("any"))
            check(unknown, dict.fromkeys(free_names(unknown), DYN))
