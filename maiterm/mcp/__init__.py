"""The MCP endpoint. Apps register their tools and their part of the briefing here."""
