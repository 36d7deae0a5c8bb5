"""Texts to unit vectors: the default model through ONNX, any other by sentence-transformers."""

import ctypes
import re
import sys
import threading
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .cores import on_each_core
from .hub import ModelUnavailable, PinnedModel, damaged

__all__ = ["DEFAULT_MODEL", "Embedder", "ModelUnavailable", "load_embedder"]

T = TypeVar("T")
Vectors = NDArray[np.float32]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_MAX_TOKENS = 256
_WIDTH = 384
_SURROGATE = re.compile("[\ud800-\udfff]")


class Embedder(Protocol):
    """Safe to share between threads. Weights load at the first call of `embed`."""

    @property
    def key(self) -> str:
        """The model and its runtime. Vectors are comparable only under one key."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit row for each text, read as far as the model's window reaches."""


@cache
def load_embedder(name: str = DEFAULT_MODEL) -> Embedder:
    """The process's embedder for a model on the hub or in a folder."""
    if name == DEFAULT_MODEL and not _has_gpu():
        return MINILM
    return TransformersEmbedder(name)


def unit(vectors: NDArray[Any]) -> Vectors:
    """`vectors` scaled to length one along the last axis."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def encodable(text: str) -> str:
    """JSON can carry half a surrogate pair, which tokenizers refuse."""
    return _SURROGATE.sub(" ", text)


class OnnxEmbedder:
    """The default model in int8, on the CPU, without torch."""

    source = PinnedModel("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
    key = f"{DEFAULT_MODEL}:onnx-int8@{source.revision[:12]}"

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._session: Any = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.zeros((0, _WIDTH), dtype=np.float32)
        return unit(np.stack(on_each_core(lambda text: self.tokens(text)[1].mean(axis=0), texts)))

    def tokens(self, text: str) -> tuple[list[tuple[int, int]], Vectors]:
        """Where each token lies in `text`, and its vector in that context."""
        with self._lock:
            if self._session is None:
                self._load()
        encoded = self._tokenizer.encode(encodable(text))
        # Always a batch of one: dynamic quantisation scales by the whole batch, so a text's
        # batch mates would change its vector.
        ids = np.array([_cut(encoded.ids)], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return _cut(encoded.offsets), self._session.run(None, inputs)[0][0]

    def _load(self) -> None:
        import onnxruntime

        self._tokenizer = self.source.tokenizer()
        path = self.source.file("onnx/model_quantized.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(
                str(path), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise damaged(path, error) from error


MINILM = OnnxEmbedder()


class TransformersEmbedder:
    """Any sentence-transformers model, in full precision, on a GPU if there is one."""

    def __init__(self, name: str) -> None:
        self.key = f"{name}:sentence-transformers"
        self._name = name
        self._lock = threading.Lock()
        self._model: Any = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        # Held while encoding too: the library changes its tokenizer's settings on each call.
        with self._lock:
            if self._model is None:
                self._model = self._load()
            readable = [encodable(text) for text in texts] or [""]
            return unit(self._model.encode(readable, show_progress_bar=False)[: len(texts)])

    def _load(self) -> Any:
        from sentence_transformers import SentenceTransformer

        try:
            try:
                return SentenceTransformer(self._name, local_files_only=True)
            except (OSError, ValueError):
                return SentenceTransformer(self._name)
        except Exception as error:  # Whatever the hub's client or the model's own loader raises.
            raise ModelUnavailable(
                f"Could not load the embedding model {self._name!r}. It must be a folder or a "
                f"name on the Hugging Face hub, and its first use needs the network. ({error})"
            ) from error


def _cut(tokens: list[T]) -> list[T]:
    """As many tokens as the model was trained on, keeping the closing one."""
    return tokens[:-1][: _MAX_TOKENS - 1] + tokens[-1:]


def _has_gpu() -> bool:
    """Asks the CUDA driver before torch, whose import costs seconds and hundreds of megabytes."""
    try:
        if metadata.version("torch").endswith("+cpu"):
            return False
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except (metadata.PackageNotFoundError, OSError):
        return False
    import torch

    return bool(torch.cuda.is_available())
