"""`greenroom mcp`: the gate on an edge, or in this process."""
