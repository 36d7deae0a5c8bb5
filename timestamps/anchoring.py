"""Stamp the latest root at the calendars, and follow every stamp into a block."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from common.errors import RegistryError
from common.heartbeats import heartbeat, record_failure, record_success
from common.http import Unreachable
from common.locks import job_lock
from dream_client import ots
from dream_client.bitcoin import HeaderUnavailable, TooFewConfirmations
from dream_client.calendars import may_poll
from timestamps import calendars, keys, stamps
from timestamps.calendars import BadCalendar
from timestamps.headers import header_source
from timestamps.holds import hold_if_behind_git
from timestamps.models import Stamp
from timestamps.signing import latest_checkpoint

QUORUM = 2
STAMP_AGAIN_AFTER = timedelta(hours=24)
# Once a block covers a checkpoint, further calendars only add spare proofs.
_STOP_POLLING_AFTER = timedelta(days=14)
# Leaves room in the proof for each of them to be kept.
_MOST_OPEN_PROMISES = 24
_HEADERS = "block headers"


@dataclass
class Round:
    """What one pass did."""

    stamped: int = 0
    anchored: int = 0
    pending: int = 0
    problems: list[str] = field(default_factory=list)

    def success(self, source: str) -> None:
        """One good answer does not make up for a bad one in the same pass."""
        if not any(problem.startswith(f"{source}: ") for problem in self.problems):
            record_success(source)

    def problem(self, source: str, cause: object) -> None:
        record_failure(source, str(cause))
        self.problems.append(f"{source}: {cause}")


def anchor(*, wait: bool = True, only_due: bool = False, ask_calendars: bool = True) -> Round:
    """Raises, after doing all else, if the latest checkpoint is left without enough calendars."""
    done = Round()
    if settings.REGISTRY_DEMO:
        return done
    with job_lock("anchor", wait=wait), heartbeat("anchor"):
        hold_if_behind_git()
        # New proofs are commits, and on hold those could fork the published branch.
        ask_calendars = ask_calendars and not keys.identity().hold
        open_stamps = Stamp.objects.filter(
            Q(next_poll_at__lte=timezone.now()) if only_due else Q(next_poll_at__isnull=False)
        )
        poller = _Poller(done, ask_calendars=ask_calendars)
        for stamp in open_stamps.select_related("checkpoint").order_by("pk").iterator():
            poller.follow(stamp)
        enough = not ask_calendars or _stamp_latest(done)
        done.pending = Stamp.objects.filter(block_time=None, stamped_at__isnull=False).count()
        if not enough:
            raise RegistryError(
                "too few calendars took the latest checkpoint. It stays logged, and is stamped "
                "when they are back. " + " | ".join(done.problems)
            )
    return done


def _stamp_latest(done: Round) -> bool:
    """A checkpoint covers all before it, so only the latest one needs a stamp."""
    checkpoint, now = latest_checkpoint(), timezone.now()
    if checkpoint is None:
        return True
    stamp = Stamp.objects.filter(pk=checkpoint.size).first() or Stamp(
        checkpoint=checkpoint, submitted_at=now
    )
    if stamp.block_time and stamp.network == settings.BITCOIN_NETWORK:
        return True
    if len(ots.promises(stamps.proof_of(stamp))) >= _MOST_OPEN_PROMISES:
        return True
    configured = list(dict.fromkeys(settings.OTS_CALENDARS))
    needed = min(QUORUM, len(configured))
    if now - stamp.submitted_at >= STAMP_AGAIN_AFTER:
        stamp.calendars, stamp.submitted_at = [], now
    if len(stamp.calendars) >= needed:
        return True
    missing = [url for url in configured if url not in stamp.calendars]
    with ThreadPoolExecutor(len(missing)) as pool:
        replies = [pool.submit(calendars.submit, url, bytes(checkpoint.root)) for url in missing]
    for url, reply in zip(missing, replies, strict=True):
        try:
            stamps.merge(stamp, reply.result())
        except (Unreachable, BadCalendar) as error:
            done.problem(f"calendar {url}", error)
        else:
            done.success(f"calendar {url}")
            stamp.calendars.append(url)
    if enough := len(stamp.calendars) >= needed:
        stamp.stamped_at = stamp.stamped_at or now
        done.stamped += 1
    # Even a single promise is kept and followed: it may still reach a block.
    if stamp.proof:
        stamp.next_poll_at = now
        stamps.save(stamp)
    return enough


class _Poller:
    def __init__(self, done: Round, *, ask_calendars: bool) -> None:
        self._done = done
        self._ask_calendars = ask_calendars
        self._headers = header_source()
        # For this pass only.
        self._given_up: set[str] = set()

    def follow(self, stamp: Stamp) -> None:
        was_anchored = self._is_anchored(stamp)
        proof = stamps.proof_of(stamp)
        unchecked = not was_anchored and not self._check_held_claims(stamp)
        for url, node in ots.promises(proof) if self._ask_calendars else []:
            if url in self._given_up:
                continue
            if may_poll(url, settings.OTS_UPGRADE_HOSTS):
                self._collect(stamp, url, node.msg)
            else:
                self._done.problem(f"proofs from {url}", "it is not in OTS_UPGRADE_HOSTS")
                self._given_up.add(url)
        self._done.anchored += self._is_anchored(stamp) and not was_anchored
        stamp.next_poll_at = _next_poll(stamp, unchecked=unchecked)
        stamps.save(stamp, to_git=self._ask_calendars)

    @staticmethod
    def _is_anchored(stamp: Stamp) -> bool:
        return stamp.block_time is not None and stamp.network == settings.BITCOIN_NETWORK

    def _check_held_claims(self, stamp: Stamp) -> bool:
        """A restored proof names blocks that this registry has not seen. False if it must wait."""
        try:
            for block in stamps.confirm(stamp, stamps.proof_of(stamp), self._headers):
                stamps.note_block(stamp, *block)
                self._done.success(_HEADERS)
        except (HeaderUnavailable, BadCalendar) as error:
            self._done.problem(_HEADERS, error)
            return False
        return True

    def _collect(self, stamp: Stamp, url: str, message: bytes) -> None:
        """Nothing is merged before its block is checked, so a lie changes nothing."""
        source = f"proofs from {url}"
        try:
            if addition := calendars.ask_for_proof(url, message):
                blocks = stamps.confirm(stamp, addition, self._headers)
                stamps.merge(stamp, addition)
                for block in blocks:
                    stamps.note_block(stamp, *block)
                self._done.success(_HEADERS)
        except TooFewConfirmations:
            pass
        except HeaderUnavailable as error:
            self._done.problem(_HEADERS, f"a proof from {url} could not be checked: {error}")
        except (Unreachable, BadCalendar) as error:
            self._done.problem(source, error)
            if isinstance(error, Unreachable):
                self._given_up.add(url)
        else:
            self._done.success(source)


def _next_poll(stamp: Stamp, *, unchecked: bool) -> datetime | None:
    now = timezone.now()
    age = now - stamp.submitted_at
    covered = Stamp.objects.filter(
        pk__gte=stamp.pk, unbeaten=True, network=settings.BITCOIN_NETWORK
    )
    given_up = age > _STOP_POLLING_AFTER and covered.exists()
    if not unchecked and (given_up or not ots.promises(stamps.proof_of(stamp))):
        return None
    return now + min(age / 4, timedelta(hours=1))
