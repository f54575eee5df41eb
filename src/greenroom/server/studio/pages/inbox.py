"""The Inbox: what jobs have put to people, and their answers."""

from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct
from msgspec.structs import asdict
from starlette.responses import Response

from greenroom.app.operation import Count, Name
from greenroom.app.policy.changing import Addition, RuleFields, add_rule
from greenroom.app.runs import answering
from greenroom.app.runs.answering import ApprovalQuery, ApprovalRequest, CountQuery
from greenroom.app.runs.approval_views import ApprovalView
from greenroom.app.runs.following import ProgressQuery, job_progress
from greenroom.app.runs.suggestions import Suggestion
from greenroom.core.access import ADMINISTER_CONTENT, OPERATE
from greenroom.core.approval import Answer
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.server.studio.approval_cards import Card, approved_card
from greenroom.server.studio.policy_views import after_saving
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

INBOX = "/studio/inbox"
PAGE_SIZE = 20
_WAITING_LISTS = (INBOX, "/studio/bench")

pages = Pages()


class View(Struct):
    tab: Literal["pending", "answerable", "answered"] = "pending"
    job: Name | None = None
    offset: Count = 0
    approved: Name | None = None  # a call that was just approved, whose card offers a rule


class Choice(Struct):
    verb: Literal["approve", "deny", "answer"]


@pages.get(INBOX)
def inbox_page(visit: Visit) -> Response:
    view = visit.query_as(View)
    query = ApprovalQuery(status=view.tab, job=view.job, limit=PAGE_SIZE, offset=view.offset)
    found = visit.call(answering.list_approvals, query)
    if view.offset and not found.approvals:  # the last of this page was answered
        last = max(found.total - 1, 0) // PAGE_SIZE * PAGE_SIZE
        return visit.redirect(visit.here(offset=last or None))
    return visit.page(
        "studio/inbox/list.html",
        view=view,
        limit=PAGE_SIZE,
        total=found.total,
        cards=[Card(one, visit.context.now()) for one in found.approvals],
        approved=approved_card(visit, view.approved),
        answerable=visit.call(answering.count_approvals, CountQuery(answerable=True)).total,
    )


@pages.get(f"{INBOX}/{{approval}}")
def approval_page(visit: Visit) -> Response:
    return _page(visit, _shown(visit), None)


@pages.post(f"{INBOX}/{{approval}}", OPERATE)
def answer(visit: Visit) -> Response:
    try:
        done = _give(visit, visit.form_as(Choice).verb)
    except GreenroomError as error:
        one = _shown(visit)
        return _page(visit, one, error if one.status is Answer.PENDING else _too_late(one))
    visit.call(job_progress, ProgressQuery(job=done.job, wait=0.3, content=False))
    said = f"{done.status.capitalize()} {done.id}. The job goes on."
    then = urlsplit(visit.then(url(INBOX, done.id)))
    if then.path in _WAITING_LISTS:  # it would otherwise lose the card, and its rule with it
        approved = done.id if done.suggestion else None
        query = dict(parse_qsl(then.query), approved=approved)
        return visit.redirect(url(then.path, **query), said)
    return visit.redirect(then.geturl(), said)


@pages.post(f"{INBOX}/{{approval}}/rule", ADMINISTER_CONTENT)
def add_suggested_rule(visit: Visit) -> Response:
    one = _shown(visit)
    offered = one.suggestion or Suggestion(why_not="it is no approved call")
    try:
        if offered.rule is None:
            raise ConflictError.of("no-rule", f"no rule is suggested: {offered.why_not}")
        fields = RuleFields(**asdict(offered.rule), mode="shadow")
        saved = visit.call(add_rule, Addition(rule=fields, before=offered.before))
    except GreenroomError as error:
        return _page(visit, one, error)
    return after_saving(visit, saved, rule=saved.rule and saved.rule.id)


def _give(visit: Visit, verb: str) -> answering.Answered:
    name = visit.part("approval")
    if verb == "approve":
        consent = visit.form_as(answering.Consent, id=name, confirm=visit.form.get("confirm", ""))
        return visit.call(answering.approve, consent)
    if verb == "deny":
        return visit.call(answering.deny, visit.form_as(answering.Denial, id=name))
    one = _shown(visit)
    value = Card(one, 0).form.value(visit.form, visit.context.limits, "answer")
    if value is None and one.kind == "question":
        raise GreenroomError.of("bad-answer", "the answer is empty", "give one, or decline")
    return visit.call(answering.answer_job, answering.Reply(id=one.id, answer=value))


def _shown(visit: Visit) -> ApprovalView:
    return visit.call(answering.show_approval, ApprovalRequest(id=visit.part("approval")))


def _page(visit: Visit, one: ApprovalView, problem: GreenroomError | None) -> Response:
    card = Card(one, visit.context.now(), is_whole=True, typed=visit.form)
    return visit.page("studio/inbox/one.html", problem, card=card)


def _too_late(one: ApprovalView) -> ConflictError:
    causes = {
        Answer.EXPIRED: "the deadline passed first, which denied it",
        Answer.WITHDRAWN: "its job ended first",
    }
    cause = causes.get(one.status, f"it was already {one.status} by {one.answered_by}")
    return ConflictError.of("answered", f"this answer changed nothing: {cause}")
