"""Readers of the text formats other than HTML. Each takes clean text with line feeds, and the capture's URL."""
