import hashlib
import io

import pytest

from dream_client.merkle import is_consistent
from dream_client.notes import TreeHead, VerifierKey, from_base64
from dream_client.verify import verify_ots, verify_receipt
from tests.timestamps.support import batch
from timestamps.anchoring import anchor
from timestamps.headers import header_source
from timestamps.publishing import checkpoint

pytestmark = pytest.mark.django_db


def test_each_file_appears_at_its_stage(owner, client, chain, calendars):
    dream = owner.dream("Caf\u00e9s\r\ncould \U0001f9a0 too.")

    def files():
        ends = (".json", ".receipt.json", ".json.ots")
        responses = [client.get(f"/dreams/{dream['id']}{end}") for end in ends]
        assert {response.status_code for response in responses} <= {200, 404}
        return [response.content for response in responses if response.status_code == 200]

    [body] = files()
    assert hashlib.sha256(body).hexdigest() == dream["body_sha256"]
    checkpoint()
    _, receipt = files()
    assert verify_receipt(receipt, header_source()).status == "pending"
    for status in ("pending", "valid"):
        anchor()
        _, receipt, proof = files()
        assert verify_receipt(receipt, header_source()).status == status
        assert verify_ots(proof, io.BytesIO(body), header_source()).status == status
        if status == "pending":
            calendars[0].commit(chain)


@pytest.mark.parametrize("end", [".json", ".json.ots", ".receipt.json"])
def test_an_unknown_id(client, end):
    assert client.get(f"/dreams/drm{'a' * 13}{end}").status_code == 404
    assert client.get(f"/log/vrd{'a' * 13}{end}").status_code == 404


def test_checkpoints_are_signed_and_consistent_from_the_empty_log_on(client):
    key = VerifierKey.parse(client.get("/log/key").text)
    assert TreeHead.open(client.get("/log/checkpoint").text, key).size == 0
    heads = []
    for count in (3, 4):
        batch(count)
        heads.append(TreeHead.open(client.get("/log/checkpoint").text, key))
    answer = client.get("/log/consistency?from=3").json()
    assert (answer["from"], answer["to"]) == (3, 7)
    proof = [from_base64(step) for step in answer["proof"]]
    assert is_consistent(3, 7, heads[0].root, heads[1].root, proof)
    assert key.name in client.get("/log/").text


@pytest.mark.parametrize(
    "query", ["", "from=0", "from=-1", "from=2&to=1", "from=1&to=3", "from=%00", "from=" + "9" * 30]
)
def test_impossible_consistency_proofs(client, query):
    batch(2)
    assert client.get(f"/log/consistency?{query}").status_code == 400
