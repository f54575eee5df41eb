"""Replies that end early, and what a provider says about retrying. The provider is scripted."""

import json

import pytest

from greenroom.runtime.ports import ModelError
from tests import provider
from tests.connectors.test_models import ANTHROPIC, CHAT, RESPONSES, ask, each_model, request
from tests.provider import Garbage, Request, Status, calls

HALF = calls(("orders__lookup", {"id": "A"}), text="I will now")


def ended(model, reason):
    """Half a reply, which ends for that reason."""
    api = {CHAT: "chat", RESPONSES: "responses", ANTHROPIC: "messages"}[model]
    body = provider.whole_reply(HALF, Request(1, api, {}, {"model": model.partition(":")[2]}))
    if model == CHAT:
        body["choices"][0]["finish_reason"] = reason
    elif model == ANTHROPIC:
        body["stop_reason"] = reason
    elif reason == "failed":
        body |= {"status": reason, "error": {"code": "server_error", "message": "It broke"}}
    else:
        body |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return Garbage(json.dumps(body).encode())


@each_model
def test_what_a_filter_left_of_a_reply_is_not_acted_on(model):
    reason = "refusal" if model == ANTHROPIC else "content_filter"
    error, sent = ask([ended(model, reason)], request(model))
    assert isinstance(error, ModelError)
    assert (error.cause, len(sent)) == ("withheld", 1)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (ANTHROPIC, "server_timeout"),
        (RESPONSES, "reasoning_deadline_exceeded"),
        (RESPONSES, "failed"),
    ],
)
def test_a_reply_that_the_provider_broke_off_is_asked_for_again(model, reason):
    reply, _ = ask([ended(model, reason), "Whole"], request(model))
    assert (reply.message.text, reply.attempts) == ("Whole", 2)


@each_model
def test_the_providers_word_on_retrying_outranks_the_status(model):
    def attempts(status, advice):
        failure = Status(status, headers={"x-should-retry": advice})
        return len(ask([failure, "Hello"], request(model))[1])

    assert [attempts(500, "false"), attempts(400, "true")] == [1, 2]


def test_a_used_up_quota_is_not_retried():
    used_up = Status(429, "You exceeded your current quota", kind="insufficient_quota")
    error, sent = ask([used_up, "Hello"], request(CHAT))
    assert len(sent) == 1
    assert "quota is used up" in str(error)
