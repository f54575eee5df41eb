"""The calls that are macros, and the forms that they must have."""

from typing import get_args

from greenroom.cel.errors import CelSourceError
from greenroom.cel.tokens import Token
from greenroom.cel.tree import Call, Has, Index, Macro, MacroName, Name, Node, Select

MACROS: tuple[MacroName, ...] = get_args(MacroName)


def call_or_macro(
    name: Token, target: Node | None, arguments: tuple[Node, ...], start: int, end: int
) -> Node:
    if target is None and name.value == "has":
        match arguments:
            case [Select(operand, field)]:
                return Has(operand, field, start=start, end=end)
            case [Index()]:
                fix = "write 'key' in args for has(args['key'])"
            case _:
                fix = "write it as in has(args.amount)"
        raise CelSourceError("has() takes one field", start, fix)
    if target is None or name.value not in MACROS:
        return Call(name.value, target, arguments, start=start, end=end)
    match arguments:
        case [Name(variable), body]:
            return Macro(name.value, target, variable, body, start=start, end=end)
        case [Name(variable), only, body] if name.value == "map":
            return Macro("map", target, variable, body, only, start=start, end=end)
    message = f"{name.value}() takes a name for each item, and an expression"
    raise CelSourceError(message, name.start, f"write it as in items.{name.value}(x, x > 0)")
