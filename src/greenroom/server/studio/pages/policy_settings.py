"""Policy › Settings: class defaults, built-in rules, presets, levels and approvals."""

from typing import Any

from starlette.responses import Response

from greenroom.app.policy.changing import LabelEgress, Settings, set_policy
from greenroom.app.policy.saving import Change
from greenroom.app.policy.showing import VersionQuery, show_policy
from greenroom.core.access import ADMINISTER, VIEW_GOVERNANCE
from greenroom.core.decision import Action
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.policy.autonomy import AUTONOMY
from greenroom.policy.rules import Defaults
from greenroom.server.studio.policy_forms import (
    SETTING_READERS,
    Texts,
    changed_fields,
    merged,
    placed,
    setting_texts,
)
from greenroom.server.studio.policy_views import RULES, after_saving, policy_page
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()
_APPROVALS = ("approval_deadline", "escalation", "escalation_reason")
_FIELDS = ("levels", "egress", *_APPROVALS, "level", "reason")


@pages.get(f"{RULES}/settings", VIEW_GOVERNANCE)
def settings(visit: Visit) -> Response:
    return _settings_page(visit)


@pages.post(f"{RULES}/settings", ADMINISTER)
def save_settings(visit: Visit) -> Response:
    based_on = None
    try:
        based_on = visit.form_as(Change).based_on
        saved = visit.call(set_policy, _request(visit, based_on))
    except GreenroomError as error:
        return _settings_page(visit, error, based_on)
    return after_saving(visit, saved, rule=saved.rule and saved.rule.id)


def _shown(visit: Visit, version: int | None) -> Texts:
    return setting_texts(visit.call(show_policy, VersionQuery(version=version)))


def _request(visit: Visit, based_on: int | None) -> Settings:
    if "level" in visit.form:
        return Settings(label_egress=visit.form_as(LabelEgress), based_on=based_on)
    fields = changed_fields(visit.form, _shown(visit, based_on), SETTING_READERS)
    defaults: dict[Any, Action] = {
        key: fields.pop(key) for key in Defaults.__struct_fields__ if key in fields
    }
    if "hosts" in fields:  # the field holds every level, so a line taken out counts
        were = visit.call(show_policy, VersionQuery(version=based_on)).egress
        fields["egress"] = dict.fromkeys(were, ()) | fields.pop("hosts")
    return Settings(defaults=defaults, based_on=based_on, **fields)


def _settings_page(
    visit: Visit, problem: GreenroomError | None = None, based_on: int | None = None
) -> Response:
    policy = visit.call(show_policy, VersionQuery())
    texts, typed = setting_texts(policy), dict(visit.form)
    if isinstance(problem, ConflictError):  # the form moves on to the present version
        if "level" not in typed:
            typed = merged(typed, _shown(visit, based_on), texts)
        based_on = None
    elif typed and "level" not in typed:
        texts = dict.fromkeys(texts, "")  # a box without a tick is not sent
    problem, mistakes = placed(problem, _FIELDS)
    if "egress" in mistakes:  # in the form, that name is the default of the egress class
        mistakes["hosts"] = mistakes.pop("egress")
    return policy_page(
        visit,
        "settings",
        problem,
        policy=policy,
        texts={"level": "", "action": "deny", "reason": "", **texts, **typed},
        mistakes=mistakes,
        based_on=policy.version if based_on is None else based_on,
        presets=AUTONOMY,
    )
