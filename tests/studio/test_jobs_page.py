import re

import pytest
from playwright.sync_api import expect

from tests.support import chat

HOSTILE = "<img src=x onerror=alert(1)>\"'"


def listed(page):
    return page.locator(".jobs-open code").all_inner_texts()


def test_jobs_are_listed_filtered_and_reached_from_their_paths(greenroom, tokens, edge, page):
    page.goto("/studio/jobs")
    expect(page.locator(".nothing")).to_contain_text("greenroom import FILE")
    greenroom.load(
        *(chat("get_order", id=f"look-{number}", agent="desk") for number in range(52)),
        chat(id="talk", agent="desk"),
        chat("get_order", ("refund", {}, "Error: no"), id="a/b?c", request=HOSTILE, agent="till"),
    )
    greenroom.cases({"input": "Where is it?", "checks": [{"calls": "get_order"}]})

    page.reload()
    assert listed(page) == ["a/b?c", "talk", *(f"look-{n}" for n in range(51, 3, -1))]
    expect(page.locator(".jobs-open span").first).to_have_text(HOSTILE)
    expect(page.locator(".chip.changes")).to_have_text(["refund"])
    page.get_by_role("link", name="Older").click()
    assert listed(page) == ["look-3", "look-2", "look-1", "look-0"]

    page.get_by_label("Agent").select_option("till")
    page.get_by_role("button", name="Filter").click()
    assert listed(page) == ["a/b?c"]
    page.locator(".jobs-open").click()
    expect(page.locator("h1")).to_have_text("Job a/b?c")
    for query in ("functions=ref*", "flags=tool_error", "text=onerror", "agent=till&since=7d"):
        page.goto(f"/studio/jobs?{query}")
        assert listed(page) == ["a/b?c"]
    page.goto("/studio/jobs?status=failed")
    expect(page.locator(".empty")).to_have_text("No job matches these filters.")
    assert page.goto("/studio/jobs?since=soon&functions=refund").status == 400
    expect(page.get_by_label("Function")).to_have_value("refund")

    page.goto("/studio/jobs?view=paths")
    expect(page.locator("tbody .status")).to_have_text(["Tested", "Untested", "Untested"])
    for chip, jobs in (("no calls", ["talk"]), ("refund", ["a/b?c"])):
        page.goto("/studio/jobs?view=paths")
        page.locator("tr", has_text=chip).locator(".jobs-share").click()
        page.get_by_role("button", name="Filter").click()
        assert listed(page) == jobs

    shape = edge.send("GET", "/studio/jobs", tokens["viewer"]).text
    assert "look-51" in shape
    assert not re.search('onerror|Help me|name="text"', shape)
    assert edge.send("GET", "/studio/jobs?text=Help", tokens["viewer"]).status_code == 403


def test_a_search_says_that_it_was_partial_and_offers_all(greenroom, page):
    greenroom.load(chat(id="old", request="A needle"), *(chat(id=f"n{n}") for n in range(20_000)))
    page.goto("/studio/jobs?text=needle")
    assert listed(page) == []
    expect(page.locator(".notice")).to_contain_text("only the latest 20,000 jobs")
    page.get_by_role("link", name="Search all jobs").click()
    assert listed(page) == ["old"]
    expect(page.locator(".notice")).to_have_count(0)


@pytest.mark.parametrize("width", [1024, 1280])
def test_ids_that_differ_only_at_one_end_can_be_told_apart(greenroom, page, width):
    middle, request = "-support-prod-2026-12-30-run-", "My order arrived broken. " * 9
    ids = [f"{start}{middle}{end}" for start in ("eu", "us") for end in ("0017", "0018")]
    greenroom.load(*(chat(id=one, agent="support", request=request) for one in ids))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/studio/jobs")
    assert len(set(listed(page))) == len(ids)
    cut = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    assert page.locator(".jobs-open code").evaluate_all(cut) == 0
