import re

import pytest
from playwright.sync_api import expect

from tests.support import chat

HOSTILE = "<img src=x onerror=alert(1)>"
START = 1_770_000_000 * 10**9


def tool(name, second=None, **more):
    began = {} if second is None else {"started_at": START + second * 10**9}
    return {"kind": "tool", "name": name, **began, **more}


def store(edge, token, job_id, steps, **job):
    content = {"steps": [{"input": {"secret": step["name"]}} for step in steps], "messages": []}
    record = {"job": {"id": job_id, "steps": steps, **job}, "content": content}
    assert edge.call("job.import", token, jobs=[{"record": record}])["imported"] == 1


def looks(greenroom):
    entries = greenroom.json("audit", "list", "--action", "content.view")["entries"]
    details = (entry["details"] for entry in entries)
    return [one.get("step", "job") for one in details if one["route"] in ("job.step", "job.show")]


@pytest.fixture
def refund(greenroom):
    calls = [("get_order", {"id": HOSTILE}, "x" * 5000 + "END"), ("refund", {}, "Error: too late")]
    greenroom.load(chat(*calls, id="a/b c", request="My private words", answer="Sorry."))
    return "/studio/debug/a%2Fb%20c"


def test_keys_move_and_each_look_is_one_entry(greenroom, refund, page):
    detail = page.locator("#detail")
    page.goto(refund)
    page.keyboard.type("jjk")
    expect(detail.locator("h2")).to_have_text("get_order")
    assert page.url.endswith(f"{refund}?step=1")
    assert looks(greenroom) == []

    page.keyboard.press("Enter")
    expect(detail.locator(".debug-fields dd")).to_have_text(HOSTILE)
    expect(detail.locator(".debug-readable")).not_to_contain_text("END")
    detail.get_by_role("link", name="Show all").click()
    expect(detail.locator(".debug-readable")).to_contain_text("END")
    detail.get_by_text("Raw JSON").click()
    expect(detail.locator(".debug-raw")).to_be_visible()
    expect(detail.locator(".debug-readable")).to_be_hidden()

    page.locator(".debug-row").nth(3).click()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(detail.locator(".debug-readable .debug-text")).to_have_text(
        ["Error: too late", "Sorry."]
    )

    page.get_by_role("link", name="The job’s input and answer").press("Enter")
    expect(page.locator("#job-content")).to_contain_text("My private words")
    expect(page.locator("#job-content")).to_contain_text("refund failed: Error: too late")
    page.get_by_role("link", name="Go to step 4").click()
    expect(detail.locator("header .status")).to_have_text("Failed")
    page.get_by_role("link", name="Erase").press("Enter")
    expect(page.locator("h1")).to_have_text("Erase this job?")
    assert looks(greenroom) == [1, 1, 4, "job"]


def test_a_late_reply_does_not_appear_under_another_step(refund, page):
    held = []
    page.route(re.compile(r"/look/.*step=0"), lambda route: held.append(route))
    page.goto(refund)
    page.get_by_label("Show content as I step").check()
    page.keyboard.press("j")
    expect(page.locator(".debug-fields dd")).to_have_text(HOSTILE)
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.locator("#detail")).not_to_contain_text("My private words")
    page.reload()
    expect(page.get_by_label("Show content as I step")).to_be_checked()
    expect(page.locator(".debug-fields dd")).to_have_text(HOSTILE)


def test_a_look_that_fails_says_why_and_can_be_tried_again(greenroom, refund, page):
    page.goto(refund)
    page.route(re.compile("/look/"), lambda route: route.abort())
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The edge did not answer")
    page.unroute_all()
    greenroom("job", "erase", "a/b c", "--yes")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("There is no job 'a/b c'.")


