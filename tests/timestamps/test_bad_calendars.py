"""A calendar that misbehaves changes nothing, and shows on /status/."""

import itertools
from datetime import timedelta

import pytest
from django.utils import timezone
from opentimestamps.core.notary import BitcoinBlockHeaderAttestation, PendingAttestation
from opentimestamps.core.op import OpSHA256
from opentimestamps.core.timestamp import Timestamp

from common.models import Heartbeat
from dream_client import ots
from dream_client.bitcoin import Header
from tests.standins.bitcoin import mined_header
from tests.standins.calendar import Calendar, serialised
from tests.timestamps.support import batch
from timestamps import stamps
from timestamps.anchoring import anchor
from timestamps.calendars import BadCalendar
from timestamps.models import Commit, Stamp
from timestamps.proofs import proof_states

pytestmark = pytest.mark.usefixtures("db", "chain")


def attested(attestation, hashes=1):
    node = stamp = Timestamp(bytes(32))
    for _ in range(hashes):
        node = node.ops.add(OpSHA256())
    node.attestations.add(attestation)
    return serialised(stamp)


def hang(calendar):
    calendar.closing.wait()
    return 500, ""


def trickle(calendar):
    def drops():
        while not calendar.closing.wait(0.1):
            yield b"\x08"

    return 200, drops()


WAYS = {
    "hangs": hang,
    "trickles": trickle,
    "fails": lambda calendar: (500, "<script>alert(1)</script>"),
    "redirects": lambda calendar: (307, "", {"Location": f"{calendar.url}/elsewhere"}),
    "is empty": lambda calendar: (200, b""),
    "sends garbage": lambda calendar: (200, b"<html>\x00\xff"),
    "adds junk": lambda calendar: (200, attested(PendingAttestation(calendar.url)) + b"junk"),
    "never ends": lambda calendar: (200, itertools.repeat(bytes(2**16))),
    "goes too deep": lambda calendar: (200, attested(PendingAttestation(calendar.url), 250)),
    "lies": lambda calendar: (200, attested(BitcoinBlockHeaderAttestation(0))),
    "invents a block": lambda calendar: (200, attested(BitcoinBlockHeaderAttestation(999))),
}


@pytest.fixture(params=WAYS)
def misbehave(request, settings, calendars):
    def begin():
        if request.param in ("hangs", "trickles"):
            settings.OTS_TIMEOUT_SECONDS = 1.5
        calendars[0].override = lambda _: WAYS[request.param](calendars[0])

    return begin


def assert_shown(client, calendar):
    [failing] = [beat for beat in Heartbeat.objects.all() if beat.failing]
    assert calendar.url in failing.name + failing.error
    page = client.get("/status/").text
    assert "failing" in page and calendar.url in page and "<script>" not in page
    assert "/elsewhere" not in [request.path for request in calendar.requests]


def test_at_submission(client, calendars, misbehave):
    batch()
    misbehave()
    assert anchor().stamped == 1
    promised = {url for url, _ in ots.promises(stamps.proof_of(Stamp.objects.get()))}
    assert promised == {calendar.url for calendar in calendars[1:]}
    assert proof_states([0])[0].status == "pending"
    assert_shown(client, calendars[0])


def test_when_polled(client, chain, calendars, misbehave):
    batch()
    anchor()
    for _ in range(6):
        chain.mine()
    before = Stamp.objects.get().proof, Commit.objects.count()
    misbehave()
    assert anchor().anchored == 0
    assert (Stamp.objects.get().proof, Commit.objects.count()) == before
    assert_shown(client, calendars[0])
    calendars[0].override = None
    calendars[0].commit(chain)
    assert anchor().anchored == 1
    assert not any(beat.failing for beat in Heartbeat.objects.all())


def test_a_lie_about_one_stamp_is_not_hidden_by_the_next(client, calendars):
    for _ in range(2):
        batch()
        anchor()
    first = calendars[0].waiting[0].hex()
    calendars[0].override = lambda request: (200, b"junk") if first in request.path else None
    anchor()
    assert_shown(client, calendars[0])


def test_only_allowed_hosts_are_polled(settings, client, calendars):
    batch()
    with Calendar() as stranger:
        calendars[0].promised_at = stranger.url
        anchor()
        settings.OTS_UPGRADE_HOSTS = [calendar.url for calendar in calendars[2:]]
        assert f"proofs from {calendars[1].url}: it is not in" in " ".join(anchor().problems)
    assert stranger.requests == []
    assert [len(calendar.requests) for calendar in calendars] == [1, 1, 2, 2]
    assert "not in OTS_UPGRADE_HOSTS" in client.get("/status/").text


def test_a_header_without_its_work_anchors_nothing(chain, calendars):
    batch()
    anchor()
    height = calendars[0].commit(chain)
    header = chain.headers[height]
    chain.headers[height] = header[:72] + (0x1B00FFFF).to_bytes(4, "little") + header[76:]
    assert "lacks its proof of work" in anchor().problems[0]
    assert proof_states([0])[0].status == "pending"


def test_a_mainnet_block_from_before_the_checkpoint_is_a_forgery(calendars):
    class Explorer:
        network = "mainnet"

        def __init__(self, age):
            self.seconds = int((timezone.now() - age).timestamp())

        def header(self, height):
            return Header(mined_header(bytes(32), bytes(32), self.seconds))

    batch()
    anchor()
    claim = Timestamp(bytes(32))
    claim.attestations.add(BitcoinBlockHeaderAttestation(100))
    assert stamps.confirm(Stamp.objects.get(), claim, Explorer(timedelta(hours=2)))
    with pytest.raises(BadCalendar, match="older than the checkpoint"):
        stamps.confirm(Stamp.objects.get(), claim, Explorer(timedelta(days=2)))
