"""What people write (agents, flows, cases, tools, map, policy), typed, with line numbers. Pure."""
