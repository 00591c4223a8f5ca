"""Puts the frozen web where the live one was, for programs that cannot be pointed at a base URL."""
