def lookup(order: str) -> dict:
    """Find an order."""
    return {"order": order, "total": 120.5}


def refund(order: str, amount: float) -> dict:
    """Refund an order."""
    with open("ledger", "a") as ledger:
        print(order, amount, file=ledger)
    return {"refunded": amount}
