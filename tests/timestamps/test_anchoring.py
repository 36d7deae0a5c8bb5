"""From received to anchored, with calendars that behave."""

import itertools
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db.models import F
from django.utils import timezone

from common.errors import RegistryError
from dream_client import ots
from dream_client.verify import verify_receipt
from tests.standins.bitcoin import Bitcoin
from tests.timestamps.support import append, audited, batch, lost_from_the_database
from timestamps import stamps
from timestamps.anchoring import anchor
from timestamps.headers import CheckedHeaders
from timestamps.models import Entry, Stamp
from timestamps.proofs import proof_states, receipt_for
from timestamps.publishing import checkpoint

pytestmark = pytest.mark.usefixtures("db", "chain", "calendars")
NOON = datetime(2031, 5, 1, 12, tzinfo=UTC)


def state(seq=0):
    return proof_states([seq])[seq]


def down(request):
    return 503, "down"


def age_stamps(**delta):
    Stamp.objects.update(submitted_at=F("submitted_at") - timedelta(**delta))


def test_the_four_states(owner, chain, calendars):
    dream = owner.dream()

    def timestamp():
        return owner.get(f"dreams/{dream['id']}").json()["timestamp"]

    anchor()
    assert timestamp()["status"] == "received"
    assert not any(calendar.requests for calendar in calendars)
    checkpoint()
    assert timestamp()["status"] == "logged"
    anchor()
    assert timestamp()["status"] == "pending"
    height = calendars[2].commit(chain, at=NOON)
    call_command("anchor")
    assert (timestamp()["status"], timestamp()["block_height"]) == ("anchored", height)
    assert timestamp()["proven_time"] == "2031-05-01T14:00:00Z"
    assert audited().anchored_entries == 1


def test_one_stamp_of_the_latest_root_goes_to_all_four(calendars):
    batch(3)
    batch(2)
    assert [anchor().stamped, anchor().stamped] == [1, 0]
    assert [calendar.digests for calendar in calendars] == [[audited().head.root]] * 4
    assert {found.status for found in proof_states(range(5)).values()} == {"pending"}


def test_two_calendars_are_needed_and_the_first_promise_is_kept(calendars):
    batch()
    for calendar in calendars[1:]:
        calendar.override = down
    with pytest.raises(CommandError, match="too few calendars"):
        call_command("anchor")
    assert state().status == "logged"
    assert audited().anchors == {"pending": 1}
    calendars[3].override = None
    anchor()
    assert state().status == "pending"
    assert [len(calendar.digests) for calendar in calendars] == [1, 0, 0, 1]


def test_with_no_calendar_at_all_the_log_goes_on(chain, calendars):
    for calendar in calendars:
        calendar.override = down
    for _ in range(2):
        batch()
        with pytest.raises(RegistryError):
            anchor()
    assert audited().head.size == 2
    for calendar in calendars:
        calendar.override = None
    anchor()
    calendars[0].commit(chain)
    anchor()
    assert [state(0).status, state(1).status] == ["anchored"] * 2


@pytest.mark.parametrize("words", ["Not found", "Pending confirmation in Bitcoin blockchain"])
def test_404_means_not_yet(chain, calendars, words):
    batch()
    anchor()
    calendars[0].commit(chain)
    calendars[0].override = lambda request: (404, words)
    assert (anchor().problems, state().status) == ([], "pending")
    calendars[0].override = None
    assert anchor().anchored == 1


def test_all_calendars_are_followed_and_merged(chain, calendars):
    batch()
    anchor()
    heights = []
    for calendar, hours in zip(calendars, (3, 5, 1, 2), strict=True):
        heights.append(calendar.commit(chain, at=NOON + timedelta(hours=hours)))
        anchor()
    receipt = receipt_for(Entry.objects.get())
    claims = ots.bitcoin_claims(ots.read_file(receipt.ots).timestamp)
    assert [height for height, _ in claims] == heights
    assert state().proven_time == NOON + timedelta(hours=3)
    assert verify_receipt(receipt, CheckedHeaders()).proven_time == state().proven_time
    assert Stamp.objects.get().next_poll_at is None


def test_a_day_without_a_block_brings_a_new_stamp_and_keeps_the_old(chain, calendars):
    batch()
    anchor()
    age_stamps(hours=23, minutes=50)
    assert anchor().stamped == 0
    age_stamps(minutes=10)
    assert [anchor().stamped, anchor().stamped] == [1, 0]
    assert len(ots.promises(stamps.proof_of(Stamp.objects.get()))) == 8
    del calendars[0].waiting[1]
    calendars[0].commit(chain)
    assert anchor().anchored == 1
    age_stamps(days=2)
    assert anchor().stamped == 0


def test_a_promise_is_given_up_only_once_a_block_covers_it(chain, calendars):
    batch()
    anchor()
    batch()
    anchor()
    age_stamps(days=30)
    anchor()
    assert Stamp.objects.get(pk=1).next_poll_at > timezone.now()
    del calendars[0].waiting[0]
    calendars[0].commit(chain)
    anchor()
    anchor()
    assert Stamp.objects.get(pk=1).next_poll_at is None
    assert (state(0).status, state(0).checkpoint) == ("anchored", 2)


def test_the_schedule_polls_only_what_is_due(calendars):
    batch()
    anchor()
    age_stamps(hours=8)
    anchor(only_due=True)
    anchor(only_due=True)
    assert [request.method for request in calendars[0].requests] == ["POST", "GET"]


def test_five_confirmations_are_too_few(chain, calendars):
    batch()
    anchor()
    calendars[0].commit(chain, confirmations=5)
    assert (anchor().problems, state().status) == ([], "pending")
    chain.mine()
    assert anchor().anchored == 1


def test_two_header_sources_must_both_answer_and_agree(settings, client, chain, calendars):
    batch()
    anchor()
    calendars[0].commit(chain)
    with Bitcoin() as second:
        settings.BITCOIN_HEADERS_URLS = [chain.url, second.url]
        for _ in range(6):
            second.mine()
        assert anchor().anchored == 0
        assert "disagree about block 1" in client.get("/status/").text
        second.headers = chain.headers[:-1]
        assert anchor().anchored == 0
        second.headers, second.override = chain.headers, down
        assert anchor().anchored == 0
        second.override = None
        assert anchor().anchored == 1


def test_a_regtest_block_anchors_nothing_on_mainnet(settings, chain, calendars):
    batch()
    anchor()
    calendars[0].commit(chain)
    anchor()
    settings.BITCOIN_NETWORK = "mainnet"
    assert "too easy for mainnet" in anchor().problems[0]
    assert state().status == "pending"


@pytest.mark.parametrize("hours", [(2, 3, 1), (3, 1, 2), (1, 2, 2)])
def test_the_proven_time_is_the_least_in_any_order_of_arrival(settings, chain, calendars, hours):
    settings.OTS_CALENDARS = [calendars[0].url]
    for _ in hours:
        batch()
        anchor()
    append()
    for commitment, hour in zip(list(calendars[0].waiting), hours, strict=True):
        calendars[0].waiting = [commitment]
        calendars[0].commit(chain, at=NOON + timedelta(hours=hour))
    proofs = list(calendars[0].proofs.items())
    for order in itertools.permutations(range(3)):
        with lost_from_the_database():
            for step in (1, 2, 3):
                calendars[0].proofs = dict(proofs[number] for number in order[:step])
                anchor()
                for seq, found in proof_states(range(4)).items():
                    times = [NOON + timedelta(hours=hours[n] + 2) for n in order[:step] if n >= seq]
                    assert found.proven_time == min(times, default=None)
