"""Changes to each kind of authored file, which leave the rest as its author wrote it."""
