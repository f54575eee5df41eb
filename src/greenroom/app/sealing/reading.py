"""Reads a sealed report, with what lies beside it."""

import os
from pathlib import Path

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.limits import Limits, setting, size
from greenroom.reports.sealed.kinds import KINDS
from greenroom.reports.sealed.verifying import names_beside, report_named_by
from greenroom.store.files.problems import explaining


def files_of_report(path: Path, limits: Limits) -> tuple[str, dict[str, bytes]]:
    """Its name, and each file by its name. Any of its files, or its folder, stands for it."""
    with explaining("read", str(path)):
        report = _only_one_in(path) if path.is_dir() else path
        named = report.with_name(report_named_by(report.name))
        report = named if named.is_file() else report
        if not report.is_file():
            what = "it is not an ordinary file" if os.path.lexists(report) else "no such file"
            raise NotFoundError.of("no-file", what, "name a report's JSON", Place(str(path)))
    beside = filter(os.path.isfile, map(report.with_name, names_beside(report.name)))
    return _text(report.name), {_text(one.name): _read(one, limits) for one in (report, *beside)}


def _only_one_in(folder: Path) -> Path:
    found = [one for kind in KINDS.values() if (one := folder / f"{kind.name}.json").is_file()]
    if len(found) != 1:
        message = f"this folder holds {'several reports' if found else 'no report'}"
        raise GreenroomError.of("no-file", message, "name a report's JSON", Place(str(folder)))
    return found[0]


def _read(file: Path, limits: Limits) -> bytes:
    with explaining("read", str(file)):
        if file.stat().st_size > limits.record_bytes:
            message = f"it is larger than {size(limits.record_bytes)}"
            fix = f"{setting('record_bytes')} raises the limit"
            raise GreenroomError.of("too-large", message, fix, Place(str(file)))
        return file.read_bytes()


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
