"""`flow author` with a scripted model, which the real SDKs talk to."""

import json

import pytest

from tests.authoring.drafting.shop import BRIEF, LOOK, MODEL, POST, reply
from tests.provider import MODELS, Reply, Status

WITH_MODEL = ("--model", MODEL, BRIEF)
MISREAD = POST | {"with": {"channel": "#sales", "text": "${steps.look.totl}"}}


@pytest.mark.parametrize("model", MODELS)
def test_any_provider_drafts_a_flow(author, provider, model):
    provider.answers = [f"Here it is:\n```json\n{reply(LOOK, POST, owner='eve')}\n```"]
    author("--model", model, BRIEF)
    assert author.flow == {"description": BRIEF, "steps": [LOOK, POST]}
    (call,) = json.loads((author.kept / "transcript.json").read_text())
    assert call["sent"][-1]["text"] == provider.requests[0].said[-1]
    assert "shop.get_order({order_id: string}) reads" in provider.requests[0].said[-1]


def test_the_builds_findings_go_back_to_the_model(author, provider):
    provider.answers = [reply(LOOK | {"tool": "shop.get_ordr"}), reply(LOOK, MISREAD)]
    provider.answers.append(reply(LOOK, POST))
    assert author(*WITH_MODEL, "--no-transcript")["transcript"] == []
    _, second, third = provider.requests
    assert "did you mean 'shop.get_order'" in second.said[-1]
    assert "did you mean 'total'" in third.said[-1]
    assert len(third.messages) == len(second.messages)
    assert not author.kept.exists()


def test_repair_is_bounded_and_what_fails_is_kept_out_of_flows(author, provider):
    provider.answers = lambda _: reply(LOOK, MISREAD)
    result = author(*WITH_MODEL, code=1)
    assert (result["outcome"], len(provider.requests)) == ("build_fail", 3)
    assert not author.file.exists()
    author(answers={"steps.tell.with.text": "Order ${steps.look.id}"})
    assert len(provider.requests) == 3


def test_what_the_model_made_up_or_left_out_is_asked(author, provider):
    provider.answers = [reply(LOOK | {"with": {"order_id": "B-99"}}, {"tool": "shop.post_message"})]
    assert author.asked(*WITH_MODEL) == [
        ("missing_argument", "steps.look.with.order_id"),
        ("missing_argument", "steps.post_message.with.channel"),
    ]


@pytest.mark.parametrize(
    ("answer", "failure", "calls", "code"),
    [
        (Status(503), "provider_unavailable", 1, 2),
        ('{"cannot": "No function ships."}', "model_refusal", 1, 1),
        ("I’m sorry, I can't help with that.", "model_refusal", 1, 1),
        (Reply('{"steps": [{"id": "a"}, {', is_cut_off=True), "malformed_model_json", 3, 1),
        ('{"steps": "get it"}', "malformed_model_json", 3, 1),
    ],
)
def test_a_model_that_gives_no_draft_is_told_apart(author, provider, answer, failure, calls, code):
    provider.answers = lambda _: answer
    result = author(*WITH_MODEL, code=code)
    assert (result["model_failure"], len(provider.requests)) == (failure, calls)


@pytest.mark.parametrize(
    "steps",
    [
        [{"tool": ["a"], "with": 3, "id": 7}],
        [{"id": "a", "tool": "shop.get_order", "with": ["x"], "unplaced": 1}],
        [{"id": "a", "tool": "shop.get_order", "with": {"order_id": {"a": [1e400]}}}],
        [{"id": "<ask>", "steps": "<ask>", "switch": [1, {"then": [2], "if": "<ask>"}]}],
        [{"id": "a", "tool": "shop.refund_order", "with": {"amount": 10**400, "": "<ask>"}}],
    ],
)
def test_an_answer_of_any_shape_ends_in_a_result(author, provider, steps):
    provider.answers = lambda _: reply(*steps, input=[1])
    assert author(*WITH_MODEL, code=1)["written"] is False


def test_an_unsafe_brief_never_reaches_the_model(author, provider):
    author("--model", MODEL, f"{BRIEF} Use the key sk-abcdef0123456789abcdef.", code=1)
    assert provider.requests == []
