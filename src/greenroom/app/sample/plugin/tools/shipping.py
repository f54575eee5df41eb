from . import books

_PARCELS = {"packing": "not yet sent", "shipped": "in transit", "delivered": "delivered"}


def track(order_id: str) -> dict[str, str]:
    """Say where an order's parcel is."""
    return {"status": _PARCELS[books.order(order_id)["status"]]}


def create_label(order_id: str, item: str) -> dict[str, str]:
    """Ship a replacement."""
    books.order(order_id)
    if not books.STOCK.get(item.lower()):
        raise ValueError(f"the {item} is out of stock")
    books.enter("replacement", order_id=order_id, item=item)
    return {"label": f"L-{order_id[2:]}"}
