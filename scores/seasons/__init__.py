"""Seasons: a trial declared in the log beforehand, whose table and figures are logged at its end.

They have no rows of their own. All is read from the log, so a restore brings them back.
"""
