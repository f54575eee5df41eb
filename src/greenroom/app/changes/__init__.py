"""Change requests, and four eyes."""
