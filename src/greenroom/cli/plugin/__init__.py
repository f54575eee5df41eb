"""`greenroom plugin`: its files, and its revisions."""
