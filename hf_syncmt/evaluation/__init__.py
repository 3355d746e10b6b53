"""Scores, significance and analysis."""
