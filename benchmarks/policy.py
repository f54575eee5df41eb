"""Deciding, backtesting and linting."""

import json
import random
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import cedarpy

from benchmarks import inputs
from benchmarks.first_answer import PARSE
from benchmarks.growing import multiply
from benchmarks.measuring import (
    A_SECOND,
    GREENROOM,
    MEGABYTES,
    SECONDS,
    USUAL,
    Figure,
    Size,
    best,
    python,
    run,
    write_files,
)
from greenroom.app.sample import sample_files
from greenroom.core.decision import Action
from greenroom.policy.call import ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.rules import Defaults, Policy, Rule
from greenroom.policy.state import JobState
from greenroom.spec.catalog import Catalog
from greenroom.spec.plugin import Plugin

LIMITS = (100, 200, 300, 400, 500)


def _rate(decide_all: Callable[[], list[bool]]) -> tuple[float, list[bool]]:
    rate = 0.0
    for _ in range(3):
        started = time.perf_counter()
        allowed = decide_all()
        rate = max(rate, len(allowed) / (time.perf_counter() - started))
    return rate, allowed


def deciding(_folder: Path, size: Size) -> Iterator[Figure]:
    """Five rules for each function, each with one numeric condition."""
    chance = random.Random(3)
    names = [f"service{number // 10}.act{number}" for number in range(100 * size.times)]
    calls = [(chance.choice(names), chance.randrange(600)) for _ in range(200_000)]
    pairs = [(name, limit) for name in names for limit in LIMITS]
    rules = (
        Rule(id=f"r{n}", match=name, action=Action.ALLOW, when=f"args.amount < {limit}")
        for n, (name, limit) in enumerate(pairs)
    )
    decide = Decider(Policy(rules=tuple(rules), defaults=Defaults(write=Action.DENY))).decide
    function, state = Catalog(Plugin()).function, JobState()

    def ours() -> list[bool]:
        made = (ToolCall(function(name), {"amount": amount}) for name, amount in calls)
        return [decide(call, state, 0).decision is Action.ALLOW for call in made]

    text = "\n".join(
        f'permit(principal, action == Action::"{name}", resource) '
        f"when {{ context.amount < {limit} }};"
        for name, limit in pairs
    )
    parsed = cedarpy.PolicySet.from_str(text)
    whom = {"principal": 'Agent::"a"', "resource": 'Tool::"t"'}
    requests = [
        {**whom, "action": f'Action::"{name}"', "context": {"amount": amount}}
        for name, amount in calls[: 3000 // size.times]
    ]
    rate, allowed = _rate(ours)
    peers, theirs = _rate(
        lambda: [r.allowed for r in cedarpy.is_authorized_batch(requests, parsed, [])]
    )
    if theirs != allowed[: len(theirs)]:
        raise SystemExit("cedarpy decides otherwise")
    work = f"Decisions at {len(pairs):,} rules"
    yield Figure(work, "cedarpy", A_SECOND, rate, peers, "100×", rate >= 100 * peers)


def _with_calls(count: int, calls_file: Path) -> Iterator[dict]:
    """The demo's jobs, over and over until they hold so many calls."""
    with calls_file.open("w") as out:
        for number, record in enumerate(cycle(inputs.short_chats(10_000))):
            made = [
                call for message in record["messages"] for call in message.get("tool_calls") or ()
            ]
            for call in made:
                function = call["function"]
                out.write(
                    f'{{"function": "{function["name"]}", "args": {function["arguments"]}}}\n'
                )
            yield record | {"id": f"job-{number}"}
            if (count := count - len(made)) <= 0:
                return


def backtesting(folder: Path, size: Size) -> Iterator[Figure]:
    plugin, calls = folder.with_name("plugin"), folder.with_name("calls.jsonl")
    if size == USUAL:  # a tenth is imported; its jobs repeat anyway
        write_files(plugin, sample_files())
        traces = inputs.write_lines(folder / "traces.jsonl", _with_calls(100_000, calls))
        run(*GREENROOM, "import", traces, "--plugin", plugin)
    multiply(plugin, 10)
    calls.write_bytes(calls.read_bytes() * 10)
    floor = best(size.repeats, *python(PARSE, calls))
    tried = ("--policy", plugin / "draft-policy.yaml", "--plugin", plugin, "--json")
    command = (*GREENROOM, "policy", "backtest", "--against", "ungated", *tried)
    seconds, megabytes, _ = best(size.repeats, *command)
    work, beside = f"Backtest of {1_000_000 * size.times:,} calls", "`json` of the calls"
    yield Figure(work, beside, SECONDS, seconds, floor.seconds, "12 s", seconds <= 12 * size.times)
    yield Figure(
        "… its memory", beside, MEGABYTES, megabytes, floor.megabytes, "300 MB", megabytes <= 300
    )


def linting(folder: Path, size: Size) -> Iterator[Figure]:
    chance = random.Random(4)
    fields = {"amount": {"type": "number"}, "note": {"type": "string"}}
    schema = {"type": "object", "properties": fields}
    verbs = ("get", "update", "delete", "send")
    names = [f"{verb}_thing{n}" for n in range(250 * size.times) for verb in verbs]
    listing = {"tools": [{"name": name, "inputSchema": schema} for name in names]}
    conditions = (
        None,
        "args.amount > 100",
        "has(args.note) && args.note.startsWith('x')",
        "args.amuont > 5",
    )
    rules = [
        {
            "match": f"big.*_thing{chance.randrange(25 * size.times)}*"
            if n % 5 == 0
            else f"big.{chance.choice(names)}",
            "action": chance.choice(("allow", "ask", "deny")),
        }
        | ({"when": when} if (when := chance.choices(conditions, (3, 8, 8, 1))[0]) else {})
        for n in range(500 * size.times)
    ]
    (folder / "big.json").write_text(json.dumps(listing))
    (folder / "tools.yaml").write_text("sources: {big: {listing: big.json}}")
    (folder / "policy.json").write_text(json.dumps({"rules": rules}))
    command = (*GREENROOM, "policy", "lint", "--plugin", folder, "--json")
    ours = best(size.repeats + 2, *command, "--policy", folder / "policy.json").seconds
    floor = best(size.repeats + 2, *command).seconds
    work = f"Lint of {len(rules):,} rules against {len(names):,} functions"
    yield Figure(work, "no rules", SECONDS, ours, floor, "1 s", ours <= size.times)
