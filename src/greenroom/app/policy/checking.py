"""The operations that need no jobs: decide one call, and compare two policies."""

from msgspec import Struct

from greenroom.app.changes.catalogs import approved_in_place_of_files
from greenroom.app.context import Context
from greenroom.app.operation import Count, Request, operation
from greenroom.app.plugins.standing import gate_plugin
from greenroom.app.policy.drafts import Draft, draft_or_present, read_draft, saved_version
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.core.decision import Action, ConditionError, WouldHave
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.function import FunctionClass
from greenroom.policy.decide import Decider
from greenroom.policy.diff import Difference, compare
from greenroom.policy.reading import time_from
from greenroom.policy.rules import Policy
from greenroom.policy.situation import Situation
from greenroom.spec.catalog import Catalog

_HELD = (
    "This goes by the approved catalog. The plugin's files are looser, "
    "so under four eyes their jobs do not start."
)


class Check(Request):
    call: Situation
    draft: Draft | None = None


class Checked(Struct):
    decision: Action
    rule: str | None  # None for the default of the function's class
    would_have: tuple[WouldHave, ...]
    errors: tuple[ConditionError, ...]
    by_error: bool
    reason: str | None  # the deciding rule's
    function: str  # as the catalog names it
    function_class: FunctionClass
    guessed: bool
    hint: str | None  # a near name, for a function that the plugin does not declare
    notes: list[str] = []


class Side(Request):
    """A draft, a saved version or, with neither, the present policy."""

    draft: Draft | None = None
    version: Count | None = None


class Comparison(Request):
    old: Side
    new: Side
    from_now: bool = False  # judge only calls from now on, as a save does


@operation("policy.check", VIEW_GOVERNANCE)
def check_call(context: Context, request: Check) -> Checked:
    """What the policy decides for one call. Nothing is called, and nothing is recorded."""
    policy, situation = draft_or_present(context, request.draft), request.call
    if not situation.function.strip():
        raise GreenroomError.of("usage", "the function's name is empty")
    if situation.level is not None and situation.level not in policy.levels:
        fix = did_you_mean(situation.level, policy.levels) or f"use {', '.join(policy.levels)}"
        raise GreenroomError.of("bad-level", f"there is no level {situation.level!r}", fix)
    at = context.now() if situation.at is None else time_from(situation.at, context.now())
    if at is None:
        fix = "write a time such as 2027-03-01T00:00:00Z, or a length from now such as 72h"
        raise GreenroomError.of("bad-time", f"--at is {situation.at!r}", fix)
    plugin, name, notes = gate_plugin(context)
    catalog = Catalog(plugin)
    if approved := approved_in_place_of_files(context):
        catalog, name, notes = approved.catalog, approved.plugin, [*notes, _HELD]
    call = situation.call(catalog, name)
    decided = Decider(policy).decide(call, situation.state(catalog), at)
    reasons = {rule.id: rule.reason for rule in (*policy.built_in(), *policy.rules)}
    return Checked(
        decided.decision,
        decided.rule,
        decided.would_have,
        decided.errors + decided.shadow_errors,
        decided.by_error,
        reasons.get(decided.rule or ""),
        call.function.name,
        call.function.function_class,
        call.function.guessed,
        None
        if call.function.name in catalog.declared
        else did_you_mean(call.function.name, catalog.declared),
        notes,
    )


@operation("policy.diff", VIEW_GOVERNANCE)
def diff_policies(context: Context, request: Comparison) -> Difference:
    """Whether the new policy decides any call more loosely than the old, with an example."""
    now = context.now()  # the same on both sides, so that `expires: 72h` equals itself

    def policy_of(side: Side) -> Policy:
        if side.draft:
            return read_draft(context, side.draft, now)
        return saved_version(context, side.version).policy

    old, new = policy_of(request.old), policy_of(request.new)
    plugin, name, _ = gate_plugin(context)
    return compare(old, new, Catalog(plugin), plugin=name, now=now, from_now=request.from_now)
