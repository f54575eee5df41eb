"""`--min` and its like."""

from greenroom.core.errors import GreenroomError
from greenroom.core.percentages import percentage_in


def share_from(text: str | None, option: str) -> float | None:
    if text is None:
        return None
    value = percentage_in(text)
    if value is None:
        fix = f"write a percentage from 0 to 100, such as {option} 60"
        raise GreenroomError.of("usage", f"{option} is {text!r}", fix)
    return round(value / 100, 12)
