"""Finding, showing, marking and erasing jobs."""
