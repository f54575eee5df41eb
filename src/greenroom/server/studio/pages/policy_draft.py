"""Policy › Draft: a rule from a sentence. The drawer shows parts of this page."""

from starlette.responses import Response

from greenroom.app.drafting.asking import DraftRequest, draft_rule
from greenroom.app.drafting.model import HOW_TO_SET, Choice, set_model, show_model
from greenroom.app.drafting.plans import Filed
from greenroom.app.operation import Nothing
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.policy_views import RULES, policy_page
from greenroom.server.studio.visit import Pages, Visit

DRAFT = f"{RULES}/draft"

pages = Pages()


@pages.get(DRAFT, ADMINISTER)
def draft_page(visit: Visit) -> Response:
    return _page(visit)


@pages.post(DRAFT, ADMINISTER)
def draft(visit: Visit) -> Response:
    try:
        filed = visit.call(draft_rule, DraftRequest(sentence=visit.form.get("sentence", "")))
    except GreenroomError as error:
        return _page(visit, error)
    return _page(visit, filed=filed)


@pages.post(f"{DRAFT}/model", ADMINISTER)
def choose_model(visit: Visit) -> Response:
    try:
        found = visit.call(set_model, Choice(model=visit.form.get("model", "").strip() or None))
    except GreenroomError as error:
        return _page(visit, error)
    return visit.redirect(DRAFT, f"{found.model or 'No model'} drafts rules.")


def _page(
    visit: Visit, problem: GreenroomError | None = None, filed: Filed | None = None
) -> Response:
    model = visit.call(show_model, Nothing())
    return policy_page(visit, "draft", problem, model=model, how_to_set=HOW_TO_SET, filed=filed)
