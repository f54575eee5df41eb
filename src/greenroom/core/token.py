"""What is known of a token. One reads `grn_<tenant>_<secret>`."""

import re
from enum import StrEnum

from msgspec import Struct

_TOKEN = re.compile(r"grn_([a-z0-9][a-z0-9_-]{0,39})_[0-9a-f]{48}")


class TokenKind(StrEnum):
    USER = "user"
    TRACES = "traces"  # can only send traces
    METRICS = "metrics"  # can only read metrics
    LINK = "link"  # in a sign-in link; works once
    SESSION = "session"  # in a browser's cookie


class StoredToken(Struct, kw_only=True):
    id: str = ""
    kind: TokenKind
    holder: str | None  # None for a token that only sends traces, or only reads metrics
    label: str | None = None
    issuer: str
    parent: str | None = None  # the token that a session was started with
    created_at: int
    expires_at: int | None = None
    revoked_at: int | None = None
    counts_as: tuple[str, ...] = ()  # under four eyes, who else may hold it

    def is_live(self, now: int) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now < self.expires_at)


def tenant_of(token: str) -> str | None:
    """The tenant that a token claims to be of; None for text that is no token."""
    found = _TOKEN.fullmatch(token)
    return found[1] if found else None
