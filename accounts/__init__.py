"""Registrants, reviewers, tokens and quotas."""
