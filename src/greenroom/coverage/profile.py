"""The profile: traffic as a file with no content, from which CI computes the same number."""

from typing import Literal

import msgspec
from msgspec import Struct

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.money import Field, money_rank
from greenroom.coverage.traffic import Group, Signature, Traffic, Unit

FORMAT = "greenroom.profile.v1"


class _Row(Struct, omit_defaults=True):
    agent: str | None
    tools: tuple[str, ...]
    jobs: int
    example: str
    marks: tuple[str, ...] = ()
    money: tuple[tuple[str, str, float], ...] = ()


class Profile(Struct):
    format: Literal["greenroom.profile.v1"]
    unit: Unit
    agent: str | None
    since: str | None
    traces: int
    untimed: int
    summed_fields: list[Field]
    money_like_fields: list[Field]
    patterns: list[str]  # the marks of those that the jobs were matched against
    offered: list[str]
    kept: dict[str, Signature]
    groups: list[_Row]


def write_profile(
    traffic: Traffic, agent_map: AgentMap, *, agent: str | None, since: str | None
) -> bytes:
    """JSON with a line for each group, so that a diff shows what changed."""
    summed = {
        field for spec in agent_map.declared.values() if (field := agent_map.money_field(spec))
    }
    shown = [
        field
        for field in sorted(traffic.numeric_fields)
        if agent_map.counts_as_money(field) or money_rank(field[1]) is not None
    ]
    head = Profile(
        "greenroom.profile.v1",
        traffic.unit,
        agent,
        since,
        traffic.traces,
        traffic.untimed,
        sorted(summed),
        shown,
        sorted({rule.mark for custom in agent_map.custom for rule in custom.text_rules}),
        sorted(traffic.offered),
        dict(sorted(traffic.kept.items())),
        [],
    )
    lines = [
        b" %s: %s," % (msgspec.json.encode(key), msgspec.json.encode(value))
        for key, value in msgspec.structs.asdict(head).items()
        if key != "groups"
    ]
    rows = b",\n".join(sorted(b"  " + msgspec.json.encode(_row(g)) for g in traffic.groups))
    return b"\n".join([b"{", *lines, b' "groups": [', rows, b" ]", b"}", b""])


def _row(group: Group) -> _Row:
    agent, functions, marks = group.signature
    money = tuple((*field, amount) for field, amount in sorted(group.money.items()))
    return _Row(agent, functions, group.jobs, group.example, marks, money)


def is_profile(head: str) -> bool:
    return '"greenroom.profile.' in head and '"messages"' not in head


def read_profile(text: str, file: str) -> Profile:
    try:
        profile = msgspec.json.decode(text, type=Profile)
        if any(row.jobs < 1 or any(m[2] < 0 for m in row.money) for row in profile.groups):
            raise msgspec.ValidationError("a count or an amount is out of range")
    except (msgspec.DecodeError, msgspec.ValidationError) as error:
        fix = "write it again with this version's `greenroom coverage export`"
        message = f"this is not a {FORMAT} profile ({error})"
        raise GreenroomError.of("bad-profile", message, fix, Place(file)) from None
    return profile


def traffic_of(profile: Profile, agent_map: AgentMap, file: str) -> Traffic:
    name_of = agent_map.catalog.name_of
    summed = {(name_of(function), path) for function, path in profile.summed_fields}
    fields = filter(None, map(agent_map.money_field, agent_map.declared.values()))
    lacking = [f"sums of {path!r} of {tool}" for tool, path in fields if (tool, path) not in summed]
    lacking += [
        f"matches of the flag {custom.name}"
        for custom in agent_map.custom
        if any(rule.mark not in profile.patterns for rule in custom.text_rules)
    ]
    if lacking:
        message = f"it has no {lacking[0]}, which map.yaml names"
        fix = "run `greenroom coverage export` again where the jobs are"
        raise GreenroomError.of("stale-profile", message, fix, Place(file))
    groups = [
        Group(
            Signature(row.agent, row.tools, row.marks),
            row.jobs,
            row.example,
            {(function, path): amount for function, path, amount in row.money},
        )
        for row in profile.groups
    ]
    return Traffic(
        profile.unit,
        groups,
        profile.traces,
        profile.untimed,
        {**{group.example: group.signature for group in groups}, **profile.kept},
        profile.offered,
        profile.money_like_fields,
    )
