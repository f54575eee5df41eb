"""The scripted model, and the errors in a script."""

import json
from textwrap import dedent, indent

import pytest

from greenroom.core.limits import Limits
from greenroom.core.message import RUNTIME, Message
from greenroom.runtime.ports import ModelError, ModelRequest
from greenroom.runtime.scripted import scripted_reply
from greenroom.spec.agent import Agent
from greenroom.spec.validate import validate
from greenroom.spec.yaml.read import read_document

REFUNDS = r"""
    - match: ['(?P<order_id>A-\d+)', broken]
      turns:
        - call: orders.lookup
          with: {order_id: "${order_id}"}
          as: order
        - if: order.status != 'delivered'
          say: It is ${order.status}.
        - say: One moment.
          call: stripe.refund
          with: {amount: "${order.total}"}
          on_error:
            - call: helpdesk.escalate
              with: {summary: "${error}"}
              as: ticket
            - say: Your ticket is ${ticket}.
        - say: Refunded ${order.total}.
    - turns:
        - say: You said ${input}
"""
DELIVERED = {"status": "delivered", "total": 42.5}


def load(script):
    problems = []
    text = "model: scripted\nscript:\n" + indent(dedent(script).strip(), "  ")
    agent = validate(Agent, read_document(text, "a.yaml", Limits(), problems), problems)
    return agent, [str(problem) for problem in problems]


def reply(script, messages):
    agent, problems = load(script)
    assert problems == []
    return scripted_reply(ModelRequest("turn", agent, messages, ())).message


def play(script, said, results=(), history=()):
    """Each reply, as its text and calls. A result that is an exception fails."""
    messages, results, replies = [*history, Message("user", said)], list(results), []
    while True:
        message = reply(script, messages)
        assert message == reply(script, messages)
        replies.append((message.text, *[(call.name, call.arguments) for call in message.calls]))
        if not message.calls:
            return replies
        messages.append(message)
        for call in message.calls:
            result = results.pop(0)
            failed = isinstance(result, Exception)
            text = result if isinstance(result, str) or failed else json.dumps(result)
            text = f"Error: {text}" if failed else text
            messages.append(Message("tool", text, call_id=call.id, failed=failed))


def test_a_scene_uses_its_groups_and_results():
    assert play(REFUNDS, "Café: A-1001\narrived BROKEN", [DELIVERED, {}]) == [
        (None, ("orders.lookup", {"order_id": "A-1001"})),
        ("One moment.", ("stripe.refund", {"amount": 42.5})),
        ("Refunded 42.5.",),
    ]


def test_each_of_its_patterns_must_match():
    assert play(REFUNDS, "A-1 is fine") == [("You said A-1 is fine",)]


def test_a_condition_can_end_it_early():
    assert play(REFUNDS, "A-1 broken", [{"status": "packing"}])[1:] == [("It is packing.",)]


def test_a_failed_call_plays_its_own_turns():
    assert play(REFUNDS, "A-1 broken", [DELIVERED, Exception("denied"), "T-1"])[2:] == [
        (None, ("helpdesk.escalate", {"summary": "denied"})),
        ("Your ticket is T-1.",),
    ]


def test_a_failure_that_nothing_handles_is_the_answer():
    replies = play(REFUNDS, "A-1 broken", [Exception("no such order")])
    assert replies[1:] == [("orders.lookup did not succeed: no such order",)]


def test_the_last_scene_takes_the_rest_and_the_users_text_stays_text():
    assert play(REFUNDS, "${1 + 1} \ud83d") == [("You said ${1 + 1} \ud83d",)]


def test_calls_go_together_and_the_scene_goes_on_after_a_handler_with_no_answer():
    script = """
        - turns:
            - calls:
                - {call: a, with: "${input}", as: first}
                - {call: b, as: second}
              on_error: [{call: log, with: {why: "${error}"}}]
            - say: {got: "${[first, second]}"}
    """
    assert play(script, '{"n": 1}', [7, Exception("down"), "ok"]) == [
        (None, ("a", {"n": 1}), ("b", {})),
        (None, ("log", {"why": "down"})),
        ('{"got": [7, null]}',),
    ]


