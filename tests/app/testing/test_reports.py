from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.app.testing.desk import case

AWKWARD = "a\x00\x1b[31m\ufffe ]]> <b>&amp; ```\n```` \n# @all [x](http://x.test) |"


def junit(desk, *words, code=1):
    desk.greenroom("test", "--junit", "out/junit.xml", *words, code=code)
    return ElementTree.parse(desk.greenroom.folder / "out/junit.xml").getroot()


def tags(root):
    return {one.get("name"): [inner.tag for inner in one] for one in root.iter("testcase")}


def test_junit_gives_each_outcome_its_element_and_the_terminals_text(mixed):
    root = junit(mixed)
    assert tags(root) == {
        "passed": [],
        "failed": ["failure"],
        "stale": ["failure"],
        "errored": ["error"],
        "bare": ["skipped"],
    }
    totals = ("tests", "failures", "errors", "skipped")
    assert [[one.get(key) for key in totals] for one in (root, *root)] == [
        ["5", "2", "1", "1"],
        ["3", "1", "0", "1"],
        ["2", "1", "1", "0"],
    ]
    terminal = mixed.greenroom("test", code=1).stdout
    failed, stale = (failure.text for failure in root.iter("failure"))
    assert "- shop.refund" in failed
    assert "+ Be brief." in stale
    assert failed in terminal
    assert stale in terminal


def test_an_allowed_stale_case_is_no_failure_and_still_says_so(mixed):
    root = junit(mixed, "--allow-stale", "stale", code=0)
    assert (root.get("failures"), tags(root)) == ("0", {"stale": ["system-out"]})


def test_junit_is_valid_whatever_the_text(desk):
    desk.cases(case(AWKWARD, AWKWARD, {"contains": f"{AWKWARD}?"}))
    (name,) = tags(junit(desk))
    assert name == AWKWARD.replace("\x00\x1b", r"\x00\x1b").replace("\ufffe", r"\ufffe")


def test_users_text_stays_inside_code_blocks(desk):
    desk.policy({"match": "<i>*", "action": "deny", "when": "args.a == '```@all'"})
    desk.cases(case(AWKWARD, AWKWARD, {"contains": f"{AWKWARD}?"}))
    text = desk.greenroom("test", "--markdown", "-", "--min", "50", code=1).stdout
    tokens = MarkdownIt().parse(text)
    assert ["@all" in one.content for one in tokens if one.type == "fence"] == [True, True]
    assert not any("@all" in one.content for one in tokens if one.type != "fence")
    assert "## Greenroom: 0 passed, 1 failed" in text
    assert "**Failed:** policy-path coverage is 0%, below the minimum of 50%." in text


def test_markdown_fits_a_comment_and_says_what_it_left_out(desk):
    desk.cases(*(case(f"{n}-{'x' * 2000}", "hello", {"contains": "bye"}) for n in range(40)))
    desk.greenroom.write("summary.md", "")
    for _ in range(2):
        desk.greenroom("test", "--markdown", "summary.md", code=1)
    text = (desk.greenroom.folder / "summary.md").read_text()
    shown = text.count("FAILED")
    assert len(text) < 65_536
    assert text.endswith(f"There is no room here for {40 - shown} more cases.\n")


@pytest.mark.parametrize("option", ["--junit", "--markdown"])
def test_another_file_is_left_alone_and_the_results_are_still_shown(desk, option):
    desk.cases(case("one"))
    text = '<?xml version="1.0" encoding="UTF-8"?>\n<project/>'
    result = desk.greenroom("test", option, desk.greenroom.write("pom.xml", text), code=2)
    assert "1 passed" in result.stdout
    assert (desk.greenroom.folder / "pom.xml").read_text() == text


def test_two_reports_cannot_share_standard_output(desk):
    assert "one place" in desk.greenroom("test", "--json", "--junit", "-", code=2).stderr
