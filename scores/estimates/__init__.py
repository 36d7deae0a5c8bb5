"""Estimators on plain arrays. docs/statistics.md defines each."""
