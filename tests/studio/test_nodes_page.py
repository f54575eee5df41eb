from playwright.sync_api import expect

from tests.evals.comparing.traffic import load_shop
from tests.reported_nodes import report_node


def test_from_no_node_to_its_pool_and_what_it_offers(greenroom, page):
    page.goto("/studio")
    page.get_by_role("link", name="Nodes").click()
    expect(page.locator(".nothing")).to_contain_text("greenroom node --pool dev")

    failures = {"lab": "no <b>torch</b>"}
    report_node(greenroom.folder, "a", ago=-3600, tools=[{"name": "print"}], failures=failures)
    report_node(greenroom.folder, "b", ago=-3600, running=2)
    report_node(greenroom.folder, "c", "gpu", ago=60)
    page.get_by_role("link", name="Refresh").click()
    expect(page.get_by_role("heading", name="2 nodes up in 1 pool, 1 silent")).to_be_visible()
    expect(page.locator("#pool-dev")).to_contain_text("no <b>torch</b>")
    expect(page.locator("#pool-dev")).to_contain_text("2 of 64")
    expect(page.locator("#pool-gpu")).to_contain_text("greenroom node --pool gpu")

    page.get_by_role("link", name="catalog", exact=True).click()
    expect(page.locator("#catalog")).to_contain_text("it is on only 1 of the 2 nodes of dev")

    page.goto("/studio/compare-traffic")
    expect(page.locator(".nothing")).to_contain_text("greenroom import FILE")
    load_shop(greenroom)
    page.reload()
    expect(page.get_by_label("Run on").locator("option")).to_have_text(
        ["This edge", "Pool dev (2 nodes)"]
    )
    page.get_by_label("Run on").select_option("dev")
    page.get_by_label("The draft’s model").fill("openai-chat:gpt-4o")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a Temporal server")
    expect(page.get_by_label("Run on")).to_have_value("dev")
