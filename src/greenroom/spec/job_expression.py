"""A `cel` check's expression, and the `job` that it may read."""

from functools import lru_cache

from greenroom import cel
from greenroom.cel import BOOL, DOUBLE, DYN, INT, STRING, list_of, record
from greenroom.spec.templates import Expression

# DYN also stands for what may be null.
CALL = record(
    name=STRING, args=DYN, result=DYN, error=DYN, failed=BOOL, decision=DYN, rule=DYN, turn=INT
)
JOB = record(
    input=DYN,
    answer=DYN,
    text=STRING,
    answers=list_of(DYN),
    status=STRING,
    error=DYN,
    path=list_of(STRING),
    calls=list_of(CALL),
    turns=INT,
    tokens=INT,
    cost=DOUBLE,
    seconds=DOUBLE,
)


@lru_cache(maxsize=4096)
def expression_of(source: str) -> Expression:
    """Raises `MistakeError`, with the column."""
    expression = Expression.within(source, 0, len(source))
    try:
        if cel.check(expression.tree, {"job": JOB}) not in (BOOL, DYN):
            start = expression.tree.start
            raise cel.CelSourceError(
                "it is never true or false", start, "compare it with something"
            )
    except cel.CelSourceError as error:
        raise expression.mistake(error) from None
    return expression


def fields_read(source: str) -> set[str]:
    """The fields of `job` that it names."""
    paths = map(cel.path_of, cel.walk(expression_of(source).tree))
    return {path[1] for path in paths if path and len(path) > 1 and path[0] == "job"}
