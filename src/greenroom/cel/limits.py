"""Bounds that keep any expression from exhausting the stack, memory or time."""

from greenroom.cel.errors import CelError

MAX_SOURCE = 100_000  # characters
MAX_NESTING = 40  # brackets inside brackets
MAX_HEIGHT = 100  # levels of the tree
MAX_STEPS = 1_000_000  # items visited by a macro and those inside it, or by one comparison
MAX_SIZE = 10_000_000  # characters, bytes or items in a value that an expression builds
MAX_RESULT_DEPTH = 200


def check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise CelError(f"the result would hold more than {MAX_SIZE:,} characters or items")
