"""What the store says of a release report: whether it sealed it, and what has changed since."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.saving import to_save
from greenroom.app.plugins.versions import installed_revision
from greenroom.app.policy.drafts import saved_version
from greenroom.app.releasing.of_policy import policy_digest
from greenroom.app.releasing.sealing import SEALED
from greenroom.core import audit
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError
from greenroom.reports.release.report import ReleaseReport, Subject
from greenroom.reports.sealed.verifying import Step
from greenroom.store.audit import all_entries, find_entries


class Claim(Request):
    run_id: Name
    sha256: Name  # of its JSON
    subject: Subject
    whole_trail: bool = True  # False trusts the chain before the report's head, which is quick


class Standing(Struct):
    checks: list[Step]


def claim_of(report: ReleaseReport, sha256: str, *, whole_trail: bool = True) -> Claim:
    run_id = report.provenance.run_id[:1000] or "none"
    return Claim(run_id=run_id, sha256=sha256, subject=report.subject, whole_trail=whole_trail)


@operation("release.standing", VIEW_GOVERNANCE)
def release_standing(context: Context, claim: Claim) -> Standing:
    """Whether this is the report that was sealed here, whether its audit head is in the chain, and
    whether its revision and policy are still the present ones."""
    if not context.tenant.has_store:
        why = "no store is at hand to say whether this is the report that was sealed"
        return Standing([Step("sealed", "not_measured", why), _revision(context, claim.subject)])
    revision, policy = _revision(context, claim.subject), _policy(context, claim.subject)
    return Standing([*_in_the_trail(context, claim), revision, policy])


def _in_the_trail(context: Context, claim: Claim) -> Iterator[Step]:
    head = audit.head_in(claim.subject.audit_head or "")
    with context.store().reading() as connection:
        _, seals = find_entries(
            connection,
            actor=None,
            action=SEALED,
            target=claim.run_id,
            since=None,
            limit=0,
            offset=0,
        )
        seal = next((one for one in seals if one.target == claim.run_id), None)
        at_head = next(all_entries(connection, head[0] - 1), None) if head and head[0] else None
        is_ours = at_head is not None and head == (at_head.number, at_head.hash)
        if seal is None and not is_ours:
            where = "with another store, or this one's trail was rewritten"
            why = f"it was made {where if claim.subject.audit_head else 'without a store'}"
            yield Step("sealed", "not_measured", f"this store did not seal it: {why}")
            return
        if claim.whole_trail or head is None:
            trail = audit.verify(all_entries(connection), head)
        else:
            trail = audit.verify(all_entries(connection, head[0]), start=head)
    if seal is None:
        yield Step("sealed", "failed", "it names this store's audit head, and was not sealed here")
    elif seal.details.get("sha256") != claim.sha256:
        yield Step("sealed", "failed", f"it is not the report that entry {seal.number} sealed")
    else:
        said = f"it is the report that {seal.actor} sealed at {seal.at}, in entry {seal.number}"
        yield Step("sealed", "passed", said)
    if head and trail.ok:
        yield Step("audit_head", "passed", f"entry {head[0]} is in the chain")
    else:
        problem = f"the trail is broken: {trail.problem}" if head else "it names none"
        yield Step("audit_head", "failed", problem)


def _revision(context: Context, subject: Subject) -> Step:
    present = {"installed": installed_revision(context)}
    with suppress(GreenroomError):
        present["the draft"] = to_save(context, None)[0].revision
    if not any(present.values()):
        return Step("revision", "not_measured", "no plugin is at hand")
    same = [name for name, revision in present.items() if revision == subject.revision]
    others = [f"{one} is {name}" for name, one in present.items() if one and name not in same]
    if same:
        return Step("revision", "passed", "; ".join([f"it is {' and '.join(same)}", *others]))
    return Step("revision", "changed", f"it is not the present one: {' and '.join(others)}")


def _policy(context: Context, subject: Subject) -> Step:
    present, named = saved_version(context), subject.policy
    digest = policy_digest(present.policy)
    if digest == named.draft_digest:
        return Step(
            "policy", "passed", f"its draft is the present policy, version {present.number}"
        )
    if digest == named.digest:
        unsaved = "; its draft is not applied" if named.draft_digest else ""
        return Step("policy", "passed", f"it is the present one, version {present.number}{unsaved}")
    return Step("policy", "changed", f"the present one, version {present.number}, is another")
