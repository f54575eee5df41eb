from greenroom.core.job import Content, Job, Record, Step, StepContent, StepKind
from greenroom.core.message import Call, Message
from greenroom.core.turns import turns
from greenroom.traces.chat import read_chat_record
from tests.support import call, chat, records_of

SYSTEM = Message("system", "Be brief.")
LOOK_UP = Message("assistant", calls=(Call("look_up", {"id": 1}, "c1"),))
FOUND = Message("tool", "found", call_id="c1", name="look_up")


def user(text):
    return Message("user", text)


def agent(text):
    return Message("assistant", text)


def traced(*steps, **fields):
    """A job of tool steps (a name) and model calls (sent, reply, and perhaps a parent)."""
    messages, shapes, contents = [], [], []

    def index_of(message):
        if message not in messages:
            messages.append(message)
        return messages.index(message)

    for step in steps:
        if isinstance(step, str):
            shapes.append(Step(StepKind.TOOL, step))
            contents.append(StepContent({"id": 1}, "found", call_id="c1"))
        else:
            sent, reply, *parent = step
            shapes.append(Step(StepKind.MODEL, "model", parent=next(iter(parent), None)))
            runs = tuple((index, index + 1) for index in map(index_of, sent))
            contents.append(StepContent(sent=runs, message=index_of(reply)))
    return Record(Job("job", shapes), Content(contents, messages, **fields))


def outline(*records):
    return [(t.input, [c.name for c in t.calls], t.answer) for t in turns(records)]


def test_a_chat_log_splits_at_each_user_message_that_was_answered():
    said = [SYSTEM, agent("Hello"), user("Hi"), user("Refund"), agent("Sure?"), user("Yes")]
    rest = [*call("refund"), agent("Done").as_chat(), user("Bye").as_chat()]
    record = read_chat_record({"messages": [message.as_chat() for message in said] + rest})
    assert outline(record) == [("Refund", [], "Sure?"), ("Yes", ["refund"], "Done")]
    assert [(t.number, t.history) for t in turns([record])] == [(1, said[1:3]), (2, said[1:5])]


def test_the_same_words_said_again_start_a_turn():
    said = [user("Yes"), agent("More?")] * 3
    record = traced(*((said[:stop], said[stop]) for stop in (1, 3, 5)))
    assert [turn.history for turn in turns([record])] == [[], said[:2], said[:4]]


def test_a_trimmed_history_still_starts_turns():
    said = [user("1"), agent("a"), user("2"), agent("b"), user("3"), agent("c")]
    record = traced((said[:1], said[1]), (said[:3], said[3]), (said[2:5], said[5]))
    assert outline(record) == [("1", [], "a"), ("2", [], "b"), ("3", [], "c")]


def test_a_job_sent_earlier_history_is_one_turn_with_that_history():
    earlier = [user("Hi"), agent("Hello")]
    (turn,) = turns([traced(([SYSTEM, *earlier, user("Go")], agent("Done")), request="Go")])
    assert (turn.history, turn.input, turn.answer) == (earlier, "Go", "Done")


def test_history_is_built_from_earlier_jobs_when_the_trace_carries_none():
    first = traced(([user("1")], LOOK_UP), "look_up", ([user("1"), LOOK_UP, FOUND], agent("a")))
    second = traced(([SYSTEM, user("2")], agent("b")))
    third = traced("refund", request="3")
    assert [turn.history for turn in turns([first, second, third])] == [
        [],
        [user("1"), LOOK_UP, FOUND, agent("a")],
        [user("1"), LOOK_UP, FOUND, agent("a"), user("2"), agent("b")],
    ]


def test_a_result_sent_as_user_text_starts_no_turn():
    action = agent("Action: look_up")
    observed = [user("Go"), action, user("Observation: found")]
    record = traced(([user("Go")], action), "look_up", (observed, agent("Done")))
    assert outline(record) == [("Go", ["look_up"], "Done")]


def test_messages_made_up_for_inner_agents_start_no_turn():
    inner = [user("Research this"), agent("Draft"), user("Improve it")]
    record = traced(
        ([user("Go")], LOOK_UP),
        "look_up",
        ([user("Go"), agent("x"), user("Inside a tool")], agent("y"), 1),
        (inner[:1], inner[1]),
        (inner, agent("Better")),
        ([user("Go"), user("For context: Better")], agent("Done")),
    )
    assert outline(record) == [("Go", ["look_up"], "Done")]


def test_a_retried_model_call_starts_no_turn():
    sent = [user("Yes"), agent("More?"), user("Yes")]
    assert outline(traced((sent, agent("")), (sent, agent("Done")))) == [("Yes", [], "Done")]


def test_a_job_that_resumes_after_a_result_goes_on_with_its_turn():
    first = traced(([user("Go")], LOOK_UP))
    second = traced("look_up", ([user("Go"), LOOK_UP, FOUND], agent("Done")))
    assert outline(first, second) == [("Go", ["look_up"], "Done")]


def test_the_input_is_the_request_and_not_a_prompt_around_it():
    record = traced("retrieve", ([user("New task:\nGo")], agent("Done")), request="Go")
    assert outline(record) == [("Go", ["retrieve"], "Done")]


def test_calls_before_the_user_speaks_are_a_turn_without_input():
    record = read_chat_record({"messages": [*call("load"), *chat("refund")["messages"]]})
    assert outline(record) == [(None, ["load"], None), ("Help me", ["refund"], "Done.")]


def test_without_content_each_job_is_a_turn_with_no_history():
    steps = [Step(StepKind.MODEL, "model"), Step(StepKind.TOOL, "refund")]
    record = Record(Job("job", steps), Content([StepContent(), StepContent()], []))
    assert outline(record, record) == [(None, ["refund"], None)] * 2
    assert turns([record, record])[1].history == []


def test_thousands_of_jobs_make_one_history():
    records = [traced(([user(str(n))], agent("ok"))) for n in range(3000)]
    assert len(turns(records)[-1].history) == 2 * 2999


def test_each_emitters_job_is_one_turn(shared):
    folders = [path.parent for path in (shared / "data/emitters").glob("*/traces.otlp.jsonl")]
    assert folders
    for folder in folders:
        for record in records_of(*folder.glob("*.otlp.jsonl")):
            expected = (record.content.request, record.job.path, record.content.answer)
            assert outline(record) == [expected], folder.name


def test_airline_turns_are_the_answered_user_messages(shared):
    for record in records_of(shared / "data/traces/tau-bench/gpt-4o-airline.json"):
        found, messages = turns([record]), record.content.messages
        asked = [index for index, message in enumerate(messages[:-1]) if message.role == "user"]
        assert [(turn.history, turn.input) for turn in found] == [
            ([m for m in messages[:index] if m.role != "system"], messages[index].text)
            for index in asked
        ]
        assert [made.name for turn in found for made in turn.calls] == record.job.path
