"""Workspace › Author a flow: a brief in, its questions as a form, the flow and its build out."""

from starlette.responses import Response

from greenroom.app.authoring.authoring import LONGEST_BRIEF, Authored, AuthorRequest, author_flow
from greenroom.app.drafting.model import show_model
from greenroom.app.operation import Nothing, checked
from greenroom.authoring.drafting.readiness import BRIEF_SLOT
from greenroom.authoring.drafting.screen import LITERAL_SECRET
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

AUTHOR = "/studio/workspace/author"
_ANSWER = "answer:"  # and the slot, in a field's name

pages = Pages()


@pages.get(AUTHOR, ADMINISTER)
def author_page(visit: Visit) -> Response:
    return _page(visit)


@pages.post(AUTHOR, ADMINISTER)
def author(visit: Visit) -> Response:
    """The draft travels in the form, so nothing is stored until the flow is saved."""
    form = visit.form
    request = AuthorRequest(
        name=form.get("name", "").strip(),
        brief=form.get("brief", ""),
        draft=form.get("draft"),
        use_model=form.get("way") == "model",
        answers=_answers(visit),
        despite=form.getlist("despite"),
        save="save" in form,
        replace="replace" in form,
    )
    try:
        result = visit.call(author_flow, checked(request))
    except GreenroomError as error:
        return _page(visit, error)
    if result.written:
        address = url("/studio/workspace", file=result.file)
        return visit.redirect(address, f"Saved {result.file} to the draft. It builds.")
    return _page(visit, result=result)


def _answers(visit: Visit) -> dict[str, str]:
    fields = visit.form.items()
    return {k.removeprefix(_ANSWER): v for k, v in fields if k.startswith(_ANSWER) and v.strip()}


def _page(
    visit: Visit, problem: GreenroomError | None = None, result: Authored | None = None
) -> Response:
    typed = _answers(visit)
    return visit.page(
        "studio/workspace/author.html",
        problem,
        result=result,
        draft=result.draft if result else visit.form.get("draft"),
        typed={k: v for k, v in typed.items() if result is None or k in result.refused},
        model=visit.call(show_model, Nothing()).model,
        longest=LONGEST_BRIEF,
        brief_slot=BRIEF_SLOT,
        never_despite=LITERAL_SECRET,
    )
