"""The decorator that puts a function behind the gate. It is quick to import."""
