"""What benchmarks.serving does inside a registry."""

import random
import statistics
from unittest import mock

from django.db import connection

from dreams.models import Dream
from matching.catalogue import meanings
from matching.catalogue.models import Meaning
from matching.catalogue.search import DreamSearch
from scores.snapshots import refresh

_SAMPLE = 3000
_TOP = 20


def prepare() -> list[tuple[int, str]]:
    """Returns the sequence numbers and ids of some dreams, in a random order."""
    if Meaning.objects.filter(vector=None).exists():
        _index_all()
    refresh()
    dreams = list(Dream.objects.order_by("pk").values_list("pk", "public_id"))
    return random.Random(0).sample(dreams, min(_SAMPLE, len(dreams)))


def _index_all() -> None:
    """The product adds vectors to the index one by one. Building it at once saves minutes."""
    [index] = [index for index in Meaning._meta.indexes if index.name == "dream_meanings"]
    with connection.schema_editor() as editor:
        editor.remove_index(Meaning, index)
        meanings.index_meanings()
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL maintenance_work_mem = '400MB'")
        # A parallel build wants all of that as shared memory, of which a container has little.
        editor.execute("SET LOCAL max_parallel_maintenance_workers = 0")
        editor.add_index(Meaning, index)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE catalogue_meaning, catalogue_words")


def recall(texts: list[str], filters: list[str]) -> float:
    """The share of the exact top 20 that a search by meaning has among its own top 20."""
    shares = []
    for text in texts:
        vector = meanings.meaning_of(text)
        for query in filters:
            among = DreamSearch.parse(query).filtered()
            found = set(list(meanings.nearest(vector, among))[:_TOP])
            with mock.patch.object(meanings, "_MOST_COMPARED", 10**9):
                exact = set(list(meanings.nearest(vector, among))[:_TOP])
            shares += [len(found & exact) / len(exact)] if exact else []
    return statistics.mean(shares)
