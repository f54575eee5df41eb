"""The operation that runs every check."""

import sqlite3
from collections import Counter
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from greenroom.app.context import Context
from greenroom.app.doctor.examination import Examination, Finding, NotCheckedError, Severity
from greenroom.app.doctor.table import CHECKS, Check
from greenroom.app.operation import Request, operation
from greenroom.core.access import ADMINISTER, VIEW
from greenroom.core.errors import GreenroomError, PluginError

_GRAVEST_FIRST: tuple[Severity, ...] = ("error", "warning", "note")


class DoctorQuery(Request):
    thorough: bool = False  # read all of a large store and of its audit trail; admin


class Checked(Struct):
    name: str
    title: str
    status: Literal["ok", "error", "warning", "note", "not_checked"]  # its gravest finding
    notes: list[str]  # why it was not made, or what it left out


class Diagnosis(Struct):
    errors: int
    warnings: int
    not_checked: int
    findings: list[Finding]
    checks: list[Checked]


@operation("doctor.examine", VIEW)
def examine(context: Context, query: DoctorQuery) -> Diagnosis:
    """What is wrong with the plugin, the policy and the store, each with its fix."""
    if query.thorough:
        context.require(ADMINISTER, "a thorough check")
    return diagnosis_of(Examination(context, thorough=query.thorough))


def diagnosis_of(examination: Examination) -> Diagnosis:
    findings, checks = [], []
    for check in CHECKS:
        try:
            found = sorted(_run(check, examination), key=lambda f: _GRAVEST_FIRST.index(f.severity))
        except NotCheckedError as error:
            checks.append(Checked(check.name, check.title, "not_checked", [str(error)]))
        else:
            findings += [replace(one, check=check.name) for one in found]
            status: Literal["ok"] | Severity = found[0].severity if found else "ok"
            checks.append(Checked(check.name, check.title, status, examination.left_out))
    counts = Counter(one.severity for one in findings)
    unmade = sum(one.status == "not_checked" for one in checks)
    return Diagnosis(counts["error"], counts["warning"], unmade, findings, checks)


def _run(check: Check, examination: Examination) -> list[Finding]:
    if lacking := check.access.lacks(examination.context.person):
        raise NotCheckedError(f"It needs {lacking}.")
    examination.left_out = []
    try:
        return list(check.run(examination))
    except PluginError:
        raise NotCheckedError("The plugin's files do not load.") from None
    except GreenroomError as error:
        raise NotCheckedError(f"It failed: {error.diagnostics[0].message}.") from None
    except (SQLAlchemyError, sqlite3.Error, msgspec.DecodeError):
        raise NotCheckedError("The store cannot be read.") from None
    except OSError as error:
        raise NotCheckedError(f"A file cannot be read: {error.strerror}.") from None
