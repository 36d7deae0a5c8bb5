import subprocess
import sys

import numpy as np
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dreams.models import Dream
from matching.catalogue import meanings
from matching.catalogue.models import WIDTH, Meaning
from matching.catalogue.neighbours import neighbours
from matching.engine.embedding import unit
from tests.matching.catalogue.support import KILNS, WHALES, embed, register_run, twins


def test_matching_gives_a_dream_its_neighbours(world, django_assert_num_queries):
    dream, _ = world.dream(KILNS), world.dream(WHALES)
    near = world.dream({"connection": "A cache should cool down gradually before its removal."})
    assert neighbours(dream) == []
    world.match()
    with django_assert_num_queries(1):
        assert neighbours(dream) == [near]


def test_no_copy_or_control_is_a_neighbour(owner):
    texts = [{"connection": f"Kilns cool slowly, take {n}.", "control": n == 3} for n in range(4)]
    original, copy, other, _ = register_run(owner, texts)
    embed()
    twins(original, copy)
    assert neighbours(original) == neighbours(copy) == [other]
    assert neighbours(other) == [original]


def test_the_index_looks_past_the_dreams_that_a_filter_leaves_out(owner, monkeypatch):
    arms = ["wanted" if number >= 285 else "other" for number in range(300)]
    dreams = register_run(owner, [{"connection": f"{n}", "arm": a} for n, a in enumerate(arms)])
    chance = np.random.default_rng(0)
    target = unit(chance.normal(size=WIDTH))
    for number, dream in enumerate(dreams):
        # Ever further from the target, so the wanted ones come last.
        vector = unit(target + unit(chance.normal(size=WIDTH)) * (1 + number / 300))
        Meaning.objects.filter(pk=dream.pk).update(vector=vector.tolist())
    wanted = Dream.objects.filter(arm="wanted")
    exact = meanings.nearest(target, wanted)
    monkeypatch.setattr(meanings, "_MOST_COMPARED", 0)
    assert len(exact) == 15 and meanings.nearest(target, wanted) == exact
    monkeypatch.setattr(meanings, "MOST_FOUND", 5)
    with CaptureQueriesContext(connection) as queries, connection.cursor() as cursor:
        indexed = meanings.nearest(target, wanted)
        [search] = [query["sql"] for query in queries if "<#>" in query["sql"]]
        cursor.execute(f"EXPLAIN {search}")
        assert "dream_meanings" in str(cursor.fetchall())
    assert len(indexed.keys() & exact.keys()) == 5


_WEB_WORKER = """
import sys
import django
django.setup()
import registry.web.urls
from matching.catalogue.embedder import vector_of
from matching.engine import embedding
embedding._has_gpu = lambda: True
embedding.MINILM.embed(["Loaded here, however long that takes."])
vector = vector_of("Kilns cool slowly.")
print(len(vector), "torch" in sys.modules)
"""


def test_a_web_worker_loads_no_torch_whatever_the_matcher_uses(monkeypatch):
    monkeypatch.setenv("EMBEDDING_MODEL", "sentence-transformers/all-mpnet-base-v2")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "registry.settings")
    worker = [sys.executable, "-c", _WEB_WORKER]
    assert subprocess.check_output(worker, text=True, timeout=300).split() == ["384", "False"]


def test_a_filter_that_nothing_can_meet_finds_nothing(db):
    assert meanings.nearest(unit(np.ones(WIDTH)), Dream.objects.filter(pk__in=[])) == {}
