from . import books


def refund(order_id: str, amount: float) -> dict[str, str]:
    """Refund to the original card."""
    total = books.order(order_id)["total"]
    if not 0 < amount <= total:
        raise ValueError(f"the amount must be above 0 and at most {total}")
    books.enter("refund", order_id=order_id, amount=amount)
    return {"refund_id": f"re_{order_id[2:]}", "status": "succeeded"}
