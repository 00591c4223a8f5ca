"""The HTTP server: the core routes, the dialects, MCP and the pages for people."""
