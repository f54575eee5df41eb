from playwright.sync_api import expect

from tests.support import chat

SUBJECT = '"><b>customer 7'


def stored(greenroom):
    return sorted(job["id"] for job in greenroom.json("job", "list")["jobs"])


def test_nothing_is_erased_until_it_is_confirmed(greenroom, tokens, edge, page):
    greenroom.load(
        chat(id="job-1"),
        chat(id="job-10"),
        chat(id="old", started_at="2020-01-01T00:00:00Z"),
        chat(id="theirs", subject=SUBJECT),
    )
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))

    page.goto("/studio/erase/job-1")
    assert stored(greenroom) == ["job-1", "job-10", "old", "theirs"]
    page.get_by_role("button", name="Erase 1 job").click()
    expect(page.get_by_role("status")).to_have_text("Erased 1 job.")
    assert edge.send("POST", "/studio/erase/job-1", tokens["admin"]).status_code == 404

    page.goto("/studio/people/retention")
    page.get_by_label("Days to keep").fill("soon")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("a whole number")
    expect(page.get_by_label("Days to keep")).to_have_value("soon")
    page.get_by_label("Days to keep").fill("30")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Keep jobs for 30 days?")
    assert stored(greenroom) == ["job-10", "old", "theirs"]
    page.get_by_role("button", name="Set retention").click()
    expect(page.locator("h2").first).to_have_text("Jobs are kept for 30 days")
    page.get_by_label("Days to keep").fill("")
    page.keyboard.press("Enter")
    expect(page.locator("h2").first).to_have_text("Jobs are kept for ever")

    page.get_by_label("Data subject").fill("customer 8")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No job has that data subject")
    page.get_by_label("Data subject").fill(SUBJECT)
    page.keyboard.press("Enter")
    expect(page.locator("main bdi")).to_have_text(SUBJECT)
    assert stored(greenroom) == ["job-10", "theirs"]
    page.get_by_role("button", name="Erase 1 job").click()
    expect(page.get_by_role("status")).to_have_text("Erased 1 job.")
    assert stored(greenroom) == ["job-10"]
    assert [address for address in addresses if "customer" in address] == []
