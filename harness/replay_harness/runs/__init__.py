"""Runs: an agent on tasks against a snapshot, kept in a folder that can be replayed. See docs/runs.md."""
