"""Steps that wait for a person."""

from msgspec.structs import replace

from greenroom.core.approval import Answer, Approval, ApprovalKind
from greenroom.core.codec import digest
from greenroom.core.job import StepKind
from greenroom.policy.terms import Terms, terms_from
from greenroom.runtime.doing import Asking, Outcome, Waiting
from greenroom.runtime.journal import Commit, Entry
from greenroom.runtime.place import Place


def new_approval(
    place: Place, key: str, kind: ApprovalKind, name: str, terms: Terms, inside: str | None
) -> tuple[Entry, Approval]:
    """Neither is written yet."""
    start = place.execution.start
    step_kind = StepKind.QUESTION if kind == "question" else StepKind.APPROVAL
    entry = place.new_entry(key, step_kind, name, "waiting", inside)
    now = entry.step.started_at or 0
    approval = Approval(
        id=f"ap-{digest([start.job, key])[:12]}",
        job=start.job,
        kind=kind,
        function=name,
        agent=place.name,
        starter=start.starter.name,
        created_at=now,
        deadline_at=now + terms.deadline,
        asking=terms.asking,
        ladder=terms.ladder,
        owner=place.owner,
        confirm=terms.confirm if kind in ("call", "step") else None,
        deciders=terms.deciders,
        not_starter=terms.not_starter,
    )
    entry.step = replace(entry.step, approval=approval.id, answered=Answer.PENDING)
    return entry, approval


def answer_to(place: Place, entry: Entry) -> tuple[Entry, Approval]:
    """The step as its answer ends it, not written yet. Raises `Waiting` until there is one."""
    approval = place.execution.approvals.get(entry.step.approval or "")
    if approval is None or approval.status is Answer.PENDING:
        raise Waiting
    is_yes = approval.status in (Answer.APPROVED, Answer.ANSWERED)
    said = {"approved": is_yes, "by": approval.answered_by, "note": approval.note}
    value = approval.answer if approval.kind == "question" else said
    outcome = Outcome(value) if is_yes else Outcome(value, denial(approval), "denied")
    ended = place.execution.ended(entry, outcome)
    ended.step = replace(ended.step, answered=approval.status, ended_at=approval.answered_at)
    return ended, approval


def denial(approval: Approval) -> str:
    if approval.status is not Answer.DENIED:
        return "nobody answered before the deadline"
    said = "a person declined to answer" if approval.kind == "question" else "a person denied it"
    return f"{said}: {approval.note}" if approval.note else said


async def ask(
    place: Place, key: str, kind: ApprovalKind, name: str, asking: Asking, inside: str | None = None
) -> Outcome:
    """An approval or a question that is the job's own, and not the gate's."""
    execution = place.execution
    entry = execution.entries.get(key)
    if entry is None:
        terms = terms_from(execution.decider.policy, [asking.settings, place.approval])._replace(
            deciders=(asking.deciders,) if asking.deciders else (),
            not_starter=asking.not_starter,
            confirm=asking.settings.confirm if asking.settings else None,
        )
        entry, approval = new_approval(place, key, kind, name, terms, inside)
        approval.prompt, approval.details = asking.prompt, asking.details
        approval.schema = asking.schema
        has_details = asking.details is not None
        entry.input = {"prompt": asking.prompt} | (
            {"details": asking.details} if has_details else {}
        )
        await execution.write(Commit([entry], begins=True, opens=approval))
    if entry.state != "done":
        entry, approval = answer_to(place, entry)
        uses = approval.id if approval.status is Answer.APPROVED else None
        await execution.write(Commit([entry], begins=True, uses=uses))
        execution.state.origins.note("user", approval.answer)
    return entry.outcome
