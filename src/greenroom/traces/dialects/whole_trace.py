"""What a tool records about a trace beside its spans: its input, output and scores."""

import re

from greenroom.core.message import Json
from greenroom.traces.dialects.bodies import read_whole_run
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.span import WHOLE_TRACE
from greenroom.traces.values import number_of, object_of

_VERDICTS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect"), 0.0),
}
# Evaluators disagree on whether a toxicity of 0 is the best result or the worst, and one star
# is no perfect score.
_NOT_A_GRADE = re.compile(
    r"toxic|halluc|harm(?!less)|bias|malicious|offensive|profan|inject|jailbreak|pii|leak|violat"
    r"|refus|error|fail|frustrat|distress|disagree|risk|distance|latency|duration|cost|token"
    r"|count\b|length|(?<![a-z])(stars?|rating)",
    re.IGNORECASE,
)


def read(reading: Reading) -> None:
    if reading.span.id != WHOLE_TRACE:
        return
    attributes = reading.span.attributes
    reading.kind = Kind.OTHER
    read_whole_run(reading, attributes.get("trace.input"), attributes.get("trace.output"))
    grades = (_grade(object_of(one)) for key, one in attributes.items() if key[:7] == "scores.")
    reading.score = min((grade for grade in grades if grade is not None), default=None)


def _grade(score: dict[str, Json]) -> float | None:
    """A score as a number from 0 (bad) to 1 (good), if it plainly is one."""
    if _NOT_A_GRADE.search(str(score.get("name"))):
        return None
    value = score.get("value")
    grade = _VERDICTS.get(str(value).lower(), number_of(value))
    return grade if grade is not None and 0 <= grade <= 1 else None
