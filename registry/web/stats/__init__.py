"""The figures and seasons."""
