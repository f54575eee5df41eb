"""The policy's lint has no warning. Each keeps the lint's own code."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.app.policy.linting import lint_policy


def check(examination: Examination) -> Iterator[Finding]:
    for one in lint_policy(examination.context, examination.policy(), None).warnings:
        yield Finding(one.code, "warning", one.message, one.fix)
