"""One task list for coding agents and their people, and follow-ups typed back into the agent's terminal."""

__version__ = "0.1.0"
