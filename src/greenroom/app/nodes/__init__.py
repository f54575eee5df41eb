"""The nodes that serve a tenant, and what they offer."""
