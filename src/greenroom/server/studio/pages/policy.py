"""Policy › Rules: the rules in order with their warnings and load, and the small changes."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, Response

from greenroom.app.changes.showing import ChangesQuery, list_changes
from greenroom.app.operation import Count
from greenroom.app.policy.changing import Edit, Removal, RuleFields, edit_rule, remove_rules
from greenroom.app.policy.counting import LoadQuery, count_prompts
from greenroom.app.policy.linting import LintQuery, lint_operation
from greenroom.app.policy.shadow_report import ShadowQuery, shadow_report
from greenroom.app.policy.showing import VersionQuery, show_policy
from greenroom.core.access import ADMINISTER, VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.policy.editing import find_rule
from greenroom.policy.lint import LintWarning
from greenroom.reports.policy import shadow_wording
from greenroom.reports.policy import wording as policy_wording
from greenroom.server.studio.policy_forms import setting_texts
from greenroom.server.studio.policy_views import (
    RECENT_SECONDS,
    RULES,
    after_saving,
    change_in,
    policy_page,
)
from greenroom.server.studio.rendering import render
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


class View(Struct):
    days: Annotated[int, Meta(ge=1, le=36_500)] = 30
    fresh: bool = False  # a recent count will not do
    saved: Count = 0  # the version that was just saved
    rule: str | None = None  # the one that it touched
    moved: str | None = None  # which of that rule's arrows keeps the focus


class Pressed(Struct):
    """Each button's value is its rule's id."""

    based_on: Count
    up: str | None = None
    down: str | None = None
    enforce: str | None = None


@pages.get(RULES, VIEW_GOVERNANCE)
def rules(visit: Visit) -> Response:
    return _rules_page(visit)


def _rules_page(visit: Visit, problem: GreenroomError | None = None) -> Response:
    view, policy = visit.query_as(View), visit.call(show_policy, VersionQuery())
    try:
        linted, unloadable = visit.call(lint_operation, LintQuery()), None
    except PluginError as error:
        linted, unloadable = None, error.diagnostics[0]
    warnings: dict[str, list[LintWarning]] = {}
    for warning in linted.warnings if linted else ():
        warnings.setdefault(warning.rule, []).append(warning)
    return policy_page(
        visit,
        "rules",
        problem,
        view=view,
        policy=policy,
        settings=setting_texts(policy),
        requests=visit.call(list_changes, ChangesQuery(limit=1)),
        linted=linted,
        unloadable=unloadable,
        warnings=warnings,
        shadowed=visit.call(shadow_report, ShadowQuery(days=view.days)),
        shadow_wording=shadow_wording,
        change=change_in(visit, view.saved, policy.version),
    )


@pages.get(f"{RULES}/load", VIEW_GOVERNANCE)
def load_fragment(visit: Visit) -> Response:
    """The counts, for the page's script to put in place: they can take many seconds."""
    view = visit.query_as(View)
    query = LoadQuery(days=view.days, max_age=0 if view.fresh else RECENT_SECONDS)
    load = visit.call(count_prompts, query)
    return HTMLResponse(render("studio/policy/load.html", load=load, wording=policy_wording))


@pages.post(RULES, ADMINISTER)
def move_or_enforce(visit: Visit) -> Response:
    try:
        pressed = visit.form_as(Pressed)
        saved = visit.call(edit_rule, _edit_for(visit, pressed))
    except GreenroomError as error:
        return _rules_page(visit, error)
    moved = "up" if pressed.up else "down" if pressed.down else None
    rule = pressed.up or pressed.down or pressed.enforce
    return after_saving(visit, saved, rule=rule, moved=moved, days=visit.query.get("days"))


def _edit_for(visit: Visit, pressed: Pressed) -> Edit:
    if pressed.enforce:
        return Edit(id=pressed.enforce, rule=RuleFields(mode="enforce"), based_on=pressed.based_on)
    seen = visit.call(show_policy, VersionQuery(version=pressed.based_on))
    rule = find_rule(seen, pressed.up or pressed.down or "")
    order = [one.id for one in seen.rules if one.is_plain or one is rule]
    upper = order.index(rule.id) - bool(pressed.up)
    if not 0 <= upper < len(order) - 1:
        raise GreenroomError.of("no-change", f"the rule {rule.id} can move no further")
    return Edit(id=order[upper + 1], before=order[upper], based_on=pressed.based_on)


@pages.get(f"{RULES}/remove/{{rule}}", ADMINISTER)
def ask_to_remove(visit: Visit) -> Response:
    policy = visit.call(show_policy, VersionQuery())
    rule = find_rule(policy, visit.part("rule"))
    tried = visit.call(remove_rules, Removal(ids=[rule.id], dry_run=True))
    return policy_page(visit, "remove", policy=policy, rule=rule, effect=tried.effect)


@pages.post(f"{RULES}/remove/{{rule}}", ADMINISTER)
def remove(visit: Visit) -> Response:
    try:
        removal = Removal(ids=[visit.part("rule")], based_on=visit.form_as(Pressed).based_on)
        return after_saving(visit, visit.call(remove_rules, removal))
    except GreenroomError as error:
        return _rules_page(visit, error)
