"""Intake, sealing, runs and lineage."""
