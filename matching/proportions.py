"""A share of a count, with its uncertainty."""

import math
from dataclasses import dataclass

_Z = 1.96


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. Unlike a bootstrap it stays wide when a few cases all agree."""
        if not self.of:
            return 0.0, 1.0
        centre = self.count + _Z**2 / 2
        spread = _Z * math.sqrt(self.count * (self.of - self.count) / self.of + _Z**2 / 4)
        low, high = ((centre + sign * spread) / (self.of + _Z**2) for sign in (-1, 1))
        return max(0.0, round(low, 4)), min(1.0, round(high, 4))

    def figures(self) -> dict[str, object]:
        value = round(self.count / self.of, 4) if self.of else None
        return {"value": value, "interval": self.interval, "count": self.count, "of": self.of}

    def __str__(self) -> str:
        if not self.of:
            return "no cases"
        low, high = self.interval
        return f"{self.count / self.of:.2f} ({low:.2f}-{high:.2f}), {self.count} of {self.of}"
