"""A frozen web for search agents."""
