"""Readers of what arXiv publishes. Plain functions: no Django, no network."""
