"""The registry's database as the statistics take it. Nothing here writes or loads a model."""

from scores.gathering.errors import reviews
from scores.gathering.subjects import follow_up_ends, gather

__all__ = ["follow_up_ends", "gather", "reviews"]
