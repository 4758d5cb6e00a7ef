"""Scores and their analysis. Nothing here imports torch."""
