import asyncio

import pytest

from greenroom.runtime.doing import Asking, Interrupted, JobFailedError, Outcome
from greenroom.runtime.flow import run_flow, work
from greenroom.runtime.ports import Command
from greenroom.spec.approval import ApprovalSpec
from tests.flows import flow_of

WAIT = object()
BROKEN = Outcome(error="broken", failure="failed")
BUSY = Outcome(error="busy", failure="failed", may_retry=True)
DENIED = Outcome({"approved": False, "by": "ana", "note": "too much"}, "denied by ana", "denied")


class FakeDoing:
    """Keeps a journal. A deed gives back what it was given, unless its key has an outcome."""

    job_id = "job"

    def __init__(self, outcomes=None, delays=None):
        self.outcomes, self.delays = outcomes or {}, delays or {}
        self.journal, self.done = {}, {}
        self.running = self.most_running = 0

    async def _deed(self, key, value, *facts):
        if key not in self.journal:
            outcome = self.outcomes.get(key, Outcome(value))
            if outcome is WAIT:
                raise Interrupted
            self.running += 1
            self.most_running = max(self.most_running, self.running)
            for _ in range(self.delays.get(key, 1)):
                await asyncio.sleep(0)
            self.running -= 1
            assert key not in self.journal
            self.journal[key], self.done[key] = outcome, (value, *facts)
        assert self.done[key] == (value, *facts), "a key has come back with another deed"
        return self.journal[key]

    async def call(self, key, function, args, *, seconds=None):
        return await self._deed(key, args, function, seconds)

    async def command(self, key, command, *, seconds=None):
        return await self._deed(key, None, command, seconds)

    async def child(self, key, kind, name, given):
        return await self._deed(key, given, kind, name)

    async def approval(self, key, asking):
        return await self._deed(key, {"approved": True}, asking)

    async def question(self, key, asking):
        return await self._deed(key, "answer", asking)

    async def pause(self, key, seconds):
        await self._deed(key, seconds)


def run(text, given=None, doing=None, noting=None):
    return asyncio.run(run_flow(flow_of(text), given, doing or FakeDoing(), noting))


def failure_of(*arguments):
    with pytest.raises(JobFailedError) as raised:
        run(*arguments)
    return str(raised.value)


def test_each_deed_gets_what_its_step_says():
    text = """
approval: {deadline: 2h, escalation: '0.5:owner', confirm: id}
steps:
  - {id: call, tool: a.b, with: {n: '${input}'}, timeout: 2m}
  - {id: bare, tool: a.c}
  - {id: run, command: [cut, 1.10, true, '${input}', 'a; b'], stdin: '${steps.call}', env: KEY}
  - {id: bot, agent: helper, with: 'Count ${input}'}
  - {id: sub, flow: other}
  - {id: nap, wait: 1.5s}
  - id: ok
    approval: Pay $${input}?
    details: {sum: '${input}'}
    confirm: sum
    deciders: admins
    not_starter: true
  - {id: ask, question: Why?, schema: {type: string}, deadline: 5m}
"""
    doing = FakeDoing()
    assert run(text, 7, doing) == "answer"
    ladder = ["0.5:owner"]
    approval = Asking(
        prompt="Pay $7?",
        details={"sum": 7},
        settings=ApprovalSpec(deadline="2h", escalation=ladder, confirm="sum"),
        deciders=("admins",),
        not_starter=True,
    )
    settings = ApprovalSpec(deadline="5m", escalation=ladder)
    assert doing.done == {
        "call": ({"n": 7}, "a.b", 120),
        "bare": ({}, "a.c", None),
        "run": (None, Command(["cut", "1.10", "true", "7", "a; b"], '{"n": 7}', ("KEY",)), None),
        "bot": ("Count 7", "agent", "helper"),
        "sub": ({}, "flow", "other"),
        "nap": (1.5,),
        "ok": ({"approved": True}, approval),
        "ask": ("answer", Asking(prompt="Why?", settings=settings, schema={"type": "string"})),
    }


BRANCHING = """
steps:
  - {id: skipped, if: input > 100, value: 1}
  - id: sign
    if: ${input < 0}
    then: [{id: minus, value: '-'}]
    else: [{id: plus, value: +}]
  - id: size
    switch:
      - {if: input < 0, then: [{id: stop, return: '${steps.sign}'}]}
      - {if: input < 10, then: [{id: small, value: s}]}
      - {if: input < 20, then: [{id: medium, value: m}]}
    else: [{id: large, value: l}]
result: ${[steps.skipped, steps.minus, steps.sign, steps.size]}
"""


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        (-1, "-"),
        (5, [None, None, "+", "s"]),
        (15, [None, None, "+", "m"]),
        (101, [1, None, "+", "l"]),
    ],
)
def test_branches_and_what_did_not_run(given, answer):
    assert run(BRANCHING, given) == answer


