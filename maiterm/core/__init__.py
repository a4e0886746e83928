"""Projects, tabs, hosts, tokens, preferences and the change log."""
