"""All that can be found wrong with a drafted rule, in words that a model can act on."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from greenroom import cel
from greenroom.cel.tree import Binary, Constant, ListOf, Node
from greenroom.core.decision import Action
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.limits import Limits
from greenroom.policy.conditions import VOCABULARY, condition_of
from greenroom.policy.diff import compare
from greenroom.policy.drafting.sentences import departures
from greenroom.policy.drafting.shapes import Shape
from greenroom.policy.lint import Facts, lint
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.reads import Read, reads_of, shown
from greenroom.policy.lint.review import Review
from greenroom.policy.lint.wording import listed, named
from greenroom.policy.rules import UNGATED, Policy, Rule
from greenroom.policy.validation import flaws_of

_LINTED = ("unknown-argument", "argument-type", "host-tools")
_TYPES = {"string": cel.STRING, "integer": cel.INT, "number": cel.DOUBLE, "boolean": cel.BOOL}
_MOST_MISTAKES = 5


def arguments_read(rule: Rule) -> set[str]:
    """Their names, at any depth. The rule is valid."""
    return {key for read in _reads(rule) for key in read.path if key}


def _reads(rule: Rule) -> list[Read]:
    return reads_of(condition_of(rule.when).tree) if rule.when else []


def mistakes_in(rule: Rule, facts: Facts, limits: Limits) -> list[str]:
    alone = Policy(rules=(rule,))
    if flaws := [flaw for _, flaw in flaws_of(alone, limits)]:
        return [f"{flaw.message}; {flaw.fix}" if flaw.fix else flaw.message for flaw in flaws]
    review = Review(alone, facts)
    if not review.matched(rule):
        near = did_you_mean(rule.match, review.functions)
        return [
            f"no function in the catalog matches {rule.match!r}" + (f"; {near}" if near else "")
        ]
    linted = (one.message for one in lint(alone, facts).warnings if one.code in _LINTED)
    # The lint opens with the rule's id, which a small model takes for the `match` to write.
    found = [one.replace(named(rule), "the rule").partition(". To see the")[0] for one in linted]
    if not found and _reads(rule):
        tested = sorted(review.tested(rule))
        found += [*_against_schemas(rule, tested, facts), *_against_calls(rule, tested, facts)]
    found += [*_too_sweeping(rule, facts), *departures(rule, facts.functions, arguments_read(rule))]
    return list(dict.fromkeys(found))[:_MOST_MISTAKES]


def _against_schemas(rule: Rule, functions: Collection[str], facts: Facts) -> Iterator[str]:
    assert rule.when is not None
    tree, reads = condition_of(rule.when).tree, _reads(rule)
    shapes = {name: Shape.of(facts.schema_of(name)) for name in functions}
    paths = {read.path for read in reads}
    alike = {_type_of(shape, (), paths): name for name, shape in shapes.items()}
    for args, name in alike.items():
        tool = cel.record(name=cel.STRING, target=cel.STRING, arguments=args)
        try:
            cel.check(tree, VOCABULARY | {"args": args, "mcp": cel.record(tool=tool)})
        except cel.CelSourceError as error:
            kinds = ((shown(path), shapes[name].at(path).kind) for path in paths)
            said = listed({f"{path} is of type {kind}" for path, kind in kinds if kind} or {"so"})
            yield f"for {name}, {said}: {error.message}" + (f"; {error.fix}" if error.fix else "")
    for path, value in _compared_texts(tree, reads):
        choices = [shape.at(path).choices for shape in shapes.values()]
        if all(choices) and not any(value in one for one in choices):
            known = listed([repr(one) for one in choices[0]], 12)
            yield f"{shown(path)} is never {value!r}: its values are {known}"


def _type_of(shape: Shape, path: ArgumentPath, read: set[ArgumentPath]) -> cel.Type:
    """Of what the condition reads. The lint has judged which arguments exist."""
    inside = {one[len(path)] for one in read if one[: len(path)] == path and one != path}
    if shape.kind == "array":
        return cel.list_of(_type_of(shape.at((None,)), (*path, None), read))
    if shape.kind == "object" or not path:
        keys = sorted(key for key in inside if key is not None)
        fields = tuple((key, _type_of(shape.at((key,)), (*path, key), read)) for key in keys)
        return cel.Type("map", cel.DYN, cel.STRING, fields or None)
    return _TYPES.get(shape.kind or "", cel.DYN)


def _compared_texts(tree: Node, reads: list[Read]) -> Iterator[tuple[ArgumentPath, str]]:
    paths = {id(read.node): read.path for read in reads if not read.is_test}
    for node in cel.walk(tree):
        if isinstance(node, Binary) and node.operator in ("==", "!=", "in"):
            for side, other in ((node.left, node.right), (node.right, node.left)):
                items = other.items if isinstance(other, ListOf) else (other,)
                for item in items if id(side) in paths else ():
                    if isinstance(item, Constant) and isinstance(item.value, str):
                        yield paths[id(side)], item.value


def _against_calls(rule: Rule, functions: Collection[str], facts: Facts) -> Iterator[str]:
    """Without a schema the lint gives a person's rule the benefit of the doubt; a model's gets
    none."""
    if any(map(facts.schema_of, functions)):
        return
    seen = facts.seen_in_calls(dict.fromkeys(functions, ()))
    given = {name for one in seen.values() for name in one.names}
    for read in (one for one in _reads(rule) if given and len(one.path) == 1):
        lacking = sorted(name for name, one in seen.items() if read.path[0] not in one.names)
        said = f"no recorded call of {listed(lacking or [''])} has {shown(read.path)}"
        if read.path[0] not in given:
            yield f"{said}; they have {listed(given, 12)}"
        elif lacking and not (read.is_test or read.guards):
            yield f"{said}; test for it with has(), or match fewer functions"


def _too_sweeping(rule: Rule, facts: Facts) -> Iterator[str]:
    reads = condition_of(rule.when).reads if rule.when else frozenset()
    if rule.action is Action.ALLOW and not rule.match.strip("*.") and reads <= {"caller", "job"}:
        yield "it would allow every function, which is never drafted; name the functions"
    if rule.when is None:
        return
    others = Action.DENY if rule.action is Action.ALLOW else Action.ALLOW
    rest, on = Rule(id="rest", match="*", action=others), replace(rule, mode="enforce")
    policy = replace(UNGATED, rules=(on, rest))
    for said, rules in (("every", (replace(on, when=None), rest)), ("no", (rest,))):
        other = replace(UNGATED, rules=rules)
        difference = compare(policy, other, facts.catalog, plugin=facts.plugin, now=facts.now)
        if difference.verdict == "same":
            yield f"the condition holds for {said} call of {rule.match}"


def unchecked(rule: Rule, facts: Facts) -> Iterator[str]:
    """What the checks could not know, for its reviewer."""
    matched = Review(Policy(rules=(rule,)), facts).matched(rule) if _reads(rule) else ()
    if bare := {name for name in matched if not facts.schema_of(name)}:
        yield f"There is no schema for {listed(bare)}, so check the arguments' names and types."
