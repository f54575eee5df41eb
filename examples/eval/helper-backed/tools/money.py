def format_euros(amount: float) -> str:
    """Writes an amount as euros, with two decimals."""
    return f"€{amount:,.2f}"
