"""Matching dreams against papers, and the verdicts that come of it."""