def test_a_scene_can_depend_on_what_was_said_earlier():
    script = r"""
        - match: ^yes
          earlier: '(?P<order_id>A-\d+).*shall I refund'
          turns: [{say: "Refunding ${order_id}."}]
        - turns: [{say: "Yes to what?"}]
    """
    history = [Message("user", "A-7 is cracked"), Message("assistant", "Shall I refund it?")]
    assert play(script, "Yes!", history=history) == [("Refunding A-7.",)]
    assert play(script, "Yes!") == [("Yes to what?",)]


def test_a_new_message_starts_a_new_scene_with_new_ids():
    asked = Message("user", "A-1 broken")
    first = reply(REFUNDS, [asked])
    result = Message("tool", json.dumps(DELIVERED), call_id=first.calls[0].id)
    second = reply(REFUNDS, [asked, first, result, Message("assistant", "Well."), asked])
    assert second.calls[0].name == "orders.lookup"
    assert second.calls[0].id != first.calls[0].id


def test_the_runtimes_feedback_chooses_no_scene():
    answer = Message("assistant", "You said hello")
    feedback = Message("user", "A-1 broken", name=RUNTIME)
    assert reply(REFUNDS, [Message("user", "hello"), answer, feedback]) == answer
    with pytest.raises(ModelError, match="cannot summarise"):
        reply(REFUNDS, [feedback])


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("- {match: bye, turns: [{say: Bye.}]}", "no scene of the script matches"),
        ("- turns: [{say: '${input.name}'}]", "scene 1 of the script failed: .*input.name"),
        ("- turns: [{if: input, say: a}, {say: b}]", "neither true nor false"),
        ("- turns: [{call: f, with: '${input}'}, {say: b}]", "the arguments of f are no map"),
    ],
)
def test_a_script_with_no_reply_is_a_model_error(script, words):
    with pytest.raises(ModelError, match=words):
        play(script, "hello")


@pytest.mark.parametrize(
    ("script", "line", "words"),
    [
        ("[]", 2, "cannot be empty"),
        ("- match: '(a'\n  turns: [{say: a}]", 3, "this is no pattern: missing )"),
        ("- match: '(?P<a>a)|(?P<a>b)'\n  turns: [{say: a}]", 3, "two groups are named 'a'"),
        ("- match: '(?P<input>a)'\n  turns: [{say: a}]", 3, "a group cannot be named 'input'"),
        ("- match: '(?P<id>a)'\n  turns:\n  - say: ${idd}", 5, "did you mean 'id'?"),
        ("- turns:\n  - say: ${error}", 4, "'error'"),
        ("- turns:\n  - call: f\n    as: x\n    with: {a: '${x}'}\n  - say: a", 6, "'x'"),
        ("- turns:\n  - call: f", 4, "the scene has no last answer"),
        ("- turns:\n  - say: a\n  - call: f", 5, "this turn comes after the answer"),
        ("- turns:\n  - if: 'true'", 4, "the turn does nothing"),
        ("- turns:\n  - say: a\n    as: x", 5, "'as' belongs to a call"),
        ("- turns:\n  - say: a\n    on_error: [{say: b}]", 5, "only a call can fail"),
        ("- turns:\n  - call: f\n    calls: [{call: g}]", 5, "`call` and `calls`"),
        ("- turns:\n  - call: f\n    args: {}\n  - say: a", 5, "did you mean 'with'?"),
        ("- turns: [{say: a}]\n- turns: [{say: b}]", 3, "takes every message"),
    ],
)
def test_a_mistake_is_told_at_its_line(script, line, words):
    agent, [problem] = load(script)
    assert agent is None
    assert problem.startswith(f"a.yaml:{line}")
    assert words in problem
