import math
import threading

import pytest

from greenroom.app.coverage import measuring
from greenroom.app.coverage.review import Dismissal, SuggestRequest, dismiss, review_queue
from greenroom.app.opening import open_context
from greenroom.app.selection import Selection
from tests.support import chat


@pytest.fixture
def context(greenroom):
    greenroom.load(chat(("pay", {"amount": 5}), id="a"), chat(("pay", {"amount": 7}), id="b"))
    with open_context(greenroom.folder) as opened:
        yield opened


def report(context, **options):
    measured, lags = context.tenant.measurements.of(Selection(), **options)
    return measured.report, lags


def test_a_measurement_is_reused_until_a_job_or_a_file_changes(greenroom, context):
    first, _ = report(context)
    assert report(context)[0] is first
    greenroom("keep", "a", "--yes")
    assert report(context)[0].score == 1
    greenroom("map", "set", "pay", "--money", "amount")
    assert report(context)[0].capabilities[0].money == 12
    greenroom("job", "erase", "b")
    assert report(context)[0].capabilities[0].money == 5


def test_a_slow_measurement_may_lag_behind_jobs_but_never_behind_files(
    greenroom, context, monkeypatch
):
    monkeypatch.setattr(measuring, "_QUICK_SECONDS", -1)
    report(context)
    greenroom.load(chat("book"))
    greenroom("keep", "a", "--yes")

    def look():
        running = set(threading.enumerate())
        seen, lags = report(context, may_lag=True)
        for refresher in set(threading.enumerate()) - running:
            refresher.join()
        return seen, lags

    monkeypatch.setattr(measuring, "_REFRESH_SPACING", math.inf)
    stale, lags = look()
    assert (stale.jobs, stale.score, lags) == (2, 1, True)
    monkeypatch.setattr(measuring, "_REFRESH_SPACING", 0)
    assert look() == (stale, True)  # only this look starts a refresh
    fresh, lags = look()
    assert (fresh.jobs, lags) == (3, False)


def test_the_queue_offers_the_next_job_of_a_kind_when_one_is_dismissed(greenroom, context):
    greenroom.load(chat("book", id="bad", score=0))

    def queue():
        return [(one.job, one.is_good) for one in review_queue(context, SuggestRequest()).jobs]

    assert queue() == [("bad", False), ("b", True)]
    dismiss(context, Dismissal(job="b"))
    assert queue() == [("bad", False), ("a", True)]
    dismiss(context, Dismissal(job="a"))
    dismiss(context, Dismissal(job="bad"))
    dismiss(context, Dismissal(job="b", dismissed=False))
    assert queue() == [("b", True)]
