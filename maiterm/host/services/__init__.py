"""Runs a project's services on this machine. Each has a keeper process of its own, which outlives the host."""
