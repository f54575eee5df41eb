"""A small report written out by hand, and the means to vary it."""

from msgspec.structs import replace

from greenroom.coverage import report as shape

REFUND = ["orders.lookup", "stripe.refund"]


def untested_path(**changes):
    calls = ["orders.lookup"] * 3 + ["stripe.refund"]
    path = shape.UntestedPath(
        tools=REFUND,
        jobs=4,
        example="job-1",
        capability="Refunds",
        gain=0.5,
        money=170.0,
        example_is_good=True,
        sample=shape.Example("My teapot arrived broken", calls),
        command="greenroom keep job-1",
    )
    return replace(path, **changes)


def capability(**changes):
    refunds = shape.Capability(
        name="Refunds",
        jobs=4,
        risk="high",
        coverage=0.0,
        untested_money=170.0,
        untested_risk=12.0,
        basis="money",
        money=170.0,
        money_field=shape.MoneySource("stripe.refund", "amount"),
        inferred=False,
        tested_jobs=0,
        paths=1,
        tested_paths=0,
        priorities=[shape.Priority("path", REFUND, None, 4, 0.5, "job-1", "greenroom keep job-1")],
    )
    return replace(refunds, **changes)


def failure_mode(**changes):
    mode = shape.FailureMode(
        capability="Refunds",
        type="loop",
        jobs=1,
        status="no_checks",
        heuristic=True,
        example="job-2",
        cases=["refund-loop"],
        gain=0.25,
        evidence="orders.lookup gave the same result 3 times",
    )
    return replace(mode, **changes)


def snapshot(day, score):
    return shape.Snapshot(f"2026-03-{day:02d}T09:30:00Z", score, 10, 2, None, None, None, None)


def report(**changes):
    look_ups = capability(
        name="Look-ups",
        jobs=6,
        risk="low",
        coverage=1.0,
        untested_money=None,
        untested_risk=0.0,
        basis="jobs",
        money=None,
        money_field=None,
        inferred=True,
        tested_jobs=6,
        tested_paths=1,
        priorities=[],
    )
    whole = shape.Report(
        jobs=10,
        unit="trace",
        score=0.3417,
        verified=None,
        parts=shape.Parts(
            risk=shape.Part(1 / 3, 0.35, 6, 18),
            traffic=shape.Part(0.6, 0.25, 6, 10),
            failure=shape.Part(0.0, 0.25, 0, 1),
            behavioral=shape.Part(0.5, 0.15, 1, 2),
        ),
        untested_paths=[untested_path()],
        capabilities=[capability(), look_ups],
        failure_modes=[failure_mode()],
        tested_paths=[shape.TestedPath(["orders.lookup"], 6, "Look-ups", ["order-status"])],
        weak_cases=[shape.WeakCase("order-status", "its checks cannot fail", "add a check")],
        functions=[
            shape.FunctionRow("orders.lookup", "read", changes=False, guessed=True, jobs=10),
            shape.FunctionRow("stripe.refund", "destructive", changes=True, guessed=False, jobs=4),
        ],
        money_suggestions=[shape.MoneySuggestion("Credit", "credit.issue", "amount")],
        traces=10,
        untimed=0,
        without_content=0,
        cases=2,
        cases_without_checks=["refund-loop"],
        warnings=[],
    )
    return replace(whole, **changes)


def report_without_failures():
    parts = shape.Parts(
        risk=shape.Part(1 / 3, 0.35 / 0.75, 6, 18),
        traffic=shape.Part(0.6, 0.25 / 0.75, 6, 10),
        failure=shape.Part(None, 0, 0, 0),
        behavioral=shape.Part(0.5, 0.15 / 0.75, 1, 2),
    )
    return report(score=0.4556, parts=parts, failure_modes=[])


def report_without_traffic():
    nothing = shape.Part(None, 0, 0, 0)
    return report(
        jobs=0,
        traces=0,
        score=None,
        parts=shape.Parts(nothing, nothing, nothing, nothing),
        untested_paths=[],
        tested_paths=[],
        capabilities=[],
        failure_modes=[],
        functions=[],
    )
