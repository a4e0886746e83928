"""A scripted agent that needs no account, and reaches maiterm by the same tools, hooks and terminal as a real one."""
