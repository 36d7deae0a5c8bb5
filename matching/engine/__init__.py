"""The matcher itself: plain texts in, scores and evidence out. No Django and no database."""
