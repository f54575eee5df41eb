"""The rule editor: count a draft's prompts, backtest it, and save it."""

from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec import Struct
from starlette.responses import Response

from greenroom.app.catalog.known import CatalogRow
from greenroom.app.catalog.reading import CatalogQuery, list_functions
from greenroom.app.operation import Count, Name
from greenroom.app.policy.backtesting import Start, start_backtest
from greenroom.app.policy.changing import Addition, Edit, RuleFields, add_rule, edit_rule
from greenroom.app.policy.counting import Load, LoadQuery, count_prompts
from greenroom.app.policy.drafts import Draft
from greenroom.app.policy.linting import LintQuery, lint_operation
from greenroom.app.policy.saving import Saved
from greenroom.app.policy.showing import VersionQuery, show_policy
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.phrasing import shortened
from greenroom.policy.conditions import within_classes
from greenroom.policy.diff import Difference
from greenroom.policy.editing import find_rule
from greenroom.policy.lint import LintWarning
from greenroom.policy.report import Report
from greenroom.policy.rules import Rule
from greenroom.reports.policy.wording import in_short
from greenroom.server.studio.policy_forms import (
    RULE_READERS,
    Texts,
    changed_fields,
    classes_in,
    merged,
    placed,
    rule_texts,
)
from greenroom.server.studio.policy_views import RECENT_SECONDS, RULES, after_saving, policy_page
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_FIELDS = (*RULE_READERS, "id", "classes", "before")
_MOST_OFFERED = 2000
_CHANGES_SHOWN = 5


class Sent(Struct):
    """What the form holds besides the rule."""

    based_on: Count
    do: Literal["count", "backtest", "save"] = "save"
    id: Name | None = None
    before: Name | None = None
    classes: str = ""


class Trial(NamedTuple):
    """A rule that is not saved, in the policy that it would make if it were enforced."""

    rule: Rule
    draft: Draft
    warnings: list[LintWarning]  # its own, then those that it brings on other rules
    on_saving: Difference | None
    on_enforcing: Difference | None  # of a shadow rule


class Counted(NamedTuple):
    draft: Load
    present: Load


@pages.get(f"{RULES}/new", ADMINISTER)
def new_rule(visit: Visit) -> Response:
    texts = {"action": "ask", "mode": "shadow", "match": visit.query.get("match", "")}
    return _editor(visit, None, texts)


@pages.get(f"{RULES}/rule/{{rule}}", ADMINISTER)
def saved_rule(visit: Visit) -> Response:
    policy = visit.call(show_policy, VersionQuery())
    rule = find_rule(policy, visit.part("rule"))
    return _editor(visit, rule.id, rule_texts(rule), based_on=policy.version)


@pages.post(f"{RULES}/new", ADMINISTER)
def submit_new_rule(visit: Visit) -> Response:
    return _submit(visit, None)


@pages.post(f"{RULES}/rule/{{rule}}", ADMINISTER)
def submit_saved_rule(visit: Visit) -> Response:
    return _submit(visit, visit.part("rule"))


def _submit(visit: Visit, rule_id: str | None) -> Response:
    typed, sent = dict(visit.form), None
    try:
        sent = visit.form_as(Sent)
        saved = _change(visit, rule_id, sent)
        if sent.do == "save":
            return after_saving(visit, saved, rule=saved.rule.id if saved.rule else rule_id)
        trial = _trial(visit, saved, rule_id)
        count = _count(visit, trial) if sent.do == "count" else None
        backtest = _backtest(visit, trial) if sent.do == "backtest" else None
    except GreenroomError as error:
        if sent and error.diagnostics[0].code == "changed":
            return _after_conflict(visit, rule_id, sent.based_on, error)
        return _editor(visit, rule_id, typed, error, based_on=sent.based_on if sent else None)
    return _editor(
        visit, rule_id, typed, based_on=sent.based_on, trial=trial, count=count, backtest=backtest
    )


