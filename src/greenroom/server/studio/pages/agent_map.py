"""The drawing of capabilities and their paths, and a page for each capability."""

from msgspec import structs
from starlette.responses import Response

from greenroom.app.coverage.mapping import MapChange, MapRow, change_map, show_map
from greenroom.app.jobs.agents import list_agents
from greenroom.app.operation import Nothing
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.figures import percent
from greenroom.coverage.report import Report
from greenroom.reports.drawings import path_map
from greenroom.server.studio.measured import Links, measure, report_values
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


@pages.get("/studio/map")
def agent_map(visit: Visit) -> Response:
    report = measure(visit)
    busy = {one.name for one in report.capabilities}
    rows = visit.call(show_map, Nothing()).capabilities
    return visit.page(
        "studio/map/page.html",
        agents=visit.call(list_agents, Nothing()).agents,
        path_map=path_map.draw(report, Links(visit).capability),
        idle=[row for row in rows if row.name not in busy],
        **report_values(visit, report),
    )


@pages.get("/studio/capability/{name:path}")
def capability(visit: Visit) -> Response:
    return _capability_page(visit)


@pages.post("/studio/capability/{name:path}", ADMINISTER)
def set_risk_and_money(visit: Visit) -> Response:
    """An empty `money` clears the field; with no `money` at all, it stays."""
    row = _row(visit)
    money = visit.form.get("money")
    is_same = money == _money_choice(row)
    try:
        change = visit.form_as(
            MapChange,
            capability=row.name,
            money=None if is_same else money or None,
            no_money=money == "",
            tools=[],
        )
        change.risk = change.risk or row.risk
        changed = visit.call(change_map, change)
    except GreenroomError as error:
        return _capability_page(visit, error)
    done = f"Saved in {changed.file}. Coverage is {percent(measure(visit).score)}."
    return visit.redirect(Links(visit).capability(row.name), done)


def _capability_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    row = _row(visit)
    report = _only(row.name, measure(visit))
    sources = filter(None, [row.suggested_money, row.money, *row.numeric_fields])
    return visit.page(
        "studio/map/capability.html",
        problem,
        row=row,
        capability=next((one for one in report.capabilities if one.jobs), None),
        money_fields={f"{one.tool}:{one.field}": one for one in sources},
        chosen_risk=visit.form.get("risk", row.risk),
        chosen_money=visit.form.get("money", _money_choice(row)),
        **report_values(visit, report),
    )


def _row(visit: Visit) -> MapRow:
    name = visit.part("name")
    rows = {row.name: row for row in visit.call(show_map, Nothing()).capabilities}
    if name not in rows:
        fix = did_you_mean(name, rows) or "the agent map lists them"
        raise NotFoundError.of("no-capability", f"there is no capability {name!r}", fix)
    return rows[name]


def _money_choice(row: MapRow) -> str:
    return f"{row.money.tool}:{row.money.field}" if row.money else ""


def _only(name: str, report: Report) -> Report:
    return structs.replace(
        report,
        capabilities=[one for one in report.capabilities if one.name == name],
        untested_paths=[one for one in report.untested_paths if one.capability == name],
        tested_paths=[one for one in report.tested_paths if one.capability == name],
        failure_modes=[one for one in report.failure_modes if one.capability == name],
    )
