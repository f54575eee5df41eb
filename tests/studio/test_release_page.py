"""Release, and verifying a sealed report, in a browser."""

import re

from playwright.sync_api import expect

from tests.app.releasing.mutating import edit
from tests.app.releasing.shipping import ASK_BIG, JOBS, Shipping
from tests.authoring.corpus.fixtures import SmallCorpus


def upload(page, files):
    page.goto("/studio/verify")
    page.get_by_label("The report's files").set_input_files(list(files))
    page.get_by_role("button", name="Verify").click()


def test_a_check_runs_with_progress_and_its_files_verify_until_one_is_edited(greenroom, page):
    ship, held = Shipping(greenroom), greenroom.folder / "shop.py"
    greenroom.load(*JOBS)
    ship.asks(quality_coverage=99, policy=greenroom.write("new.yaml", ASK_BIG))
    held.write_text(f"{held.read_text()}\nwhile not Path('go').exists():\n    time.sleep(0.01)\n")
    page.goto("/studio/release")
    expect(page.get_by_text("No release is checked yet")).to_be_visible()
    page.get_by_role("button", name="Run a check").click()
    expect(page.get_by_text("Check 1 of 9: Files and sources")).to_be_visible(timeout=30_000)
    greenroom.write("go", "")
    expect(page.locator("#release-headline")).to_have_text("Blocked", timeout=60_000)
    expect(page.locator("#check-quality_coverage")).to_contain_text("below 99%")
    expect(page.get_by_role("link", name="The backtest's jobs")).to_be_visible()
    for link in page.get_by_role("link", name=re.compile(r"^release\.")).all():
        with page.expect_download() as download:
            link.click()
        download.value.save_as(ship.file.with_name(download.value.suggested_filename))
    assert set(ship.verify().values()) == {"passed"}

    ship.asks()
    page.goto("/studio/release")
    expect(page.locator("#release-headline")).to_have_text("Blocked")
    expect(page.get_by_text("The revision has changed since this check")).to_be_visible()
    upload(page, ship.file.parent.iterdir())
    expect(page.locator("#verification")).to_contain_text("is the report that was sealed")
    expect(page.locator("#release-headline")).to_have_text("Blocked")
    edit(ship.file, lambda report: report.update(verdict="passed"))
    upload(page, ship.file.parent.iterdir())
    expect(page.locator("#flaws")).to_contain_text('it says "passed", but the rows give "blocked"')
    expect(page.locator("#release-headline")).to_have_count(0)


def test_a_report_of_another_kind_is_verified_and_read(greenroom, page):
    corpus = SmallCorpus(greenroom)
    corpus.add("open-ticket")
    corpus("scorecard", "--out", "card")
    upload(page, (greenroom.folder / "card").iterdir())
    expect(page.get_by_text("A digest is no signature")).to_be_visible()
    expect(page.locator("#report")).to_contain_text("Corpus scorecard")
    upload(page, [greenroom.folder / "card/scorecard.json"])
    expect(page.locator("#verification")).to_contain_text("there is no such file beside")
