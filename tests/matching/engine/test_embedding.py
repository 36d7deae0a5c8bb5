import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from matching.engine.embedding import (
    DEFAULT_MODEL,
    MINILM,
    ModelUnavailable,
    OnnxEmbedder,
    TransformersEmbedder,
    load_embedder,
)

TEXTS = [
    "Beavers build dams that keep valleys wet.",
    "Ponds made by rodents raise the water table.",
    "We prove a bound on sums of three cubes. " * 60,
]


def run_offline(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", f"from matching.engine.embedding import *\n{code}"],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"HF_HUB_OFFLINE": "1"} | environment,
        capture_output=True,
        text=True,
    )


def test_rows_are_unit_vectors_that_follow_meaning():
    vectors = MINILM.embed(TEXTS)
    assert (vectors.dtype, vectors.shape) == (np.float32, (3, 384))
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2


def test_no_vector_depends_on_its_batch_or_thread():
    embedder = OnnxEmbedder()
    with ThreadPoolExecutor(3) as pool:
        alone = np.vstack(list(pool.map(lambda text: embedder.embed([text]), TEXTS)))
    assert np.array_equal(alone, MINILM.embed(TEXTS))


def test_odd_texts_embed():
    assert MINILM.embed([]).shape == (0, 384)
    assert np.isfinite(MINILM.embed(["", " ", "\x00", "half a pair \ud83d"])).all()


def test_a_second_start_needs_neither_the_network_nor_torch():
    MINILM.embed(["Fetch the model if this is the first start."])
    result = run_offline(
        "import sys; from matching.engine.embedding import MINILM\n"
        "MINILM.embed(['a']); assert 'torch' not in sys.modules"
    )
    assert result.returncode == 0, result.stderr


def test_a_first_start_without_the_network_says_what_is_missing(tmp_path):
    result = run_offline("load_embedder().embed(['a'])", HF_HUB_CACHE=str(tmp_path))
    assert "ModelUnavailable: Could not" in result.stderr
    assert "needs the network" in result.stderr


@pytest.mark.slow
def test_int8_agrees_with_sentence_transformers_under_another_key():
    stock = TransformersEmbedder(DEFAULT_MODEL)
    assert (stock.embed(TEXTS) * MINILM.embed(TEXTS)).sum(axis=1).mean() > 0.98
    assert stock.embed([]).shape == (0, 384)
    assert stock.key != MINILM.key


def test_a_folder_without_a_model_fails_at_first_use(tmp_path):
    embedder = load_embedder(str(tmp_path))
    with pytest.raises(ModelUnavailable, match=tmp_path.name):
        embedder.embed(["a"])
