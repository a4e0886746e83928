"""One module for each command, found by its name. Each has a `command`."""
