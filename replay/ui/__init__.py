"""Pages for people: search, the agent's view of a page, and the page as it was captured."""
