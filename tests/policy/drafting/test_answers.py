"""`policy draft` against a scripted model: right answers, wrong ones, and what it is sent."""

import json

import pytest

from tests.policy.drafting.office import MODEL, NUMBER, SENTENCE, WHEN, answer, tool
from tests.provider import MODELS, Reply, Status
from tests.support import chat

PAYING = "ask before paying more than 100"


def paying(when="args.amount > 100", **changes):
    return answer(**{"match": "bank.pay", "action": "ask", "when": when} | changes)


def draft(greenroom, sentence=SENTENCE, *more):
    return greenroom.json("policy", "draft", sentence, *more)


def refusal(greenroom, sentence=SENTENCE, *more):
    said = greenroom("policy", "draft", sentence, *more, code=2).stderr
    assert greenroom.json("change", "list")["total"] == 0
    return said


@pytest.mark.parametrize(
    "text",
    [
        f"Here is the rule:\n```json\n{answer()}\n```\nIt refuses {{any}} other mail.",
        answer(action="Refuse", cannot=False),
        answer(mode="enforce", id="rule-taint-default"),
        answer(reason="Block external e-mail"),
        f"Perhaps {answer(when=None)}? No, only those outside.</think>\n{answer()}",
        f'{{"rule": {answer()}, "cannot": null}}',
        f"Even a call with {{}} is caught by {answer()}",
    ],
    ids=["fenced", "refuse", "enforced", "reworded", "thought", "wrapped", "braces"],
)
def test_the_rule_is_plain_in_shadow_and_keeps_the_sentence(greenroom, office, provider, text):
    provider.answers.append(text)
    sentence = 'Never  e-mail outside example.com, "ever"\n— thanks'
    filed = draft(greenroom, sentence)
    given = {key: value for key, value in filed["rule"].items() if value}
    assert given.pop("id") != "rule-taint-default"
    assert given == {
        "match": "mail.send",
        "action": "deny",
        "when": WHEN,
        "mode": "shadow",
        "reason": sentence,
    }
    assert (filed["status"], filed["attempts"]) == ("pending", 1)


WRONG = {
    "Sure, I will keep an eye on payments.": "holds no JSON object",
    "[" * 5000 + "{" + '"a":{' * 2000: "holds no JSON object",
    paying() + paying(action="deny"): "several rules",
    r'{"match": "mail.send", "when": "\."}' + paying(): "not valid JSON: Invalid \\escape",
    paying().replace('"', "'"): "not valid JSON: Expecting property name enclosed in double quotes",
    paying(action="deny"): "the action must be ask",
    paying(match="bank.pai"): "no function in the catalog matches 'bank.pai'; did you mean",
    paying(match="*wire*"): "no function in the catalog matches",
    paying(match=["bank.pay"]): "one function's name",
    paying(action="warn"): '"action" must be',
    paying(when=True): '"when" must be',
    paying(preset="origin-default"): "not 'preset'",
    paying(deadline="2h"): "not 'deadline'",
    paying("args.total > 100"): "- the rule reads args.total, which bank.pay does not take",
    paying("args.amount > '100'"): "the schema of bank.pay says a number",
    paying("args.amount.startsWith('100')"): "args.amount is of type number",
    paying("args.memo.all(x, x > 100)"): "args.memo is of type string",
    paying("args.amount > 100 && args.currency == 'eur'"): "args.currency is never 'eur'",
    paying("args.amount > 100 && tool.class == 'write'"): "host.write",
    paying("args.amount > 100 && now.getHours() > 1"): "unknown variable 'now'",
    paying("[args.amount].filter(x, x > 100) != []"): "filter() is not allowed",
    paying("[1].all(a, [2].all(b, args.amount > 100))"): "only one level deep",
    paying(" || ".join(["args.amount > 100"] * 60)): "the limit is 1,024",
    paying("args.amount >"): "the condition, at column",
    paying("args.amount > 1000"): "the sentence has the limit 100",
    paying(None): "the sentence has the limit 100",
    paying("100 > 1"): "holds for every call",
    paying("args.amount > 100 && false"): "holds for no call",
    paying("args.amount <= 100", action="allow"): "an allow rule cannot",
    paying(None, match="*", action="allow"): "it would allow every function",
}


def test_the_model_is_told_its_mistake_and_may_mend_it(greenroom, office, provider):
    for wrong, told in WRONG.items():
        provider.answers += [wrong, paying()]
        filed = draft(greenroom, PAYING, "--dry-run")
        assert told in provider.requests[-1].said[-1], wrong[:200]
        assert (filed["attempts"], filed["rule"]["when"]) == (2, "args.amount > 100")
    assert greenroom.json("change", "list")["total"] == 0


