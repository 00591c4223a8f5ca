"""Snapshots: building, storing and searching them. Internal: the public names are in `replay`."""