def test_links_do_it_all_with_no_script_and_only_with_content(refund, tokens, edge, browser):
    headers = {"Authorization": f"Bearer {tokens['reader']}"}
    with browser.new_context(java_script_enabled=False, extra_http_headers=headers) as context:
        page = context.new_page()
        page.goto(edge.url + refund)
        page.get_by_role("link", name="Show input and output").click()
        expect(page.locator(".debug-readable")).to_contain_text("My private words")
        page.get_by_label("Show content as I step").check()
        page.get_by_role("button", name="Apply").click()
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".debug-fields dd")).to_have_text(HOSTILE)
        page.get_by_role("link", name="The job’s input and answer").click()
        expect(page.locator("#job-content")).to_contain_text("Sorry.")

    for query in ("", "?show=job", "?step=3&show=each&whole=true"):
        shape = edge.send("GET", refund + query, tokens["admin"]).text
        assert "shape only" in shape
        assert not re.search("private|onerror|too late|Sorry", shape)
    assert edge.send("GET", "/studio/look/a%2Fb%20c", tokens["admin"]).status_code == 403
    assert edge.send("GET", refund + "?step=5", tokens["reader"]).status_code == 404
    assert edge.send("GET", "/studio/look/a%2Fb%20c?step=5", tokens["reader"]).status_code == 404
    offered = {
        name: re.findall(r'href="/studio/(erase|keep)/', edge.send("GET", refund, token).text)
        for name, token in tokens.items()
    }
    assert {name: links for name, links in offered.items() if links} == {
        "keeper": ["keep"],
        "admin": ["erase"],
        "chief": ["erase", "keep"],
    }


def test_steps_nest_in_the_order_they_began_and_lead_to_related_jobs(tokens, edge, page):
    steps = [
        tool("last", 9, unanswered=True),
        tool("delegate", 1),
        tool("beside", 2, kind="child", child="kid/1"),
        tool("inner", 3, parent=1, agent="helper", input_tokens=1200, cost=0.25),
        tool("innermost", 4, parent=3),
    ]
    store(edge, tokens["operator"], "top", steps, started_at=START, conversation="talk")
    store(edge, tokens["operator"], "later", [], started_at=START + 1, conversation="talk")
    ring = [tool("one", parent=1), tool("two", parent=0)]
    store(edge, tokens["operator"], "kid/1", ring, parent="top")

    page.goto("/studio/debug/top")
    names = page.locator(".debug-row bdi")
    expect(names).to_have_text(["delegate", "inner", "innermost", "beside", "last"])
    expect(page.locator(".debug-depth-1")).to_contain_text("1,200 in, ? out · cost 0.2500")
    expect(page.locator(".debug-row").last).to_contain_text("Unanswered")
    bars = [bar.get_attribute("x") for bar in page.locator(".debug-row .fill").all()]
    assert bars == ["0.0%", "25.0%", "37.5%", "12.5%", "99.0%"]
    page.keyboard.type("jj")
    expect(page.locator("#detail .debug-chain a")).to_have_text(["delegate", "inner"])
    page.keyboard.press("j")
    page.get_by_role("link", name="Open the child job").click()
    expect(names).to_have_text(["one", "two"])
    page.get_by_label("Parent jobs").get_by_role("link").click()
    page.get_by_label("Jobs of the conversation").get_by_role("link", name="2").click()
    expect(page.locator("h1")).to_have_text("Job later")
    page.get_by_role("link", name="The job’s input and answer").click()
    expect(page.locator("#job-content")).to_contain_text("Not recorded.")


def test_a_job_of_100_000_steps_is_shown_a_part_at_a_time(tokens, edge, page):
    store(edge, tokens["operator"], "long", [tool(f"get_{n % 7}", n) for n in range(100_000)])
    assert len(page.goto("/studio/debug/long?step=199").body()) < 500_000
    page.keyboard.press("j")
    expect(page.locator(".debug-row").first).to_have_attribute("data-step", "200", timeout=30_000)
    page.get_by_label("Go to the step").fill("100000")
    page.keyboard.press("Enter")
    current = page.locator(".debug-row[aria-current]")
    expect(current).to_have_attribute("data-step", "99999", timeout=30_000)
    expect(current).to_be_in_viewport()
