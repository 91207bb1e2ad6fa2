"""Extracting sentences, then rewriting each (Chen and Bansal 2018)."""
