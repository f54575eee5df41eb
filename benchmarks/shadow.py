"""The shadow report of many calls, beside grouping one row for each of them."""

import itertools
import random
import sqlite3
import time
import timeit
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.growing import multiply
from benchmarks.measuring import USUAL, Figure, Size
from greenroom.app.opening import open_context
from greenroom.app.policy.shadow_report import ShadowQuery, shadow_report
from greenroom.core.decision import Action
from greenroom.core.durations import DAY
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.shadow import Happened, ShadowCall, Verdict, Watch, form_of
from greenroom.store.policies import add_version
from greenroom.store.shadow_calls import count_call

_RULES = [Rule(id=f"r{n}", match=f"s{n}.*", action=Action.DENY, mode="shadow") for n in range(5)]
_FATES: tuple[Happened, ...] = ("allow", "deny", "approved", "denied")
_GROUPED = "SELECT rule, agent, happened, count(*) FROM calls GROUP BY 1, 2, 3"


def _calls(count: int) -> list[ShadowCall]:
    """Of five rules, four agents and every fate."""
    verdicts = [(Verdict(rule.id, form_of(rule), rule.action),) for rule in _RULES]
    kinds = [
        ShadowCall(Watch(agent, "f", "write", verdict), fate, fate in ("allow", "approved"))
        for verdict, agent, fate in itertools.product(verdicts, "abcd", _FATES)
    ]
    return random.Random(0).choices(kinds, k=count)


def reporting(folder: Path, size: Size) -> Iterator[Figure]:
    plugin, calls, now = folder.with_name("plugin"), _calls(1_000_000), time.time_ns()
    count = len(calls) * size.times
    if size == USUAL:
        plugin.mkdir()
        with open_context(plugin) as context, context.store(create=True).writing() as connection:
            add_version(connection, Policy(rules=tuple(_RULES)), "owner", now)
            for number, call in enumerate(calls):
                count_call(connection, call, now - 29 * DAY * number // count)
    else:
        multiply(plugin, size.times)
    with open_context(plugin) as context:
        assert sum(one.calls for one in shadow_report(context, ShadowQuery()).rules) == count
        took = min(timeit.repeat(lambda: shadow_report(context, ShadowQuery()), number=1, repeat=3))
    with closing(sqlite3.connect(":memory:")) as raw:
        raw.execute("CREATE TABLE calls (rule, agent, happened)")
        rows = (
            (one.watch.verdicts[0].rule, one.watch.agent, one.happened)
            for one in calls * size.times
        )
        raw.executemany("INSERT INTO calls VALUES (?, ?, ?)", rows)
        floor = min(timeit.repeat(lambda: raw.execute(_GROUPED).fetchall(), number=1, repeat=3))
    work, is_met = f"Shadow report of {count:,} calls", took <= 0.3
    yield Figure(work, "one `GROUP BY`", "{:,.0f} ms", took * 1000, floor * 1000, "300 ms", is_met)
