"""Made-up calls on either side of a rule's condition, each decided by the real decider."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product
from typing import Any, TypeAlias

from msgspec import Struct

from greenroom import cel
from greenroom.cel.tree import Binary, Call, Conditional, Constant, Index, Macro, Node, Unary
from greenroom.core.decision import Action
from greenroom.core.message import Json
from greenroom.core.names import words_of
from greenroom.policy.conditions import condition_of
from greenroom.policy.decide import Decider
from greenroom.policy.drafting.shapes import Shape
from greenroom.policy.editing import promoted
from greenroom.policy.lint import Facts
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.reads import reads_of
from greenroom.policy.lint.review import Review
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.situation import Situation

_Constants: TypeAlias = dict[ArgumentPath, list[Any]]
_MOST_FUNCTIONS, _MOST_TRIED, _MOST_SHOWN, _LONGEST = 6, 200, 4, 20
_MAIL_WORDS = {"to", "cc", "bcc", "recipient", "recipients", "email", "emails", "address"}
_OTHERWISE: dict[str | None, list[Json]] = {"number": [1], "integer": [1], "boolean": [True, False]}


class Example(Struct):
    call: Situation  # with only the arguments that the condition reads
    caught: bool  # with the rule on, it decides this call
    was: Action
    now: Action  # with the rule on
    error: str | None  # what its condition met


def examples_of(policy: Policy, rule: Rule, facts: Facts) -> list[Example]:
    """A few that it would catch, then a few that it would not. `policy` holds it in shadow."""
    deciders = Decider(policy.enforced()), Decider(promoted(policy, rule.id).enforced())
    sides: dict[tuple[bool, bool], list[Example]] = defaultdict(list)
    for situation in _situations(policy, rule, facts):
        call, state = situation.call(facts.catalog, facts.plugin), situation.state(facts.catalog)
        was, now = (decider.decide(call, state, facts.now) for decider in deciders)
        error = next((one.message for one in now.errors if one.rule == rule.id), None)
        example = Example(situation, now.rule == rule.id, was.decision, now.decision, error)
        sides[example.caught, error is not None].append(example)
    return [
        example
        for caught in (True, False)
        for example in (*sides[caught, False][:_MOST_SHOWN], *sides[caught, True][-1:])
    ]


def _situations(policy: Policy, rule: Rule, facts: Facts) -> Iterator[Situation]:
    review = Review(policy, facts)
    matched = sorted(review.matched(rule))
    unlike = {facts.catalog.function(name).function_class: name for name in reversed(matched)}
    names = list(dict.fromkeys([*sorted(unlike.values()), *matched]))[:_MOST_FUNCTIONS]
    constants, around = _constants(rule)
    tries = []
    for name in names:
        arguments = _objects(Shape.of(facts.schema_of(name)), (), constants)
        pairs = islice(product(arguments, _circumstances(around, policy)), _MOST_TRIED)
        tries.append([Situation(function=name, args=args, **rest) for args, rest in pairs])
    for turn in range(max(map(len, tries), default=0)):
        yield from (one[turn] for one in tries if turn < len(one))
    if constants:  # a model may leave an argument out
        yield from (Situation(function=name, args={}) for name in names[:1])
    elif others := sorted(set(review.functions).difference(matched)):
        source = matched[0].partition(".")[0]
        yield Situation(function=min(others, key=lambda n: not n.startswith(source)), args={})


def _constants(rule: Rule) -> tuple[_Constants, _Constants]:
    """What the condition compares each argument with; and each of the other variables."""
    arguments: _Constants = {}
    around: _Constants = {}
    tree = condition_of(rule.when or "true").tree
    reads = {id(read.node): read.path for read in reads_of(tree)}
    for test in _tests(tree):
        nodes = list(cel.walk(test))
        keys = {id(node.key) for node in nodes if isinstance(node, Index)}
        values = [one.value for one in nodes if isinstance(one, Constant) and id(one) not in keys]
        if any(isinstance(node, Call) and node.function == "size" for node in nodes):
            values = [range(one) for one in values if type(one) is int and 0 <= one < _LONGEST]
        for node in nodes:
            if path := reads.get(id(node)):
                arguments.setdefault(path, []).extend(one for one in values if one not in path)
            elif variable := cel.path_of(node):
                around.setdefault(variable, []).extend(values)
    return arguments, around


def _tests(node: Node) -> Iterator[Node]:
    is_joint = isinstance(node, Binary) and node.operator in ("&&", "||")
    if is_joint or isinstance(node, Unary | Conditional | Macro):
        for child in cel.children(node):
            yield from _tests(child)
    else:
        yield node


def _circumstances(around: _Constants, policy: Policy) -> list[dict[str, Any]]:
    options: dict[str, list[Any]] = {}
    for path, values in around.items():
        texts = [*(one for one in values if isinstance(one, str)), "other"]
        match path:
            case ("caller", "agent" | "plugin" | "user" | "role" as key):
                options[key] = texts
            case ("caller", "teams"):
                options["teams"] = [(one,) for one in texts]
            case ("job", "tainted" | "taint"):
                options["tainted"] = [True, False]
            case ("job", "labels", "level"):
                options["level"] = list(policy.levels)
    chosen = islice(product(*options.values()), _MOST_TRIED)
    return [dict(zip(options, one, strict=True)) for one in chosen]


def _objects(shape: Shape, path: ArgumentPath, constants: _Constants) -> list[dict[str, Json]]:
    keys = list(filter(None, _keys_inside(path, constants)))
    values = (_values(shape.at((key,)), (*path, key), constants) for key in keys)
    return [dict(zip(keys, one, strict=True)) for one in islice(product(*values), _MOST_TRIED)]


def _keys_inside(path: ArgumentPath, constants: _Constants) -> dict[str | None, None]:
    return {one[len(path)]: None for one in constants if one[: len(path)] == path and one != path}


def _values(shape: Shape, path: ArgumentPath, constants: _Constants) -> list[Json]:
    inside, own = _keys_inside(path, constants), constants.get(path, [])
    sizes = [len(one) + step for one in own if isinstance(one, range) for step in (0, 1)]
    if shape.kind == "array" or None in inside or (sizes and not shape.kind):
        inner = {(*path, None): [one for one in own if not isinstance(one, range)]} | constants
        items = _values(shape.at((None,)), (*path, None), inner)
        lists = [[item] for item in items]
        lists[2:2] = [items[:2]] if len(items) > 1 else []
        return _distinct([*(items[:1] * size for size in sizes), *lists])
    if inside:
        return list(_objects(shape, path, constants))
    if shape.choices:
        return sorted(shape.choices, key=lambda one: one not in own)[:_LONGEST]
    is_mail = not _MAIL_WORDS.isdisjoint(word for key in path for word in words_of(key or ""))
    near = [value for one in own for value in _near(one, is_mail=is_mail)]
    if shape.kind == "string":
        near = [one if isinstance(one, str) else str(one) for one in near]
    return _distinct([*("x" * size for size in sizes), *near]) or _OTHERWISE.get(shape.kind, ["x"])


def _near(value: Any, *, is_mail: bool) -> list[Json]:
    """The value, and those that a careless condition would take for it or miss."""
    if isinstance(value, bool):
        return [True, False]
    if isinstance(value, int | float):
        return [value, value + 1, value - 1]
    if not isinstance(value, str):
        return []
    domain = value.rpartition("@")[2]
    if "." in domain.strip(".") and domain.replace(".", "").replace("-", "").isalnum():
        inside = value if value.find("@") > 0 else f"ann@{domain}"
        if "@" not in value and not is_mail:
            return [value, "other.test", f"not{value}", f"{value}.other.test", value.upper()]
        return [inside, "bob@other.test", f"eve@not{domain}", inside.upper()]
    return [value, "other", value.swapcase(), f"x{value}x"]


def _distinct(values: list[Json]) -> list[Json]:
    return list({repr(value): value for value in values}.values())
