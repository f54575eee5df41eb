import re
import time

from msgspec.structs import replace

from greenroom.core.durations import HOUR
from greenroom.store import approvals
from greenroom.store.database import Store
from tests.studio.shop import HOSTILE
from tests.studio.workshop import text_of

INBOX = "/studio/inbox"


def with_approval(workshop, job, change):
    """Calls `change` with a writing connection and the job's approval."""
    (file,) = (workshop.greenroom.folder / ".greenroom").rglob("default.*db")
    store = Store.open(file)
    with store.writing() as connection:
        change(connection, *approvals.approvals_of(connection, job))
    store.close()


def let_pass(workshop, job, hours):
    def age(connection, one):
        one.created_at -= hours * HOUR
        one.deadline_at -= hours * HOUR
        approvals.update_approval(connection, one)

    with_approval(workshop, job, age)


def test_a_call_is_approved_only_with_its_typed_value(workshop):
    assert "Nothing waits for a person" in workshop.read(INBOX)
    job, address = workshop.asked("desk", "refund A-1")
    page = workshop.get(INBOX)
    for said in (
        "1 waits for a person. You may answer it.",
        "desk asks to call shop.refund",
        'order "A-1" amount 140',
        "Rule rule-money “Money leaves”",
        "23 h 59 min left",
        "To approve, type the value of amount",
    ):
        assert said in text_of(page)
    assert f'href="/studio/debug/{job}"' in page.text
    assert 'class="inbox-count">1<' in workshop.get("/studio/jobs").text
    assert "1 approval or question waits" in workshop.read("/studio")

    for typed in ({}, {"confirm": "1400"}):
        refused = workshop.post(address, {"verb": "approve", **typed}, status=400)
        assert "That is not the value of amount; nothing was approved" in text_of(refused)
        assert "value=" not in re.search(r'<input name="confirm"[^>]*>', refused.text)[0]
    assert workshop.refunds == []

    done = workshop.post(address, {"verb": "approve", "confirm": "140", "then": INBOX})
    assert done.headers["location"] == f"{INBOX}?approved={address.rpartition('/')[2]}"
    assert (workshop.answer_of(job), workshop.refunds) == ("Refunded A-1.", ["A-1"])
    assert "Approved by chief" in workshop.read(f"{INBOX}?tab=answered")
    assert "shop.refund" not in workshop.read(INBOX)


def test_a_denial_tells_the_job_and_a_second_answer_changes_nothing(workshop):
    job, address = workshop.asked("desk", "refund A-1")
    form = {"verb": "deny", "note": "<b>too much</b>", "then": "//other.example/studio/"}
    assert workshop.post(address, form, "admin").headers["location"] == address
    assert workshop.answer_of(job).endswith("a person denied it: <b>too much</b>")

    late = text_of(workshop.post(address, {"verb": "approve", "confirm": "140"}, status=409))
    assert "This answer changed nothing: it was already denied by admin" in late
    assert "Note <b>too much</b>" in late
    assert workshop.refunds == []


def test_the_ladder_is_shown_as_it_is_climbed_and_the_deadline_denies(workshop):
    job, address = workshop.asked("desk", "refund A-1")
    let_pass(workshop, job, 13)
    page = workshop.read(address)
    assert "10 h 59 min left" in page
    assert re.findall(r"(Escalated to|To) the (\w+),", page) == [
        ("Escalated to", "deciders"),
        ("To", "admins"),
        ("To", "admins"),
    ]
    let_pass(workshop, job, 12)
    late = text_of(workshop.post(address, {"verb": "approve", "confirm": "140"}, status=409))
    assert "the deadline passed first" in late
    assert "Denied at the deadline" in late
    assert workshop.refunds == []


