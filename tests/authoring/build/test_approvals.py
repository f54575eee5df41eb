import asyncio
import itertools
import json
import random
from contextlib import suppress

import pytest

from greenroom.authoring.build.grants import exposed_steps
from greenroom.runtime.doing import JobFailedError, Outcome
from greenroom.runtime.flow import run_flow
from greenroom.spec.program import Program
from tests.authoring.build.plugins import API, TOOLS, report_of
from tests.flows import flow_of

FLOWS = 200
ASK = "id: ok, approval: Sure"
WRITE = "id: w, tool: shop.drop_order, with: {id: 1}"
LOOP = "id: l, loop: {}, max_rounds: 3"
FILES = {
    "plugin.yaml": "limits: {writes_need_approval: true}",
    "tools.yaml": TOOLS
    + "  py: {python: py.py}\n  far: {mcp: {command: [far]}}\n"
    + "functions: {py.get_a: {class: read}, command.ls: {class: host.read}}",
    "py.py": "def get_a(): ...\ndef get_b(): ...",
    "flows/writes.yaml": f"steps: [{{{WRITE}}}]",
    "flows/asks.yaml": f"steps: [{{{ASK}}}]",
    "flows/may_ask.yaml": f"steps: [{{id: r, if: input.a, return: 1}}, {{{ASK}}}]",
    "agents/reader.yaml": "model: a:b\ntools: [shop.get_*, py.get_a]",
    "agents/boss.yaml": "model: a:b\nagents: [writer]",
    "agents/writer.yaml": "model: a:b\ntools: [shop.*]",
    "agents/distant.yaml": "model: a:b\ntools: [far.get_*]",
    "agents/own.yaml": "harness: {command: [agent]}\ntools: []",
}


def codes(steps):
    flow = "steps:\n" + "".join(f"  - {{{step}}}\n" for step in steps)
    return report_of(flow, FILES).failure_codes


@pytest.mark.parametrize(
    "steps",
    [
        [ASK, WRITE],
        [ASK, "id: c, flow: writes"],
        ["id: c, flow: asks", WRITE],
        [f"{ASK}, if: input.a", f"{WRITE}, if: steps.ok != null && input.b"],
        [f"{ASK}, on_error: continue", "id: r, if: steps.ok == null, return: 1", WRITE],
        [f"{ASK}, on_error: [{{id: f, fail: No}}]", WRITE],
        [
            f"{ASK}, on_error: [{{id: v, value: {{approved: false}}}}]",
            f"{WRITE}, if: steps.ok.approved",
        ],
        [f"{ASK}, if: input.a", "id: v, value: '${steps.ok != null}'", f"{WRITE}, if: steps.v"],
        [f"id: i, if: input.a, then: [{{{ASK}}}], else: [{{id: b, approval: Really}}]", WRITE],
        [f"id: p, parallel: [{{{ASK}}}, {{id: r, tool: shop.ping}}]", WRITE],
        [f"{LOOP}, at_max: continue, steps: [{{{ASK}}}]", WRITE],
        [f"{LOOP}, until: steps.ok != null, steps: [{{{ASK}, on_error: continue}}]", WRITE],
        [
            f"id: g, steps: [{{{ASK}}}, {{id: r, tool: shop.ping}}], "
            f"error_kinds: failed, on_error: [{{{WRITE}}}]"
        ],
        ["id: a, agent: reader, with: a", "id: b, command: [ls]", "id: c, tool: py.get_a"],
    ],
)
def test_a_write_behind_a_granted_approval_builds(steps):
    assert codes(steps) == []


@pytest.mark.parametrize(
    "steps",
    [
        [WRITE, ASK],
        [f"{ASK}, if: input.a", WRITE],
        [f"{ASK}, on_error: continue", WRITE],
        [f"{ASK}, on_error: [{{{WRITE}}}]"],
        [f"{ASK}, on_error: continue", f"{WRITE}, if: steps.ok != null || input.b"],
        [
            f"{ASK}, on_error: [{{id: v, value: '${{error.value}}'}}]",
            f"{WRITE}, if: steps.ok != null",
        ],
        [f"id: p, parallel: [{{{ASK}}}, {{{WRITE}}}]"],
        [f"id: e, for_each: '${{input.a}}', steps: [{{{ASK}}}]", WRITE],
        [f"{LOOP}, while: index < input.a, steps: [{{{ASK}}}]", WRITE],
        [f"id: g, steps: [{{{ASK}}}], on_error: continue", WRITE],
        ["id: q, question: Sure", WRITE],
        ["id: c, flow: writes"],
        ["id: c, flow: may_ask", WRITE],
        ["id: c, flow: asks, on_error: continue", WRITE],
        ["id: a, agent: boss, with: a"],
        ["id: a, agent: distant, with: a"],
        ["id: a, agent: own, with: a"],
        ["id: c, command: [cat]"],
        ["id: c, tool: py.get_b"],
    ],
)
def test_any_other_does_not(steps):
    assert codes(steps) == ["limit:approval"]


def test_a_doubtful_read_is_a_write_until_it_is_confirmed():
    flow = "steps: [{id: w, tool: shop.revoke_key}]"
    files = {
        "plugin.yaml": FILES["plugin.yaml"],
        "openapi/shop.yaml": API.replace("operationId: ping", "operationId: revoke_key"),
    }
    assert report_of(flow, files).failure_codes == ["limit:approval"]
    files["tools.yaml"] = TOOLS + "functions: {shop.revoke_key: {class: read}}"
    assert report_of(flow, files).failure_codes == []


