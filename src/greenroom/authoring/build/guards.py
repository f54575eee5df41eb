"""What a condition can give while no approval has been granted."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import TypeAlias

from greenroom import cel
from greenroom.cel.tree import Binary, Node, Unary
from greenroom.core.message import Json
from greenroom.spec.templates import Template

# Every value that something can have while nothing is granted. None: any.
Ungranted: TypeAlias = list[Json] | None
Steps: TypeAlias = Mapping[str, Ungranted]
MOST_VALUES = 64


def can_give(node: Node, wanted: bool, steps: Steps) -> bool:
    """A condition that fails gives neither true nor false."""
    match node:
        case Unary(operator="!"):
            return can_give(node.operand, not wanted, steps)
        case Binary(operator="&&" | "||"):
            sides = (can_give(side, wanted, steps) for side in (node.left, node.right))
            return all(sides) if (node.operator == "&&") is wanted else any(sides)
    values = _values([node], cel.compile_tree(node), steps)
    return values is None or any(value is wanted for value in values)


def values_of(template: Template, steps: Steps) -> Ungranted:
    return _values([one.tree for one in template.expressions], template.fill, steps)


def _values(trees: list[Node], run: cel.Program, steps: Steps) -> Ungranted:
    """What reads only steps whose values are known is simply tried on them all."""
    if any(cel.free_names(tree) - {"steps"} for tree in trees):
        return None
    paths = (cel.path_of(node) for tree in trees for node in cel.walk(tree))
    read = sorted({path[1] for path in paths if path and path[0] == "steps" and path[1:]})
    known = [values for name in read if (values := steps.get(name)) is not None]
    if len(known) < len(read) or prod(map(len, known)) > MOST_VALUES:
        return None
    results = []
    for chosen in product(*known):
        try:
            results.append(run({"steps": dict(zip(read, chosen, strict=True))}))
        except cel.CelError:
            continue
    return results
