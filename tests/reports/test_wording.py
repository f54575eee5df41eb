import pytest

from greenroom.core.failure import FailureType
from greenroom.core.figures import moment
from greenroom.reports.coverage import wording
from tests.reports import made_up


def test_the_formula_shows_each_weight_and_part():
    assert wording.formula(made_up.report()) == (
        "34% = 35% × Risk 33% + 25% × Traffic 60% + 25% × Failure 0% + 15% × Behavioral 50%"
    )
    assert wording.rescaling(made_up.report()) is None


def test_the_formula_leaves_out_a_part_that_was_not_measured():
    report = made_up.report_without_failures()
    assert wording.formula(report) == (
        "46% = 47% × Risk 33% + 33% × Traffic 60% + 20% × Behavioral 50%"
    )
    assert wording.rescaling(report).startswith("Failure has nothing to measure")


def test_no_traffic_gives_no_number():
    assert wording.formula(made_up.report_without_traffic()) == "not measured"


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({}, "Based on 10 traces and 2 cases."),
        (
            {"unit": "conversation", "traces": 1200, "cases": 1},
            "Based on 10 conversations (joined from 1,200 traces) and 1 case.",
        ),
        (
            {"agent": "support", "since": "7d"},
            "Based on 10 traces of the agent support in the last 7d and 2 cases.",
        ),
        ({"since": "2026-03-01"}, "Based on 10 traces since 2026-03-01 and 2 cases."),
    ],
)
def test_the_basis_names_the_unit_and_the_filters(changes, sentence):
    assert wording.basis(made_up.report(**changes)) == sentence


def test_each_failure_type_has_a_label_of_its_own():
    assert len({wording.failure_label(kind) for kind in FailureType}) == len(FailureType)
    assert wording.failure_label("from_a_later_release") == "From a later release"


def test_only_consecutive_repeats_are_folded():
    assert wording.fold(["a", "a", "b", "a"]) == [("a", 2), ("b", 1), ("a", 1)]


def test_a_moment_is_shown_in_utc():
    assert moment("2026-03-04T00:30:00+01:00") == "3 Mar 2026, 23:30 UTC"
