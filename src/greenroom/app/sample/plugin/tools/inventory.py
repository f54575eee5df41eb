from . import books


def check(item: str) -> dict[str, int]:
    """Say how many of an item are in stock."""
    return {"in_stock": books.STOCK.get(item.lower(), 0)}
