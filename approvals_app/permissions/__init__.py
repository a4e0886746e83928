"""Cards for what an agent CLI asks in a dialog: leave to use a tool, approval of a plan, or its own questions."""
