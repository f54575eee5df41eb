from playwright.sync_api import expect

from tests.studio.shop import as_user, open_shop, press


def selected(page):
    return page.locator(".queue-job header code").inner_text()


def test_keys_move_dismiss_restore_and_approve(greenroom, tokens, edge, page):
    open_shop(greenroom)

    def ranking():
        return [one["job"] for one in edge.call("review.queue", tokens["viewer"])["jobs"]]

    first, second = ranking()
    page.goto("/studio/queue")
    assert selected(page) == first
    for key, job in (("j", second), ("k", first), ("ArrowDown", second), ("ArrowUp", first)):
        press(page, key)
        assert selected(page) == job

    refund = next(job for job in (first, second) if job.startswith("refund"))
    page.goto(f"/studio/queue?job={refund}")
    page.get_by_label("Window").focus()
    page.keyboard.type("dja")
    page.locator("h1").click()
    assert (selected(page), ranking()) == (refund, [first, second])

    press(page, "d")
    assert refund not in ranking()
    assert selected(page).startswith("refund")
    assert selected(page) != refund
    press(page, "u")
    assert (selected(page), ranking()) == (refund, [first, second])
    press(page, "a")
    assert page.url == f"{edge.url}/studio/keep/{refund}"


def test_any_job_opens_with_the_controls_that_the_person_may_use(greenroom, tokens, page):
    open_shop(greenroom)
    controls = page.locator(".queue-job header .button")
    page.goto("/studio/queue?job=look-0")
    expect(page.locator(".queue-job")).to_contain_text("Not among the jobs that add most")
    expect(page.locator(".queue-said")).to_have_text(["PRIVATE where is it", "Done."])
    for user, labels in (
        ("keeper", ["Debug", "Dismiss d", "Approve a"]),
        ("operator", ["Debug", "Dismiss d"]),
        ("reader", ["Debug"]),
    ):
        as_user(page, tokens[user])
        page.reload()
        expect(controls).to_have_text(labels)

    assert page.goto("/studio/queue?job=gone").status == 404
    expect(page.get_by_role("alert")).to_contain_text("There is no job 'gone'")
    press(page, "j")
    expect(controls).to_have_text(["Debug"])
