import json
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import datetime
from email.utils import formatdate

import pytest

from greenroom.app.notifications import courier, sending
from greenroom.connectors import webhooks
from greenroom.core.events import ChangePending
from greenroom.reports.notification_bodies import slack_body
from tests.command import EXECUTABLE
from tests.edge import RunningEdge
from tests.runtime.shop import refund
from tests.runtime.test_durability import in_the_background, until
from tests.webhook import ENDLESS, PATH, SILENCE, TRICKLE, Webhook


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """On a busy machine a command's few seconds may not do."""
    monkeypatch.setattr(courier, "PARTING_SECONDS", 60)


def add(greenroom, hook, *options, name="ops"):
    return greenroom.json("notify", "add", name, hook.url, *options)["secret"]


def deliveries(greenroom, *options):
    return greenroom.json("notify", "deliveries", *options)["deliveries"]


def end_soon(greenroom, name="soon", expires="72h"):
    greenroom("policy", "refuse", f"{name}.*", "--id", name, "--expires", expires)


def sql(greenroom, statement):
    with closing(sqlite3.connect(greenroom.folder / ".greenroom/default.db")) as store, store:
        return store.execute(statement).fetchall()


def seconds_until(at):
    return datetime.fromisoformat(at).timestamp() - time.time()


def test_the_signature_is_that_of_the_specifications_own_example():
    secret, body = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    signed = webhooks.signature(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, body)
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_an_approval_and_its_escalations_are_sent_signed_and_without_content(
    shop, greenroom, hook, later
):
    secret = add(greenroom, hook)
    greenroom("notify", "studio", "https://gr.example/studio/inbox")
    greenroom("policy", "ask", "shop.refund", "--id", "big", "--escalation", "0.5:team:finance")
    job = shop.run_flow(("refund", {"amount": 50, "to": "quince"}))["id"]
    (approval,), (asked,) = shop.pending, hook.received
    data = {
        "approval": approval["id"],
        "job": job,
        "kind": "call",
        "function": "shop.refund",
        "agent": "flow",
        "rule": "big",
        "deadline": asked.json["data"]["deadline"],
    }
    assert asked.json == {
        "type": "approval.asked",
        "timestamp": asked.json["timestamp"],
        "tenant": "default",
        "url": f"https://gr.example/studio/inbox/{approval['id']}",
        "data": data,
    }
    assert round(seconds_until(data["deadline"]) / 3600) == 24
    assert (asked.path, asked.is_signed_with(secret)) == (PATH, True)
    later(13)
    assert shop.pending[0]["escalated_to"] == ["team:finance"]
    later(0)
    greenroom("notify", "retry")
    escalated = hook.received[1].json
    assert (escalated["type"], len(hook.received)) == ("approval.escalated", 2)
    assert escalated["data"] == {**data, "to": "team:finance"}
    greenroom("job", "erase", job, "--yes")
    assert deliveries(greenroom) == []


@pytest.mark.slow
def test_a_question_is_sent_without_its_text_while_run_still_waits(shop, greenroom, hook):
    add(greenroom, hook, "--format", "slack")
    shop.flow({"approval": "Pay ${input}?", "details": "${input}"})
    with in_the_background("run", "flow", "quince") as running:
        (message,) = hook.wait_for(1)
        assert running.poll() is None
    assert message.json["text"].startswith("flow waits for approval at s0 (ap-")
    assert b"quince" not in message.body


def test_a_rule_gets_only_its_events_and_a_test_sends_none(shop, greenroom, hook):
    add(greenroom, hook, "--event", "tool_rule.expiring,change.pending")
    shop.run_flow(refund())
    add(greenroom, hook, name="all")
    case = {"flow": "flow", "approvals": {"shop.refund": "approve"}}
    greenroom.cases({**case, "checks": [{"calls": "shop.refund"}]})
    greenroom("test", "--record")
    assert (hook.received, deliveries(greenroom)) == ([], [])


def test_a_pending_change_is_sent(greenroom, hook, tokens, monkeypatch):
    add(greenroom, hook)
    greenroom("policy", "apply", "-f", greenroom.write("policy.yaml", "four_eyes: true"))
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["admin"])
    change = greenroom.json("policy", "allow", "*", "--reason", "quince")["change"]
    (sent,) = hook.received
    assert sent.json["type"] == "change.pending"
    assert sent.json["data"] == {"change": change, "proposer": "admin"}


