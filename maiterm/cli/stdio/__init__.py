"""`maiterm mcp`: the official SDK on standard input and output, in front of the server's own `/mcp`."""
