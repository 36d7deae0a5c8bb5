import io
import json
import zipfile

import pytest

from dream_client.verify import verify_receipt
from dreams.models import Dream
from matching.models import Twin
from papers.models import Paper
from registry.operations.redaction import redact
from tests.registry.operations.support import seal
from tests.registry.web.pages.support import judged, pair_with, words
from tests.registry.web.review.support import ABSTRACT, CONNECTION
from timestamps.anchoring import anchor
from timestamps.headers import CheckedHeaders
from timestamps.publishing import checkpoint


def unpacked(response):
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("arxiv_id", ["2702.00001", "hep-th/9711200", "solv-int/9901001"])
def test_a_hit_tells_its_story(new_dream, client, arxiv_id):
    dream = new_dream()
    new_dream("Another dream.")
    pair_with(dream, "2001.00001", -400, "Further Off", grade="unrelated", score=0.1)
    pair_with(dream, "2001.00002", -300, "Slow Cooling", grade="same_topic", score=0.3)
    path = judged(pair_with(dream, arxiv_id, 40))
    response = client.get(path)
    for part in (
        "40 days after this dream, a paper stated the same idea",
        CONNECTION,
        ABSTRACT,
        "basis: reviewed",
        "it was not sealed",
        "The closest earlier paper Slow Cooling",
        "One of 2 dreams",
        "not anchored in Bitcoin yet",
        "dream verify verdict.receipt.json",
        "Dispute the verdict",
    ):
        assert part in words(response)
    assert f"<mark>{CONNECTION}</mark>" in response.text
    assert f'href="https://arxiv.org/abs/{arxiv_id}"' in response.text
    for page in ("/", "/hits/", dream.get_absolute_url(), f"/papers/{arxiv_id}/"):
        assert f'href="{path}"' in client.get(page).text
    for other in (path[:-1], f"{path[:-1]}v2/", path.replace("drm", "DRM")):
        assert client.get(other, follow=True).redirect_chain[-1] == (path, 301)


def test_a_dream_that_was_sealed_when_the_paper_appeared(owner, client):
    id, body = seal(owner, {"connection": CONNECTION})
    owner.post(f"dreams/{id}/reveal", {"body": body})
    dream = Dream.objects.get(public_id=id)
    pair = pair_with(dream, "2702.00001", 40)
    path = judged(pair)
    Dream.objects.update(revealed_at=pair.paper.submitted_at.replace(year=2099))
    assert "No: it was sealed" in words(client.get(path))
    copy = Dream.objects.get(public_id=owner.dream("The same, in the open.")["id"])
    Twin.objects.create(dream=copy, original=dream)
    assert "Yes, in a near-duplicate" in words(client.get(path))
    Dream.objects.filter(pk=copy.pk).update(received=pair.paper.submitted_at)
    assert "No: it was sealed" in words(client.get(path))


def test_the_address_outlasts_a_reversal(new_dream, client):
    pair = pair_with(new_dream(), "2702.00001", 40)
    path = judged(pair)
    judged(pair, False, same_topic=False, reason="Another mechanism.")
    response = client.get(path)
    assert "Reversed: this is no longer a hit" in words(response)
    assert "Another mechanism." in words(response) and "lead time" not in words(response)
    assert "<title>Not a hit" in response.text
    files = unpacked(client.get(f"{path}evidence.zip"))
    assert b"(not a hit)" in files["README.txt"]
    assert sum(name.startswith("superseded/") for name in files) == 1


def test_prior_work_that_turns_up_later_ends_a_hit(new_dream, client):
    dream = new_dream()
    path = judged(pair_with(dream, "2702.00001", 40))
    judged(pair_with(dream, "2001.00001", -40))
    shown = words(client.get(path))
    assert "This is not a hit" in shown and "another public source had it" in shown


def test_what_was_never_a_hit_says_so(new_dream, client):
    candidate = pair_with(new_dream(), "2702.00001", 40)
    control = judged(pair_with(new_dream("A shuffled pair.", control=True), "2702.00002", 40))
    start = f"/hits/{candidate.dream.public_id}"
    for path, reason in (
        (f"{start}/2702.00001/", "not judged yet"),
        (f"{start}/2702.00002/", "No verdict links"),
        (control, "a control: never a hit"),
    ):
        shown = words(client.get(path))
        assert "This is not a hit" in shown and reason in shown
    unheld = client.get(f"{start}/2702.99999/")
    assert unheld.status_code == 404 and "not a hit" in words(unheld)
    for path in (f"{start}/2702.00001/evidence.zip", f"{start}/1.2/", "/hits/drmx/2702.00001/"):
        assert client.get(path).status_code == 404


def test_the_download_verifies_alone_and_holds_the_abstract_that_was_judged(
    new_dream, client, chain, calendars
):
    path = judged(pair_with(new_dream(), "hep-th/9711200", 40))
    early = unpacked(client.get(f"{path}evidence.zip"))
    assert b"no receipt: dream, verdict, protocol" in early["README.txt"]
    checkpoint()
    anchor()
    calendars[0].commit(chain)
    anchor()
    Paper.objects.update(abstract="Revised since.")
    files = unpacked(client.get(f"{path}evidence.zip"))
    for name in ("dream", "verdict", "protocol"):
        receipt = files[f"{name}.receipt.json"]
        assert verify_receipt(receipt, CheckedHeaders()).status == "valid"
        assert json.loads(receipt)["body"].encode() == files[f"{name}.json"]
    assert files["dream.json.ots"] == client.get(f"/dreams/{path.split('/')[2]}.json.ots").content
    assert ABSTRACT.encode() in files["abstract.txt"]
    assert b"regtest" in files["README.txt"]
    shown = words(client.get(path))
    assert ABSTRACT in shown and "revised since" in shown and "Dream proven" in shown


def test_sealed_and_removed_texts_are_on_no_page_and_in_no_file(owner, client):
    secret = "Zanzibar marmalade"
    content = dict.fromkeys(("title", "connection", "mechanism", "source"), secret)
    run = owner.post("runs", {"dreams": [content]}).json()
    dream = Dream.objects.get()
    hit = judged(pair_with(dream, "2702.00001", 40), reason=f"{secret} is in it.")
    child = owner.dream(parents=[dream.public_id])["id"]
    sealed, _ = seal(owner, {"connection": f"{secret}, sealed"})
    owner.post(f"dreams/{sealed}/rating", {"useful": False, "reason": secret})
    checkpoint()
    paths = ["/", "/hits/", hit, "/papers/2702.00001/", f"/runs/{run['id']}/", f"/dreams/{child}/"]
    paths += [f"/registrants/{owner.user.registrant_id}/", f"/hits/{sealed}/2702.00001/"]
    for id in (dream.public_id, sealed):
        paths += [f"/dreams/{id}{end}" for end in ("/", ".bib", ".ris", ".csl.json")]

    def holders():
        responses = {path: client.get(path) for path in paths}
        assert {response.status_code for response in responses.values()} == {200}
        held = {path: response.content for path, response in responses.items()}
        held |= unpacked(client.get(f"{hit}evidence.zip"))
        return {place for place, data in held.items() if secret.encode() in data}

    before = holders()
    assert {"/", hit, "verdict.json", f"/dreams/{child}/"} < before
    assert not any(sealed in place for place in before)
    redact(dream.public_id, "privacy")
    assert holders() == set()
