"""Share a stage's work among any number of processes. A claim ends when its holder dies."""

import time
from collections.abc import Callable, Sequence

from common.locks import claiming, lock_transaction

# When a worker's turn ends, by `time.monotonic`. None: when all is done, by whomever.
Until = float | None

# So often the work is listed anew, which lets what is more urgent go first.
_RELIST_SECONDS = 10
_WAIT_SECONDS = 0.2
_MOST_TRIED = 4096


def work_through(
    name: str,
    owed: Callable[[], Sequence[int]],
    do: Callable[[list[int]], int],
    *,
    size: int,
    until: Until,
) -> int:
    """Claim `size` keys at a time, in order, and return the sum of what `do` counts.

    `do` must look again at what is owed: another process may have finished it since the listing.
    """
    done = 0
    while (until is None or time.monotonic() < until) and (keys := list(owed())):
        relist, found = time.monotonic() + _RELIST_SECONDS, False
        while keys and time.monotonic() < relist:
            with claiming(name, keys[:_MOST_TRIED], size) as claimed:
                if not claimed:
                    break
                done, found = done + do(claimed), True
            del keys[: keys.index(claimed[-1]) + 1]
        if not found:
            if until is not None:
                break
            time.sleep(_WAIT_SECONDS)
    return done


def lock_pairs() -> None:
    """Before a transaction changes many pairs: two that did so at once could deadlock."""
    lock_transaction("pairs")
