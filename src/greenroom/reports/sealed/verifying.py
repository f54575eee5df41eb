"""Verifies a sealed report from its files alone."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from greenroom.core.encoding import decode
from greenroom.core.sealed import ReportKind, Sealed
from greenroom.reports.sealed.consistency import Flaw, examine
from greenroom.reports.sealed.renderer import renderer
from greenroom.reports.sealed.sidecar import SUFFIX, digests_in, sha256

OTHER_FORMS = (".html", ".md")
OF_ANOTHER_BUILD = "was drawn by another build of Greenroom, so only its seal can vouch for it"
_MOST_FLAWS = 50


class Step(Struct, frozen=True):
    """One thing that was looked into. `changed`: it has moved on since, which is no fault."""

    name: str
    outcome: Literal["passed", "failed", "changed", "not_measured"]
    message: str


class Verification(Struct, kw_only=True):
    ok: bool  # it is whole, whatever its own verdict is
    file: str
    sha256: str
    schema: str | None
    passed: bool | None  # its own verdict; None unless it verifies
    summary: str | None
    checks: list[Step]
    flaws: list[Flaw]  # the fields that its rows contradict
    forms: dict[str, str] = {}  # the SHA-256 of each other form that is at hand, by suffix

    def add(self, steps: list[Step]) -> None:
        self.checks += steps
        if any(step.outcome == "failed" for step in self.checks):
            self.ok, self.passed, self.summary = False, None, None


class Verified(NamedTuple):
    verification: Verification
    kind: ReportKind[Any] | None
    report: Sealed | None


def names_beside(name: str) -> list[str]:
    """The files that may belong to a report."""
    return [name + SUFFIX, *(_stem(name) + suffix for suffix in OTHER_FORMS)]


def report_named_by(name: str) -> str:
    """Any of a report's files stands for it."""
    name = name.removesuffix(SUFFIX)
    return f"{_stem(name)}.json" if name.endswith(OTHER_FORMS) else name


def verify(name: str, files: Mapping[str, bytes]) -> Verified:
    """`files` has the report, and those of `names_beside` that there are."""
    flaws, kind, report = examine(files[name])
    steps = list(_digests(name, files))
    if flaws:
        problem = "it cannot be read as a report" if report is None else "it contradicts its rows"
        steps.append(Step("rows", "failed", problem))
    elif kind and report:
        steps.append(Step("rows", "passed", "every total and verdict is what its rows give"))
        steps += _forms(name, files, kind, report)
    found = Verification(
        ok=True,
        file=name,
        sha256=sha256(files[name]),
        schema=kind.schema if kind else None,
        passed=kind.passed(report) if kind and not flaws else None,
        summary=kind.summary(report) if kind and not flaws else None,
        checks=[],
        flaws=flaws[:_MOST_FLAWS],
        forms=form_digests(name, files),
    )
    found.add(steps)
    return Verified(found, kind, report)


def form_digests(name: str, files: Mapping[str, bytes]) -> dict[str, str]:
    forms = {suffix: files.get(_stem(name) + suffix) for suffix in OTHER_FORMS}
    return {suffix: sha256(data) for suffix, data in forms.items() if data is not None}


def _digests(name: str, files: Mapping[str, bytes]) -> Iterator[Step]:
    sidecar, *forms = names_beside(name)
    try:
        if sidecar not in files:
            raise ValueError("there is no such file beside the report")
        listed = digests_in(files[sidecar])
        if name not in listed:
            raise ValueError(f"it has no line for {name}; was the report renamed?")
    except ValueError as error:
        yield Step("sidecar", "failed", f"{sidecar}: {error}")
        return
    own = [one for one in (name, *forms) if one in listed]
    amiss = [one for one in own if one not in files or sha256(files[one]) != listed[one]]
    for one in amiss:
        yield Step("sidecar", "failed", f"{one} {_how_it_differs(files.get(one), listed[one])}")
    if not amiss:
        yield Step("sidecar", "passed", f"it has the digests of {', '.join(own)}")
    if len(listed) > len(own):
        yield Step("sidecar", "not_measured", "it also lists files that are not this report's")


def _how_it_differs(data: bytes | None, digest: str) -> str:
    if data is None:
        return "is in the sidecar, and is missing"
    if sha256(decode(data).replace("\r\n", "\n").encode(errors="replace")) == digest:
        return "was saved with other line endings or in another encoding; copy it byte for byte"
    return "was changed: its digest is not the sidecar's"


def _forms(
    name: str, files: Mapping[str, bytes], kind: ReportKind[Any], report: Sealed
) -> Iterator[Step]:
    for suffix, draw in kind.renderings.items():
        form = _stem(name) + suffix
        if form not in files:
            yield Step("forms", "not_measured", f"{form} is not beside it")
        elif files[form] == draw(report).encode():
            yield Step("forms", "passed", f"{form} is what the JSON gives")
        elif suffix in kind.fixed_forms or report.provenance.renderer == renderer():
            yield Step("forms", "failed", f"{form} is not what the JSON gives")
        elif kind.summary(report).partition(":")[0].encode() not in files[form]:
            yield Step("forms", "failed", f"{form} does not give the JSON's verdict")
        else:
            yield Step("forms", "not_measured", f"{form} {OF_ANOTHER_BUILD}")


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name
