from greenroom.cel import compile_tree, parse
from greenroom.cel.values import kind_of


def run(source, **variables):
    return compile_tree(parse(source))(variables)


def typed(value):
    """A form in which 1, 1u, 1.0 and true all differ, and NaN equals itself."""
    kind = kind_of(value)
    if kind == "list":
        return [typed(item) for item in value]
    if kind == "map":
        return {(type(key), key): typed(item) for key, item in value.items()}
    return kind, repr(value)
