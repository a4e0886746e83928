"""The model pages for core's rows."""

from maiterm.core.admin import account, audit, projects, tabs, users

__all__ = ["account", "audit", "projects", "tabs", "users"]
