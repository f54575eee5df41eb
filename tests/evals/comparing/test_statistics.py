import random
from fractions import Fraction
from itertools import product

import pytest

from greenroom.evals.comparing import sign_flip as flipping
from greenroom.evals.comparing.pairing import Runs, compare
from greenroom.evals.comparing.report import Called, Run
from greenroom.evals.comparing.sign_flip import sign_flip
from greenroom.evals.comparing.verdict import least_half_width, weigh
from greenroom.evals.comparing.words import evidence_of


def ones(better=0, worse=0, same=0):
    return [Fraction(1)] * better + [Fraction(-1)] * worse + [Fraction(0)] * same


def side(*scores):
    """Each is one case's score, or the scores of its runs."""
    runs = (one if isinstance(one, list) else [one] for one in scores)
    return Runs("side", {f"c{n}": [Run(score) for score in one] for n, one in enumerate(runs)})


def by_brute_force(differences):
    signings = list(product((1, -1), repeat=len(differences)))
    sums = (sum(s * d for s, d in zip(signs, differences, strict=True)) for signs in signings)
    return sum(abs(one) >= abs(sum(differences)) for one in sums) / len(signings)


def test_the_p_value_is_the_share_of_all_signings():
    seeded = random.Random(1)
    for _ in range(120):
        runs = seeded.choice([1, 2, 3, 7, 1000])
        differences = [
            Fraction(seeded.randint(-runs, runs), runs) for _ in range(seeded.randint(1, 8))
        ]
        assert sign_flip(differences) == (by_brute_force(differences), True)


@pytest.mark.parametrize(
    ("better", "worse", "p_value"), [(12, 0, 2 / 4096), (6, 3, 0.5078125), (10, 9, 1), (0, 0, 1)]
)
def test_one_run_a_side_is_mcnemars_test(better, worse, p_value):
    assert sign_flip(ones(better, worse, same=30)) == (p_value, True)


def test_sampling_comes_near_the_exact_count_in_any_order(monkeypatch):
    seeded = random.Random(2)
    differences = [Fraction(seeded.randint(-90, 100), 100) for _ in range(60)]
    exact = sign_flip(differences)
    monkeypatch.setattr(flipping, "_MOST_WORK", 0)
    sampled = sign_flip(differences)
    assert (exact.is_exact, sampled.is_exact) == (True, False)
    assert 0.01 < exact.value < 0.9
    assert sampled.value == pytest.approx(exact.value, abs=0.01)
    assert sign_flip(differences[::-1]) == sampled


def test_many_graded_cases_are_sampled_and_never_give_a_p_of_zero():
    seeded = random.Random(3)
    differences = [Fraction(seeded.randint(-(10**11), 10**12), 10**12) for _ in range(200)]
    assert sign_flip(differences) == (1 / (flipping.DRAWS + 1), False)


def test_the_interval_is_the_paired_t_interval():
    # Mean 0.3, standard deviation 0.46410, and t = 2.0227 at 39 degrees of freedom.
    assert weigh(ones(12, 0, 28)).interval == pytest.approx((0.15158, 0.44842), abs=1e-4)


def test_the_same_needs_enough_cases_and_none_lost_by_the_draft():
    verdicts = [weigh(ones(same=cases)).verdict for cases in (1, 35, 36)]
    assert verdicts == ["inconclusive", "inconclusive", "same"]
    assert weigh(ones(same=36), draft_left_out=True).verdict == "inconclusive"
    assert weigh(ones(same=36), margin=0.05).verdict == "inconclusive"
    assert weigh(ones(worse=6, same=30), draft_left_out=True).verdict == "worse"
    assert compare(side(*[1] * 12), side(*[1] * 12)).summary == (
        "The same on all 12 cases; a drop of up to 26 points could go unseen."
    )


