"""What every change of the policy goes through: validation, four eyes, the audit, the lint."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.changes.approvers import approvers_of, shortage_of_admins, who_may_approve
from greenroom.app.changes.catalogs import catch_up, follow_switch
from greenroom.app.changes.filing import file_change
from greenroom.app.changes.judging import weakenings_of
from greenroom.app.changes.overtaking import close_overtaken
from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.operation import Count, Request
from greenroom.app.plugins.standing import gate_plugin
from greenroom.app.policy.drafts import Draft, saved_version
from greenroom.app.policy.linting import lint_policy
from greenroom.app.selection import Selection
from greenroom.core.decision import Action
from greenroom.core.errors import ConflictError, GreenroomError, PluginError
from greenroom.core.names import matches
from greenroom.policy.change_request import ChangeRequest, Weakening
from greenroom.policy.changes import Changes, changes_between
from greenroom.policy.diff import Difference, compare
from greenroom.policy.floors import require_reasons_for_demotions
from greenroom.policy.lint import LintWarning
from greenroom.policy.reading import problems_of, read_policy
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.stamping import Stamp, stamped
from greenroom.policy.writing import edited_text, policy_text
from greenroom.spec.catalog import Catalog
from greenroom.store import policies

NOT_LINTED = "The plugin's files do not load, so the policy was not linted."


class Change(Request):
    based_on: Count | None = None  # refuse the change unless this is still the present version
    dry_run: bool = False  # save nothing, and give the policy that would be saved as `text`
    draft: Draft | None = None  # change this, not the saved policy, and give its new `text`


class Saved(Struct, kw_only=True):
    status: Literal["applied", "pending", "draft"]
    change: str | None = None  # the id of a change request
    weakenings: tuple[Weakening, ...] = ()  # why it waits for another admin, or would
    approval: str | None = None  # under four eyes, who can approve, or that nobody can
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
        require_reasons_for_demotions(policy, changed)
        return changed

    now, text, waiting, note = context.now(), None, None, None
    found: tuple[Weakening, ...] = ()
    if request.draft or request.dry_run:
        version, _, _, present = saved_version(context)
        draft, limits = request.draft, context.limits
        old = read_policy(draft.text, draft.file, limits, now) if draft else present
        new = edited(old)
        if draft:
            text = edited_text(draft.text, draft.file, old, new, context.limits, now)
        text, new = text or policy_text(new), stamped(new, present, None)
        if not draft:
            with context.store().reading() as connection:
                found = tuple(weakenings_of(context, connection, old, new))
    else:
        version, old, new, waiting, note = _commit(context, request.based_on, edited)
    changes = changes_between(old, new)
    touched = {*changes.added, *changes.edited}
    saved = Saved(
        status="pending" if waiting else "applied" if text is None else "draft",
        change=waiting.id if waiting else None,
        weakenings=waiting.weakenings if waiting else found,
        approval=note,
        version=version,
        summary=str(changes),
        changes=changes,
        rule=next(r for r in new.rules if r.id in touched) if len(touched) == 1 else None,
        text=text,
    )
    try:
        plugin, name, _ = gate_plugin(context)
    except PluginError:  # the lint never blocks
        saved.notes = [NOT_LINTED]
        return saved
    catalog = Catalog(plugin)
    saved.effect = compare(old, new, catalog, plugin=name, now=now, from_now=True)
    linted = lint_policy(context, new, request.draft)
    saved.warnings, saved.notes = linted.warnings, list(linted.notes)
    if saved.rule and _limits_nothing(saved.rule, new, catalog):
        rule, where = saved.rule, ["--policy", request.draft.file] if request.draft else []
        options = ["--when", f"!({rule.when})", *["--shadow"] * rule.is_shadow, *where]
        allow = Commands(context, Selection()).about(rule.match, ("policy", "allow"), options)
        saved.notes.append(
            f"The other calls of {rule.match} are asked about too, by their class's default. "
            f"To let those run: {allow}"
        )
    return saved


def _limits_nothing(rule: Rule, policy: Policy, catalog: Catalog) -> bool:
    """An ask above a limit reads as if all below it ran, which the class's default may prevent."""
    if rule.action is not Action.ASK or not rule.when or not rule.is_plain:
        return False
    if rule.plugin or rule.kinds or rule.callers:
        return False
    others = [one.match for one in policy.rules if one.is_plain and one.id != rule.id]
    names = [name for name in catalog.declared if matches(rule.match, name)]
    return bool(names) and all(
        policy.defaults.of(catalog.function(name).function_class) is Action.ASK
        and not any(matches(pattern, name) for pattern in others)
        for name in names
    )


class _Committed(NamedTuple):
    version: int
    old: Policy
    new: Policy
    waiting: ChangeRequest | None = None
    note: str | None = None


def _commit(
    context: Context, based_on: int | None, edited: Callable[[Policy], Policy]
) -> _Committed:
    """The edit and its judgement are inside the transaction, so that two admins' changes both
    count, and neither is judged without the other."""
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
        if new == old:
            return _Committed(version, old, new)
        if old.four_eyes:
            catch_up(context, connection, old)
        if found := weakenings_of(context, connection, old, new):
            summary = str(changes_between(old, new))
            change = file_change(
                context, connection, "policy", summary, policy=new, weakenings=found
            )
            note = who_may_approve(approvers_of(connection, change, old, new, now))
            return _Committed(version, old, stamped(new, old, None), change, note)
        version = add_version(context, connection, old, new, None)
        is_turned_on = new.four_eyes and not old.four_eyes
        shortage = shortage_of_admins(connection, now) if is_turned_on else None
        return _Committed(version, old, new, None, shortage)


def add_version(
    context: Context, connection: Connection, old: Policy, new: Policy, change: ChangeRequest | None
) -> int:
    """For a policy that has been judged. `change` is the request that is being approved."""
    by = change.proposed_by if change else context.person.name
    version = policies.add_version(connection, new, by, context.now())
    details = msgspec.to_builtins(changes_between(old, new))
    details |= {"change": change.id, "proposer": by} if change else {}
    context.audit(connection, "toolpolicy.set", f"version {version}", **details)
    follow_switch(context, connection, old, new)
    close_overtaken(context, connection, but=change.id if change else None)
    return version
