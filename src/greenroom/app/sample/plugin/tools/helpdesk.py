from . import books


def escalate(order_id: str, summary: str) -> dict[str, str]:
    """Hand over to the support team."""
    books.enter("ticket", order_id=order_id, summary=summary)
    return {"ticket": f"T-{order_id[2:]}"}
