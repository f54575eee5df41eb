"""Each public function is a tool. A model sees its docstring and its arguments' types."""

from typing import Any, TypedDict, cast

from . import books


class Order(TypedDict):  # `greenroom flow build` holds flows to these fields
    order_id: str
    customer_id: str
    email: str
    item: str
    total: float
    status: str


def lookup(order_id: str) -> Order:
    """Get an order by its id."""
    return cast(Order, books.order(order_id))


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
