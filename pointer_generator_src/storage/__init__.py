"""Model folders, and the other files that hold weights."""
