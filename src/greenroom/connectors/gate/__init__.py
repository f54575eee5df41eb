"""The gate as others reach it: by MCP, and from a decorated function."""