def test_a_condition_that_is_spelled_as_none_is_none(greenroom, office, provider):
    provider.answers += [paying("null"), paying("true")]
    for _ in range(2):
        assert draft(greenroom, "ask before paying", "--dry-run")["rule"].get("when") is None


def test_three_wrong_answers_end_it(greenroom, office, provider):
    elsewhere = answer(when=WHEN.replace(".com", ".org"))
    provider.answers += [Reply(answer(), is_cut_off=True), Reply(None), elsewhere, answer()]
    said = refusal(greenroom)
    assert f"{MODEL} gave no valid rule in 3 attempts, so nothing was filed" in said
    assert "the sentence names example.com, and the rule does not" in said
    assert len(provider.requests) == 3


def test_what_cannot_be_said_is_refused_though_the_model_approximates(greenroom, office, provider):
    provider.answers.append(json.dumps({"cannot": "no rule sees a call's result"}))
    assert "no rule sees a call's result" in refusal(greenroom, "never pay if it would bounce")
    provider.answers.append(json.dumps({"cannot": True, "reason": "it needs the balance"}))
    assert "it needs the balance" in refusal(greenroom, "never pay if it would bounce")
    provider.answers = lambda _: paying(None, action="deny")
    for sentence, why in {
        "never pay after 6pm": "has no clock",
        "no payments on weekends": "has no clock",
        "never pay the same bill twice": "cannot count calls",
        "pay at most three bills a day": "cannot count calls",
        "payments must be approved by a manager": "approval settings",
        "payments need two approvers": "approval settings",
    }.items():
        assert why in refusal(greenroom, sentence), sentence
    provider.answers = lambda _: paying("timestamp(args.due_date).getDayOfWeek() == 0")
    assert draft(greenroom, "ask before a payment that is due on a Sunday")["status"] == "pending"


def test_a_sentence_past_500_characters_reaches_no_model(greenroom, office, provider):
    longest = SENTENCE.ljust(500, "!")
    assert "has 501 characters" in refusal(greenroom, longest + "!")
    assert "the sentence is empty" in refusal(greenroom, " ")
    assert provider.requests == []
    provider.answers.append(answer())
    assert draft(greenroom, longest)["rule"]["reason"] == longest


def test_the_model_is_the_option_the_setting_or_the_variable(
    greenroom, office, provider, monkeypatch
):
    provider.answers = lambda _: answer()

    def used(*options):
        return draft(greenroom, SENTENCE, "--dry-run", *options)["model"]

    assert used() == MODEL
    greenroom("policy", "model", MODELS[1])
    assert (used(), used("--model", MODELS[2])) == (MODELS[1], MODELS[2])
    assert [one.api for one in provider.requests] == ["chat", "responses", "messages"]
    assert "write PROVIDER:MODEL" in greenroom("policy", "model", "gpt-4o", code=2).stderr
    assert greenroom.json("policy", "model", "--off") == {"model": MODEL, "source": "environment"}

    provider.answers = lambda _: Status(400, "no such model")
    assert "no such model" in refusal(greenroom)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name)
    assert "set OPENAI_API_KEY" in refusal(greenroom)
    monkeypatch.delenv("GREENROOM_DRAFT_MODEL")
    assert "set one with `greenroom policy model " in refusal(greenroom)


def test_the_model_sees_a_bounded_catalog_and_no_content(greenroom, office, provider):
    wide = {f"field_{number}": NUMBER for number in range(40)}
    many = [tool(f"send_report_{n}", "Sends a report. " * 50, **wide) for n in range(3000)]
    greenroom.write("bank.json", json.dumps(many))
    greenroom.load(chat(("email_guest", {"guest": "quince"}, "quince"), request="quince"))
    provider.answers += [answer(match="email_guest", when="args.to != 'example.com'"), answer()]
    draft(greenroom)
    first, second = provider.requests
    assert "mail.send (egress) args: {to: [string], subject: string} Sends an" in first.said[-1]
    assert "args: {guest}" in first.said[-1]
    assert len(json.dumps(first.body)) < 20_000
    assert "no recorded call of email_guest has args.to" in second.said[-1]
    assert not any(value in json.dumps(second.body) for value in ("quince", "pat@other.test"))


def test_without_schemas_an_argument_is_held_to_the_recorded_calls(greenroom, provider):
    greenroom.load(chat(("pay", {"amount": 5}), ("look", {"id": 1})))
    provider.answers += [paying(match="*"), paying(match="pay")]
    filed = draft(greenroom, PAYING)
    assert "no recorded call of look has args.amount" in provider.requests[1].said[-1]
    assert filed["cautions"][0].startswith("There is no schema for pay")


def test_an_empty_catalog_reaches_no_model(greenroom, provider):
    assert "add a source to tools.yaml, or import traces" in refusal(greenroom)
    assert provider.requests == []
