"""Web archives and the pages in them. Internal: the public names are in `replay`."""
