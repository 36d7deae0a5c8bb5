"""Signing in, and what a signed-in user does with their account and dreams."""
