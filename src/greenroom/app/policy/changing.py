"""The operations that change the policy."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType, field
from msgspec.structs import asdict, replace

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.policy.drafts import Draft, read_draft
from greenroom.app.policy.saving import Change, Saved, save
from greenroom.core.access import ADMINISTER
from greenroom.core.decision import Action
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.core.function import FunctionClass, SourceKind
from greenroom.policy import editing
from greenroom.policy.autonomy import Autonomy
from greenroom.policy.conditions import within_classes
from greenroom.policy.reading import new_id, with_fixed_end
from greenroom.policy.rules import Earlier, Mode, Policy, Rule, ValueOrigin

Text = Annotated[str, Meta(max_length=1_000_000)]


class RuleFields(Request):
    """What is left out stays as it is; null, or an empty list, takes a setting away."""

    match: Text | UnsetType = UNSET
    action: Action | UnsetType = UNSET
    when: Text | UnsetType | None = UNSET
    mode: Mode | UnsetType = UNSET
    expires: Text | UnsetType | None = UNSET  # a time, or a length of time from now
    reason: Text | UnsetType | None = UNSET
    preset: Text | UnsetType | None = UNSET
    plugin: Text | UnsetType | None = UNSET
    kinds: tuple[SourceKind, ...] | UnsetType = UNSET
    callers: tuple[Text, ...] | UnsetType = UNSET
    origins: dict[str, tuple[ValueOrigin, ...]] | UnsetType = UNSET
    sequence: tuple[Earlier, ...] | UnsetType = UNSET
    deadline: Text | UnsetType | None = UNSET
    escalation: tuple[Text, ...] | UnsetType | None = UNSET
    confirm: Text | UnsetType | None = UNSET
    deciders: tuple[Text, ...] | UnsetType = UNSET
    not_starter: bool | UnsetType = UNSET


class _Placed(Change):
    rule: RuleFields = field(default_factory=RuleFields)
    classes: tuple[FunctionClass, ...] = ()  # written into the condition, with their host forms
    before: Name | None = None  # the rule to stand ahead of
    place: Literal["first", "last"] | None = None


class Addition(_Placed, kw_only=True):
    id: Name | None = None


class Edit(_Placed, kw_only=True):
    id: Name


class Removal(Change, kw_only=True):
    ids: Annotated[list[Name], Meta(min_length=1)]


class Application(Change, kw_only=True):
    policy: Draft


class LabelEgress(Request):
    level: Name
    action: Action = Action.DENY
    reason: Text | None = None


class Settings(Change):
    """What is left out stays as it is."""

    levels: tuple[Text, ...] | UnsetType = UNSET
    taint_default: bool | UnsetType = UNSET
    origin_default: bool | UnsetType = UNSET
    approval_deadline: Text | UnsetType | None = UNSET
    escalation: tuple[Text, ...] | UnsetType | None = UNSET  # empty: off; null: the default
    escalation_reason: Text | UnsetType | None = UNSET
    four_eyes: bool | UnsetType = UNSET
    egress: dict[Name, tuple[Text, ...]] = {}  # each named level's hosts; none takes them away
    defaults: dict[Literal["read", "write", "egress", "destructive"], Action] = {}
    autonomy: Autonomy | UnsetType | None = UNSET  # null takes a preset's rules out
    label_egress: LabelEgress | None = None


def _given(request: Request, among: tuple[str, ...]) -> dict[str, Any]:
    return {key: one for key, one in asdict(request).items() if one is not UNSET and key in among}


def _changed(rule: Rule, request: _Placed, now: int) -> Rule:
    rule = replace(rule, **_given(request.rule, Rule.__struct_fields__))
    when = within_classes(rule.when and rule.when.strip(), request.classes)
    return with_fixed_end(replace(rule, when=when), now)


def _placed(policy: Policy, rule: Rule, request: _Placed) -> Policy:
    if request.before and request.place:
        raise GreenroomError.of("usage", "the rule is given two places", "choose one")
    if request.place:
        policy = replace(policy, rules=tuple(one for one in policy.rules if one.id != rule.id))
    first = policy.rules[0].id if request.place == "first" and policy.rules else None
    return editing.with_rule(policy, rule, request.before or first)


@operation("policy.add", ADMINISTER)
def add_rule(context: Context, request: Addition) -> Saved:
    """Add a rule after the others. One that covers exactly the same calls is changed instead."""
    if request.rule.match is UNSET or request.rule.action is UNSET:
        raise GreenroomError.of("usage", "a rule needs a `match` and an `action`")
    blank = Rule(id=request.id or "", match="", action=Action.DENY)
    rule = _changed(blank, request, context.now())

    def edit(policy: Policy) -> Policy:
        taken = {one.id for one in policy.rules}
        if request.id in taken:
            fix = f"choose another, or change that one with `greenroom policy edit {request.id}`"
            raise ConflictError.of("bad-id", f"there is a rule {request.id} already", fix)
        twin = None if request.id else editing.twin_of(policy, rule)
        if twin and twin.action is rule.action:
            return _placed(policy, _changed(twin, request, context.now()), request)
        name = request.id or (twin.id if twin else new_id(rule, taken))
        reason = twin.reason if twin and request.rule.reason is UNSET else rule.reason
        return _placed(policy, replace(rule, id=name, reason=reason), request)

    return save(context, request, edit)


@operation("policy.edit", ADMINISTER)
def edit_rule(context: Context, request: Edit) -> Saved:
    """Change a rule, or move it."""

    def edit(policy: Policy) -> Policy:
        rule = _changed(editing.find_rule(policy, request.id), request, context.now())
        return _placed(policy, rule, request)

    return save(context, request, edit)


@operation("policy.remove", ADMINISTER)
def remove_rules(context: Context, request: Removal) -> Saved:
    """Take rules out: all of them, or none."""

    def edit(policy: Policy) -> Policy:
        for rule_id in dict.fromkeys(request.ids):
            policy = editing.without_rule(policy, rule_id)
        return policy

    return save(context, request, edit)


@operation("policy.apply", ADMINISTER)
def apply_policy(context: Context, request: Application) -> Saved:
    """Replace the whole policy with a file's."""
    policy = read_draft(context, request.policy)
    return save(context, request, lambda _present: policy)


@operation("policy.set", ADMINISTER)
def set_policy(context: Context, request: Settings) -> Saved:
    """Change the policy's settings, write an autonomy preset, or add a label-egress rule."""
    plain = tuple(key for key in Policy.__struct_fields__ if key not in ("defaults", "egress"))

    def edit(policy: Policy) -> Policy:
        defaults = replace(policy.defaults, **{str(k): v for k, v in request.defaults.items()})
        egress = {key: hosts for key, hosts in (policy.egress | request.egress).items() if hosts}
        policy = replace(policy, defaults=defaults, egress=egress, **_given(request, plain))
        if policy.escalation != () and request.escalation_reason is UNSET:
            policy = replace(policy, escalation_reason=None)
        if request.autonomy is not UNSET:
            policy = editing.with_autonomy(policy, request.autonomy)
        if wanted := request.label_egress:
            rule = editing.label_egress_rule(policy, wanted.level, wanted.action, wanted.reason)
            policy = editing.with_rule(policy, rule)
        return policy

    return save(context, request, edit)
