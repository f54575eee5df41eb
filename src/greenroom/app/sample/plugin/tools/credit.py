from . import books


def issue(customer_id: str, amount: float) -> dict[str, float]:
    """Give store credit."""
    if amount <= 0:
        raise ValueError("the amount must be above 0")
    books.enter("store credit", customer_id=customer_id, amount=amount)
    return {"credited": amount}