def test_a_null_result_withholds_the_last_value():
    assert run("{steps: [{id: a, value: 1}], result: null}") is None


def test_every_decision_is_noted():
    turns = []
    run(BRANCHING, 15, None, turns.append)
    text = """
steps:
  - {id: ok, approval: Ok?, on_error: continue}
  - {id: ask, question: Why?, on_error: continue}
  - {id: l, loop: {}, while: true, until: true, max_rounds: 1, steps: [{id: v, value: 1}]}
"""
    run(text, None, FakeDoing({"ok": DENIED}), turns.append)
    assert turns == [
        ("skipped", "if", False),
        ("sign", "if", False),
        ("stop", "case", False),
        ("small", "case", False),
        ("medium", "case", True),
        ("ok", "approval", False),
        ("ok", "on_error", True),
        ("ask", "question", True),
        ("ask", "on_error", False),
        ("l", "while", True),
        ("l", "until", True),
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{id: a, fail: 'No ${input.n}'}", "step a: No 1"),
        ("{id: no, approval: Ok?}", "step no: denied by ana"),
        (
            "{id: no, approval: Ok?, on_error: continue, error_kinds: failed}",
            "step no: denied by ana",
        ),
        ("{id: a, value: '${input.m}', if: true}", "step a: no key 'm', in ${input.m}"),
        (
            "{id: a, value: 1, if: input.n, on_error: continue}",
            "step a: the condition `input.n` gave int, not a bool",
        ),
        (
            "{id: a, for_each: '${input}', steps: [{id: b, value: 1}]}",
            "step a: `for_each` needs a list, not map",
        ),
        (
            "{id: a, fail: x, on_error: [{id: b, fail: 'After ${error.message}'}]}",
            "step b: After x",
        ),
        ("{id: a, value: 1}\nresult: ${input.m}", "the flow's result: no key 'm', in ${input.m}"),
    ],
)
def test_a_failure_names_its_step(step, message):
    assert failure_of(f"steps:\n- {step}", {"n": 1}, FakeDoing({"no": DENIED})) == message


def test_a_handler_sees_the_error_and_the_steps_before_it_and_gives_the_value():
    text = """
steps:
  - id: group
    steps: [{id: first, value: 1}, {id: no, approval: Ok?}, {id: never, tool: a.b}]
    on_error: [{id: mend, value: '${[error, steps.first, steps.never]}'}]
result: ${steps.group}
"""
    error = {"kind": "denied", "message": "denied by ana", "step": "no", "value": DENIED.value}
    assert run(text, None, FakeDoing({"no": DENIED})) == [error, 1, None]


def test_no_handler_holds_back_a_return_or_the_end_of_the_job():
    text = "steps: [{id: g, steps: [{id: r, return: 1}], on_error: continue}, {id: f, fail: x}]"
    assert run(text) == 1

    class Ending(FakeDoing):
        async def call(self, *_, **__):
            raise JobFailedError("too many steps")

    text = "steps: [{id: a, tool: a.b, on_error: continue}]"
    assert failure_of(text, None, Ending()) == "too many steps"


RETRYING = "steps: [{id: a, tool: a.b, retry: {attempts: 4, backoff: 2s, max_backoff: 5s}}]"


def test_retries_back_off_until_the_attempts_are_used_up():
    doing = FakeDoing(dict.fromkeys(["a", "a#2", "a#3", "a#4"], BUSY))
    assert failure_of(RETRYING, None, doing) == "step a: busy"
    assert [(key, deed[0]) for key, deed in doing.done.items()] == [
        ("a", {}),
        ("a#2.backoff", 2),
        ("a#2", {}),
        ("a#3.backoff", 4),
        ("a#3", {}),
        ("a#4.backoff", 5),
        ("a#4", {}),
    ]


@pytest.mark.parametrize("second", [Outcome(1), Outcome(error="lost", failure="unknown")])
def test_retries_stop_at_a_success_and_at_what_may_not_be_repeated(second):
    doing = FakeDoing({"a": BUSY, "a#2": second})
    assert run(RETRYING.replace("retry", "on_error: continue, retry"), None, doing) == second.value
    assert list(doing.done) == ["a", "a#2.backoff", "a#2"]


def test_the_first_failing_branch_in_the_file_speaks_whichever_ends_first():
    text = """
steps:
  - id: all
    parallel: [{id: slow, tool: a.b}, {id: fast, tool: a.b}, {id: fine, value: 1}]
    on_error: [{id: mend, value: '${[error.step, steps.fine]}'}]
"""
    doing = FakeDoing({"slow": BROKEN, "fast": BROKEN}, {"slow": 9})
    assert run(text, None, doing) == ["slow", 1]
    assert list(doing.done) == ["fast", "slow"]


