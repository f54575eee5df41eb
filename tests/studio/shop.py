"""A small shop's traffic, for the tests of the pages about coverage."""

from tests.support import chat

REFUND = ("refund_order", {"order": "A1", "amount": 40, "items": 2})
HOSTILE = "<img src=x onerror=alert(1)> \"a/b?c#d' é"


def open_shop(greenroom, *more):
    """Three refunds, a shipment that went wrong, and a look-up, which alone is tested."""
    asked = "PRIVATE refund for the Blue Heron cafe, mail ann@heron.test"
    refunds = [
        chat(
            "get_order", REFUND, id=f"refund-{n}", agent="till", request=asked, answer="PRIVATE ok"
        )
        for n in range(3)
    ]
    shipment = chat("ship_order", id="ship-0", agent="depot", request="PRIVATE hold it", score=0)
    look_up = chat("get_order", id="look-0", agent="till", request="PRIVATE where is it")
    greenroom.load(*refunds, shipment, look_up, *more)
    greenroom.cases({"input": "Where is A1?", "checks": [{"calls": "get_order"}]})


def as_user(page, token):
    """A bearer token outranks the tab's session."""
    page.set_extra_http_headers({"Authorization": f"Bearer {token}"})


def press(page, key):
    """A key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)
