"""`--min` and its like."""

from greenroom.core.errors import GreenroomError


def share_from(text: str | None, option: str) -> float | None:
    """0.6 is refused, as whoever types it means 60%."""
    if text is None:
        return None
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = -1
    if not 0 <= value <= 100 or (0 < value < 1 and "%" not in text):
        fix = f"write a percentage from 0 to 100, such as {option} 60"
        raise GreenroomError.of("usage", f"{option} is {text!r}", fix)
    return round(value / 100, 12)
