"""`limits.hosts`: each call over HTTP goes to one of them."""

from collections.abc import Iterator

from greenroom.authoring.build.naming import listing
from greenroom.authoring.build.reach import host_at, host_of
from greenroom.authoring.build.report import Host
from greenroom.authoring.build.subject import Subject, Verdict, not_measured
from greenroom.core.diagnostic import Diagnostic, Place


def check(subject: Subject) -> Iterator[Verdict]:
    ways: dict[Host, Place] = {}  # each where it is first used
    for call in subject.calls:
        host = host_of(call, subject.functions) or Host(None, None, call.source or call.function)
        ways.setdefault(host, call.place)
    for name in subject.agents:
        if harness := subject.program.agents[name].harness:
            host = host_at(harness.url, name) if harness.url else Host(None, None, name)
            ways.setdefault(host, subject.program.lines[name].place("harness"))
    for host, place in ways.items():
        yield _verdict(subject, host, place)


def _verdict(subject: Subject, way: Host, place: Place) -> Verdict:
    if way.variable:
        message = f"the host of {way.through} is in the variable {way.variable}"
        return [not_measured(message, place, "write its URL in place of the variable")]
    if way.host is None:
        return [not_measured(f"no file says which hosts {way.through} reaches", place)]
    if subject.limits.allows_host(way.host):
        return []
    limit = subject.program.plugin.about_lines.place("limits", "hosts")
    message = f"{way.through} is at {way.host}, which the plugin does not allow ({limit})"
    fix = f"it allows {listing(subject.limits.hosts or ['no host'])}"
    return [Diagnostic("limit:host", message, place, fix)]
