"""Shifts: working through a plan with several agents, to one checked branch."""
