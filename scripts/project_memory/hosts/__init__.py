"""The doors that agent hosts use: hooks, their setup, and MCP."""
