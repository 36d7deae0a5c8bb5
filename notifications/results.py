"""What became of one try at a delivery."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    # Empty where it was delivered. Our own words: a receiver's may quote the message or address.
    problem: str = ""
    status: int | None = None
    # It went out, and no answer came.
    uncertain: bool = False
    retry_after: int = 0
    # The receiver wants nothing more.
    gone: bool = False
    # The operator's mail server takes no mail at all, so this one is not given up.
    ours: bool = False


# It touches no database, so that it can run in any thread.
Send = Callable[[], Result]
