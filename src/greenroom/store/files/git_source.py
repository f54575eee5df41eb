"""The commit that a revision was saved from, and where it can be seen on the web."""

import posixpath
import re
from urllib.parse import quote, urlsplit

from msgspec import Struct

_SCP_LIKE = re.compile(r"(?:[^/]*@)?([\w.-]{2,}):(?!//)(.+)")


class GitSource(Struct, frozen=True):
    commit: str
    folder: str  # the plugin's, in the repository; empty at its top
    web: str | None  # the repository's web address, if its remote has one

    def address_of(self, file: str, line: int | None = None) -> str | None:
        if self.web is None:
            return None
        if not (urlsplit(self.web).hostname or "").startswith(("github.", "gitlab.")):
            return self.web  # other hosts spell a file's address in ways of their own
        path = quote(posixpath.normpath(posixpath.join(self.folder, file)))
        return f"{self.web}/blob/{self.commit}/{path}" + (f"#L{line}" if line else "")


def web_address(remote: str) -> str | None:
    """Of a remote, with no user, password or query. None for one on this machine."""
    if short := _SCP_LIKE.fullmatch(remote):
        remote = f"ssh://{short[1]}/{short[2].lstrip('/')}"
    try:
        parts = urlsplit(remote)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https", "ssh", "git") or not re.fullmatch(r"[\w.-]+", host):
        return None
    if "@" in parts.path + parts.query + parts.fragment:  # a password with a slash in it
        return None
    site = f"https://{host}"
    if parts.scheme.startswith("http"):
        site = f"{parts.scheme}://{host}" + (f":{port}" if port else "")
    return site + quote(parts.path.rstrip("/").removesuffix(".git"), safe="/%~")
