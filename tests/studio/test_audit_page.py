from playwright.sync_api import expect

from tests.support import chat

JOB = "=<b>1/2"


def test_the_trail_is_read_verified_and_downloaded(greenroom, tokens, edge, page):
    greenroom.load(chat(id=JOB))
    for _ in range(51):
        edge.call("job.step", tokens["reader"], job=JOB, step=0)

    page.goto("/studio/audit")
    newest = greenroom.json("audit", "verify")["entries"]
    numbers = page.locator("tbody td:first-child")
    expect(numbers).to_have_text([str(newest - back) for back in range(50)])
    page.get_by_label("Who").fill("reader")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Older").click()
    expect(numbers).to_have_text([str(newest - 50)])
    expect(page.locator(".audit-details")).to_have_text(f"{JOB} route job.step step 1")
    page.get_by_role("link", name=JOB).click()
    expect(page.locator("h1")).to_have_text(f"Job {JOB}")

    page.goto("/studio/audit")
    page.get_by_role("link", name="Verify").click()
    head = page.locator("#head").inner_text()
    assert head == greenroom.json("audit", "verify")["head"]
    for saved, said in (
        (head, "The saved head is among them"),
        (f"{newest}:{'0' * 64}", "the trail was rewritten"),
        ("yesterday's", "That is not a saved head"),
    ):
        page.get_by_label("A saved head").fill(saved)
        page.get_by_role("button", name="Verify against it").click()
        expect(page.locator("main")).to_contain_text(said)

    for form in ("jsonl", "csv"):
        reply = edge.send("GET", f"/studio/audit/download?format={form}", tokens["reader"])
        greenroom("audit", "export", "--format", form, "--out", f"trail.{form}")
        assert reply.content == (greenroom.folder / f"trail.{form}").read_bytes()
    assert f",'{JOB}," in reply.text
