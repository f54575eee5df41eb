"""Which column plays which role."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from greenroom.core.diagnostic import Place, did_you_mean
from greenroom.core.errors import GreenroomError

Synonyms: TypeAlias = Mapping[str, Sequence[str]]  # each role's header names, the best first


def header_key(name: str) -> str:
    """The same for `Expected tools`, `expected_tools` and `expectedTools`."""
    return "".join(filter(str.isalnum, name.casefold())) or name.strip()


def known_names(synonyms: Synonyms, given: Mapping[str, str]) -> list[str]:
    """Every name by which a reader can recognise the header."""
    return [*given.values(), *(name for names in synonyms.values() for name in names)]


def parse_mapping(options: Iterable[str], synonyms: Synonyms) -> dict[str, str]:
    """`role=HEADER` options as `{role: header}`."""
    mapping = {}
    for option in options:
        role, _, header = (part.strip() for part in option.partition("="))
        if not header:
            fix = f"write ROLE=HEADER; the roles are {', '.join(synonyms)}"
            raise GreenroomError.of("bad-column", f"--column {option!r} names no header", fix)
        mapping[_role(role, synonyms)] = header
    return mapping


def find_columns(
    header: Sequence[str], synonyms: Synonyms, given: Mapping[str, str], at: Place | None = None
) -> dict[str, int]:
    """The column of each role that has one. `given` wins, and a column has one role."""
    keys = [header_key(name) for name in header]
    found: dict[str, int] = {}
    for role, name in given.items():
        if header_key(name) not in keys:
            fix = did_you_mean(name, header) or f"the columns are {listed(header)}"
            raise GreenroomError.of("unknown-column", f"no column is named {name!r}", fix, at)
        column = header.index(name) if name in header else keys.index(header_key(name))
        found[_role(role, synonyms)] = column
    for role, names in synonyms.items():
        for key in map(header_key, names):
            if role not in found and key in keys and keys.index(key) not in found.values():
                found[role] = keys.index(key)
    return found


def listed(header: Sequence[str]) -> str:
    """The header, short enough for a message."""
    names = [repr(name[:40]) for name in header if name]
    return ", ".join(names[:12]) + (", …" if len(names) > 12 else "")


def _role(role: str, synonyms: Synonyms) -> str:
    for known in synonyms:
        if header_key(known) == header_key(role):
            return known
    fix = did_you_mean(role, synonyms) or f"the roles are {', '.join(synonyms)}"
    raise GreenroomError.of("unknown-role", f"--column has no role {role!r}", fix)
