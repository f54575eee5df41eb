"""Walking, rewriting and reading a tree."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from greenroom.cel.tree import (
    Binary,
    Call,
    Conditional,
    Constant,
    Has,
    Index,
    ListOf,
    Macro,
    MapOf,
    Name,
    Node,
    Select,
    Unary,
)


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly below, in the order of the source."""
    match node:
        case Constant() | Name():
            return ()
        case Select() | Has() | Unary():
            return (node.operand,)
        case Binary():
            return node.left, node.right
        case Index():
            return node.operand, node.key
        case Call():
            return node.arguments if node.target is None else (node.target, *node.arguments)
        case Conditional():
            return node.test, node.then, node.otherwise
        case ListOf():
            return node.items
        case MapOf():
            return tuple(part for entry in node.entries for part in entry)
        case Macro():
            if node.only is None:
                return node.over, node.body
            return node.over, node.only, node.body


def _with_children(node: Node, below: tuple[Node, ...]) -> Node:
    match node:
        case Constant() | Name():
            return node
        case Select() | Has() | Unary():
            return replace(node, operand=below[0])
        case Binary():
            return replace(node, left=below[0], right=below[1])
        case Index():
            return replace(node, operand=below[0], key=below[1])
        case Call() if node.target is None:
            return replace(node, arguments=below)
        case Call():
            return replace(node, target=below[0], arguments=below[1:])
        case Conditional():
            return replace(node, test=below[0], then=below[1], otherwise=below[2])
        case ListOf():
            return replace(node, items=below)
        case MapOf():
            return replace(node, entries=tuple(zip(below[::2], below[1::2], strict=True)))
        case Macro():
            only = None if node.only is None else below[1]
            return replace(node, over=below[0], only=only, body=below[-1])


def walk(node: Node) -> Iterator[Node]:
    """Every node, each before its children."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def rewrite(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """Top down: `change` gives a node's replacement, or None to go on into its children."""
    changed = change(node)
    if changed is not None:
        return changed
    return _with_children(node, tuple([rewrite(child, change) for child in children(node)]))


def path_of(node: Node) -> tuple[str, ...] | None:
    """`args.a['b']` gives ("args", "a", "b"). Anything computed gives None."""
    fields: tuple[str, ...] = ()
    while not isinstance(node, Name):
        if isinstance(node, Select):
            fields = (node.field, *fields)
        elif isinstance(node, Index) and (key := constant_text(node.key)) is not None:
            fields = (key, *fields)
        else:
            return None
        node = node.operand
    return (node.name, *fields)


def constant_text(node: Node) -> str | None:
    return node.value if isinstance(node, Constant) and type(node.value) is str else None


def free_names(node: Node) -> frozenset[str]:
    """The names that no macro binds. A type's name is one: a variable may shadow it."""
    if isinstance(node, Name):
        return frozenset({node.name})
    below = [free_names(child) for child in children(node)]
    if isinstance(node, Macro):
        below[1:] = [names - {node.variable} for names in below[1:]]
    return frozenset().union(*below)


def terms_of(node: Node, operator: str) -> list[Node]:
    """The operands of a chain of `&&` or `||`, however it is bracketed."""
    terms, pending = [], [node]
    while pending:
        node = pending.pop()
        if isinstance(node, Binary) and node.operator == operator:
            pending += node.right, node.left
        else:
            terms.append(node)
    return terms
