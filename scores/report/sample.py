"""Trials as columns, and what counts as a hit in each figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from scores.estimates.intervals import Flags, Floats, Ints, distinct
from scores.estimates.survival import Cohort
from scores.trials import Firsts, Side, Trial

Outcome = Literal["discovery", "adoption"]
Basis = Literal["either", "machine", "reviewed"]
LABELS = ("generator", "arm", "band", "field", "run")
_FIRSTS = [field.name for field in fields(Firsts)]
_NO_MATCH = Side()


@dataclass(frozen=True)
class Bounds:
    """One cohort as judged, and with all that is undecided going against it, or for it."""

    judged: Cohort
    least: Cohort
    most: Cohort


class Sample:
    """Some rows of a table of trials. Columns are shared, so that taking rows is cheap."""

    def __init__(self, columns: dict[str, np.ndarray], rows: Ints) -> None:
        self._columns, self.rows = columns, rows
        self._splits: dict[str, dict[str, Sample]] = {}

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Sample":
        return cls(_columns(trials), np.arange(len(trials)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name].take(self.rows)

    def where(self, chosen: Flags | Ints) -> "Sample":
        return Sample(self._columns, self.rows[chosen])

    def at(self, rows: Ints) -> "Sample":
        """These rows of the whole table."""
        return Sample(self._columns, rows)

    def split(self, name: str) -> dict[str, "Sample"]:
        """By a column of labels, in order of first appearance."""
        if name not in self._splits:
            places: dict[str, list[int]] = {}
            for place, label in enumerate(self[name]):
                places.setdefault(label, []).append(place)
            self._splits[name] = {key: self.where(np.array(rows)) for key, rows in places.items()}
        return self._splits[name]

    def ideas(self, chosen: Flags | None = None) -> int:
        """Near-duplicates count once."""
        return distinct(self["cluster"] if chosen is None else self["cluster"][chosen])

    def first(self, outcome: Outcome, basis: Basis = "either") -> Floats:
        if basis == "either":
            machine, reviewed = self.first(outcome, "machine"), self.first(outcome, "reviewed")
            return np.minimum(machine, reviewed)
        return self[f"{outcome}_{basis}"]

    def has_hit(self) -> Flags:
        return np.isfinite(self.first("discovery")) | np.isfinite(self.first("adoption"))

    def cohort(self, first: Floats, followed: Floats | None = None) -> Cohort:
        followed = self["followed"] if followed is None else followed
        return Cohort(first, followed, self["cluster"], self["weight"])

    def loose(self) -> Bounds:
        cohort = self.cohort(self["loose"])
        return Bounds(cohort, cohort, cohort)

    def strict(
        self, outcome: Outcome = "discovery", basis: Basis = "either", *, donors: bool = False
    ) -> Bounds:
        first = self.first(outcome, basis)
        if donors:
            first = np.minimum(first, self["donor_match"])
        undecided = self["unjudged" if outcome == "discovery" else "open_citation"]
        followed = self["followed"]
        if basis == "reviewed":
            undecided = np.minimum(undecided, self.first(outcome, "machine"))
            if outcome == "discovery":
                undecided = np.minimum(undecided, self["unreviewed"])
            before = np.minimum(followed, np.nextafter(undecided, -np.inf))
            followed = np.where(undecided < first, before, followed)
        judged = self.cohort(first, followed)
        doubted = self["prior_unjudged"] & np.isfinite(first) & (outcome == "discovery")
        least = most = judged
        # Neither end is censored at a candidate: ideas that have one are the likeliest to hit.
        if is_open := (undecided < first).any():
            most = self.cohort(np.minimum(first, undecided))
        if doubted.any() or (is_open and basis == "reviewed"):
            least = self.cohort(np.where(doubted, np.inf, first))
        return Bounds(judged, least, most)


def _numbers(values: Iterable[float | None], missing: float) -> Floats:
    return np.array([missing if value is None else value for value in values], dtype=np.float64)


def _daemons(trials: Sequence[Trial]) -> list[str]:
    """Whose control arm each trial is set against, or is in.

    A generator with both dreams and controls stands alone. The registrant's others go together,
    since a control arm may have a generator's name of its own.
    """
    names = [f"{t.registrant}/{t.labels.get('generator', '')}" for t in trials]
    real, controls = (
        {name for name, t in zip(names, trials, strict=True) if t.kind == kind}
        for kind in ("dream", "control")
    )
    alone = real & controls
    return [n if n in alone else t.registrant for n, t in zip(names, trials, strict=True)]


def _columns(trials: Sequence[Trial]) -> dict[str, np.ndarray]:
    clusters: dict[str, int] = {}
    rows = {trial.id: row for row, trial in enumerate(trials) if trial.kind == "dream"}
    columns: dict[str, np.ndarray] = {
        "cluster": np.array([clusters.setdefault(t.cluster, len(clusters)) for t in trials], int),
        "stands_for": np.array([rows.get(t.stands_for, -1) for t in trials], int),
        "followed": _numbers((t.followed_days for t in trials), 0),
        "donor_match": _numbers((t.donor_match for t in trials), np.inf),
        "prior_unjudged": np.array([t.prior_unjudged for t in trials], bool),
        "mirror_papers": np.array([t.mirror.papers if t.mirror else 0 for t in trials], int),
    }
    columns["daemon"] = np.array(_daemons(trials), object)
    for name in ("kind", "state"):
        columns[name] = np.array([getattr(t, name) for t in trials], object)
    for name in LABELS:
        columns[name] = np.array([t.labels.get(name, "") for t in trials], object)
    for name in ("words", "closeness", "distance", "useful"):
        columns[name] = _numbers((getattr(t, name) for t in trials), np.nan)
    for name in _FIRSTS:
        columns[name] = _numbers((getattr(t.firsts, name) for t in trials), np.inf)
    for when in ("before", "after"):
        sides = [getattr(t.mirror, when) if t.mirror else _NO_MATCH for t in trials]
        for name in ("strict", "loose", "unjudged"):
            columns[f"{when}_{name}"] = np.array([getattr(side, name) for side in sides], bool)

    known = columns["state"] == "already_known"
    for name in ("discovery_machine", "discovery_reviewed", "unjudged", "unreviewed"):
        columns[name][known] = np.inf
    columns["donor_match"][known] = np.inf
    # A dream's decoys together weigh as much as the dream.
    decoy = (columns["kind"] == "decoy") & (columns["stands_for"] >= 0)
    each = np.bincount(columns["stands_for"][decoy], minlength=len(trials))
    columns["has_decoys"] = each > 0
    columns["weight"] = np.ones(len(trials))
    columns["weight"][decoy] = 1 / each[columns["stands_for"][decoy]]
    return columns