def test_names_stay_text_in_slack():
    event = ChangePending(change="c&d", proposer="<!channel> @here <https://x.test|y>")
    body = slack_body(event, "default", "https://gr.example")
    text = "&lt;!channel&gt; @\u2060here &lt;https://x.test|y&gt; proposes the change c&amp;d"
    assert body["text"].startswith(text)
    assert body["blocks"][0]["text"] == {"type": "plain_text", "text": body["text"], "emoji": False}
    assert json.dumps(body).count("<") == 1  # the link to the studio


def test_an_end_is_told_once_a_week_before_and_again_when_it_is_moved(greenroom, hook):
    add(greenroom, hook)
    end_soon(greenroom, "far", "169h")
    end_soon(greenroom)
    greenroom("policy", "edit", "soon", "--reason", "the same end")
    greenroom("policy", "show")
    for expires in ("48h", "30d", "24h"):
        greenroom("policy", "edit", "soon", "--expires", expires)
    told = [one.json["data"] for one in hook.received]
    assert [(one["rule"], round(seconds_until(one["expires"]) / 3600)) for one in told] == [
        ("soon", 72),
        ("soon", 48),
        ("soon", 24),
    ]


@pytest.mark.slow
def test_edges_and_commands_side_by_side_send_each_end_once(greenroom, hook):
    rules = [{"match": f"f{number}", "action": "deny", "expires": "72h"} for number in range(8)]
    greenroom("policy", "apply", "-f", greenroom.write("p.json", json.dumps({"rules": rules})))
    add(greenroom, hook, "--event", "change.pending")
    wants_ends = "replace(CAST(body AS TEXT), 'change.pending', 'tool_rule.expiring')"
    with RunningEdge(greenroom.folder), RunningEdge(greenroom.folder):
        sql(greenroom, f"UPDATE notification_rules SET body = CAST({wants_ends} AS BLOB)")
        until(lambda: sql(greenroom, "SELECT count(*) FROM deliveries WHERE tries") == [(8,)])
    subprocess.run([EXECUTABLE, "policy", "show"], check=True, capture_output=True)
    assert sorted(one.json["data"]["match"] for one in hook.received) == sorted(
        rule["match"] for rule in rules
    )
    assert len(deliveries(greenroom, "--limit", 0)) == 8


def test_the_edge_tries_again_and_a_dead_endpoint_holds_up_no_other(greenroom, hook, tokens):
    hook.answers = [500]
    with Webhook(SILENCE) as dead, RunningEdge(greenroom.folder) as edge:
        edge.call("notify.add", tokens["admin"], name="a-dead", url=dead.url)
        secret = edge.call("notify.add", tokens["admin"], name="ops", url=hook.url)["secret"]
        rule = {"match": "f", "action": "deny", "expires": "1h"}
        edge.call("policy.add", tokens["admin"], rule=rule)
        first, second = hook.wait_for(2)
        assert [one["tries"] for one in deliveries(greenroom, "--rule", "a-dead")] == [0]
        dead.closing.set()
    assert (first.id, first.body, second.is_signed_with(secret)) == (second.id, second.body, True)
    assert first.headers["webhook-timestamp"] < second.headers["webhook-timestamp"]
    assert "pathsecret" not in edge.log


def test_it_gives_up_after_its_tries_and_retry_sends_it_under_the_same_id(
    greenroom, hook, monkeypatch
):
    monkeypatch.setattr(sending, "PAUSES", (0, 0))
    hook.answers = [500, 404, 503]
    add(greenroom, hook)
    end_soon(greenroom)
    (failed,) = deliveries(greenroom, "--status", "failed")
    assert (failed["tries"], failed["problem"]) == (3, "HTTP 503 Service Unavailable")
    assert greenroom.json("notify", "retry") == {"queued": 1}
    assert [one.id for one in hook.received] == [failed["id"]] * 4
    assert deliveries(greenroom)[0]["status"] == "delivered"


