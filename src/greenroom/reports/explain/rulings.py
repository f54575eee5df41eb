"""What the policy says of each function, by the decider that the gate uses."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from greenroom.core.approval_settings import DEFAULT_DEADLINE
from greenroom.core.decision import Action
from greenroom.core.function import Function
from greenroom.core.names import matches
from greenroom.policy.call import Caller
from greenroom.policy.decide import Decider
from greenroom.policy.prospects import prospect
from greenroom.policy.rules import ORIGIN_DEFAULT, TAINT_DEFAULT, Policy, Rule
from greenroom.reports.explain.facts import (
    ApprovalFact,
    FunctionFact,
    PolicyFact,
    RuleFact,
    Ruling,
    Terms,
)
from greenroom.reports.policy.wording import qualifiers

_PRESETS = {
    TAINT_DEFAULT: "the job has read an untrusted result",
    ORIGIN_DEFAULT: "an address in the call came from an untrusted result",
}


class Rulings:
    def __init__(
        self, policy: Policy, version: int, plugin: str, now: int, *, may_be_tainted: bool
    ) -> None:
        self._decider = Decider(policy)
        self._version, self._plugin, self._now = version, plugin, now
        self._may_be_tainted = may_be_tainted
        self._by_caller = [
            one.rule for one in self._decider.rules if one.rule.callers or "caller" in one.reads
        ]

    def of(self, function: Function, callers: Sequence[str]) -> list[Ruling]:
        """One, unless the policy tells its callers apart."""
        differs = any(matches(rule.match, function.name) for rule in self._by_caller)
        alike: dict[Ruling, list[str]] = {}
        for caller in callers if differs and callers else [""]:
            alike.setdefault(self._ruling(function, caller), []).append(caller)
        if len(alike) == 1:
            return list(alike)
        return [replace(ruling, callers=tuple(names)) for ruling, names in alike.items()]

    def _ruling(self, function: Function, agent: str) -> Ruling:
        caller = Caller(agent, self._plugin)
        found = prospect(
            self._decider, function, caller, self._now, may_be_tainted=self._may_be_tainted
        )
        return Ruling(
            (),
            found.usual.decision,
            found.usual.rule,
            tuple(rule.id for rule in found.depends),
            tuple(rule.id for rule in found.shadows),
            tuple(found.possible),
        )

    def policy(self, functions: Sequence[FunctionFact]) -> PolicyFact:
        rulings = {ruling for function in functions for ruling in function.rulings or ()}
        named = {name for one in rulings for name in (one.rule, *one.depends, *one.shadows)}
        rules = [
            RuleFact(
                rule.id,
                rule.action,
                rule.match,
                _PRESETS[TAINT_DEFAULT] if one.is_built_in and rule.when else _when(rule),
                [] if one.is_built_in else qualifiers(rule),
                rule.mode,
                None if one.is_built_in else rule.reason,
                one.is_built_in,
            )
            for one in self._decider.rules
            if (rule := one.rule).id in named
        ]
        policy = self._decider.policy
        deadline = policy.approval_deadline or DEFAULT_DEADLINE
        return PolicyFact(self._version, asdict(policy.defaults), deadline, policy.egress, rules)

    def approvals(self, functions: Sequence[FunctionFact]) -> Iterator[ApprovalFact]:
        """The rules and class defaults that ask, each with the called functions it asks for."""
        asked: dict[str, dict[str, bool]] = {}
        by_class: dict[str, dict[str, bool]] = {}
        for function in (one for one in functions if one.callers):
            for ruling in function.rulings or ():
                always = ruling.possible == (Action.ASK,) and not ruling.callers
                for name in ruling.depends:
                    asked.setdefault(name, {})[function.name] = False
                if ruling.decision is Action.ASK and ruling.rule:
                    asked.setdefault(ruling.rule, {})[function.name] = always
                elif ruling.decision is Action.ASK:
                    by_class.setdefault(self._asking_class(function), {})[function.name] = always
        for one in self._decider.rules:
            rule = one.rule
            if rule.action is Action.ASK and (found := asked.get(rule.id)):
                narrowed = replace(rule, deadline=None, escalation=None, confirm=None)
                narrowing = qualifiers(replace(narrowed, deciders=(), not_starter=False))
                when = [_PRESETS[rule.preset or ""]] if one.is_built_in else [_when(rule)]
                yield ApprovalFact(
                    origin="rule",
                    name=rule.id,
                    always=all(found.values()),
                    when=", ".join(filter(None, when + narrowing * (not one.is_built_in))) or None,
                    functions=list(found),
                    terms=_terms(rule),
                )
        for name, found in by_class.items():
            always = all(found.values())
            yield ApprovalFact(origin="class", name=name, always=always, functions=list(found))

    def _asking_class(self, function: FunctionFact) -> str:
        """A guess is also judged as a write."""
        asks = self._decider.policy.defaults.of(function.function_class) is Action.ASK
        return function.function_class.plain.value if asks else "write"


def _when(rule: Rule) -> str | None:
    return rule.when or _PRESETS.get(rule.preset or "")


def _terms(rule: Rule) -> Terms:
    escalation = rule.escalation or ()
    return Terms(rule.deadline, escalation, rule.confirm, rule.deciders, rule.not_starter)
