"""Generated expressions give what Google's cel-expr-python gives."""

from datetime import timedelta

import pytest
from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from greenroom.cel import CelError
from greenroom.cel.times import moment_of
from greenroom.cel.values import Duration, Timestamp, Uint, keys_of
from tests.cel.generated import Generator
from tests.cel.running import run

PEER = cel.NewEnv(variables={"args": cel.Type.DYN}, extensions=[ext_strings.ExtStrings()])


def comparable(value):
    match value:
        case list():
            return [comparable(item) for item in value]
        case dict():
            keys, items = map(comparable, keys_of(value)), map(comparable, value.values())
            return dict(zip(keys, items, strict=True))
        case Timestamp():
            return repr(moment_of(value))
        case Duration():
            return repr(timedelta(microseconds=value.nanos // 1000))
    return repr(value)


def ours(source, arguments):
    try:
        value = run(source, args=arguments)
    except CelError:
        return "error"
    return comparable(value), type(value) is Uint


def theirs(source, arguments):
    value = PEER.compile(source, disable_check=True).eval(data={"args": arguments})
    if value.type() == cel.Type.ERROR:
        return "error"
    return comparable(value.plain_value()), value.type() == cel.Type.UINT


@pytest.mark.slow
def test_results_and_errors_agree():
    generator = Generator(seed=1)
    cases = [(generator.expression(), generator.arguments()) for _ in range(4000)]
    results = [(case, ours(*case), theirs(*case)) for case in cases]

    assert [result for result in results if result[1] != result[2]] == []
    assert 400 < sum(result[1] == "error" for result in results) < 2000
