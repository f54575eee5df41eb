"""Percentages as people write them."""


def percentage_in(text: str) -> float | None:
    """`60` or `60%`; None for anything else. 0.6 is refused, as whoever writes it means 60%."""
    try:
        number = float(text.strip().removesuffix("%"))
    except ValueError:
        return None
    is_a_share = 0 < number < 1 and "%" not in text
    return number if 0 <= number <= 100 and not is_a_share else None
