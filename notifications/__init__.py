"""Subscriptions, and the notices that they are owed."""
