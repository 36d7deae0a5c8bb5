"""A regtest chain, served as Esplora and as the node's JSON-RPC."""

import hashlib
import json
import re
import struct
import time

from tests.standins.server import StandIn

REGTEST_BITS = 0x207FFFFF


def block_hash(header):
    return hashlib.sha256(hashlib.sha256(header).digest()).digest()


def mined_header(previous, merkle_root, seconds, bits=REGTEST_BITS):
    target = (bits & 0x7FFFFF) << (8 * ((bits >> 24) - 3))
    for nonce in range(2**32):
        header = struct.pack("<I32s32sIII", 2, previous, merkle_root, seconds, bits, nonce)
        if int.from_bytes(block_hash(header), "little") <= target:
            return header
    raise AssertionError("no nonce meets the target")


class Bitcoin(StandIn):
    def __init__(self, headers=None):
        """Pass another stand-in's `headers` for a second explorer of the same chain."""
        super().__init__()
        self.headers = headers or [mined_header(bytes(32), bytes(32), 1_296_688_602)]

    def mine(self, merkle_root=None, at=None):
        """Returns the new block's height."""
        seconds = int(at.timestamp() if at else time.time())
        previous = block_hash(self.headers[-1])
        self.headers.append(mined_header(previous, merkle_root or previous, seconds))
        return len(self.headers) - 1

    def headers_file(self, path):
        path.write_text(json.dumps({at: header.hex() for at, header in enumerate(self.headers)}))
        return path

    def _hash_at(self, height):
        return block_hash(self.headers[height])[::-1].hex() if height < len(self.headers) else None

    def _header_of(self, hash_hex):
        return next((h.hex() for h in self.headers if block_hash(h)[::-1].hex() == hash_hex), None)

    def answer(self, request):
        if request.method == "POST":
            return self._rpc(json.loads(request.body))
        text = None
        if request.path == "/blocks/tip/height":
            text = str(len(self.headers) - 1)
        elif found := re.fullmatch(r"/block-height/(\d+)", request.path):
            text = self._hash_at(int(found[1]))
        elif found := re.fullmatch(r"/block/(\w+)/header", request.path):
            text = self._header_of(found[1])
        return (200, text) if text else (404, "Block not found")

    def _rpc(self, call):
        methods = {
            "getblockcount": lambda: len(self.headers) - 1,
            "getblockhash": self._hash_at,
            "getblockheader": lambda hash_hex, verbose: self._header_of(hash_hex),
        }
        result = methods[call["method"]](*call["params"])
        error = {"code": -8, "message": "Block height out of range"} if result is None else None
        return 200, json.dumps({"result": result, "error": error, "id": call["id"]})
