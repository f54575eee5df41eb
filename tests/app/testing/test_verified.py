import json

import pytest

from greenroom.app.coverage.reporting import CoverageRequest, report_coverage
from greenroom.app.opening import open_context
from tests.app.testing.desk import case
from tests.support import chat

RESULTS = ".greenroom/test-results.json"
LOOKS = case("looks", "look", {"calls": "shop.lookup"}, {"python": "checks.py:fine"})
REFUNDS = case("refunds", "refund 5", {"calls": "shop.refund"})


@pytest.fixture
def plugin(desk):
    write = desk.greenroom.write
    jobs = [("shop.lookup", {}), ("shop.refund", {"amount": 5})]
    desk.greenroom.load(*(chat(call, id=call[0], agent="support") for call in jobs))
    write("checks.py", "def fine(job):\n    return True\n")
    write("rates.py", "TAX = 1\n")
    write("unused.py", "def idle():\n    return 1\n")
    desk.edit("shop.py", "import os, time", "import os, time, rates")
    desk.edit("tools.yaml", "{shop:", "{idle: {python: unused.py}, shop:")
    desk.agent("other")
    desk.policy({"match": "shop.refund", "action": "allow"})
    desk.cases(LOOKS, REFUNDS)
    return desk


def verified(plugin, *words):
    found = plugin.greenroom.json("coverage", *words)
    return found["verified"], found["verified_cases"]


def test_it_is_not_measured_before_any_test(plugin):
    assert verified(plugin) == (None, None)
    said = plugin.greenroom("coverage", "--min-verified", "0", code=1).stderr
    assert "not measured" in said
    assert "greenroom test" in said


def test_runs_are_merged_and_it_is_the_score_of_the_cases_that_passed(plugin):
    plugin.cases(LOOKS)
    alone = plugin.greenroom.score()
    plugin.cases(LOOKS, REFUNDS)
    plugin.greenroom("test", "looks")
    assert 0 < alone < 1
    assert verified(plugin) == (alone, 1)
    plugin.greenroom("coverage", "--min", "100", "--min-verified", "100", code=1)
    plugin.greenroom("test", "refunds")
    assert "Verified 100%" in plugin.greenroom("coverage", "--min-verified", "100").stdout


def test_a_case_that_fails_covers_and_is_not_verified(plugin):
    plugin.greenroom("test")
    plugin.cases(LOOKS, {**REFUNDS, "input": "hello"})
    plugin.greenroom("test", code=1)
    assert (plugin.greenroom.score(), verified(plugin)[1]) == (1, 1)


def test_paths_a_profile_and_the_page_have_it_too(plugin):
    plugin.greenroom("test")
    plugin.greenroom("coverage", "export")
    assert verified(plugin, "traces.jsonl") == verified(plugin, "evals/profile.json") == (1, 2)
    page = plugin.greenroom("coverage", "--html", "-").stdout
    assert "Verified by passing tests</dt><dd>100%" in page


@pytest.mark.parametrize(
    ("file", "old", "new", "left"),
    [
        ("agents/support.yaml", "You are", "Be", 0),
        ("agents/support.yaml", "model", "modle", 0),
        ("tools.yaml", "destructive", "write", 0),
        ("rates.py", "1", "2", 0),
        ("evals/policy.yaml", "allow", "deny", 0),
        ("evals/cassettes/refunds.json", "Refunded", "Kept", 1),
        ("evals/cases/all.json", "refund 5", "refund 6", 1),
        ("checks.py", "True", "False", 1),
        ("checks.py", "True", "(", 1),
        ("evals/cases/all.json", "\n", "\n\n", 2),
        ("agents/other.yaml", "You are", "Be", 2),
        ("unused.py", "1", "2", 2),
    ],
)
def test_an_edit_unverifies_only_the_cases_that_rest_on_it(plugin, file, old, new, left):
    plugin.greenroom("test", "--record")
    plugin.edit(file, old, new)
    assert verified(plugin)[1] == left


def test_coverage_runs_none_of_the_plugins_code(plugin):
    mark = plugin.greenroom.folder / "imported"
    plugin.greenroom.write("rates.py", f"open({str(mark)!r}, 'w').close()\n")
    plugin.greenroom("test")
    mark.unlink()
    assert verified(plugin) == (1, 2)
    assert not mark.exists()


def test_a_remembered_measurement_notices_a_test_and_an_edit(plugin):
    with open_context(plugin.greenroom.folder) as context:

        def seen():
            return report_coverage(context, CoverageRequest(may_lag=True)).verified

        assert seen() is None
        plugin.greenroom("test")
        assert seen() == 1
        plugin.edit("agents/support.yaml", "You are", "Be")
        assert seen() == 0


def test_the_file_has_no_content_and_git_ignores_it(desk):
    desk.cases(case("one", "a private word", {"contains": "another word"}), case("gone"))
    desk.greenroom("test", code=1)
    desk.cases(case("one", "a private word", {"contains": "another word"}))
    desk.greenroom("test", code=1)
    assert json.loads((desk.greenroom.folder / RESULTS).read_text()) == {
        "format": "greenroom.test-results.v1",
        "cases": {"one": {"outcome": "failed", "target": "support"}},
    }
    assert (desk.greenroom.folder / ".greenroom/.gitignore").read_text() == "*\n"


def test_a_damaged_file_is_as_none_until_the_next_test(plugin):
    plugin.greenroom.write(RESULTS, b'{"format": \xff')
    assert verified(plugin) == (None, None)
    plugin.greenroom("test")
    assert verified(plugin) == (1, 2)


def test_a_file_that_cannot_be_written_fails_no_test(plugin):
    (plugin.greenroom.folder / RESULTS).mkdir()
    assert "do not count for `verified`" in plugin.greenroom("test").stdout
