"""A share against its minimum."""


def shortfall(what: str, share: float | None, least: float | None) -> str | None:
    """Why it does not pass, or None. What was not measured never does."""
    if least is None or (share is not None and share >= least - 1e-11):
        return None
    if share is None:
        return f"{what} was not measured, so it does not reach {least * 100:g}%"
    return f"{what} is {int(share * 10_000) / 100:g}%, below the minimum of {least * 100:g}%"
