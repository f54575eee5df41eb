"""The e-mail addresses, URLs and accounts in a call's arguments. These are heuristics."""

import re
from collections.abc import Iterator

from greenroom.core.message import Json
from greenroom.core.names import words_of

_ADDRESS = re.compile(
    r"(?:\b[A-Za-z][A-Za-z0-9+]{1,15}://|\b[Ww]{3}\.)[^\s<>\"'`]+"
    r"|(?<![\w.+%-])[\w.+%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    r"|\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"  # an IBAN
    r"|\b0x[0-9a-fA-F]{40}\b"
)
_HOST = re.compile(r"(?:[^/]*://(?:[^/?#]*@)?(?:www\.)?|www\.)([^/:?#]+)", re.IGNORECASE)
# An argument with such a name is an address, whatever it looks like.
_NAMES = frozenset(
    {"account", "acct", "iban", "wallet", "payee", "beneficiary", "recipient", "phone"}
    | {"url", "uri", "host", "hostname", "domain", "endpoint", "webhook"}
)
_SUFFIXES = (["id"], ["ids"], ["number"], ["no"], ["address"])


def leaves(value: Json, *, keys: bool = False) -> Iterator[tuple[str, str | float]]:
    """Each number and each text that is not blank, with the nearest key above it."""
    pending = [("", value)]
    while pending:
        key, one = pending.pop()
        if isinstance(one, dict):
            pending += one.items()
            pending += [("", name) for name in one] if keys else []
        elif isinstance(one, list | tuple):
            pending += [(key, item) for item in one]
        elif type(one) in (int, float) or (isinstance(one, str) and one.strip()):
            yield key, one


def addresses_in(args: Json) -> Iterator[str | float]:
    for key, leaf in leaves(args):
        found = _ADDRESS.findall(leaf) if isinstance(leaf, str) else []
        yield from (address.rstrip(".,;:!?)]}") for address in found)
        if not found and _names_an_address(key):
            yield leaf


def _names_an_address(key: str) -> bool:
    words = words_of(key)
    words = words[:-1] if words[-1:] in _SUFFIXES else words
    return words == ["to"] or (bool(words) and words[-1].removesuffix("s") in _NAMES)


def host_of(address: str | float) -> str | None:
    """Of a URL."""
    found = _HOST.match(address) if isinstance(address, str) else None
    return found[1] if found else None
