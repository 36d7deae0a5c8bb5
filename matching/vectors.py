"""Read stored vectors in batches, so that memory does not grow with the corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db.models import BinaryField, Func, QuerySet

from matching.retrieval import Batch


def batches(rows: QuerySet[Any], *, id: str, time: str, order: str, size: int) -> Iterator[Batch]:
    """`order` must name a column that is unique among the rows."""
    # pgvector's binary form: four bytes of header, then big-endian floats. Text is far slower.
    packed = Func("vector", function="vector_send", output_field=BinaryField())
    rows = rows.annotate(packed=packed).order_by(order)
    page = rows
    while found := list(page.values_list(id, time, "packed", "terms", order)[:size]):
        ids, times, vectors, terms, places = zip(*found, strict=True)
        matrix = np.frombuffer(b"".join(vectors), ">f4").reshape(len(ids), -1)[:, 1:]
        seconds = np.array([moment.timestamp() for moment in times])
        yield Batch(np.array(ids), seconds, matrix.astype(np.float32), terms)
        page = rows.filter(**{f"{order}__gt": places[-1]})