EACH = """
steps:
  - id: each
    for_each: ${input}
    concurrency: 2
    steps:
      - {id: even, if: item % 2 == 0, value: even}
      - {id: get, tool: a.b, with: {n: '${item}'}}
      - id: both
        parallel:
          - {id: put, tool: a.c, with: '${steps.get}'}
          - {id: at, value: '${index}'}
    result: ${[steps.even, steps.put.n, steps.both.at]}
"""
EACH_ANSWER = [["even", 4, 0], [None, 5, 1], ["even", 6, 2]]


def test_concurrent_items_keep_their_own_values_and_their_order():
    doing = FakeDoing(delays={"each[0].get": 30})
    assert run(EACH, [4, 5, 6], doing) == EACH_ANSWER
    assert (doing.most_running, list(doing.done)[-1]) == (2, "each[0].put")
    assert run(EACH, []) == []


@pytest.mark.parametrize("key", [f"each[{n}].{name}" for n in range(3) for name in ("get", "put")])
def test_a_resumed_run_repeats_nothing_and_gives_the_same_answer(key):
    doing = FakeDoing({key: WAIT})
    with pytest.raises(Interrupted):
        run(EACH, [4, 5, 6], doing)
    assert len(doing.done) == (4 if key.endswith("get") else 5)
    doing.outcomes.clear()
    assert (run(EACH, [4, 5, 6], doing), len(doing.done)) == (EACH_ANSWER, 6)


def test_one_item_at_a_time_stops_at_the_first_failure():
    doing = FakeDoing({"each[1].get": BROKEN})
    text = EACH.replace("concurrency: 2", "")
    assert failure_of(text, [4, 5, 6], doing) == "step each[1].get: broken"
    assert list(doing.done) == ["each[0].get", "each[0].put", "each[1].get"]


def test_nested_rounds_have_keys_and_variables_of_their_own():
    text = """
steps:
  - id: rows
    for_each: [[a], [b, c]]
    as: row
    index: y
    steps:
      - {id: cells, for_each: '${row}', steps: [{id: put, agent: a, with: '${y}${index}${item}'}]}
"""
    doing = FakeDoing()
    assert run(text, None, doing) == [["00a"], ["10b", "11c"]]
    assert list(doing.done)[-1] == "rows[1].cells[1].put"


FIBONACCI = """
steps:
  - id: pair
    loop: {a: 0, b: 1}
    max_rounds: 5
    ENDING
    steps: [{id: only_first, if: index == 0, then: [{id: once, value: 1}]}]
    next: {a: '${b}', b: '${a + b}'}
result: ${[steps.pair.b, steps.once]}
"""


@pytest.mark.parametrize(
    ("ending", "answer"),
    [
        ("until: b == 8", [8, None]),
        ("while: b < 8", [8, None]),
        ("until: true", [1, 1]),
        ("while: false", [1, None]),
        ("at_max: continue", [8, None]),
    ],
)
def test_a_loop_carries_values_and_may_end_in_its_last_round(ending, answer):
    assert run(FIBONACCI.replace("ENDING", ending)) == answer


@pytest.mark.parametrize("ending", ["until: b == 13", "while: b < 13"])
def test_reaching_the_bound_fails(ending):
    assert failure_of(FIBONACCI.replace("ENDING", ending)) == (
        "step pair: the loop has not ended after 5 rounds; "
        "raise `max_rounds`, or add `at_max: continue`"
    )


SPINNING = """
steps:
  - id: outer
    loop:
    max_rounds: 100000
    at_max: continue
    steps:
      - id: inner
        loop:
        max_rounds: 100000
        at_max: continue
        on_error: continue
        steps: [{id: spin, value: '${index}'}]
"""


@pytest.mark.parametrize(
    ("bound", "lowered", "words"),
    [("MOST_STEPS", 5000, "has run 5,000 steps"), ("MOST_SECONDS", 0.03, "has spent 0.03 s")],
)
def test_pure_work_is_bounded_and_lets_other_tasks_run(monkeypatch, bound, lowered, words):
    monkeypatch.setattr(work, bound, lowered)

    async def turns_while_it_spins():
        task, turns = asyncio.create_task(run_flow(flow_of(SPINNING), None, FakeDoing())), 0
        while not task.done():
            turns += 1
            await asyncio.sleep(0)
        assert words in str(task.exception())
        return turns

    assert asyncio.run(turns_while_it_spins()) > 2
