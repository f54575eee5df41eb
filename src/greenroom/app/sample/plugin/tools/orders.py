"""Each public function is a tool. A model sees its docstring and its arguments' types."""

from typing import Any

from . import books


def lookup(order_id: str) -> dict[str, Any]:
    """Get an order by its id."""
    return books.order(order_id)


def search(email: str) -> list[dict[str, Any]]:
    """List a customer's recent orders."""
    return [order for order in books.orders() if order["email"] == email.lower()]


def update_address(order_id: str, address: str) -> dict[str, bool]:
    """Redirect an unsent order."""
    _must_be_unsent(order_id)
    books.enter("new address", order_id=order_id, address=address)
    return {"updated": True}


def cancel(order_id: str) -> dict[str, bool]:
    """Cancel an unsent order."""
    _must_be_unsent(order_id)
    books.enter("cancellation", order_id=order_id)
    return {"cancelled": True}


def _must_be_unsent(order_id: str) -> None:
    if books.order(order_id)["status"] != "packing":
        raise ValueError(f"order {order_id} has left the warehouse")
