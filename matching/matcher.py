"""The local matcher as this registry has set it up."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Q

from dream_client.record import canonical, sha256
from matching import retrieval
from matching.engine.embedding import load_embedder
from matching.engine.local import Fitted, LocalMatcher
from matching.engine.words import FREQUENCIES
from matching.models import Protocol
from matching.protocols import protocol_for
from matching.thresholds import Thresholds, read_thresholds

# Raise it when a rule in settling.py, facts.py, dating.py or mentions.py changes what gets logged.
_RULES_VERSION = 1
# A paper that names more dreams than this may be a study of the registry, not built on them.
MOST_DREAMS_ADOPTED = 4


def fitted_thresholds() -> Thresholds | None:
    path = settings.MATCHER_THRESHOLDS
    return read_thresholds(Path(path).expanduser()) if path else None


def local_matcher() -> LocalMatcher:
    embedder, thresholds = load_embedder(settings.EMBEDDING_MODEL), fitted_thresholds()
    return LocalMatcher(embedder, Fitted(**thresholds.model_dump()) if thresholds else None)


@dataclass
class Matcher:
    local: LocalMatcher

    @cached_property
    def model(self) -> str:
        """The key of stored vectors."""
        return f"{self.local.embedder.key} words:{sha256(FREQUENCIES.read_bytes()).hex()[:8]}"

    @cached_property
    def protocol(self) -> Protocol:
        """Asking for it logs it."""
        return protocol_for("matcher", self._description)

    @cached_property
    def digest(self) -> str:
        return sha256(canonical(self._description)).hex()

    @property
    def outdated(self) -> Q:
        """Rows under another protocol or none, in a form that an index can find."""
        current = self.protocol.pk
        return Q(protocol=None) | Q(protocol__lt=current) | Q(protocol__gt=current)

    @cached_property
    def _description(self) -> dict[str, Any]:
        return {
            **self.local.describe(),
            "retrieval": {
                "depths": retrieval.DEPTHS,
                "least_cosine": self.local.RETRIEVAL_FLOOR,
                "close_cosine": retrieval.CLOSE_COSINE,
                "least_word_cosine": retrieval.LEAST_WORD_COSINE,
            },
            "rules": {"version": _RULES_VERSION, "most_dreams_adopted": MOST_DREAMS_ADOPTED},
        }
