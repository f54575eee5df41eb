"""The hosts that a harness session may reach, by the level of what its job has read."""

import re
from collections.abc import Collection, Iterable

from greenroom.policy.rules import Policy

_HOST = re.compile(
    r"(?P<name>\*|(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
)


def is_host_pattern(text: str) -> bool:
    """A name or address, `*.` and a domain, or `*`; with or without a port."""
    found = _HOST.fullmatch(text.lower()) if text.isascii() else None
    return found is not None and 0 < int(found["port"] or 1) < 2**16


def hosts_for(policy: Policy, levels_read: Iterable[str]) -> frozenset[str]:
    """A host that is trusted with a level's data is trusted with that of the levels below."""
    reached = max(map(policy.level_number, levels_read), default=0)
    return frozenset(
        host.lower() for level in policy.levels[reached:] for host in policy.egress.get(level, ())
    )


def allows(patterns: Collection[str], host: str, port: int) -> bool:
    """`host` is as a URL has it, so an IPv6 address is in brackets."""
    wanted = f"{host.removesuffix('.')}:{port}".lower()
    is_one_host = is_host_pattern(wanted) and "*" not in wanted
    return is_one_host and any(_covers(pattern, wanted) for pattern in patterns)


def newly_reachable(old: Policy, new: Policy) -> list[str]:
    """In words, each host that a job may reach under `new` and not under `old`."""
    found: dict[str, str] = {}
    for level in (None, *new.levels, *old.levels):
        read = [] if level is None else [level]
        before = hosts_for(old, read)
        for host in sorted(hosts_for(new, read)):
            if not any(_covers(pattern, host) for pattern in before):
                found.setdefault(host, f"{host} at the level {level or new.levels[0]}")
    return list(found.values())


def _covers(pattern: str, other: str) -> bool:
    wide, narrow = _HOST.fullmatch(pattern.lower()), _HOST.fullmatch(other)
    if wide is None or narrow is None or wide["port"] not in (None, narrow["port"]):
        return False
    name = wide["name"]
    return narrow["name"].endswith(name[1:]) if name.startswith("*") else name == narrow["name"]
