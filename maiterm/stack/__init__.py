"""A project's services: named commands that a host runs, or that it only watches."""
