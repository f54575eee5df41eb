"""A plain rule in words. They come from its condition's tree, never from a model."""

from greenroom import cel
from greenroom.cel.analysis import terms_of
from greenroom.cel.tree import Binary, Call, Constant, Has, Macro, Node, Select, Unary
from greenroom.core.decision import Action
from greenroom.policy.conditions import condition_of
from greenroom.policy.rules import Rule

_DOES = {Action.ALLOW: "Allow", Action.ASK: "Ask a person about", Action.DENY: "Refuse"}
# Each with its negation. "Not above" is not "at most" for a number that is NaN.
_RELATIONS = {
    "==": ("is", "is not"),
    "!=": ("is not", "is"),
    ">": ("is above", "is not above"),
    "<": ("is below", "is not below"),
    ">=": ("is at least", "is not at least"),
    "<=": ("is at most", "is not at most"),
    "in": ("is among", "is not among"),
    "startsWith": ("starts with", "does not start with"),
    "endsWith": ("ends with", "does not end with"),
    "contains": ("contains", "does not contain"),
    "matches": ("fits the pattern", "does not fit the pattern"),
}
_FLAGS: dict[tuple[str, ...] | None, tuple[str, str]] = {
    ("job", "tainted"): ("the job has read an untrusted result", "the job is not tainted"),
    ("tool", "outbound"): ("the function is outbound", "the function is not outbound"),
}
_NOUNS: dict[tuple[str, ...] | None, str] = {
    ("caller", "agent"): "the agent",
    ("caller", "user"): "the job's starter",
    ("caller", "role"): "the starter's role",
    ("caller", "teams"): "the starter's teams",
    ("tool", "class"): "the function's class",
    ("job", "labels", "level"): "the job's level",
}
_VIEWS = {"size": "the size of {}", "lowerAscii": "{} in lower case", "double": "{} as a number"}


def rule_sentence(rule: Rule) -> str:
    """Code stands in backticks."""
    functions = "any function" if rule.match == "*" else f"`{rule.match}`"
    if rule.when is None:
        return f"{_DOES[rule.action]} every call of {functions}."
    said = _clause(condition_of(rule.when).tree, is_negated=False)
    return f"{_DOES[rule.action]} a call of {functions} when {said}."


def _clause(node: Node, *, is_negated: bool) -> str:
    match node:
        case Unary("!", operand):
            return _clause(operand, is_negated=not is_negated)
        case Binary("&&" | "||" as operator):
            joint = " and " if (operator == "&&") != is_negated else " or "
            return joint.join(_part(one, is_negated) for one in terms_of(node, operator))
        case Macro(name, over, variable, body):
            some = "every" if (name == "all") != is_negated else "some"
            inner = _clause(body, is_negated=is_negated)
            return f"for {some} `{variable}` in {_noun(over)}, {inner}"
        case Has(operand, field):
            return f"{_noun(Select(operand, field))} is {'missing' if is_negated else 'given'}"
        case Binary(relation, left, right) | Call(relation, left, (right,)) if (
            relation in _RELATIONS and left is not None
        ):
            return f"{_noun(left)} {_RELATIONS[relation][is_negated]} {_noun(right)}"
    if flag := _FLAGS.get(cel.path_of(node)):
        return flag[is_negated]
    return f"{_noun(node)} is {'false' if is_negated else 'true'}"


def _part(node: Node, is_negated: bool) -> str:
    said = _clause(node, is_negated=is_negated)
    while isinstance(node, Unary):
        node = node.operand
    is_joint = isinstance(node, Binary) and node.operator in ("&&", "||")
    return f"({said})" if is_joint or isinstance(node, Macro) else said


def _noun(node: Node) -> str:
    match node:
        case Constant(int() | float() as number) if not isinstance(number, bool):
            return str(number)
        case Call(view, None, (of,)) | Call(view, of, ()) if view in _VIEWS and of is not None:
            return _VIEWS[view].format(_noun(of))
    path, code = cel.path_of(node), cel.unparse(node)
    return _NOUNS.get(path) or f"`{code.removeprefix('args.') if path else code}`"
