"""What every change of the policy goes through: validation, a version, the audit, the lint."""

from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Count, Request
from greenroom.app.policy.drafts import Draft, saved_version
from greenroom.app.policy.linting import lint_policy
from greenroom.core.errors import ConflictError, GreenroomError, PluginError
from greenroom.policy.changes import Changes, changes_between
from greenroom.policy.diff import Difference, compare
from greenroom.policy.lint import LintWarning
from greenroom.policy.reading import problems_of, read_policy
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.stamping import Stamp, stamped
from greenroom.policy.writing import edited_text, policy_text
from greenroom.spec.catalog import Catalog
from greenroom.store import policies


class Change(Request):
    based_on: Count | None = None  # refuse the change unless this is still the present version
    dry_run: bool = False  # save nothing, and give the policy that would be saved as `text`
    draft: Draft | None = None  # change this, not the saved policy, and give its new `text`


class Saved(Struct, kw_only=True):
    status: Literal["applied", "draft"]
    change: str | None = None  # the id of a change request
    version: int  # the present one
    summary: str
    changes: Changes
    rule: Rule | None = None  # the one that was added or edited
    effect: Difference | None = None  # from now on; None when the plugin does not load
    warnings: list[LintWarning] = []
    notes: list[str] = []
    text: str | None = None


def save(context: Context, request: Change, edit: Callable[[Policy], Policy]) -> Saved:
    def edited(policy: Policy) -> Policy:
        changed = edit(policy)
        if problems := problems_of(changed, context.limits):
            raise GreenroomError(*problems)
        return changed

    now, text = context.now(), None
    if request.draft or request.dry_run:
        version, _, _, present = saved_version(context)
        draft, limits = request.draft, context.limits
        old = read_policy(draft.text, draft.file, limits, now) if draft else present
        new = edited(old)
        if draft:
            text = edited_text(draft.text, draft.file, old, new, context.limits, now)
        text, new = text or policy_text(new), stamped(new, present, None)
    else:
        version, old, new = _commit(context, request.based_on, edited)
    changes = changes_between(old, new)
    touched = {*changes.added, *changes.edited}
    saved = Saved(
        status="applied" if text is None else "draft",
        version=version,
        summary=str(changes),
        changes=changes,
        rule=next(r for r in new.rules if r.id in touched) if len(touched) == 1 else None,
        text=text,
    )
    try:
        plugin = context.folder.load()
    except PluginError:  # the lint never blocks
        saved.notes = ["The plugin's files do not load, so the policy was not linted."]
        return saved
    name = context.folder.name_of(plugin)
    saved.effect = compare(old, new, Catalog(plugin), plugin=name, now=now, from_now=True)
    linted = lint_policy(context, new, request.draft)
    saved.warnings, saved.notes = linted.warnings, linted.notes
    return saved


def _commit(
    context: Context, based_on: int | None, edited: Callable[[Policy], Policy]
) -> tuple[int, Policy, Policy]:
    """The edit runs inside the transaction, so that two admins' changes both count."""
    if not context.tenant.has_store:
        edited(Policy())  # a change that is refused leaves no store behind
    with context.store(create=True).writing() as connection:
        version, _, saved_by, old = policies.present(connection)
        if based_on not in (None, version):
            message = f"{saved_by} has changed the policy since version {based_on}"
            fix = "look at the present one, and make the change again"
            raise ConflictError.of("changed", message, fix)
        now = context.now()
        new = stamped(edited(old), old, Stamp(now, context.person.name))
        if new != old:
            version = policies.add_version(connection, new, context.person.name, now)
            changes = msgspec.to_builtins(changes_between(old, new))
            context.audit(connection, "toolpolicy.set", f"version {version}", **changes)
    return version, old, new
