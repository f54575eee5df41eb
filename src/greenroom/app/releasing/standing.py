"""What the store, or an export of its trail, says of a release report: whether it sealed it, and
what has changed since."""

from collections.abc import Iterator, Sequence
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
from greenroom.reports.sealed.verifying import Step, Verification
from greenroom.store.audit import all_entries, find_entries


class Claim(Request):
    run_id: Name
    sha256: Name  # of its JSON
    subject: Subject
    whole_trail: bool = True  # False trusts the chain before the report's head, which is quick
    forms: dict[str, Name] = {}  # the SHA-256 of its page and its Markdown, by suffix


class Standing(Struct):
    checks: list[Step]


def claim_of(report: ReleaseReport, found: Verification, *, whole_trail: bool = True) -> Claim:
    run_id = report.provenance.run_id[:1000] or "none"
    return Claim(
        run_id=run_id,
        sha256=found.sha256,
        subject=report.subject,
        whole_trail=whole_trail,
        forms=found.forms,
    )


@operation("release.standing", VIEW_GOVERNANCE)
def release_standing(context: Context, claim: Claim) -> Standing:
    """Whether this is the report that was sealed here, whether its audit head is in the chain, and
    whether its revision and policy are still the present ones."""
    if not context.tenant.has_store:
        why = "no store is at hand to say whether this is the report that was sealed"
        why += "; an export of its trail does too, as --trail" * bool(claim.subject.audit_head)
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
    else:
        yield _held_to(seal, claim)
    yield _audit_head(head, trail)


def standing_in_export(entries: Sequence[audit.AuditEntry], claim: Claim) -> list[Step]:
    """Whoever names a trail says that it sealed the report, so one that did not is a failure."""
    seal = next((e for e in entries if (e.action, e.target) == (SEALED, claim.run_id)), None)
    if seal is None:
        why = "it is another store's, or was exported before the release"
        why = why if claim.subject.audit_head else "the report was made without a store"
        return [Step("sealed", "failed", f"no entry of this trail seals it: {why}")]
    head = audit.head_in(claim.subject.audit_head or "")
    return [_held_to(seal, claim), _audit_head(head, audit.verify(entries, head))]


def _held_to(seal: audit.AuditEntry, claim: Claim) -> Step:
    if seal.details.get("sha256") != claim.sha256:
        return Step("sealed", "failed", f"it is not the report that entry {seal.number} sealed")
    sealed = seal.details.get("forms")
    for suffix, digest in sealed.items() if isinstance(sealed, dict) else ():
        if claim.forms.get(suffix, digest) != digest:
            said = f"its {suffix} file is not the one that entry {seal.number} sealed"
            return Step("sealed", "failed", said)
    said = f"it is the report that {seal.actor} sealed at {seal.at}, in entry {seal.number}"
    return Step("sealed", "passed", said)


def _audit_head(head: tuple[int, str] | None, trail: audit.Verdict) -> Step:
    if head and trail.ok:
        return Step("audit_head", "passed", f"entry {head[0]} is in the chain")
    problem = f"the trail is broken: {trail.problem}" if head else "it names none"
    return Step("audit_head", "failed", problem)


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
