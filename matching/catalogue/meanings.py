"""Search by meaning: keep each dream's vector, and find those nearest to another."""

import json

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, QuerySet
from pgvector import HalfVector
from pgvector.django import MaxInnerProduct

from dreams.models import Dream
from matching.catalogue.embedder import vector_of
from matching.catalogue.models import WIDTH, Meaning
from matching.engine import reading
from matching.engine.embedding import DEFAULT_MODEL, MINILM, Vectors
from matching.works import idea_of

LEAST_COSINE = 0.3
MOST_FOUND = 60
# Under a filter that leaves no more dreams than this, the index is slower than comparing them all.
_MOST_COMPARED = 5000
_DREAMS_A_STEP = 256
_COPY = f"""
    UPDATE catalogue_meaning AS meaning SET vector = held.vector::halfvec({WIDTH})
    FROM matching_dreamembedding AS held
    WHERE meaning.dream_id = ANY(%s) AND meaning.vector IS NULL
        AND held.dream_id = meaning.dream_id AND starts_with(held.model, %s)
"""
# Without an iterative scan, HNSW filters its first few finds and gives up.
_USE_INDEX = """
    SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 100;
    SET LOCAL hnsw.max_scan_tuples = 8000; SET LOCAL hnsw.scan_mem_multiplier = 4;
    SET LOCAL enable_sort = off; SET LOCAL jit = off
"""


def index_meanings() -> None:
    """Copies the matcher's vectors, or makes its own where the matcher uses another model."""
    owed = list(Meaning.objects.filter(vector=None).order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(owed), _DREAMS_A_STEP):
        step = owed[start : start + _DREAMS_A_STEP]
        with connection.cursor() as cursor:
            cursor.execute(_COPY, [step, f"{DEFAULT_MODEL}:"])
        if settings.EMBEDDING_MODEL != DEFAULT_MODEL:
            _embed(step)


def _embed(seqs: list[int]) -> None:
    dreams = list(
        Dream.objects.filter(meaning__in=Meaning.objects.filter(pk__in=seqs, vector=None))
    )
    if not dreams:
        return
    vectors = reading.idea_vectors(MINILM, [idea_of(dream) for dream in dreams])
    for dream, vector in zip(dreams, vectors, strict=True):
        # Never an insert: a redaction may have removed the row meanwhile.
        Meaning.objects.filter(pk=dream.pk).update(vector=HalfVector(vector))


def meaning_of(text: str) -> Vectors | None:
    """None where search by meaning is unavailable: no dream has a vector, or no model loads."""
    return vector_of(text) if Meaning.objects.filter(vector__isnull=False).exists() else None


def nearest(vector: Vectors, among: QuerySet[Dream]) -> dict[int, float]:
    """The cosines of the closest dreams, by sequence number, best first."""
    rows = Meaning.objects.annotate(distance=MaxInnerProduct("vector", HalfVector(vector)))
    if among.query.has_filters():
        rows = rows.filter(dream__in=among)
    found = []
    if _estimated_count(among) > _MOST_COMPARED:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(_USE_INDEX)
            found = list(rows.order_by("distance").values_list("distance", "pk")[:MOST_FOUND])
    # Also where the index gave up. Adding 0 keeps the planner from using it.
    if len(found) < MOST_FOUND:
        found = list(rows.order_by(F("distance") + 0).values_list("distance", "pk")[:MOST_FOUND])
    close = sorted(row for row in found if row[0] is not None and -row[0] >= LEAST_COSINE)
    return {seq: -distance for distance, seq in close}


def _estimated_count(dreams: QuerySet[Dream]) -> float:
    """The planner's guess. Counting would take as long as comparing."""
    # Django gives no plan for a query that it knows to be empty.
    plan = dreams.values("pk").explain(format="json")
    return float(json.loads(plan)[0]["Plan"]["Plan Rows"]) if plan else 0


def close_to(vector: Vectors, among: QuerySet[Dream]) -> set[int]:
    """All that are close enough, however many."""
    rows = Meaning.objects.alias(distance=MaxInnerProduct("vector", HalfVector(vector)))
    close = rows.filter(dream__in=among, distance__lte=-LEAST_COSINE)
    return set(close.values_list("pk", flat=True))
