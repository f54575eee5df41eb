"""One file for each check: its rows, and the judgement that they give."""
