"""An OpenTimestamps calendar that commits to the regtest chain when told to."""

import hashlib
import os
import time

from opentimestamps.core.notary import BitcoinBlockHeaderAttestation, PendingAttestation
from opentimestamps.core.op import OpAppend, OpPrepend, OpSHA256
from opentimestamps.core.serialize import BytesSerializationContext
from opentimestamps.core.timestamp import Timestamp, make_merkle_tree

from tests.standins.server import StandIn


def serialised(stamp):
    writer = BytesSerializationContext()
    stamp.serialize(writer)
    return writer.getbytes()


class Calendar(StandIn):
    def __init__(self):
        super().__init__()
        self.promised_at = self.url
        self.digests = []
        self.waiting = []
        self.proofs = {}

    def answer(self, request):
        if request.method == "POST" and request.path == "/digest":
            return self._submit(request.body)
        try:
            commitment = bytes.fromhex(request.path.removeprefix("/timestamp/"))
        except ValueError:
            return 400, "commitment must be hex-encoded bytes"
        if commitment in self.proofs:
            return 200, serialised(self.proofs[commitment])
        known = commitment in self.waiting
        return 404, "Pending confirmation in Bitcoin blockchain" if known else "Not found"

    def _submit(self, digest):
        if not 0 < len(digest) <= 64:
            return 400, "digest too long"
        stamp = Timestamp(digest)
        node = stamp.ops.add(OpAppend(os.urandom(16))).ops.add(OpSHA256())
        node = node.ops.add(OpPrepend(int(time.time()).to_bytes(4, "big")))
        node = node.ops.add(OpAppend(hashlib.sha256(node.msg).digest()[:8]))
        node.attestations.add(PendingAttestation(self.promised_at))
        self.digests.append(digest)
        self.waiting.append(node.msg)
        return 200, serialised(stamp)

    def commit(self, chain, at=None, confirmations=6):
        """Put all that is waiting into one block, and return its height."""
        stamps = [Timestamp(commitment) for commitment in self.waiting]
        self.waiting = []
        tip = make_merkle_tree([stamp.ops.add(OpSHA256()) for stamp in stamps])
        # The transaction that carries it, then one step of the block's own tree.
        for before, after in [(os.urandom(60), bytes(4)), (os.urandom(32), None)]:
            tip = tip.ops.add(OpPrepend(before))
            tip = tip.ops.add(OpAppend(after)) if after else tip
            tip = tip.ops.add(OpSHA256()).ops.add(OpSHA256())
        height = chain.mine(tip.msg, at)
        for _ in range(confirmations - 1):
            chain.mine(at=at)
        tip.attestations.add(BitcoinBlockHeaderAttestation(height))
        self.proofs |= {stamp.msg: stamp for stamp in stamps}
        return height
