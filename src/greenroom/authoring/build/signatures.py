"""The functions of a Python source, read from its text. Nothing is imported."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from greenroom.authoring.build.hints import Hints, last_name
from greenroom.core.message import Json

_Def = ast.FunctionDef | ast.AsyncFunctionDef
_KEEP_THE_SIGNATURE = frozenset({"cache", "lru_cache"})
_MAY_DEFINE_ANYTHING = frozenset({"globals", "vars", "locals", "exec", "setattr"})


class Signature(NamedTuple):
    takes: Json = None  # None: not known
    gives: Json = None


class Module(NamedTuple):
    functions: dict[str, Signature]
    is_whole: bool  # it can have no others


def read_module(text: str) -> Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _module(ast.parse(text.removeprefix("\ufeff")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Module({}, False)


def _module(tree: ast.Module) -> Module:
    bindings = list(_bindings(tree))
    times = Counter(name for name, _ in bindings)
    sure = {name: node for name, node in bindings if times[name] == 1 and node in tree.body}
    called = {last_name(one) for one in ast.walk(tree) if isinstance(one, ast.Call)}
    names = [
        name
        for name, node in bindings
        if not name.startswith("_") and not isinstance(node, ast.ClassDef | ast.alias)
        if _may_be_a_function(node)
    ]
    is_whole = _MAY_DEFINE_ANYTHING.isdisjoint(called)
    if "__all__" in times:
        exported = _exported(tree)
        names, is_whole = (names, False) if exported is None else (exported, True)
    classes = {name: node for name, node in sure.items() if isinstance(node, ast.ClassDef)}
    return Module({name: _signature(sure.get(name), classes) for name in names}, is_whole)


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each name that the module's own code binds, and what binds it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Def | ast.ClassDef):
            yield child.name, child
        elif isinstance(child, ast.alias):
            yield child.asname or child.name, child
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id, node
        else:
            yield from _bindings(child)


def _may_be_a_function(binding: ast.AST) -> bool:
    value = getattr(binding, "value", None)
    return not isinstance(value, ast.Constant | ast.Dict | ast.List | ast.Set | ast.Tuple)


def _exported(tree: ast.Module) -> list[str] | None:
    """`__all__`, if it is written out once and never touched again."""
    mentions = sum(isinstance(one, ast.Name) and one.id == "__all__" for one in ast.walk(tree))
    for node in tree.body if mentions == 1 else ():
        match node:
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                names = [one.value for one in items if isinstance(one, ast.Constant)]
                return list(map(str, names)) if len(names) == len(items) else None
    return None


def _signature(node: ast.AST | None, classes: dict[str, ast.ClassDef]) -> Signature:
    if not isinstance(node, _Def) or {*map(last_name, node.decorator_list)} - _KEEP_THE_SIGNATURE:
        return Signature()
    hints, given = Hints(classes), node.args
    in_order = [*given.posonlyargs, *given.args]
    required = in_order[: len(in_order) - len(given.defaults)]
    required += [one for one, it in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not it]
    takes: dict[str, Any] = {
        "type": "object",
        "properties": {a.arg: hints.schema(a.annotation) for a in (*in_order, *given.kwonlyargs)},
        "required": [one.arg for one in required],
        "additionalProperties": given.kwarg is not None,
        "$defs": hints.definitions,
    }
    gives = hints.schema(node.returns)
    return Signature(takes, {**gives, "$defs": hints.definitions} if gives else None)
