"""A policy file's text to the stored form."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.durations import SECOND, nanoseconds_in
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.figures import timestamp
from greenroom.core.limits import Limits
from greenroom.policy.rules import (
    DEFAULT_LEVELS,
    ORIGIN_RULE,
    TAINT_RULE,
    Defaults,
    Earlier,
    Policy,
    Rule,
)
from greenroom.policy.validation import flaws_of
from greenroom.spec.policy import PolicyFile, RuleSpec
from greenroom.spec.validate import validate
from greenroom.spec.yaml.document import Document
from greenroom.spec.yaml.read import read_document
from greenroom.traces.times import time_of

_LATEST = 2**63 - 1
_YEAR_FIRST = re.compile(r"\s*[0-9]{4}[-/.][0-9]{1,2}[-/.]")


def read_policy(text: str, file: str, limits: Limits, now: int) -> Policy:
    """Raises all that is wrong with it at once. An end given as a duration counts from `now`."""
    problems: list[Diagnostic] = []
    document = read_document(text, file, limits, problems)
    written = None if problems else validate(PolicyFile, document, problems)
    if written is None:
        raise GreenroomError(*problems)
    taken = {spec.id for spec in written.rules if spec.id is not None}
    rules = []
    for place, spec in enumerate(written.rules):
        rule = rule_of(spec)
        if spec.id is None:
            rule = replace(rule, id=new_id(rule, taken))
            taken.add(rule.id)
        try:
            rules.append(with_fixed_end(rule, now, document.place("rules", place, "expires")))
        except GreenroomError as error:
            problems += error.diagnostics
            rules.append(replace(rule, expires=None))
    policy = Policy(
        levels=DEFAULT_LEVELS if written.levels is None else tuple(written.levels),
        defaults=Defaults(**written.defaults.model_dump()),
        taint_default=written.taint_default,
        origin_default=written.origin_default,
        approval_deadline=written.approval_deadline,
        escalation=None if written.escalation is None else tuple(written.escalation),
        escalation_reason=written.escalation_reason,
        egress={level: tuple(hosts) for level, hosts in written.egress.items() if hosts},
        four_eyes=written.four_eyes,
        rules=tuple(rules),
    )
    if problems := problems + problems_of(policy, limits, document):
        raise GreenroomError(*problems)
    return policy


def problems_of(
    policy: Policy, limits: Limits, document: Document | None = None
) -> list[Diagnostic]:
    """Each has the code `bad-KEY`, by which a form finds the field."""
    found = []
    for path, flaw in flaws_of(policy, limits):
        about = f"rule {policy.rules[int(path[1])].id[:100]}: " if path[0] == "rules" else ""
        place = document.place(*path) if document else None
        found.append(Diagnostic(f"bad-{flaw.key}", about + flaw.message, place, flaw.fix))
    return found


def new_id(rule: Rule, taken: Collection[str]) -> str:
    """From its content, so that a draft's rules keep their ids from one reading to the next."""
    reserved = (one.id for one in (TAINT_RULE, ORIGIN_RULE) if one.preset == rule.preset)
    name = stem = next(reserved, None) or f"rule-{rule.content[:12]}"
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def time_from(text: str, now: int) -> int | None:
    """A date, or a length of time after `now`. A bare number is neither."""
    if length := nanoseconds_in(text):
        return (now + length) // SECOND * SECOND if now + length <= _LATEST else None
    try:
        return time_of(text, "the time") if _YEAR_FIRST.match(text) else None
    except BadRecordError:
        return None


def with_fixed_end(rule: Rule, now: int, place: Place | None = None) -> Rule:
    """With `expires` in RFC 3339, whether it was a time or a length of time from now."""
    if rule.expires is None:
        return rule
    ends = time_from(rule.expires, now)
    if ends is None:
        fix = "write a time before 2262, such as 2027-03-01T00:00:00Z, or a length such as 72h"
        raise GreenroomError.of("bad-expires", f"a rule cannot end at {rule.expires!r}", fix, place)
    return replace(rule, expires=timestamp(ends))


def rule_of(spec: RuleSpec) -> Rule:
    return Rule(
        id=spec.id or "",
        match=spec.match,
        action=spec.action,
        when=spec.when and spec.when.strip(),
        mode=spec.mode,
        expires=spec.expires,
        reason=spec.reason,
        preset=spec.preset,
        plugin=spec.plugin,
        kinds=tuple(spec.kinds),
        callers=tuple(spec.callers),
        origins={argument: tuple(allowed) for argument, allowed in spec.origins.items()},
        sequence=tuple(
            Earlier(one.match, one.function_class, one.labels.level if one.labels else one.level)
            for one in spec.sequence
        ),
        deadline=spec.deadline,
        escalation=None if spec.escalation is None else tuple(spec.escalation),
        confirm=spec.confirm,
        deciders=tuple(spec.deciders),
        not_starter=spec.not_starter,
    )
