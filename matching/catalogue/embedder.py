"""Vectors for what readers type: always by the ONNX model, which needs no torch."""

import logging
import threading
import time

from matching.engine import reading
from matching.engine.embedding import MINILM, ModelUnavailable, Vectors
from matching.engine.texts import Idea

_PATIENCE_SECONDS = 8
_RETRY_SECONDS = 60
logger = logging.getLogger(__name__)


class _Loader:
    """Loads on a thread of its own, since the first load on a machine is a download."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._started = 0.0
        self._loaded = False

    def is_ready(self) -> bool:
        with self._lock:
            if self._loaded:
                return True
            is_due = time.monotonic() - self._started > _RETRY_SECONDS
            if self._thread is None or (is_due and not self._thread.is_alive()):
                self._thread = threading.Thread(target=self._load, daemon=True)
                self._started = time.monotonic()
                self._thread.start()
            thread, deadline = self._thread, self._started + _PATIENCE_SECONDS
        thread.join(max(0, deadline - time.monotonic()))
        return self._loaded

    def _load(self) -> None:
        try:
            MINILM.embed(["ready"])
        except ModelUnavailable as error:
            logger.warning("search by meaning is unavailable: %s", error)
        else:
            self._loaded = True


_loader = _Loader()


def vector_of(text: str) -> Vectors | None:
    """None while the model is unavailable."""
    if not _loader.is_ready():
        return None
    vector: Vectors = reading.idea_vectors(MINILM, [Idea(text)])[0]
    return vector
