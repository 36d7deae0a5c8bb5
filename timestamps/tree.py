"""The Merkle tree in the database. Any root or proof costs one query."""

from collections.abc import Sequence
from itertools import islice

from dream_client import merkle
from timestamps.models import Entry, Node

_BATCH = 2000


def _number(position: merkle.Position) -> int:
    level, index = position
    return index << 6 | level


def _subtree_hashes(ranges: Sequence[merkle.Range]) -> list[list[bytes]]:
    wanted = [[_number(part) for part in merkle.subtrees(*span)] for span in ranges]
    rows = Node.objects.filter(position__in={number for part in wanted for number in part})
    hashes = dict(rows.values_list("position", "hash"))
    return [[bytes(hashes[number]) for number in part] for part in wanted]


def _range_hashes(ranges: Sequence[merkle.Range]) -> list[bytes]:
    return [merkle.join(part) for part in _subtree_hashes(ranges)]


def grow(old_size: int, new_size: int) -> bytes:
    """Add the entries between these sizes to the tree, and return its root."""
    tree = merkle.Frontier(old_size, _subtree_hashes([(0, old_size)])[0])
    entries = Entry.objects.filter(seq__gte=old_size, seq__lt=new_size).order_by("seq").iterator()
    while batch := list(islice(entries, _BATCH)):
        Node.objects.bulk_create(
            Node(position=_number(position), hash=hashed)
            for entry in batch
            for position, hashed in tree.append(entry.record.leaf)
        )
    if tree.size != new_size:
        raise RuntimeError(f"the entries below {new_size} have a gap")
    return tree.root()


def root_at(size: int) -> bytes:
    return _range_hashes([(0, size)])[0]


def inclusion_path(seq: int, size: int) -> list[bytes]:
    return _range_hashes(merkle.inclusion_ranges(seq, size))


def consistency_proof(old: int, new: int) -> list[bytes]:
    return _range_hashes(merkle.consistency_ranges(old, new))
