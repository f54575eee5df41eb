"""The Common Expression Language: parse to a tree, check it, and compile it to closures."""

from greenroom.cel.analysis import children, free_names, path_of, rewrite, walk
from greenroom.cel.checker import check
from greenroom.cel.compiler import compile_tree
from greenroom.cel.conversions import to_json
from greenroom.cel.errors import CelError, CelSourceError
from greenroom.cel.parser import parse
from greenroom.cel.printing import literal, unparse
from greenroom.cel.signatures import Program
from greenroom.cel.types import BOOL, DOUBLE, DYN, INT, STRING, Type, list_of, map_of, record

__all__ = [
    "BOOL",
    "DOUBLE",
    "DYN",
    "INT",
    "STRING",
    "CelError",
    "CelSourceError",
    "Program",
    "Type",
    "check",
    "children",
    "compile_tree",
    "free_names",
    "list_of",
    "literal",
    "map_of",
    "parse",
    "path_of",
    "record",
    "rewrite",
    "to_json",
    "unparse",
    "walk",
]
