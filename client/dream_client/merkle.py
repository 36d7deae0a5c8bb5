"""RFC 6962 Merkle trees. A proof is planned as leaf ranges, so any store can supply the hashes."""

from collections.abc import Iterator, Sequence

from dream_client.record import Malformed, sha256

Range = tuple[int, int]
# A complete subtree: its height, and its place among the subtrees of that height.
Position = tuple[int, int]


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf)


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right)


def subtrees(start: int, end: int) -> Iterator[Position]:
    """The complete subtrees that make up one of a proof's ranges, left to right."""
    while start < end:
        level = (end - start).bit_length() - 1
        yield level, start >> level
        start += 1 << level


def join(hashes: Sequence[bytes]) -> bytes:
    """The hash of a range, from the hashes of its `subtrees`."""
    if not hashes:
        return sha256(b"")
    result = hashes[-1]
    for left in reversed(hashes[:-1]):
        result = node_hash(left, result)
    return result


class Frontier:
    """The right edge of a tree: all that is needed to append to it."""

    def __init__(self, size: int = 0, hashes: Sequence[bytes] = ()) -> None:
        self.size = size
        self._hashes = list(hashes)

    def append(self, leaf: bytes) -> list[tuple[Position, bytes]]:
        """Returns the subtrees that this leaf completes, itself first."""
        level, index, current = 0, self.size, leaf_hash(leaf)
        completed = [((level, index), current)]
        while index & 1:
            level, index, current = level + 1, index >> 1, node_hash(self._hashes.pop(), current)
            completed.append(((level, index), current))
        self._hashes.append(current)
        self.size += 1
        return completed

    def root(self) -> bytes:
        return join(self._hashes)


def _split(start: int, end: int) -> int:
    return start + (1 << ((end - start - 1).bit_length() - 1))


def inclusion_ranges(index: int, size: int) -> list[Range]:
    """The ranges whose hashes prove a leaf, its sibling first."""
    if not 0 <= index < size:
        raise Malformed(f"a tree of {size} entries has no entry {index}")
    start, end, ranges = 0, size, []
    while end - start > 1:
        middle = _split(start, end)
        if index < middle:
            ranges.append((middle, end))
            end = middle
        else:
            ranges.append((start, middle))
            start = middle
    return ranges[::-1]


def sided_path(index: int, size: int, path: Sequence[bytes]) -> list[tuple[bytes, bool]]:
    """Each hash of an inclusion path, with whether it joins from the left."""
    ranges = inclusion_ranges(index, size)
    if len(path) != len(ranges) or any(len(step) != 32 for step in path):
        raise Malformed(f"the path does not fit entry {index} of {size}")
    return [(step, start < index) for step, (start, _) in zip(path, ranges, strict=True)]


def is_included(hashed: bytes, index: int, size: int, path: Sequence[bytes], root: bytes) -> bool:
    try:
        steps = sided_path(index, size, path)
    except Malformed:
        return False
    if len(hashed) != 32:
        return False
    for step, from_left in steps:
        hashed = node_hash(step, hashed) if from_left else node_hash(hashed, step)
    return hashed == root


def consistency_ranges(old: int, new: int) -> list[Range]:
    """The ranges whose hashes prove that the tree of size `new` extends that of size `old`."""
    if not 0 < old <= new:
        raise Malformed(f"there is no consistency proof from size {old} to size {new}")
    start, end, ranges = 0, new, []
    while end != old:
        middle = _split(start, end)
        if old <= middle:
            ranges.append((middle, end))
            end = middle
        else:
            ranges.append((start, middle))
            start = middle
    if start > 0:
        ranges.append((start, end))
    return ranges[::-1]


def is_consistent(
    old: int, new: int, old_root: bytes, new_root: bytes, proof: Sequence[bytes]
) -> bool:
    try:
        ranges = consistency_ranges(old, new)
    except Malformed:
        return False
    if len(proof) != len(ranges) or any(len(step) != 32 for step in proof):
        return False
    steps = list(zip(proof, ranges, strict=True))
    # The proof leaves out an old tree that is itself a complete subtree.
    before = after = steps.pop(0)[0] if ranges and ranges[0][1] == old else old_root
    for step, (start, _) in steps:
        if start < old:
            before, after = node_hash(step, before), node_hash(step, after)
        else:
            after = node_hash(after, step)
    return before == old_root and after == new_root
