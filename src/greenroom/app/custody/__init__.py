"""What only someone on the store's machine can do: add tenants, back up, and move a store."""
