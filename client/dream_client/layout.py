"""Where things lie in the log's git repository."""

MAIN_BRANCH = "main"
BODIES_BRANCH = "bodies"
LATEST_CHECKPOINT = "checkpoint"
CURRENT_KEY = "key"


def _sharded(folder: str, number: int, suffix: str) -> str:
    # At most a hundred files a folder, so that a commit rewrites only small trees.
    digits = f"{number:010d}"
    return f"{folder}/{digits[:6]}/{digits[6:8]}/{digits}{suffix}"


def entry_path(seq: int) -> str:
    return _sharded("entries", seq, ".json")


def body_path(seq: int) -> str:
    return _sharded("bodies", seq, ".json")


def checkpoint_path(size: int) -> str:
    return _sharded("checkpoints", size, ".note")


def proof_path(size: int) -> str:
    return _sharded("proofs", size, ".ots")


def number_in(path: str) -> int:
    """The number that names a file, or -1."""
    digits = path.rpartition("/")[2].partition(".")[0]
    return int(digits) if len(digits) == 10 and digits.isascii() and digits.isdigit() else -1
