"""The imaginary shop's records, which its tools share."""

import json
from pathlib import Path
from typing import Any

LEDGER = Path("ledger.jsonl")  # tools run in the plugin's folder

STOCK = {"ceramic teapot": 12, "wool blanket": 3, "linen duvet cover": 0, "wall mirror": 5}
ORDERS = [
    ("A-1001", "cus_1001", "ceramic teapot", 42.5, "delivered"),
    ("A-1002", "cus_5132", "wool blanket", 120.0, "shipped"),
    ("A-1003", "cus_2407", "linen duvet cover", 98.0, "delivered"),
    ("A-1005", "cus_4650", "wool blanket", 120.0, "packing"),
    ("A-1007", "cus_4172", "wool blanket", 120.0, "packing"),
    ("A-1029", "cus_8080", "wall mirror", 149.0, "delivered"),
]


def orders() -> list[dict[str, Any]]:
    return [
        {
            "order_id": order_id,
            "customer_id": customer,
            "email": f"{customer}@example.com",
            "item": item,
            "total": total,
            "status": status,
        }
        for order_id, customer, item, total, status in ORDERS
    ]


def order(order_id: str) -> dict[str, Any]:
    for one in orders():
        if one["order_id"] == order_id.upper():
            return one
    raise LookupError(f"there is no order {order_id}")


def enter(change: str, **details: object) -> None:
    """A change is only written down, so that each example can be run again."""
    with LEDGER.open("a", encoding="utf-8") as ledger:
        ledger.write(json.dumps({"change": change, **details}) + "\n")