class Writer:
    """Of random flows, whose conditions read the input and any step in sight."""

    def __init__(self, chance, child):
        self.chance, self.child, self.numbers = chance, child, itertools.count()

    def condition(self, seen):
        pick = self.chance.choice
        if self.chance.random() < 0.3:
            joint = pick(["(@) && (@)", "(@) || (@)", "!(@) && (@)"])
            return joint.replace("@", self.condition(seen), 1).replace("@", self.condition(seen))
        tests = ["@ != null", "@ == null", "@.approved", "!@.approved", "@ == true", "@ != false"]
        if seen and self.chance.random() < 0.7:
            return pick(tests).replace("@", f"steps.{pick(seen[-3:])}")
        return pick(["input.a", "input.b"])

    def block(self, seen, depth, may_return):
        return [self.step(seen, depth, may_return) for _ in range(self.chance.randint(1, 3))]

    def step(self, seen, depth, may_return):
        chance, before = self.chance, list(seen)
        step = {"id": f"s{next(self.numbers)}"} | self.kind(seen, depth, may_return)
        if chance.random() < 0.35 or "then" in step:
            step["if"] = self.condition(before)
        if chance.random() < 0.6:
            handles = depth and chance.random() < 0.4
            step["on_error"] = self.block(seen, depth - 1, may_return) if handles else "continue"
            step["error_kinds"] = chance.choice([[]] * 5 + ["denied", "failed", "expression"])
        seen.append(step["id"])
        return step

    def kind(self, seen, depth, may_return):
        pick, before = self.chance.choice, list(seen)

        def branch(may_return=may_return, make=self.block):
            own = list(before)
            made = make(own, depth - 1, may_return)
            seen.extend(own[len(before) :])
            return made

        values = [None, True, {"approved": True}, {"approved": False}]
        values.append(f"${{{self.condition(before)}}}")
        plain = [{"approval": "Sure"}] * 3 + [{"tool": "a.write"}] * 2 + [{"fail": "No"}]
        plain += [{"value": pick(values)}] * 2 + [{"return": 1}] * may_return
        plain += [{"flow": "child"}] * self.child
        loop = {"loop": {}, "max_rounds": 2, "at_max": pick(["fail", "continue"])}
        match pick(range(11)) if depth else None:
            case 0:
                return {"steps": branch()} | pick([{}, {"result": f"${{{self.condition(seen)}}}"}])
            case 1:
                return {"then": branch()} | ({"else": branch()} if pick([0, 1]) else {})
            case 2:
                cases = [{"if": self.condition(before), "then": branch()} for _ in "ab"]
                return {"switch": cases} | ({"else": branch()} if pick([0, 1]) else {})
            case 3:
                return {"parallel": [branch(False, self.step) for _ in "ab"]}
            case 4:
                body = self.block(before, depth - 1, may_return)
                return {"for_each": "${input.a ? [1, 2] : []}", "steps": body}
            case 5:
                return loop | {"while": self.condition(before), "steps": branch()}
            case 6:
                return loop | {"steps": branch(), "until": self.condition(seen)}
        return pick(plain)


class Watcher:
    """Answers at random, and notes each write that begins while nothing is granted."""

    job_id = "job"

    def __init__(self, chance, flows, given):
        self.chance, self.flows, self.given = chance, flows, given
        self.is_granted, self.early = False, set()

    async def call(self, key, function, args, *, seconds=None):
        if not self.is_granted:
            self.early.add(key.rpartition(".")[2])
        values = [Outcome({"approved": True}), Outcome(None), Outcome(True)]
        return self.chance.choice(
            [*values, Outcome(None, "x", "failed"), Outcome(None, "x", "denied")]
        )

    async def approval(self, key, asking):
        for _ in range(12):  # other branches go on meanwhile
            await asyncio.sleep(0)
        if self.chance.random() < 0.7:
            return Outcome({"approved": False}, "no", "denied")
        self.is_granted = True
        return Outcome({"approved": True})

    async def child(self, key, kind, name, given):
        try:
            return Outcome(await run_flow(self.flows[name], self.given, self))
        except JobFailedError as error:
            return Outcome(None, str(error), "failed")


def test_no_run_of_the_interpreter_writes_early_where_the_build_says_that_none_can():
    chance, seen_early, cleared = random.Random(7), 0, 0

    async def runs(flows):
        early = set()
        for a, b in [*itertools.product([True, False], repeat=2)] * 2:
            watcher = Watcher(chance, flows, {"a": a, "b": b})
            with suppress(JobFailedError):
                await run_flow(flows["it"], watcher.given, watcher)
            early |= watcher.early
        return early

    for _ in range(FLOWS):
        writer = Writer(chance, child=False)
        written = {"child": writer.block([], 1, True)}
        writer.child, seen = True, []
        written["it"] = writer.block(seen, 2, True)
        guard = chance.choice([{}, {"if": writer.condition(seen)}])
        written["it"].append({"id": "last", "tool": "a.write"} | guard)
        flows = {name: flow_of(json.dumps({"steps": one})) for name, one in written.items()}
        exposed = {one.step.id for one in exposed_steps(Program(None, {}, flows, {}, {}), "it")}
        early = asyncio.run(runs(flows))
        assert early <= exposed, json.dumps(written)
        seen_early += "last" in early
        cleared += "last" not in exposed
    assert min(seen_early, cleared) > FLOWS / 10
