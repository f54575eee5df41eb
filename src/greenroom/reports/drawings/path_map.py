"""Capabilities and their paths: a ribbon for each path, as thick as its traffic."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from markupsafe import Markup

from greenroom.core.figures import count
from greenroom.core.phrasing import shortened
from greenroom.coverage.report import Capability, FunctionRow, Report, TestedPath, UntestedPath
from greenroom.reports.templating import markup

_MOST_CAPABILITIES = 12
_NAMED_PATHS = 18  # when there are more, each capability gets an even share
_FEWEST_NAMED = 2
_LABEL_LENGTH = 66

_WIDTH = 1000
_LETTER_WIDTH = 8
_RIBBON_START, _RIBBON_END = 240, 404
_ALL_TRAFFIC = 340  # the thickness of all ribbons together
_THINNEST = 1.5
_ROW, _ROW_GAP = 18, 5
_GROUP, _GROUP_GAP = 36, 14


@dataclass(frozen=True)
class _Strand:
    """One path, or the quieter ones of a capability together."""

    jobs: int
    tested: bool
    title: str
    changes: str = ""
    reads: str = ""
    note: str = ""


@dataclass(frozen=True)
class _Ribbon:
    strand: _Strand
    thickness: float
    start: float  # the y of its middle at the capability, and at the path
    end: float


@dataclass(frozen=True)
class _Group:
    capability: Capability
    middle: float
    thickness: float
    ribbons: list[_Ribbon]


def draw(report: Report, address_of: Callable[[str], str] | None = None) -> Markup | None:
    """None when there is no traffic. `address_of` makes each capability a link."""
    busy = sorted((c for c in report.capabilities if c.jobs), key=lambda c: -c.jobs)
    shown, left_out = busy[:_MOST_CAPABILITIES], busy[_MOST_CAPABILITIES:]
    if not shown:
        return None
    strands = _strands_by_capability(report, {capability.name for capability in shown})
    scale = _ALL_TRAFFIC / sum(capability.jobs for capability in shown)
    groups, top = [], 0.0
    for capability in shown:
        group, height = _lay_out(capability, strands[capability.name], top, scale)
        groups.append(group)
        top += height + _GROUP_GAP
    # Short names leave room that the rest can use to be drawn larger.
    longest = max(max(len(one.name[:30]), len(f"{one.jobs:,}") * 2 + 11) for one in shown)
    left = max(0, _RIBBON_START - 30 - _LETTER_WIDTH * longest)
    return markup(
        "drawings/path_map.html",
        left=left,
        width=_WIDTH - left,
        height=round(top - _GROUP_GAP),
        start=_RIBBON_START,
        end=_RIBBON_END,
        groups=groups,
        unit=report.unit,
        left_out=left_out,
        address_of=address_of,
    )


def _strands_by_capability(report: Report, names: set[str]) -> dict[str, list[_Strand]]:
    functions = {function.name: function for function in report.functions}
    paths: list[TestedPath | UntestedPath] = [*report.tested_paths, *report.untested_paths]
    strands: dict[str, list[_Strand]] = defaultdict(list)
    quiet: dict[tuple[str, bool], list[TestedPath | UntestedPath]] = defaultdict(list)
    all_fit = len(paths) <= _NAMED_PATHS
    room = _NAMED_PATHS if all_fit else max(_NAMED_PATHS // len(names), _FEWEST_NAMED)
    for path in sorted((p for p in paths if p.capability in names), key=lambda p: -p.jobs):
        if len(strands[path.capability]) < room:
            strands[path.capability].append(_strand_of(path, functions))
        else:
            quiet[path.capability, isinstance(path, TestedPath)].append(path)
    for (name, tested), rest in quiet.items():
        if len(rest) == 1:
            strands[name].append(_strand_of(rest[0], functions))
        else:
            note = count(len(rest), "other tested path" if tested else "other untested path")
            strands[name].append(_Strand(sum(p.jobs for p in rest), tested, note, note=note))
    return strands


def _strand_of(path: TestedPath | UntestedPath, functions: dict[str, FunctionRow]) -> _Strand:
    """Its label names the changing functions, then as many reads as fit."""
    tested = isinstance(path, TestedPath)
    if not path.tools:
        return _Strand(path.jobs, tested, "no calls", note="no calls")
    changing = [tool for tool in path.tools if tool in functions and functions[tool].changes]
    changes = shortened(" + ".join(changing), _LABEL_LENGTH - 10)
    # The rarest read comes first: it is what tells this path from its neighbours.
    reading = sorted(
        set(path.tools).difference(changing),
        key=lambda tool: (functions[tool].jobs if tool in functions else 0, tool),
    )
    reads = [shortened(tool, 44) for tool in reading]
    named: list[str] = []
    for read in reads:
        reserve = 0 if len(named) + 1 == len(reads) else len(" + 10 reads")
        if len(" + ".join(filter(None, [changes, *named, read]))) + reserve > _LABEL_LENGTH:
            break
        named.append(read)
    if len(named) < len(reads):
        named.append(count(len(reads) - len(named), "read"))
    title = shortened(", ".join(path.tools), 400)
    return _Strand(path.jobs, tested, title, changes, " + ".join(named))


def _lay_out(
    capability: Capability, strands: list[_Strand], top: float, scale: float
) -> tuple[_Group, float]:
    """Ribbons leave the capability side by side and fan out, each to a row with room for text."""
    strands = sorted(strands, key=lambda strand: not strand.tested)
    thicknesses = [max(strand.jobs * scale, _THINNEST) for strand in strands]
    rows = [max(thickness, _ROW) + _ROW_GAP for thickness in thicknesses]
    height = max(sum(rows), _GROUP)
    middle = top + height / 2
    start, end = middle - sum(thicknesses) / 2, middle - sum(rows) / 2
    ribbons = []
    for strand, thickness, row in zip(strands, thicknesses, rows, strict=True):
        ribbons.append(_Ribbon(strand, thickness, start + thickness / 2, end + row / 2))
        start += thickness
        end += row
    return _Group(capability, middle, sum(thicknesses), ribbons), height
