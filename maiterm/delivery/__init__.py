"""The outbox of messages to agents, and the server's end of each host's link."""
