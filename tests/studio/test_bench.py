import re

from playwright.sync_api import expect

from tests.edge import RunningEdge
from tests.provider import Provider
from tests.studio.shop import HOSTILE
from tests.studio.workshop import Workshop, text_of

BENCH = "/studio/bench"


def start(workshop, form, who="chief"):
    """The job's id, which is all that the next page's address holds."""
    address = workshop.post(BENCH, form, who).headers["location"]
    return re.fullmatch(r"/studio/bench\?job=(\w{16})", address)[1]


def test_from_the_bench_through_an_approval_to_the_answer(workshop, page):
    page.goto(BENCH)
    page.get_by_role("link", name="desk scripted model").click()
    given = page.get_by_label("Input", exact=True)
    given.fill("refund A-7")
    page.keyboard.press("Control+Enter")

    confirmation = page.get_by_label("To approve, type the value of amount")
    confirmation.fill("14")
    looks = workshop.looks()
    page.wait_for_event("response", lambda response: "/progress/" in response.url)
    assert workshop.looks() == looks
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("nothing was approved")
    confirmation.fill("140")
    page.keyboard.press("Enter")

    expect(page.locator(".bench-answer")).to_contain_text("Refunded A-7.")
    expect(page.locator("#trace")).to_contain_text("Approved")
    expect(given).to_have_value("refund A-7")
    assert workshop.refunds == ["A-7"]
    page.reload()
    expect(page.locator(".bench-answer")).to_contain_text("Refunded A-7.")


def test_the_page_follows_a_running_job_to_its_end(workshop, page):
    page.goto(f"{BENCH}?name=slow")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".debug-row", has_text="shop.hold")).to_contain_text("Running")
    workshop.greenroom.write("ledger", "")
    expect(page.locator(".bench-answer")).to_contain_text("let go")
    expect(page.get_by_role("button", name="Cancel the job")).to_have_count(0)


def test_the_schema_decides_how_the_input_can_be_given(workshop):
    def modes(name):
        return re.findall(r'class="typed-as-(\w+)"', workshop.get(f"{BENCH}?name={name}").text)

    assert {name: modes(name) for name in ("desk", "echo", "nested", "nap")} == {
        "desk": ["text", "json"],
        "echo": ["form", "json"],
        "nested": ["json"],
        "nap": ["json", "text"],
    }
    page = workshop.read(BENCH, "viewer")
    assert all(said in page for said in ("the draft", "model is scripted", "the operator role"))
    assert "did you mean 'desk'" in workshop.read(f"{BENCH}?name=dezk", status=404)


def test_the_form_turns_text_into_values(workshop):
    typed = {
        "name": "007",
        "count": " 3 ",
        "price": ".5",
        "rush": "false",
        "size": "2",
        "codes": "1\r\n\r\n2",
        "days": ['"mon"', '"tue"'],
    }
    job = start(workshop, {"name": "echo"} | {f"field.{key}": one for key, one in typed.items()})
    assert workshop.answer_of(job) == {
        "name": "007",
        "count": 3,
        "price": 0.5,
        "rush": False,
        "size": 2,
        "codes": [1, 2],
        "days": ["mon", "tue"],
    }
    sparse = {"name": "echo", "field.name": "a", "field.count": "1", "field.price": ""}
    assert workshop.answer_of(start(workshop, sparse)) == {"name": "a", "count": 1}
    as_json = sparse | {"as": "json", "json": '{"name": "b", "count": 2}'}
    assert workshop.answer_of(start(workshop, as_json)) == {"name": "b", "count": 2}


def test_what_does_not_fit_is_said_and_stays_typed(workshop):
    form = {"name": "echo", "field.name": HOSTILE, "field.count": "0", "field.price": "1,5"}
    refused = workshop.post(BENCH, form, status=400)
    for said in ("input.count: 0 is less than", "input.price: '1,5' is not of type", HOSTILE):
        assert said in text_of(refused)
    assert 'value="1,5"' in refused.text
    assert "<img" not in refused.text

    refused = workshop.post(BENCH, {"name": "echo", "as": "json", "json": "{\n  oops}"}, status=400)
    assert "The input is not valid JSON at line 2" in text_of(refused)
    assert 'value="json" checked' in refused.text
    assert "{\n  oops}</textarea>" in refused.text
    assert "input is empty" in text_of(workshop.post(BENCH, {"name": "desk"}, status=400))
    assert workshop.call("job.list")["total"] == 0


def test_a_next_turn_goes_on_in_the_conversation(workshop):
    first = start(workshop, {"name": "desk", "text": "hello"}, "operator")
    workshop.rested(first)
    page = workshop.get(f"{BENCH}?job={first}", "operator")
    assert "Input hello Answer Hello." in text_of(page)
    conversation = re.search(r'name="conversation" value="([^"]+)"', page.text)[1]

    again = {"name": "desk", "text": "again"}
    second = start(workshop, again | {"conversation": conversation}, "operator")
    assert workshop.answer_of(second) == "Hello again."
    assert workshop.answer_of(start(workshop, again)) == "Hello."
    assert "Next turn" not in workshop.read(f"{BENCH}?job={first}")
    assert "Hello" not in workshop.read(f"{BENCH}?job={second}", "admin")
    assert f'href="/studio/keep/{second}"' in workshop.get(f"{BENCH}?job={second}").text


def test_polling_shows_shape_only_and_cancel_ends_the_job(workshop):
    job = workshop.run("desk", "refund PRIVATE")
    looks = workshop.looks()
    polled = workshop.get(f"{BENCH}/progress/{job}")
    assert "shop.refund Waiting" in text_of(polled)
    assert "PRIVATE" not in polled.text
    assert workshop.looks() == looks

    here = f"{BENCH}?job={job}"
    assert workshop.post(f"/studio/cancel/{job}", {"then": here}).headers["location"] == here
    page = workshop.read(here)
    assert all(said in page for said in ("Cancelled", "shop.refund Not run", "Withdrawn"))
    assert "has ended" in text_of(workshop.post(f"/studio/cancel/{job}", {}, status=409))


def test_a_broken_plugin_says_what_is_wrong_and_loses_nothing(workshop):
    job = workshop.run("desk", "hello")
    workshop.greenroom.write("agents/bad.yaml", "model: scripted\ntols: []\n")
    page = workshop.read(f"{BENCH}?job={job}", status=400)
    assert all(said in page for said in ("agents/bad.yaml:2", "'tools'", "Answer Hello."))
    refused = workshop.post(BENCH, {"name": "desk", "text": "my long request"}, status=400)
    assert "my long request" in text_of(refused)


def test_an_empty_bench_says_what_fills_it(tokens, edge):
    assert "greenroom demo" in text_of(edge.send("GET", BENCH, tokens["chief"]))


def test_an_unknown_price_is_not_zero(greenroom, tokens):
    greenroom.write("agents/own.yaml", "model: openai-chat:home-made")
    greenroom.write("agents/paid.yaml", "model: openai-chat:x\nprice: {input: 100, output: 500}")
    with (
        Provider(["Hi.", "Hi."]) as provider,
        RunningEdge(greenroom.folder, **provider.environment) as edge,
    ):
        workshop = Workshop(greenroom, tokens, edge)
        for name, cost in (("own", "Unknown"), ("paid", "$0.0200")):
            job = workshop.run(name, "hello")
            for address in (f"{BENCH}?job={job}", f"/studio/debug/{job}"):
                assert f"Tokens in 100 Tokens out 20 Cost {cost}" in workshop.read(address)
