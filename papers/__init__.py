"""Harvesting and importing arXiv."""
