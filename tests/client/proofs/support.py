"""A log kept in memory, written from docs/log-format.md and free to cheat."""

import subprocess
from datetime import UTC, datetime

from opentimestamps.core.notary import BitcoinBlockHeaderAttestation
from opentimestamps.core.op import OpSHA256
from opentimestamps.core.timestamp import Timestamp

from dream_client import layout, merkle, ots
from dream_client.bitcoin import Header, KnownHeaders
from dream_client.notes import SignerKey, TreeHead, sign
from dream_client.receipt import Receipt
from dream_client.record import ID_PREFIXES, Record, make_body, new_id, sha256
from tests.standins.bitcoin import mined_header

RECEIVED = datetime(2026, 3, 1, tzinfo=UTC)
BLOCK_TIME = datetime(2026, 3, 1, 6, tzinfo=UTC)


def git(folder, *arguments, stdin=None):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *who, "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def tree_hash(leaves):
    """RFC 6962's definition, word for word."""
    if len(leaves) < 2:
        return sha256(b"\x00" + leaves[0] if leaves else b"")
    split = 1 << ((len(leaves) - 1).bit_length() - 1)
    return sha256(b"\x01" + tree_hash(leaves[:split]) + tree_hash(leaves[split:]))


class MemoryLog:
    def __init__(self, dreams=0):
        self.key = SignerKey("example.invalid/log")
        self.entries, self.notes, self.proofs, self.blocks = [], {}, {}, {}
        self.headers = KnownHeaders(self.blocks, "regtest")
        for number in range(dreams):
            self.add(content={"connection": f"Idea {number}, caf\u00e9"})

    def add(self, kind="dream", content=None, refers_to=None, withheld=False, **facts):
        body = make_body(content or {})
        entry = {
            "kind": kind,
            "id": new_id(ID_PREFIXES.get(kind, "new")),
            "body_sha256": sha256(body),
            "received": RECEIVED,
            "registrant": None,
            "refers_to": refers_to,
            "facts": facts,
        }
        self.entries.append([entry, None if withheld else body])
        return entry["id"]

    @property
    def records(self):
        return [Record.make(seq=seq, **entry) for seq, (entry, _) in enumerate(self.entries)]

    def root(self, start=0, end=None):
        return tree_hash([record.leaf for record in self.records[start:end]])

    def sign(self, *earlier_keys):
        head = TreeHead(self.key.verifier.name, len(self.entries), self.root())
        self.notes[head.size] = sign(head.text, [*earlier_keys, self.key])
        return self

    def sign_afresh(self):
        self.notes, self.proofs = {}, {}
        return self.sign()

    def change_key(self, origin=None):
        old, self.key = self.key, SignerKey(origin or self.key.verifier.name)
        self.add("key", previous=str(old.verifier), key=str(self.key.verifier))
        return old

    def anchor(self):
        stamp, height = Timestamp(self.root()), len(self.blocks) + 1
        top = stamp.ops.add(OpSHA256())
        top.attestations.add(BitcoinBlockHeaderAttestation(height))
        self.blocks[height] = Header(mined_header(bytes(32), top.msg, int(BLOCK_TIME.timestamp())))
        self.proofs[len(self.entries)] = ots.write_file(stamp)
        return self

    def receipt(self, seq):
        size, record = len(self.entries), self.records[seq]
        return Receipt(
            id=record.id,
            registry="https://example.invalid",
            body=self.entries[seq][1],
            entry=record.data,
            path=[self.root(*span) for span in merkle.inclusion_ranges(seq, size)],
            checkpoint=self.notes[size],
            keys=[str(self.key.verifier)],
            ots=self.proofs.get(size),
        )

    def files(self):
        return {
            "key": f"{self.key.verifier}\n".encode(),
            "checkpoint": self.notes[max(self.notes)].encode(),
            **{layout.entry_path(record.seq): record.data for record in self.records},
            **{layout.checkpoint_path(size): note.encode() for size, note in self.notes.items()},
            **{layout.proof_path(size): proof for size, proof in self.proofs.items()},
        }

    def write(self, folder, files=None):
        """A bare repository with no history, as a careful forger would leave it."""
        bodies = {layout.body_path(seq): body for seq, (_, body) in enumerate(self.entries) if body}
        stream = b""
        for branch, held in {b"main": files or self.files(), b"bodies": bodies}.items():
            stream += b"commit refs/heads/%s\ncommitter t <t@t.invalid> 1 +0000\ndata 0\n" % branch
            for path, data in held.items():
                stream += b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data)
        git(folder.parent, "init", "--bare", "--initial-branch=main", folder)
        git(folder, "fast-import", "--force", stdin=stream)
        return folder
