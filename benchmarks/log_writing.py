"""Time a checkpoint beside the plain way of keeping records in git. Runs inside a registry."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import git

from benchmarks.corpus import papers_with_vectors
from benchmarks.filling import DREAMS_A_RUN, register
from dream_client import layout
from timestamps.log import log_size
from timestamps.models import Body
from timestamps.publishing import checkpoint

_ROUNDS = 7
_AUTHOR = git.Actor("Baseline", "baseline@dream-registry.invalid")


def time_checkpoints(data: str) -> dict[str, float]:
    """Median seconds. The two ways take turns, so that both meet the same load."""
    material = papers_with_vectors(Path(data))
    times: dict[str, list[float]] = {"intake": [], "checkpoint": [], "baseline": []}

    def timed(name: str, work: Callable[..., object], *arguments: object) -> None:
        start = time.perf_counter()
        work(*arguments)
        times[name].append(time.perf_counter() - start)

    checkpoint()
    with tempfile.TemporaryDirectory() as folder:
        plain = _plain_repository(Path(folder))
        for number in range(_ROUNDS):
            start = log_size()
            fresh = [
                (paper | {"title": f"Again: {paper['title']}"}, vector)
                for paper, vector in islice(material, DREAMS_A_RUN)
            ]
            timed("intake", register, fresh, number)
            timed("checkpoint", checkpoint)
            timed("baseline", _commit_through_the_index, plain, list(_files(start)))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def _files(start: int) -> Iterator[tuple[str, bytes]]:
    bodies = Body.objects.filter(entry_id__gte=start, entry__kind="dream").order_by("pk")
    for seq, body in bodies.values_list("pk", "data").iterator():
        yield layout.body_path(seq), bytes(body)


def _plain_repository(folder: Path) -> git.Repo:
    """A file for each dream so far. fast-import spares minutes of setting it up."""
    repository = git.Repo.init(folder, initial_branch="main")
    with tempfile.TemporaryFile() as stream:
        stream.write(f"commit refs/heads/main\ncommitter {_AUTHOR} <> 0 +0000\ndata 0\n".encode())
        for path, body in _files(0):
            stream.write(b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(body), body))
        stream.seek(0)
        repository.git.fast_import("--quiet", istream=stream)
    repository.git.read_tree("main")
    return repository


def _commit_through_the_index(repository: git.Repo, files: list[tuple[str, bytes]]) -> None:
    for path, body in files:
        file = Path(repository.working_dir, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(body)
    index = repository.index
    index.add([path for path, _ in files])
    index.commit("More dreams", author=_AUTHOR, committer=_AUTHOR)
