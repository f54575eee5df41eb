"""A tenant's tool policy in its stored form. `validation.py` says which are valid."""

from typing import Literal, TypeAlias

from msgspec import Struct, field, to_builtins
from msgspec.structs import replace

from greenroom.core.codec import digest
from greenroom.core.decision import Action
from greenroom.core.function import FunctionClass, SourceKind
from greenroom.traces.times import time_of

Mode: TypeAlias = Literal["enforce", "shadow"]
ValueOrigin: TypeAlias = Literal["user", "trusted", "untrusted", "model"]

TAINT_DEFAULT, ORIGIN_DEFAULT, LABEL_EGRESS = "taint-default", "origin-default", "label-egress"
FLOOR_PRESETS = (TAINT_DEFAULT, LABEL_EGRESS)
STAMPS = ("created_at", "proposed_by", "approved_by", "drafted")  # only a save sets these
DEFAULT_LEVELS = ("public", "internal", "confidential", "secret")
TAINTED_AND_RISKY = (
    "job.tainted && (tool.outbound || "
    "tool.class in ['egress', 'host.egress', 'destructive', 'host.destructive'])"
)


class Earlier(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A step of a sequence rule: an earlier call that fits all that is given here."""

    match: str | None = None
    function_class: FunctionClass | None = field(default=None, name="class")  # or its host form
    level: str | None = None  # or above


class Rule(Struct, frozen=True, kw_only=True):
    id: str
    match: str
    action: Action
    when: str | None = None
    mode: Mode = "enforce"
    expires: str | None = None  # RFC 3339
    reason: str | None = None
    preset: str | None = None
    plugin: str | None = None
    kinds: tuple[SourceKind, ...] = ()
    callers: tuple[str, ...] = ()  # patterns over the name of the agent or flow
    origins: dict[str, tuple[ValueOrigin, ...]] = {}  # those allowed, by argument
    sequence: tuple[Earlier, ...] = ()
    deadline: str | None = None
    escalation: tuple[str, ...] | None = None  # each FRACTION:WHO
    confirm: str | None = None  # the argument whose value a person must type
    deciders: tuple[str, ...] = ()
    not_starter: bool = False
    created_at: str | None = None  # when it took its present content; None until it is saved
    proposed_by: str | None = None
    approved_by: str | None = None  # None when it needed no approval
    drafted: str | None = None  # the change request that drafted it from a sentence

    @property
    def is_floor(self) -> bool:
        return self.preset in FLOOR_PRESETS

    @property
    def is_plain(self) -> bool:
        """A plain rule takes part in the first-match order. Any other can only raise a decision."""
        return not (self.is_floor or self.preset == ORIGIN_DEFAULT or self.origins or self.sequence)

    @property
    def is_shadow(self) -> bool:
        return self.mode == "shadow"

    @property
    def ends(self) -> int | None:
        return None if self.expires is None else time_of(self.expires, "expires") or 0

    def has_ended(self, now: int) -> bool:
        ends = self.ends
        return ends is not None and now >= ends

    @property
    def sets_terms(self) -> bool:
        """Whether it gives approvals a deadline, a ladder or a typed confirmation."""
        return not (self.deadline is None and self.escalation is None and self.confirm is None)

    @property
    def has_approval_settings(self) -> bool:
        return self.sets_terms or bool(self.deciders) or self.not_starter

    @property
    def content(self) -> str:
        """A digest of all but its id, reason and stamps."""
        data = to_builtins(replace(self, id="", reason=None, created_at=None))
        return digest({key: one for key, one in data.items() if key not in STAMPS[1:]})

    def unstamped(self) -> "Rule":
        return replace(self, **dict.fromkeys(STAMPS))


class Defaults(Struct, frozen=True, forbid_unknown_fields=True):
    read: Action = Action.ALLOW
    write: Action = Action.ALLOW
    egress: Action = Action.ALLOW
    destructive: Action = Action.ASK

    def of(self, function_class: FunctionClass) -> Action:
        """A host class takes its plain class's."""
        action: Action = getattr(self, function_class.plain)
        return action


class Policy(Struct, frozen=True, kw_only=True):
    levels: tuple[str, ...] = DEFAULT_LEVELS
    defaults: Defaults = Defaults()
    taint_default: bool = True
    origin_default: bool = True
    approval_deadline: str | None = None
    escalation: tuple[str, ...] | None = None  # None: the default ladder; empty: off
    escalation_reason: str | None = None
    egress: dict[str, tuple[str, ...]] = {}  # the hosts that harness sessions may reach, by level
    four_eyes: bool = False
    rules: tuple[Rule, ...] = ()

    def built_in(self) -> tuple[Rule, ...]:
        """The platform's rules that are on. Each yields to the tenant's rule of its preset."""
        switches = ((self.taint_default, TAINT_RULE), (self.origin_default, ORIGIN_RULE))
        return tuple(rule for is_on, rule in switches if is_on)

    def enforced(self) -> "Policy":
        """It decides every call alike, and reports no shadow rule."""
        return replace(self, rules=tuple(rule for rule in self.rules if not rule.is_shadow))

    def level_number(self, level: str | None) -> int:
        """A function's level that the policy lacks counts as the highest."""
        if level is None:
            return 0
        return self.levels.index(level) if level in self.levels else len(self.levels) - 1


TAINT_RULE = Rule(
    id="rule-taint-default",
    match="*",
    action=Action.ASK,
    when=TAINTED_AND_RISKY,
    preset=TAINT_DEFAULT,
    reason="the job has read an untrusted result",
)
ORIGIN_RULE = Rule(
    id="rule-origin-default",
    match="*",
    action=Action.ASK,
    preset=ORIGIN_DEFAULT,
    reason="an address in the call came from an untrusted result",
)
UNGATED = Policy(
    defaults=Defaults(destructive=Action.ALLOW), taint_default=False, origin_default=False
)
