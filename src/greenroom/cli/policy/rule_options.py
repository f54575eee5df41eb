"""The options that the commands which add or edit a rule share."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from greenroom.app.policy.changing import RuleFields
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption
from greenroom.cli.policy.saving import DryRunOption, InFileOption
from greenroom.core.decision import Action
from greenroom.core.errors import GreenroomError
from greenroom.policy import spelling
from greenroom.policy.spelling import TEXT_OPTIONS

Text = str | None
Texts = list[str] | None


def _option(name: str, metavar: str | None, about: str) -> Any:
    return typer.Option(name, metavar=metavar, help=about, show_default=False)


@dataclass(kw_only=True)
class RuleOptions:
    when: Annotated[Text, _option("--when", "CEL", "A condition: 'args.amount > 100'.")] = None
    classes: Annotated[
        Texts, _option("--class", "CLASS", "Only this class, and its host form; repeatable.")
    ] = None
    shadow: Annotated[
        bool | None, _option("--shadow/--enforce", None, "Only watch, or decide (the default).")
    ] = None
    expires: Annotated[
        Text, _option("--expires", "TIME", "When it ends: 2027-03-01T00:00:00Z, or 72h from now.")
    ] = None
    reason: Annotated[Text, _option("--reason", "TEXT", "Why; a refused agent is told.")] = None
    for_plugin: Annotated[Text, _option("--for-plugin", "NAME", "Only this plugin's calls.")] = None
    kinds: Annotated[
        Texts, _option("--kind", "KIND", "Only python, mcp, openapi or command; repeatable.")
    ] = None
    callers: Annotated[
        Texts, _option("--caller", "PATTERN", "Only this agent's or flow's calls; repeatable.")
    ] = None
    origins: Annotated[
        Texts,
        _option("--origin", "ARG=ORIGINS", "Apply unless ARG came from these: to=user,trusted."),
    ] = None
    after: Annotated[
        Texts,
        _option("--after", "STEP", "Only after this: a pattern, class:C or level:L; in order."),
    ] = None
    preset: Annotated[
        Text, _option("--preset", "NAME", "taint-default, origin-default or label-egress.")
    ] = None
    deadline: Annotated[
        Text, _option("--deadline", "LENGTH", "How long an approval waits: 1m to 720h.")
    ] = None
    escalation: Annotated[
        Text, _option("--escalation", "LADDER", "Whom to tell meanwhile: 0.5:owner,0.9:admins.")
    ] = None
    confirm: Annotated[
        Text, _option("--confirm", "ARG", "An approver must type this argument's value.")
    ] = None
    deciders: Annotated[
        Texts, _option("--decider", "WHO", "Who may answer: role:R, team:T, user:U; repeatable.")
    ] = None
    not_starter: Annotated[
        bool | None,
        _option("--not-starter/--starter-too", None, "Whether the job's starter may not approve."),
    ] = None
    before: Annotated[Text, _option("--before", "ID", "Stand ahead of this rule.")] = None
    first: Annotated[
        bool | None, _option("--first/--last", None, "Stand ahead of all others, or behind.")
    ] = None
    file: InFileOption = None
    dry_run: DryRunOption = False
    plugin: PluginOption = HERE
    tenant: TenantOption = TENANT
    as_json: JsonOption = False

    def request(self, match: str | None, action: Action | None, *, is_new: bool) -> dict[str, Any]:
        """The fields of an `Addition` or an `Edit`."""
        if is_new and self.when is not None and not self.when.strip():
            # An unset variable of the shell must not widen a rule.
            fix = "leave out --when to cover every call"
            raise GreenroomError.of("bad-when", "the condition is empty", fix)
        fields: dict[str, Any] = {"match": match, "action": action, "not_starter": self.not_starter}
        if self.shadow is not None:
            fields["mode"] = "shadow" if self.shadow else "enforce"
        lists: dict[str, tuple[Texts, Any]] = {
            "kinds": (self.kinds, spelling.kinds_from),
            "callers": (self.callers, spelling.listed),
            "origins": (self.origins, spelling.origins_from),
            "sequence": (self.after, spelling.sequence_from),
            "deciders": (self.deciders, spelling.listed),
        }
        fields |= {key: read(texts) for key, (texts, read) in lists.items() if texts}
        fields = {key: value for key, value in fields.items() if value is not None}
        texts = {key: getattr(self, key) for key in TEXT_OPTIONS} | {"plugin": self.for_plugin}
        fields |= {key: text.strip() or None for key, text in texts.items() if text is not None}
        if self.escalation is not None:
            fields["escalation"] = spelling.ladder_from(self.escalation)
        return {
            "rule": RuleFields(**fields),
            "classes": spelling.classes_from(self.classes or ()),
            "before": self.before,
            "place": {True: "first", False: "last", None: None}[self.first],
        }
