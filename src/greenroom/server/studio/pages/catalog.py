"""The catalog, and each function's page."""

from collections.abc import Iterable

import msgspec
from starlette.responses import Response

from greenroom.app.catalog.confirming import Confirmation, confirm_functions
from greenroom.app.catalog.reading import CatalogQuery, FunctionQuery, list_functions, show_function
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.core.function import FunctionClass
from greenroom.reports.catalog_wording import CLASS_FROM, standing
from greenroom.server.studio.policy_views import to_waiting_change
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_ROWS = 100
_WORDS = {"class_from": CLASS_FROM, "classes": list(FunctionClass)}


@pages.get("/studio/catalog")
def catalog(visit: Visit) -> Response:
    return _catalog_page(visit)


def _catalog_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    query = visit.query_as(CatalogQuery, limit=_ROWS)
    listed = visit.call(list_functions, query)
    return visit.page(
        "studio/catalog/list.html",
        problem,
        query=query,
        listed=listed,
        answer=standing(listed.size, listed.guessed, listed.doubtful),
        class_options=_options(FunctionClass),
        source_options=_options(listed.sources),
        **_WORDS,
    )


def _options(names: Iterable[str]) -> list[tuple[str, str]]:
    return [("", "Any"), *((name, name) for name in names)]


@pages.post("/studio/catalog", ADMINISTER)
def confirm_in_list(visit: Visit) -> Response:
    """A row's own button confirms that row alone, whatever is ticked."""
    try:
        return _confirm(visit, visit.form.getlist("only") or visit.form.getlist("function"))
    except GreenroomError as error:
        return _catalog_page(visit, error)


@pages.get("/studio/function/{name:path}")
def function(visit: Visit) -> Response:
    return _function_page(visit)


def _function_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    view = visit.call(show_function, FunctionQuery(function=visit.part("name")))
    schema = msgspec.json.format(msgspec.json.encode(view.schema)).decode()
    return visit.page("studio/catalog/function.html", problem, view=view, schema=schema, **_WORDS)


@pages.post("/studio/function/{name:path}", ADMINISTER)
def confirm_function(visit: Visit) -> Response:
    try:
        return _confirm(visit, visit.form.getlist("only"))
    except GreenroomError as error:
        return _function_page(visit, error)


def _confirm(visit: Visit, names: list[str]) -> Response:
    if not names:
        raise GreenroomError.of("no-change", "no function is ticked", "tick those to confirm")
    chosen = {name: visit.form.get(f"class:{name}") or None for name in names}
    done = visit.call(confirm_functions, visit.form_as(Confirmation, functions=chosen))
    if done.change:
        return to_waiting_change(visit, done.change)
    first, *others = done.functions
    what = count(len(done.functions), "class", "classes")
    if not others:
        what = f"{first.name} as {first.function_class}"
    later = " It reaches the gate with the next install." if done.awaits_install else ""
    return visit.redirect(visit.here(), done=f"Confirmed {what} in {done.file}.{later}")
