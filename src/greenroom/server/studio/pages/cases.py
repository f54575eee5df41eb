"""The list of cases, a new case, and the rubric editor."""

from starlette.responses import Response

from greenroom.app.cases.check_kinds import KINDS
from greenroom.app.cases.check_mistakes import ChecksError
from greenroom.app.cases.editing import (
    DIFFERENCE,
    VERSION,
    CaseEdit,
    NewCase,
    Saved,
    Seen,
    add_case,
    edit_case,
    remove_case,
)
from greenroom.app.cases.exporting import export_csv
from greenroom.app.cases.finding import CaseId
from greenroom.app.cases.reading import CaseQuery, CaseView, case_choices, list_cases, show_case
from greenroom.app.operation import Nothing
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import percent, points
from greenroom.reports.chips import Chains
from greenroom.server.studio.case_form import CaseForm, Row
from greenroom.server.studio.case_messages import piece, said
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

_PAGE = 50
_MOST_PREFILLED = 50
pages = Pages()


@pages.get("/studio/cases")
def case_list(visit: Visit) -> Response:
    query = visit.query_as(CaseQuery, limit=_PAGE)
    try:
        found = visit.call(list_cases, query)
    except GreenroomError as error:
        return _unreadable(visit, error)
    agents = visit.call(case_choices, Nothing()).agents
    values = {"query": query, "found": found, "agents": agents, "chains": Chains(found.functions)}
    return visit.page("studio/cases/list.html", None, **values)


@pages.get("/studio/cases/export.csv")
def download(visit: Visit) -> Response:
    text = "\ufeff" + visit.call(export_csv, Nothing()).csv  # else Excel misreads UTF-8
    return Response(
        text, 200, {"Content-Disposition": "attachment; filename=cases.csv"}, "text/csv"
    )


@pages.get("/studio/cases/new", ADMINISTER)
def new_case(visit: Visit) -> Response:
    names = list(dict.fromkeys(filter(None, visit.query.getlist("calls"))))[:_MOST_PREFILLED]
    rows = [Row.new({"calls": name}) for name in names]
    return _editor(visit, None, CaseForm(agent=visit.query.get("agent", ""), rows=rows))


@pages.post("/studio/cases/new", ADMINISTER)
def add(visit: Visit) -> Response:
    form, limits = CaseForm.posted(visit.form), visit.context.limits
    try:
        checks = [one.check for one in form.checks(limits)]
        request = visit.form_as(NewCase, id=form.id.strip(), **_fixed(form, visit), checks=checks)
        saved = visit.call(add_case, request)
    except GreenroomError as error:
        return _editor(visit, None, form, error)
    return visit.redirect(url("/studio/case", saved.id), f"Added the case. {_score(saved)}")


@pages.get("/studio/case/{id:path}")
def case(visit: Visit) -> Response:
    try:
        view = visit.call(show_case, CaseId(id=visit.part("id")))
    except GreenroomError as error:
        return _unreadable(visit, error)
    return _editor(visit, view, CaseForm.of(view))


@pages.post("/studio/case/{id:path}", ADMINISTER)
def save(visit: Visit) -> Response:
    form, limits = CaseForm.posted(visit.form), visit.context.limits
    form.id = visit.part("id")
    try:
        seen = visit.form_as(Seen, id=form.id)
        if "remove" in visit.form:
            saved = visit.call(remove_case, seen)
            return visit.redirect("/studio/cases", f"Removed the case. {_score(saved)}")
        request = CaseEdit(id=seen.id, version=seen.version, onto=seen.onto, **form.changes(limits))
        request.checks = form.checks(limits)
        saved = visit.call(edit_case, request)
    except GreenroomError as error:
        try:
            view = visit.call(show_case, CaseId(id=form.id))
        except GreenroomError:  # it is gone, or its file is broken; what was typed still stays
            view = None
        return _editor(visit, view, form, error)
    done = f"Saved. {_score(saved)}" if saved.changed else "Nothing had changed."
    return visit.redirect(url("/studio/case", saved.id), done)


def _fixed(form: CaseForm, visit: Visit) -> dict[str, object]:
    return dict.fromkeys(("description", "agent", "input")) | form.changes(visit.context.limits)


def _editor(
    visit: Visit, view: CaseView | None, form: CaseForm, error: GreenroomError | None = None
) -> Response:
    try:
        choices = visit.call(case_choices, Nothing())
    except GreenroomError as broken:
        choices, error = None, error or broken
    diagnostics = error.diagnostics if error else ()
    conflict = {one.code: one.message for one in diagnostics if one.code in (DIFFERENCE, VERSION)}
    return visit.page(
        "studio/cases/editor.html",
        error and type(error)(*(one for one in diagnostics if one.code not in conflict)),
        view=view,
        form=form,
        choices=choices,
        chains=Chains(choices.functions if choices else ()),
        kinds=KINDS,
        said=said,
        piece=piece,
        blanks=[Row.blank(kind) for kind in KINDS],
        mistakes=error.mistakes if isinstance(error, ChecksError) else (),
        suggested=[Row.new(check) for check in view.suggested] if view else [],
        difference=conflict.get(DIFFERENCE),
        newer=conflict.get(VERSION),
    )


def _unreadable(visit: Visit, error: GreenroomError) -> Response:
    if not any(one.place for one in error.diagnostics):
        raise error
    return visit.page("studio/cases/unreadable.html", error)


def _score(saved: Saved) -> str:
    if saved.score is None or saved.score_before is None:
        return "Coverage is not measured until there are jobs."
    if saved.score == saved.score_before:
        return f"Coverage stays at {percent(saved.score)}."
    change = saved.score - saved.score_before
    way, size = "rose" if change > 0 else "fell", points(abs(change)).removeprefix("+")
    before, after = percent(saved.score_before), percent(saved.score)
    return f"Coverage {way} by {size} points, from {before} to {after}."
