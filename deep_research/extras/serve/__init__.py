"""Serve research over HTTP, or as an MCP tool. It is a program, not a --use."""