def test_what_is_printed_never_contradicts_the_verdict():
    seeded, seen = random.Random(4), set()
    for _ in range(400):
        cases, step = seeded.choice([1, 3, 6, 14, 50, 100]), seeded.choice([0.02, 0.25, 1])
        moves = seeded.choices([1, 0, -1], [seeded.random(), 2, seeded.random() / 4], k=cases)
        before = [step * (move < 0) for move in moves]
        report = compare(side(*before), side(*(step * (move > 0) for move in moves)))
        low, high = report.interval
        floor = least_half_width(cases)
        assert low <= max(-1, report.difference - floor)
        assert high >= min(1, report.difference + floor)
        is_printed = "interval" in evidence_of(report)
        if report.verdict in ("same", "inconclusive"):
            assert (low <= 0 <= high, is_printed) == (True, True)
        elif is_printed:
            assert low >= 0 if report.verdict == "better" else high <= 0
        seen.add((report.verdict, is_printed))
    assert {("better", True), ("better", False), ("same", True), ("inconclusive", True)} <= seen


def test_repeats_are_averaged_and_are_no_more_cases():
    report = compare(side([1] * 10, [1] * 10), side([1] * 8 + [0] * 2, [0] * 10))
    assert (report.cases, report.worse, report.p_value, report.difference) == (2, 2, 0.5, -0.6)
    assert (report.verdict, report.regressed_cases) == ("inconclusive", ["c1"])
    assert [(row.id, row.draft.passes) for row in report.rows] == [("c1", 0), ("c0", 8)]
    assert report.draft.pass_k[:2] == pytest.approx([0.4, 28 / 45 / 2])


def test_graded_scores_tie_exactly():
    assert compare(side([0.1, 0.2]), side(0.15)).direction == "same"


def test_too_few_runs_leave_a_regression_unknown():
    found = [compare(side([1] * runs), side([0] * runs)).regressed for runs in (1, 5, 6)]
    assert found == [None, None, 1]
    assert compare(side([1, 1]), side([0, 1])).regressed == 0


def simulated(seeded, before, after, repeat):
    def runs(chances):
        return side(*([float(seeded.random() < p) for _ in range(repeat)] for p in chances))

    return compare(runs(before), runs(after)).verdict


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "repeat"), [(12, 1), (100, 1), (30, 3)])
def test_an_agent_is_seldom_called_better_or_worse_than_itself(cases, repeat):
    seeded, verdicts = random.Random(5), []
    for _ in range(400):
        chances = [seeded.betavariate(2, 1) for _ in range(cases)]
        verdicts.append(simulated(seeded, chances, chances, repeat))
    assert verdicts.count("better") + verdicts.count("worse") <= 0.05 * len(verdicts)


@pytest.mark.slow
def test_a_drop_of_20_points_on_100_cases_is_found_in_most_runs():
    seeded, verdicts = random.Random(6), []
    for _ in range(200):
        chances = [seeded.uniform(0.5, 1) for _ in range(100)]
        verdicts.append(simulated(seeded, chances, [chance - 0.2 for chance in chances], 1))
    assert verdicts.count("worse") > 0.7 * len(verdicts)
    assert "better" not in verdicts


def behaviour(before, after):
    def runs(made):
        calls = ([Called("pay", arguments) for arguments in one] for one in made)
        return Runs("side", {"case": [Run(1, calls=one) for one in calls]})

    return [
        one.text.removesuffix(" in 1 of 1 case")
        for one in compare(*map(runs, (before, after))).behaviour
    ]


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ([[{}]], [[]], ["`pay` is no longer called"]),
        ([[]], [[{}]], ["`pay` is now called"]),
        ([[{}]], [[{}, {}]], ["`pay` is called more often"]),
        (
            [[{"sum": 1, "to": "a"}]],
            [[{"sum": 2, "to": "a"}]],
            ["`pay` is called with another `sum`"],
        ),
        ([[{"sum": 1}]], [[{"sum": True}]], ["`pay` is called with another `sum`"]),
        ([[{"sum": 1}]], [[{"sum": 1.0}]], []),
        ([[{"sum": 1}], [{"sum": 2}]], [[{"sum": 3}], [{"sum": 4}]], []),
        ([[{}], [], []], [[], [], []], []),
        ([[{"why": "it came in two pieces"}]], [[{"why": "the vase arrived quite broken"}]], []),
    ],
)
def test_behaviour_is_what_goes_beyond_a_sides_own_variation(before, after, said):
    assert behaviour(before, after) == said
