"""The ways from documents to summaries, behind the one interface in `base`."""
