from . import books


def send(to: str, template: str, order_id: str) -> dict[str, bool]:
    """E-mail a document."""
    books.order(order_id)
    books.enter("e-mail", to=to, template=template, order_id=order_id)
    return {"sent": True}
