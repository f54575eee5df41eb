"""A store in a schema of a PostgreSQL database. Only such a URL has this imported."""