def test_each_reader_is_told_what_they_may_do(workshop):
    workshop.asked("desk", "refund PRIVATE")
    _, address = workshop.asked("review", who="chief")

    def offers(who):
        return re.findall(r'name="verb" value="(\w+)"', workshop.get(address, who).text)

    assert {who: offers(who) for who in ("viewer", "keeper", "chief", "admin")} == {
        "viewer": [],
        "keeper": [],
        "chief": ["deny"],
        "admin": ["approve", "deny"],
    }
    assert "Only admins may answer this" in workshop.read(address, "keeper")
    assert "Only the admins; not chief, who started the job" in workshop.read(address)
    assert "Release A-1? total 140" in workshop.read(address)
    workshop.post(address, {"verb": "approve"}, status=403)

    assert "2 wait for a person. You may answer none." in workshop.read(INBOX, "viewer")
    own = workshop.read(f"{INBOX}?tab=answerable", "operator")
    assert "You may answer 1." in own
    assert "arguments are withheld" in own
    assert "sign_off" not in own
    assert "PRIVATE" not in own


def test_arguments_are_shown_exactly_and_as_text(workshop):
    _, address = workshop.asked("desk", f"refund {HOSTILE}\u200b\u202e{'x' * 3000}END")
    listed, alone = workshop.get(INBOX), workshop.get(address)
    assert "<img" not in listed.text + alone.text
    assert "é\\u200b\\u202exxx" in text_of(listed)
    assert "more characters not shown" in text_of(listed)
    assert ("END" in listed.text, "END" in alone.text) == (False, True)


def test_an_answer_follows_its_schema(workshop):
    job, address = workshop.asked("route")
    form = {"verb": "answer", "field.by": '"air"', "field.boxes": "two"}
    refused = workshop.post(address, form, status=400)
    assert "answer.boxes: 'two' is not of type 'integer'" in text_of(refused)
    assert 'value="two"' in refused.text
    assert "selected>air<" in refused.text
    workshop.post(address, form | {"field.boxes": "2"})
    assert workshop.answer_of(job) == {"by": "air", "boxes": 2}

    job, address = workshop.asked("desk", "choose")
    assert "answer is empty" in text_of(workshop.post(address, {"verb": "answer"}, status=400))
    workshop.post(address, {"verb": "answer", "text": "green"})
    assert workshop.answer_of(job) == "It is green."


def test_an_unknown_outcome_has_three_ways_on(workshop):
    job, address = workshop.asked("send")
    page = workshop.read(address)
    assert all(words in page for words in ("It did run", "It did not run", "I cannot tell"))
    workshop.post(address, {"verb": "approve"})
    assert "Sent again by chief" in workshop.read(address)

    (again,) = workshop.rested(job)["approvals"]
    workshop.post(f"{INBOX}/{again['id']}", {"verb": "answer", "text": '{"parcel": 7}'})
    assert workshop.answer_of(job) == {"parcel": 7}

    job, address = workshop.asked("send")
    workshop.post(address, {"verb": "deny"})
    assert workshop.rested(job)["status"] == "failed"
    assert "Left unknown by chief" in workshop.read(address)


def test_ten_thousand_are_counted_and_paged(workshop):
    job, _ = workshop.asked("desk", "refund A-1")

    def multiply(connection, one):
        for number in range(1, 10_000):
            deciders = (("admins",),) if number % 4 else ()
            own = {"id": f"ap-{number:012}", "job": "other", "created_at": time.time_ns()}
            approvals.add_approval(connection, replace(one, deciders=deciders, **own))

    with_approval(workshop, job, multiply)

    def numbers(query):
        page = workshop.get(INBOX + query, "keeper")
        return [int(one) for one in re.findall(r'<article [^>]*id="ap-(\d{12})"', page.text)]

    assert "10,000 wait for a person. You may answer 2,500." in workshop.read(INBOX, "keeper")
    assert numbers("?offset=20") == list(range(20, 40))
    assert numbers("?tab=answerable&offset=20") == list(range(80, 160, 4))
    assert workshop.get(f"{INBOX}?job={job}").text.count("<article") == 1
    past_the_end = workshop.get(f"{INBOX}?offset=10000", status=303)
    assert past_the_end.headers["location"] == f"{INBOX}?offset=9980"
