"""From the files that users have to (document, summary) pairs."""