def _after_conflict(
    visit: Visit, rule_id: str | None, based_on: int, problem: GreenroomError
) -> Response:
    """The form moves on to the present version, so that saving again goes through."""
    texts, present = dict(visit.form), visit.call(show_policy, VersionQuery())
    if rule := next((one for one in present.rules if one.id == rule_id), None):
        texts = merged(texts, _shown(visit, rule.id, based_on), rule_texts(rule))
    return _editor(visit, rule_id, texts, problem, based_on=present.version, is_conflict=True)


def _shown(visit: Visit, rule_id: str | None, version: int) -> Texts:
    if rule_id is None:
        return {key: "" for key in RULE_READERS if key not in ("match", "action")}
    return rule_texts(find_rule(visit.call(show_policy, VersionQuery(version=version)), rule_id))


def _change(visit: Visit, rule_id: str | None, sent: Sent) -> Saved:
    shown, readers = _shown(visit, rule_id, sent.based_on), {**RULE_READERS, "classes": classes_in}
    fields = changed_fields(visit.form, shown, readers)
    request = {
        "classes": fields.pop("classes"),
        "rule": RuleFields(**fields),
        "before": sent.before,
        "based_on": sent.based_on,
        "dry_run": sent.do != "save",
    }
    if rule_id is None:
        return visit.call(add_rule, Addition(id=sent.id, **request))
    return visit.call(edit_rule, Edit(id=rule_id, **request))


def _trial(visit: Visit, tried: Saved, rule_id: str | None) -> Trial:
    if tried.rule is None and rule_id is None:
        raise GreenroomError.of("no-change", "the policy has this rule already")
    rule = tried.rule or find_rule(visit.call(show_policy, VersionQuery()), rule_id or "")
    draft, on_enforcing = Draft(text=tried.text or ""), None
    if rule.is_shadow:
        enforcing = Edit(id=rule.id, rule=RuleFields(mode="enforce"), draft=draft)
        enforced = visit.call(edit_rule, enforcing)
        draft, on_enforcing = Draft(text=enforced.text or ""), enforced.effect
    standing = visit.call(lint_operation, LintQuery()).warnings if tried.warnings else []
    known = {(one.rule, one.code) for one in standing if one.rule != rule.id}
    warnings = [one for one in tried.warnings if (one.rule, one.code) not in known]
    warnings.sort(key=lambda one: one.rule != rule.id)
    return Trial(rule, draft, warnings, tried.effect, on_enforcing)


def _count(visit: Visit, trial: Trial) -> Counted:
    return Counted(
        visit.call(count_prompts, LoadQuery(draft=trial.draft)),
        visit.call(count_prompts, LoadQuery(max_age=RECENT_SECONDS)),
    )


def _backtest(visit: Visit, trial: Trial) -> Report:
    label = f"the draft rule “{shortened(in_short(trial.rule), 160)}”"
    return visit.call(start_backtest, Start(draft=trial.draft, label=label, limit=_CHANGES_SHOWN))


def _editor(
    visit: Visit,
    rule_id: str | None,
    texts: Texts,
    problem: GreenroomError | None = None,
    *,
    based_on: int | None = None,
    **results: object,
) -> Response:
    """A rule that went away while it was being edited can be saved as a new one."""
    policy = visit.call(show_policy, VersionQuery())
    texts = dict.fromkeys(_FIELDS, "") | texts
    problem, mistakes = placed(problem, _FIELDS, _whole_condition(texts))
    return policy_page(
        visit,
        "editor",
        problem,
        policy=policy,
        rule=next((rule for rule in policy.rules if rule.id == rule_id), None),
        texts=texts,
        mistakes=mistakes,
        based_on=policy.version if based_on is None else based_on,
        functions=_functions(visit),
        **{"trial": None, "count": None, "backtest": None, "is_conflict": False, **results},
    )


def _whole_condition(texts: Texts) -> str:
    """The text that a mistake's column counts in."""
    when = texts["when"].strip()
    with suppress(GreenroomError):
        return within_classes(when or None, classes_in(texts["classes"])) or ""
    return when


def _functions(visit: Visit) -> list[CatalogRow]:
    with suppress(PluginError):  # a rule can be written without them
        return visit.call(list_functions, CatalogQuery(limit=_MOST_OFFERED)).functions
    return []
