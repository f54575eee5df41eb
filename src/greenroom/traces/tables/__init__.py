"""Jobs in a table with a row for each tool call or each message."""
