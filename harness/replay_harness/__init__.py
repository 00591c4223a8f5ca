"""Tasks, scoring, evidence and agent runs. Internal: the public names are in `replay`."""
