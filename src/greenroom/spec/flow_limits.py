"""`limits` in plugin.yaml: what no flow of the plugin may do. `flow build` holds flows to them."""

import re
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field, StrictBool

from greenroom.spec.base import Authored, MistakeError, OneOrMore

StepKind: TypeAlias = Literal[
    "tool", "command", "agent", "flow", "question", "wait", "parallel", "for_each", "loop"
]
_HOST = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?|\[[0-9a-f:.]+\](:\d{1,5})?", re.ASCII)


def _host(text: str) -> str:
    """The message never quotes the text: a URL may hold a password."""
    if not _HOST.fullmatch(text.lower()):
        fix = "write it without https:// and a path, as in api.example.com or '*.example.com'"
        raise MistakeError("bad-value", "this is no host", fix)
    return text.lower()


Hosts: TypeAlias = Annotated[list[Annotated[str, AfterValidator(_host)]], OneOrMore]


class FlowLimits(Authored):
    deny_steps: Annotated[list[StepKind], OneOrMore] = []
    hosts: Hosts | None = None  # None: any; an empty list: none
    writes_need_approval: StrictBool = False
    max_rounds: Annotated[int, Field(ge=1, le=100_000, strict=True)] | None = None

    def allows_host(self, host: str) -> bool:
        """`host` is as in a URL, with its port if it has one."""
        return self.hosts is None or any(_covers(one, host.lower()) for one in self.hosts)

    def looser_than(self, was: "FlowLimits") -> list[str]:
        """The keys that let through something that `was` does not."""
        has_more_hosts = self.hosts is None or not all(map(was.allows_host, self.hosts))
        has_more_rounds = self.max_rounds is None or self.max_rounds > (was.max_rounds or 0)
        looser = {
            "deny_steps": not set(was.deny_steps) <= set(self.deny_steps),
            "hosts": was.hosts is not None and has_more_hosts,
            "writes_need_approval": was.writes_need_approval and not self.writes_need_approval,
            "max_rounds": was.max_rounds is not None and has_more_rounds,
        }
        return [key for key, is_looser in looser.items() if is_looser]


def _covers(allowed: str, host: str) -> bool:
    """One without a port allows every port."""
    (name, port), (other, other_port) = _split(allowed), _split(host)
    fits = other.endswith(name[1:]) if name.startswith("*.") else other == name
    return fits and port in ("", other_port)


def _split(host: str) -> tuple[str, str]:
    name, colon, port = host.rpartition(":")
    return (name, port) if colon and port.isdigit() else (host, "")
