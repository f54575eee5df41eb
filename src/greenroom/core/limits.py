"""Bounds on input. Each has an environment variable, which its refusal names."""

from msgspec import Struct

MB = 1 << 20


class Limits(Struct, frozen=True):
    record_bytes: int = 64 * MB
    steps: int = 100_000
    nesting: int = 200
    authored_bytes: int = 16 * MB
    condition_bytes: int = 1024
    idle_seconds: int = 300  # of a job whose calls come from outside


def setting(limit: str) -> str:
    """The environment variable that sets a field of `Limits`."""
    return f"GREENROOM_MAX_{limit.upper()}"


def size(count: int) -> str:
    return f"{count // MB} MB" if count % MB == 0 else f"{count:,} bytes"
