"""Scores for summaries, and the extractive baselines to compare them with."""
