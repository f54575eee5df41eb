"""Pools of nodes, as people name them."""

import re

from greenroom.core.errors import GreenroomError

DEFAULT_POOL = "default"
_POOL = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def checked_pool(name: str) -> str:
    if not _POOL.fullmatch(name):
        fix = "use up to 40 lower-case letters, digits, '-' and '_'"
        raise GreenroomError.of("bad-pool", f"{name[:80]!r} is not a pool's name", fix)
    return name


def pool_in(selector: str) -> str:
    """Of `--nodes pool=dev`."""
    key, equals, name = (part.strip() for part in selector.partition("="))
    if key != "pool" or not equals:
        example = key if not equals and key != "pool" and _POOL.fullmatch(key) else "dev"
        message = f"--nodes takes a pool, and {selector[:80]!r} names none"
        raise GreenroomError.of("bad-nodes", message, f"write it as pool={example}")
    return checked_pool(name)


def no_node_in(pool: str) -> str:
    return f"no node serves the pool {pool}; `greenroom node --pool {pool}` starts one"
