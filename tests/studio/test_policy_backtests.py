"""Starting a backtest, and its report."""

import re

import pytest

from tests.studio.policy_desk import Desk, open_shop, words
from tests.support import chat


@pytest.fixture
def desk(edge, tokens):
    return Desk(edge, tokens["chief"])


def changed_in(page):
    return re.findall(r'href="/studio/debug/([^?"]+)\?step=', page)


def test_a_report_gives_its_coverage_first_then_totals_and_jobs(greenroom, desk, edge, tokens):
    open_shop(greenroom, chat(("refund", "{not json"), id="unread"))
    said = words(desk.post("/backtests"))
    in_order = [
        "Self-check Not measured",
        "Coverage 5 of 6 jobs decided again, 1 left out",
        "Left out 1 job, such as unread: a rule needs arguments",
        "3 of 5 jobs would change (60%): 3 stricter. Money in those calls: 420.",
        "The present policy, against no policy at all",
        "1 change came from a condition’s error",
        "large Ask refund when args.amount > 100 3 0 3 0 1 420",
        "till 3 0 3 0 1 420",
        "Changed jobs 3",
        "The policy that was tried",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), said), said
    row = "refund-300 Step 4 · till refund Allow → becomes Ask large"
    assert f"{row} 300" in said and "large Error in" in said

    without_content = words(Desk(edge, tokens["admin"]).get(desk.path))
    assert row in without_content and f"{row} 300" not in without_content


def test_changed_jobs_are_filtered_and_paged_in_the_address(greenroom, desk):
    unnamed = [chat("delete_order", id=f"gone-{number}") for number in range(52)]
    open_shop(greenroom, *unnamed, policy="rules: [{id: stop, match: ship, action: deny}]")
    greenroom("catalog", "confirm", "delete_order", "--class", "destructive")
    greenroom("catalog", "confirm", "refund", "--class", "write")
    first = desk.post("/backtests")
    report = desk.path
    assert len(changed_in(first)) == 50 and f'{report}?offset=50"' in first
    assert len({*changed_in(first), *changed_in(desk.get(f"{report}?offset=50"))}) == 53
    assert changed_in(desk.get(f"{report}?rule=stop")) == ["shipment"]
    assert changed_in(desk.get(f"{report}?agent=depot")) == ["shipment"]
    assert "Changed jobs 52" in words(desk.get(f"{report}?rule=(none)&agent=(none)"))
    assert "No changed job fits" in desk.get(f"{report}?rule=stop&agent=(none)")


def test_a_shadow_rule_is_tried_and_its_report_listed_and_deleted(greenroom, desk):
    open_shop(greenroom)
    assert changed_in(desk.post("/backtests", promote="watched", agent="till")) == []
    assert changed_in(desk.post("/backtests", promote="watched")) == ["shipment"]
    report = desk.path
    assert report in desk.get("/backtests")
    assert "is enforced already" in desk.post("/backtests", 400, promote="large")
    assert 'value="soon" selected' in desk.post("/backtests", 400, since="soon")

    listed = desk.post(report)
    assert "Deleted the report" in listed and report not in listed
    desk.get(report, 404)
