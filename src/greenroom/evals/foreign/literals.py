"""Python's syntax for values, read without running anything."""

import ast

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json

PARSE_ERRORS = (SyntaxError, ValueError, MemoryError, RecursionError)
_JSON_WORDS = {"true": True, "false": False, "null": None}


def literal(node: ast.expr) -> Json:
    """Plain data. A call such as `Action(name="x")` gives its keyword arguments."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id=word) if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [literal(item) for item in items]
        case ast.Dict(keys=keys, values=values) if all(keys):
            names = [str(literal(key)) for key in keys if key]
            return dict(zip(names, map(literal, values), strict=True))
        case ast.Call(args=[], keywords=keywords) if keywords and all(k.arg for k in keywords):
            return {keyword.arg: literal(keyword.value) for keyword in keywords}
    raise BadRecordError(f"`{ast.unparse(node)[:60]}` is not a plain value, and no code is run")
