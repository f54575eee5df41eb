_ARTICLES = {
    "return": "You can return anything unused within 30 days.",
    "deliver": "Delivery takes two to four working days.",
    "warranty": "Everything we sell has a two-year warranty.",
}


def search(query: str) -> list[str]:
    """Search the help centre."""
    return [text for topic, text in _ARTICLES.items() if topic in query.lower()]