@pytest.mark.parametrize(
    ("given", "hours"),
    [("7200", 2), (formatdate(time.time() + 10 * 3600), 10), ("9" * 400, 24), ("soon", 0)],
    ids=["seconds", "date", "huge", "nonsense"],
)
def test_retry_after_puts_off_the_next_try(greenroom, hook, given, hours):
    hook.answers = [(429, {"Retry-After": given})]
    add(greenroom, hook)
    end_soon(greenroom)
    assert round(seconds_until(deliveries(greenroom)[0]["next_try"]) / 3600) == hours
    if hours:
        end_soon(greenroom, "other")
        assert len(hook.received) == 1


def test_an_endpoint_that_is_gone_is_disabled_until_a_test_gets_through(greenroom, hook):
    hook.answers = [410]
    add(greenroom, hook)
    end_soon(greenroom)
    end_soon(greenroom, "other")
    (rule,) = greenroom.json("notify", "list")["rules"]
    assert (rule["disabled"], rule["failed"], rule["pending"]) == (True, 1, 1)
    greenroom("notify", "test", "ops")
    types = [one.json["type"] for one in hook.received]
    assert types == ["tool_rule.expiring", "notification.test", "tool_rule.expiring"]


def test_a_redirect_is_not_followed_and_an_endless_answer_is_not_read(greenroom, hook):
    with Webhook() as other:
        hook.answers = [(307, {"Location": other.url}), ENDLESS]
        add(greenroom, hook)
        assert "redirects are not followed" in greenroom("notify", "test", "ops", code=1).stdout
        assert "Delivered" in greenroom("notify", "test", "ops").stdout
    assert other.received == []


def test_an_answer_that_trickles_is_given_up(greenroom, hook, monkeypatch):
    monkeypatch.setattr(webhooks, "ANSWER_SECONDS", 0.5)
    hook.usual = TRICKLE
    add(greenroom, hook)
    assert greenroom.json("notify", "test", "ops", code=1)["problem"] == "no answer in time"


def test_a_command_neither_fails_nor_waits_for_a_silent_endpoint(greenroom, hook, monkeypatch):
    monkeypatch.setattr(courier, "PARTING_SECONDS", 0.5)
    monkeypatch.setattr(webhooks, "ANSWER_SECONDS", 3600)
    hook.usual = SILENCE
    add(greenroom, hook)
    end_soon(greenroom)
    assert deliveries(greenroom)[0]["status"] == "pending"


def test_the_secrets_are_shown_nowhere_and_go_with_their_rule(greenroom, hook):
    secret = greenroom.json("notify", "add", "ops", "-", input=f"{hook.url}?k=pathsecret\n")[
        "secret"
    ]
    hook.usual = 500
    end_soon(greenroom)
    said = [greenroom("notify", "test", "ops", code=1).output]
    for words in (("notify", "list"), ("notify", "deliveries"), ("audit", "list"), ("doctor",)):
        said += [greenroom(*words).output, greenroom(*words, "--json").output]
    for words in (
        ("add", hook.url, "ops"),
        ("add", "ops", hook.url),
        ("add", "new", hook.url.replace("http", "ftp")),
        ("add", "new", hook.url, "--event", hook.url),
        ("remove", hook.url),
        ("retry", hook.url),
    ):
        said.append(greenroom("notify", *words, code=2).output)
    greenroom("notify", "remove", "ops")
    said += [file.read_text("latin-1") for file in (greenroom.folder / ".greenroom").iterdir()]
    assert [text for text in said if "pathsecret" in text or secret in text] == []
    entries = greenroom.json("audit", "list", "--action", "notify")["entries"]
    assert [one["action"] for one in entries] == ["notify.add", "notify.test", "notify.remove"]
    assert entries[0]["details"]["host"] == hook.origin


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("add", "a", "hooks.example/x"), "is not an HTTP URL"),
        (("add", "a", "https://a b.example/x"), "is not an HTTP URL"),
        (("add", "a", "https://hooks.example:99999/x"), "is not an HTTP URL"),
        (("add", "a", "http://hooks.example/x"), "is not encrypted"),
        (("add", "a", "https://hooks.example", "--event", "approval.ask"), "'approval.asked'?"),
        (("studio", "https://me:pw@gr.example"), "more than a host"),
        (("test", "none"), "no notification rule 'none'"),
    ],
)
def test_a_mistake_is_named_and_makes_no_store(greenroom, words, said):
    assert said in greenroom("notify", *words, code=2).stderr
    assert list(greenroom.folder.iterdir()) == []
