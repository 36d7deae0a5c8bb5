"""The registry's database as the statistics take it. Nothing here writes or loads a model."""

from scores.gathering.errors import reviews
from scores.gathering.subjects import gather

__all__ = ["gather", "reviews"]
