"""What people write (tools, map, cases), typed and with line numbers. Pure."""
