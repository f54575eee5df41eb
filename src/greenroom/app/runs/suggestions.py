"""The allow rule that is offered once a person has approved a call."""

from functools import cached_property

from msgspec import Struct

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.plugins.versions import running_version
from greenroom.app.selection import Selection
from greenroom.core.approval import Answer, Approval
from greenroom.core.decision import Action
from greenroom.core.errors import PluginError
from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.exact import NoRuleError
from greenroom.policy.suggesting import Placed, suggested_rule
from greenroom.spec.catalog import Catalog
from greenroom.store import policies

DISCLOSES = (
    "The rule holds this call's arguments. Adding it shows them to every reader of the policy, "
    "and erasing the job does not take them out of the policy's history."
)


class SuggestedRule(Struct):
    match: str
    action: Action
    when: str


class Suggestion(Struct, kw_only=True):
    """It has either a `rule` or a `why_not`."""

    rule: SuggestedRule | None = None
    before: str | None = None  # the ask rule that it must stand ahead of
    command: str | None = None  # adds it there, in shadow
    warning: str | None = None
    added: str | None = None  # its id, if it stands there in shadow already
    why_not: str | None = None


def is_suggested_for(one: Approval) -> bool:
    return one.kind == "call" and one.status is Answer.APPROVED


class Suggestions:
    """A rule is content: the caller records the look. Nothing is loaded until one is wanted."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def of(self, one: Approval) -> Suggestion | None:
        if not is_suggested_for(one):
            return None
        if not self._context.person.content:
            why = "a rule would hold the call's arguments, which need the `content` permission"
            return Suggestion(why_not=why)
        try:
            rule, before = self._placed(one)
        except NoRuleError as error:
            return Suggestion(why_not=str(error))
        assert rule.when is not None
        options = ["--when", rule.when, "--shadow", *(("--before", before) if before else ())]
        commands = Commands(self._context, Selection())
        return Suggestion(
            rule=SuggestedRule(rule.match, rule.action, rule.when),
            before=before,
            command=commands.about(rule.match, ("policy", "allow"), options),
            warning=DISCLOSES,
            added=rule.id or None,
        )

    def _placed(self, one: Approval) -> Placed:
        if self._plugin is None:
            raise NoRuleError("the plugin's files do not load; `greenroom plugin check` says why")
        context, (name, catalog) = self._context, self._plugin
        caller = Caller(one.agent, name, one.starter)
        call = ToolCall(catalog.function(one.function), one.details, caller)
        asking = {*one.asking, one.rule or ""}
        return suggested_rule(self._decider, call, asking, context.now(), context.limits)

    @cached_property
    def _decider(self) -> Decider:
        with self._context.store().reading() as connection:
            return Decider(policies.present(connection).policy)

    @cached_property
    def _plugin(self) -> tuple[str, Catalog] | None:
        try:
            folder = running_version(self._context).folder
            plugin = folder.load()
        except PluginError:  # an answer counts all the same
            return None
        return folder.name_of(plugin), Catalog(plugin)
