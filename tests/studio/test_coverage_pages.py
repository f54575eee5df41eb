"""The dashboard, the coverage page, the agent map and a capability's page."""

from urllib.parse import quote

from playwright.sync_api import expect

from greenroom.core.figures import percent
from tests.studio.shop import HOSTILE, as_user, open_shop
from tests.support import chat

PAGES = [
    "/studio",
    "/studio/coverage",
    "/studio/map",
    "/studio/capability/Look-ups",
    "/studio/queue",
    "/studio/queue?job=ship-0",
]


def addresses(scope):
    links = scope.locator("a.button").all()
    return {link.inner_text(): link.get_attribute("href") for link in links}


def test_empty_pages_say_how_to_fill_them(edge, page):
    main = page.locator("main")
    expect(main).to_contain_text(f"{edge.url}/v1/traces")
    expect(main).to_contain_text("greenroom token add --traces-only")
    for address in ("/studio", "/studio/coverage", "/studio/map", "/studio/queue"):
        page.goto(address)
        expect(main).to_contain_text("greenroom import FILE")


def test_each_gap_offers_its_actions_under_the_filters(greenroom, tokens, page):
    open_shop(greenroom)
    greenroom("keep", "ship-0", "--yes")
    page.goto("/studio")
    expect(page.locator(".ring")).to_have_text(percent(greenroom.score()))
    expect(page.locator(".dashboard-job")).to_have_count(5)

    page.goto("/studio/coverage")
    (mode,) = greenroom.json("coverage")["failure_modes"]
    expect(page.locator("#failures")).to_contain_text("Test has no checks")
    assert addresses(page.locator("#failures")) == {
        "Add checks": f"/studio/case/{mode['cases'][0]}",
        "Debug": "/studio/debug/ship-0",
    }

    page.get_by_label("Agent").select_option("till")
    page.get_by_label("Count").select_option("trace")
    page.get_by_role("button", name="Apply").click()
    report = greenroom.json("coverage", "--agent", "till", "--by", "trace")
    expect(page.locator(".ring")).to_have_text(percent(report["score"]))
    (gap,) = report["untested_paths"]
    assert addresses(page.locator("#untested")) == {
        "Review a job": f"/studio/queue?job={gap['example']}&agent=till&by=trace",
        "Debug": f"/studio/debug/{gap['example']}",
        "Write a case": "/studio/cases/new?calls=refund_order&agent=till",
    }
    as_user(page, tokens["viewer"])
    page.reload()
    assert list(addresses(page.locator("#untested"))) == ["Review a job", "Debug"]

    page.goto("/studio/coverage?agent=nobody")
    expect(page.locator("main")).to_contain_text("No job matches these filters")
    assert page.goto("/studio/coverage?since=lately").status == 400


def test_content_is_shown_only_to_those_who_may_see_it(greenroom, tokens, edge):
    open_shop(greenroom)

    def quoting(user):
        replies = {address: edge.send("GET", address, tokens[user]) for address in PAGES}
        assert {reply.status_code for reply in replies.values()} == {200}
        return [address for address, reply in replies.items() if "PRIVATE" in reply.text]

    def looks():
        entries = greenroom.json("audit", "list", "--limit", "1000")["entries"]
        return {one["details"]["route"] for one in entries if one["action"] == "content.view"}

    assert quoting("admin") == []
    shape = edge.call("review.show", tokens["admin"], job="ship-0")
    assert (shape["turns"], [flag["evidence"] for flag in shape["flags"]]) == ([], [""])
    assert looks() == set()
    assert quoting("reader") == [*PAGES[:2], *PAGES[4:]]
    assert looks() == {"job.list", "coverage.report", "review.queue", "review.show"}


def test_an_admin_sets_risk_and_confirms_or_clears_money(greenroom, tokens, edge, page):
    open_shop(greenroom)
    greenroom.write(
        "map.yaml", "# Ours\ncapabilities:\n  - name: Refunds\n    tools: [refund_order]\n"
    )

    def stored():
        row = greenroom.json("map")["capabilities"][0]
        return row["risk"], row["money"] and row["money"]["field"]

    def save():
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()

    page.goto("/studio/map")
    page.locator("svg a", has_text="Refunds").locator(".label").click()
    page.get_by_role("button", name="Confirm as money").click()
    expect(page.locator(".facts")).to_contain_text("120 of 120")
    assert stored() == ("medium", "amount")

    page.locator("[name=risk]").select_option("low")
    page.locator("select[name=money]").select_option("refund_order:items")
    save()
    assert stored() == ("low", "items")
    expect(page.get_by_role("status")).to_contain_text(f"Coverage is {percent(greenroom.score())}")

    page.locator("select[name=money]").select_option("")
    save()
    assert stored() == ("low", None)
    assert (greenroom.folder / "map.yaml").read_text().startswith("# Ours\n")

    address, form = "/studio/capability/Refunds", {"risk": "high", "money": "refund_order:amont"}
    mistaken = edge.send("POST", address, tokens["chief"], data=form)
    assert mistaken.status_code == 400
    assert "did you mean" in mistaken.text
    assert '<option value="high" selected>' in mistaken.text
    assert edge.send("POST", address, tokens["keeper"], data={"risk": "high"}).status_code == 403
    assert stored() == ("low", None)
    assert 'name="risk"' not in edge.send("GET", address, tokens["keeper"]).text
    assert edge.send("GET", "/studio/capability/Refund", tokens["admin"]).status_code == 404


def test_hostile_names_stay_text_and_their_links_work(greenroom, page):
    job = chat(f"delete_{HOSTILE}", id=HOSTILE, agent=HOSTILE, request=HOSTILE, answer=HOSTILE)
    open_shop(greenroom, job)
    greenroom("map", "set", HOSTILE, "--tool", f"delete_{HOSTILE}")
    part = quote(HOSTILE, safe="")
    for address in (*PAGES, f"/studio/capability/{part}", f"/studio/keep/{part}"):
        assert page.goto(address).status == 200
        assert page.locator("main img").count() == 0

    page.goto("/studio/map")
    page.locator("svg a", has_text="<img").locator(".label").click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    page.get_by_role("link", name="Review a job").first.click()
    expect(page.locator(".queue-said")).to_have_text([HOSTILE, HOSTILE])
    page.get_by_role("link", name="Approve").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    assert set(started.value.suggested_filename) <= set("abcdefghijklmnopqrstuvwxyz0123456789-.")
