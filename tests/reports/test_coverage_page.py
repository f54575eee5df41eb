import re
from base64 import b64encode
from hashlib import sha256
from html.parser import HTMLParser
from xml.etree import ElementTree

import msgspec
import pytest

from greenroom.core.diagnostic import warning
from greenroom.coverage.report import Example, Report
from greenroom.reports.coverage import page as coverage_page
from greenroom.reports.coverage import wording
from greenroom.reports.drawings import history_chart, path_map
from tests.reports import made_up


class Page(HTMLParser):
    """A rendered page's tags, and its text as a reader sees it."""

    def __init__(self, report, history=(), title="shop"):
        super().__init__()
        self.html = coverage_page.render(
            report, history, title=title, generated_at="2026-03-04T09:30:00Z"
        )
        self.tags = []
        self._pieces = []
        self.feed(self.html)
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._pieces.append(data)

    def values_of(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


HISTORY = [made_up.snapshot(1, 0.25), made_up.snapshot(2, 0.5)]


def test_the_page_opens_with_the_answer_and_follows_with_each_drill_down():
    page = Page(made_up.report(), HISTORY)
    assert wording.formula(made_up.report()) in page.text
    assert "6 of 18 at stake" in page.text
    assert [attrs["id"] for tag, attrs in page.tags if tag == "section"] == [
        *("history", "map", "untested", "failures", "bare", "risk"),
        *("priorities", "weak", "money", "tested"),
    ]


def test_an_untested_path_shows_its_calls_in_order_with_its_request_and_command():
    assert (
        "orders.lookup ? ×3 stripe.refund My teapot arrived broken greenroom keep job-1"
    ) in Page(made_up.report()).text


def test_a_failure_mode_shows_its_evidence_and_that_its_test_has_no_checks():
    assert (
        "Loop in Refunds heuristic Evidence orders.lookup gave the same result 3 times "
        "Case refund-loop Test has no checks"
    ) in Page(made_up.report()).text


def test_a_rescaled_score_says_so():
    assert "Failure has nothing to measure" in Page(made_up.report_without_failures()).text


def test_a_page_without_traffic_says_which_command_fills_it():
    text = Page(made_up.report_without_traffic()).text
    assert "greenroom import FILE" in text
    assert "%" not in text


def test_a_report_from_a_profile_needs_no_examples():
    text = Page(made_up.report(untested_paths=[made_up.untested_path(sample=None)])).text
    assert "40% of traffic stripe.refund orders.lookup ? greenroom keep job-1" in text


@pytest.mark.parametrize("report", [made_up.report(), made_up.report_without_traffic()])
def test_the_page_refers_to_nothing_outside_itself(report):
    page = Page(report, HISTORY)
    assert set(page.values_of("href")) <= {"data:,", *(f"#{id}" for id in page.values_of("id"))}
    assert page.values_of("src") == page.values_of("style") == []
    assert not re.search(r"<script|url\(|@import", page.html)


def test_the_content_security_policy_allows_only_the_pages_own_stylesheet():
    page = Page(made_up.report())
    (styles,) = re.findall("<style>(.*?)</style>", page.html, re.DOTALL)
    digest = b64encode(sha256(styles.encode()).digest()).decode()
    (policy,) = [attrs["content"] for _, attrs in page.tags if "http-equiv" in attrs]
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")


def test_text_from_traces_stays_text():
    marked = '"><kbd>&'
    fixed = {"", "trace", "high", "low", "money", "jobs", "path", "no_checks", "warning"}

    def mark(value):
        if isinstance(value, dict):
            return {key: mark(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [mark(item) for item in value]
        return marked + value if isinstance(value, str) and value not in fixed else value

    plain = made_up.report(agent="support", since="7d", warnings=[warning("code", "look out")])
    report = msgspec.convert(mark(msgspec.to_builtins(plain)), Report)
    page = Page(report, title=marked)
    assert [tag for tag, _ in page.tags] == [tag for tag, _ in Page(plain).tags]
    assert f"{marked}My teapot arrived broken" in page.text


def test_characters_that_cannot_be_shown_or_saved_are_replaced():
    path = made_up.untested_path(sample=Example("a\0b\ud83dc\u202ed", []))
    assert "a\ufffdb\ufffdc\ufffdd" in Page(made_up.report(untested_paths=[path])).text


def test_a_long_list_is_capped_and_its_remainder_counted():
    paths = [made_up.untested_path(tools=[f"tool_{n}"], jobs=1) for n in range(50_000)]
    page = Page(made_up.report(untested_paths=paths))
    assert page.text.count("My teapot arrived broken") == 100
    assert "And 49,900 more." in page.text
    assert len(page.html) < 300_000


def test_a_long_path_is_cut_without_hiding_what_it_changes():
    calls = ["orders.lookup", "orders.search"] * 500 + ["stripe.refund"]
    path = made_up.untested_path(sample=Example(None, calls))
    text = Page(made_up.report(untested_paths=[path])).text
    assert "987 more calls, among them stripe.refund" in text


def test_history_is_drawn_once_two_snapshots_have_a_score():
    assert history_chart.draw([made_up.snapshot(1, None), made_up.snapshot(2, 0.5)]) is None
    drawing = ElementTree.fromstring(history_chart.draw(HISTORY))
    grid = [line.get("y1") for line in drawing.iter("line")]
    assert [point.get("cy") for point in drawing.iter("circle")] == grid[1:3]  # 25% and 50%


def test_the_map_sizes_each_path_by_its_traffic_and_says_whether_it_is_tested():
    drawing = ElementTree.fromstring(path_map.draw(made_up.report()))
    strands = [group for group in drawing.iter("g") if "strand" in group.get("class", "")]
    assert [strand.findtext("title") for strand in strands] == [
        "Tested, 6 traces: orders.lookup",
        "Untested, 4 traces: orders.lookup, stripe.refund",
    ]
    tested, untested = (float(strand.find("rect").get("height")) for strand in strands)
    assert tested / untested == pytest.approx(6 / 4)


def test_the_map_joins_quiet_paths_and_loses_none_of_their_traffic():
    paths = [made_up.untested_path(tools=[f"tool_{n}"], jobs=2) for n in range(100)]
    report = made_up.report(untested_paths=paths, capabilities=[made_up.capability(jobs=200)])
    drawing = ElementTree.fromstring(path_map.draw(report))
    figures = [int(text.text) for text in drawing.findall(".//text[@class='figure']")]
    assert figures == [2] * 18 + [164]


def test_the_map_names_every_path_when_all_fit():
    paths = [made_up.untested_path(tools=[f"tool_{n}"]) for n in range(17)]
    drawing = ElementTree.fromstring(path_map.draw(made_up.report(untested_paths=paths)))
    assert len(drawing.findall(".//text[@class='functions']")) == 18
