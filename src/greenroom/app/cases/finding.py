"""Finds a case by its id, for the operations that read and change one."""

from collections.abc import Iterable

from greenroom.app.context import Context
from greenroom.app.coverage.measuring import Measured
from greenroom.app.operation import Name, Request
from greenroom.app.selection import Selection
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin


class CaseId(Request):
    id: Name


def measured_now(context: Context) -> Measured:
    return context.tenant.measurements.of(Selection(), may_lag=True)[0]


def file_of(plugin: Plugin, case_id: str) -> str:
    if case_id not in plugin.case_places:
        fix = did_you_mean(case_id, plugin.case_places) or "see `greenroom case list`"
        raise NotFoundError.of("no-case", f"there is no case {case_id!r}", fix)
    return plugin.case_places[case_id].file


def case_named(cases: Iterable[Case], case_id: str) -> Case | None:
    return next((case for case in cases if case.id == case_id), None)
