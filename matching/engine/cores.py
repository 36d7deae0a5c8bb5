"""Running one small model call on each core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if OMP_NUM_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(limit))) if limit.isdecimal() else cores or 1


@cache
def _one_blas_thread() -> None:
    """For the whole process. After each small product, BLAS's threads would spin on our cores."""
    threadpool_limits(1, "blas")


def on_each_core(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` applied to each item, in order. No thread outlives the call, so forking is safe."""
    _one_blas_thread()
    threads = min(usable_cores(), len(items))
    if threads < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
