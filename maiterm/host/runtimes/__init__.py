"""What maiterm knows about each agent CLI: how to start it, what its hooks mean, and how to read its screen."""
