"""Searching for the best summary, with any of our decoders."""
