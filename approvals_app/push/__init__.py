"""Carries notifications off the machine: Web Push to paired devices, and Apprise to other services."""
