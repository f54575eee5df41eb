import pytest
from playwright.sync_api import expect

from tests.edge import RunningEdge
from tests.evals.comparing.traffic import MODEL, clerk, load_shop
from tests.provider import Provider


@pytest.fixture
def edge(greenroom, no_keys):
    load_shop(greenroom)
    with Provider(clerk) as provider, RunningEdge(greenroom.folder, **provider.environment) as edge:
        yield edge


def test_a_prompt_is_tried_on_traffic_and_a_mistake_keeps_it(page):
    page.get_by_role("link", name="Compare on traffic").click()
    page.get_by_label("The draft’s instructions").fill("Refund half. <b>Search</b> first.")
    page.get_by_label("The draft’s model").fill("gpt-4o")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("names no provider")).to_be_visible()
    page.get_by_label("The draft’s model").fill(MODEL)
    page.get_by_role("button", name="Compare").click()
    verdict = page.locator("#verdict")
    expect(verdict).to_contain_text("in 3 of 8 jobs, which moved 120", timeout=90_000)
    expect(page.locator("#change")).to_contain_text("amount is 20, not 40; money 40 → 20")
    expect(page.locator("#read")).to_contain_text("5 of 5: calls search_orders")
