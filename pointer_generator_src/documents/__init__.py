"""From users' files to text, and from summaries to files. Nothing here imports torch."""
