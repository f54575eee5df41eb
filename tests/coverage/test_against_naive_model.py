"""The store and the report, on generated traffic, against the rules written out naively."""

import tempfile
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.app.ingest.importing import import_files
from greenroom.app.ingest.sending import LocalSink
from greenroom.app.opening import open_context
from greenroom.coverage.measure import measure
from greenroom.spec.case import Case
from greenroom.spec.map import MapFile
from greenroom.spec.plugin import Plugin
from greenroom.store.traffic_reader import read_traffic
from tests.support import chat, jsonl

READS = {"get_a", "get_b"}
GRAVEST_FIRST = ["delete_c", "send_d", "pay"]
MAP = MapFile.model_validate(
    {
        "capabilities": [
            {
                "name": "Pay",
                "tools": ["pay"],
                "risk": "high",
                "money": {"tool": "pay", "field": "sum"},
            }
        ],
        "failures": {"detect": ["low_score"]},
    }
)
WEIGHTS = {"Pay": 3, "delete_c": 3, "send_d": 2, "Look-ups": 1, "Conversation": 1}

paths = st.lists(st.sampled_from([*sorted(READS), *GRAVEST_FIRST]), max_size=3)
jobs = st.fixed_dictionaries(
    {
        "path": paths,
        "sum": st.integers(0, 3),
        "agent": st.sampled_from("xy"),
        "conversation": st.sampled_from([None, "c", "c", "d"]),
        "minute": st.sampled_from([None, 0, 20, 29, 30, 50, 59, 90]),
        "score": st.sampled_from([0, 1]),
    }
)
cases = st.fixed_dictionaries(
    {
        "agent": st.sampled_from([None, None, "x"]),
        "calls": paths,
        "has_checks": st.booleans(),
        "from": st.none() | st.integers(0, 11),
    }
)


def conversations(all_jobs, by):
    def thread(job):
        alone = by == "trace" or job["conversation"] is None
        return job["agent"], job["id"] if alone else job["conversation"], job["minute"] is None

    for _, members in groupby(sorted(all_jobs, key=thread), thread):
        unit = []
        for job in sorted(members, key=lambda job: job["minute"] or 0):
            if unit and job["minute"] is not None and job["minute"] - unit[-1]["minute"] >= 30:
                yield unit
                unit = []
            unit.append(job)
        yield unit


def covers(case, agent, path):
    if not case.checks or case.agent not in (None, agent):
        return False
    kept = set(case.kept_from.path) if case.kept_from else None
    expected = case.expected_functions
    return (
        kept == path
        or bool(expected and expected <= path and path - expected <= READS)
        or not (path or expected or kept)
    )


def naive_score(all_jobs, all_cases, by):
    rows, modes = {}, {}
    for unit in conversations(all_jobs, by):
        path = {name for job in unit for name in job["path"]}
        gravest = next((name for name in GRAVEST_FIRST if name in path), None)
        name = "Pay" if "pay" in path else gravest or ("Look-ups" if path else "Conversation")
        agent = unit[0]["agent"]
        tested = any(covers(case, agent, path) for case in all_cases)
        money = sum(job["sum"] * job["path"].count("pay") for job in unit)
        rows.setdefault(name, []).append((tested, money))
        if any(job["score"] == 0 for job in unit):
            kept = {
                c.kept_from.job
                for c in all_cases
                if c.checks and c.kept_from and c.agent in (None, agent)
            }
            modes[name] = modes.get(name) or any(job["id"] in kept for job in unit)

    def share(units):
        money = sum(amount for _, amount in units)
        if money:
            return sum(amount for tested, amount in units if tested) / money
        return sum(tested for tested, _ in units) / len(units)

    stake = {name: len(units) * WEIGHTS[name] for name, units in rows.items()}
    everything = [tested for units in rows.values() for tested, _ in units]
    parts = [
        (35, sum(stake[name] * share(units) for name, units in rows.items()) / sum(stake.values())),
        (25, sum(everything) / len(everything)),
        (15, sum(any(tested for tested, _ in units) for units in rows.values()) / len(rows)),
        *([(25, sum(modes.values()) / len(modes))] if modes else []),
    ]
    return len(everything), sum(w * v for w, v in parts) / sum(w for w, _ in parts)


def as_record(job):
    record = chat(*((name, {"sum": job["sum"]}) for name in job["path"]), request=job["id"])
    started_at = None if job["minute"] is None else 1_700_000_000 + 60 * job["minute"]
    labels = {key: job[key] for key in ("id", "agent", "conversation", "score")}
    return {**record, **labels, "started_at": started_at}


def as_case(number, drawn, all_jobs):
    checks = [{"calls": name} for name in drawn["calls"]] or [{"contains": "a"}]
    case = {"id": str(number), "agent": drawn["agent"], "checks": checks * drawn["has_checks"]}
    if drawn["from"] is not None:
        job = all_jobs[drawn["from"] % len(all_jobs)]
        case["from"] = {"job": job["id"], "path": job["path"]}
    return Case.model_validate(case)


@pytest.mark.slow
@given(st.lists(jobs, min_size=1, max_size=12), st.lists(cases, max_size=4), st.data())
def test_any_traffic_in_any_batches_scores_as_the_rules_say(all_jobs, drawn_cases, data):
    all_jobs = [{**job, "id": f"job-{number}"} for number, job in enumerate(all_jobs)]
    all_cases = tuple(as_case(n, drawn, all_jobs) for n, drawn in enumerate(drawn_cases))
    plugin = Plugin(map=MAP, cases=all_cases)
    # Some jobs first arrive with another time and score, so that conversations join and split.
    early = [{**job, "minute": job["minute"] and 45, "score": 1} for job in all_jobs[::3]]
    cut = data.draw(st.integers(0, len(all_jobs)))
    with tempfile.TemporaryDirectory() as folder, open_context(Path(folder)) as context:
        for batch in filter(None, (early, all_jobs[cut:], all_jobs[:cut])):
            (file := Path(folder, "batch.jsonl")).write_bytes(jsonl(*map(as_record, batch)))
            assert import_files(context, [str(file)], LocalSink(context)).skipped == []
        for by in ("conversation", "trace"):
            with context.store().reading() as connection:
                filters = {"agent": None, "since": None, "kept_jobs": plugin.kept_jobs}
                traffic = read_traffic(connection, unit=by, is_money=bool, **filters)
            report = measure(traffic, plugin)
            assert (report.jobs, report.score) == pytest.approx(
                naive_score(all_jobs, all_cases, by)
            )
            assert report.traces == len(all_jobs)
