from playwright.sync_api import expect

from greenroom.app.opening import open_context
from greenroom.runtime.node_waits import node_wait
from greenroom.store import pooled_runs, runs
from tests.edge import eventually
from tests.runtime.shop import Shop, refund


def test_the_debugger_shows_who_took_a_job_and_that_its_pool_has_no_node_now(greenroom, edge, page):
    job = Shop(greenroom).run_flow(refund())["id"]
    with open_context(greenroom.folder) as context, context.store().writing() as connection:
        entries, now = runs.entries_of(connection, job)[0], context.now()
        runs.write_entries(connection, job, [node_wait(entries, "dev", now, ("box-1", now))], ())
        pooled_runs.move(connection, job, "dev")
        runs.signal(connection, job)
    eventually(lambda: greenroom.json("job", "show", job)["problem"])

    page.goto(f"{edge.url}/studio/debug/{job}")
    page.get_by_role("link", name="pool dev").first.click()

    expect(page.locator(".debug-open")).to_contain_text("greenroom node --pool dev")
    expect(page.get_by_role("region", name="The selected step")).to_contain_text("box-1")
