"""Runs watch scripts on this machine, and leaves nothing of a run behind."""
