"""Audit a log, and hold it to what earlier audits saw."""

from pathlib import Path

from dream_client.anchors import header_source
from dream_client.audit import Audit, audit_log
from dream_client.clone import open_log
from dream_client.home import locked
from dream_client.notes import VerifierKey
from dream_client.session import Session
from dream_client.settings import normal_url
from dream_client.sightings import Sighting, Sightings


def audit_source(
    session: Session, source: str, headers: Path | None, key: VerifierKey | None, forget: bool
) -> Audit:
    """Raises ClientError if the log cannot be cloned or opened."""
    known = header_source(session.http, headers)
    if Path(source).is_dir():
        place = str(Path(source).resolve())
    else:
        place = (normal_url(source) or source.rstrip("/")).removesuffix("/log.git")
        if ":" in source and not source.startswith("file://"):
            session.http.check_allowed(source)
    with open_log(source) as clone:
        audit = audit_log(clone, known, key)
    names = [f"place {place}", *(f"origin {origin}" for origin in _origins(audit))]
    sightings = Sightings(session.home.audits)
    with locked(session.home.audits / "lock"):
        earlier = {} if forget else {name: sightings.recall(name) for name in names}
        departures = (_departure(seen, audit) for seen in earlier.values() if seen is not None)
        if departure := next(filter(None, departures), None):
            audit.faults.insert(0, departure)
        # A clean audit continues all that was remembered, so it is never the shorter.
        if not audit.faults:
            for name in names:
                sightings.remember(name, audit.sighting)
    return audit


def _origins(audit: Audit) -> list[str]:
    """A log that has started a new origin still answers for its old ones."""
    origins = [VerifierKey.parse(key).name for key in audit.sighting.keys]
    return list(dict.fromkeys([*origins, audit.head.origin] if audit.head else origins))


def _departure(seen: Sighting, audit: Audit) -> str | None:
    now = audit.sighting
    if not audit.complete and seen.rows.startswith(now.rows):
        # The reading broke off, and its own fault names the place.
        return None
    if audit.faults:
        # The keys may not have been read to their end either.
        now = Sighting(rows=now.rows)
    return seen.first_departure(now)
