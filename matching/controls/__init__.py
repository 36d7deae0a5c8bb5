"""The nulls that the registry makes itself: decoys, and the mirror in time."""
