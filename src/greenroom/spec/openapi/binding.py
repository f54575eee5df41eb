"""Which of an operation's choices of credentials its source binds. Only names are looked at."""

from typing import NamedTuple

from greenroom.spec.listed import Endpoint
from greenroom.spec.tools import Source


class Choices(NamedTuple):
    """Each choice is the schemes to send, without those that the source's `headers` stand for."""

    offered: list[list[str]]
    sendable: list[list[str]]
    bound: list[list[str]]


def choices_of(source: Source, endpoint: Endpoint) -> Choices:
    given = {name.lower() for name in source.headers}
    usable = {name for name, one in endpoint.schemes.items() if one.kind != "unsupported"}
    by_header = {
        name
        for name, one in endpoint.schemes.items()
        if one.kind != "query" and ("cookie" if one.kind == "cookie" else one.name.lower()) in given
    }
    offered = [[name for name in one if name not in by_header] for one in endpoint.security]
    sendable = [one for one in offered if set(one) <= usable]
    bound = [one for one in sendable if set(one) <= source.credentials.keys()]
    return Choices(offered, sendable, bound)


def unbound(name: str, source: Source, choices: Choices) -> tuple[str, str]:
    """What is missing when none is bound, and the fix."""
    needs = " or ".join(" with ".join(map(repr, choice)) for choice in choices.offered)
    fix = "Greenroom cannot send that kind, so bind its header under `headers` in tools.yaml"
    if choices.sendable:
        pairs = (f"{one}: {source.credentials.get(one, 'VARIABLE')}" for one in choices.sendable[0])
        fix = f"in tools.yaml, give the source `credentials: {{{', '.join(pairs)}}}`"
    return f"the source {name!r} needs the credential {needs}", fix
