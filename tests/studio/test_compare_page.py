import threading

import pytest
from playwright.sync_api import expect

from tests.edge import RunningEdge
from tests.evals.comparing.shop import Counter, as_instructed, case
from tests.provider import Provider

PATIENCE = 60_000


@pytest.fixture
def shop(greenroom):
    with Provider(as_instructed) as provider:
        shop = Counter(greenroom, provider)
        shop.cases(case("refund <i>1</i>"), case("look-1"), case("look-2"))
        greenroom("plugin", "save")
        yield shop


@pytest.fixture
def edge(greenroom, shop):
    with RunningEdge(greenroom.folder, **shop.provider.environment) as running:
        yield running


def test_from_an_edit_to_the_verdict_and_the_answer_of_a_case(shop, page):
    shop.agent(instructions="Never refund.")
    page.goto("/studio")
    page.get_by_role("link", name="Compare draft").click()
    page.get_by_label("Runs of each case").fill("2")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#verdict h2")).to_have_text(
        "Inconclusive, and 1 case regressed", timeout=PATIENCE
    )
    expect(page.locator("#behaviour")).to_contain_text("shop.refund is no longer called in 1 of 3")
    expect(page.locator(".compare-grid tbody tr")).to_have_count(3)

    page.get_by_role("link", name="Different only").click()
    expect(page.locator(".compare-grid tbody bdi").first).to_have_text("refund <i>1</i>")
    expect(page.locator(".compare-grid tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Draft: 0 of 2 then 0 of 5").click()
    page.reload()
    assert "different=true" in page.url
    expect(page.locator("[data-side=baseline]")).to_contain_text("shop.refund attempted, not run")
    expect(page.locator("[data-side=draft]")).to_contain_text("Failed calls shop.refund")
    expect(page.locator("[data-side=draft] pre")).to_have_text("Done with refund <i>1</i>.")

    page.goto("/studio/compare")
    page.get_by_role("link", name="Inconclusive, and 1 case regressed").click()
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("status")).to_contain_text("Deleted the comparison")
    expect(page.locator(".compare-list")).to_have_count(0)
    assert shop.ledger == []


def test_stopping_keeps_what_was_measured(shop, page):
    let_go = threading.Event()

    def holding(request):
        if request.said == ["look-2"]:
            let_go.wait()
        return as_instructed(request)

    shop.provider.answers = holding
    try:
        page.goto("/studio/compare")
        expect(page.locator("main")).to_contain_text("The draft has no changes")
        page.get_by_role("button", name="Compare").click()
        expect(page.get_by_role("status")).to_contain_text("2 of 3 pairs", timeout=PATIENCE)
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#verdict h2")).to_have_text("Inconclusive (partial)", timeout=PATIENCE)
        expect(page.locator("#verdict")).to_contain_text("The same on all 2 cases")
    finally:
        let_go.set()


def test_a_mistake_keeps_what_was_typed(shop, page):
    page.goto("/studio/compare")
    page.get_by_label("Budget").fill("1e12")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("alert")).to_contain_text("budget")
    expect(page.get_by_label("Budget")).to_have_value("1e12")
