"""Building a snapshot: read, extract in parallel, restore revisits, store, index, publish."""
