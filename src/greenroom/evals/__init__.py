"""Cases: keeping and importing them, running and judging them, and comparing two sides."""
