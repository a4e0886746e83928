"""The whole server in one process, for one machine."""
