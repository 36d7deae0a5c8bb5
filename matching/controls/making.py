"""Draw the lots of the dreams that a checkpoint has covered, and store their decoys."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import (
    BigIntegerField,
    Case,
    Exists,
    F,
    Max,
    Min,
    OuterRef,
    QuerySet,
    Subquery,
    When,
)

from common.progress import progress_bar
from dreams.models import Dream
from matching.controls import drawing, recipe
from matching.controls.drawing import Donors, Ticket
from matching.controls.models import DONOR_FIELDS, Decoy, Draw, Reflection
from matching.engine.words import rare_terms
from matching.matcher import Matcher
from matching.models import DreamEmbedding, Protocol
from matching.protocols import protocol_for
from matching.readable import readable_dreams, still_readable
from matching.retrieval import pack_terms
from matching.vectors import batches
from matching.works import idea_of
from timestamps.models import Checkpoint, Entry

_SAMPLED_A_STEP = 200


def make_decoys(matcher: Matcher, *, show: bool) -> int:
    """Returns the number of decoys made."""
    covered = _with_checkpoints(matcher)
    if not covered.exists():
        return 0
    protocol = protocol_for("decoys", drawing.describe(matcher.model))
    drawn = Draw.objects.filter(dream=OuterRef("pk"), protocol=protocol)
    tickets = _tickets(covered.exclude(Exists(drawn)))
    passed_over = [ticket for ticket in tickets if not ticket.sampled]
    with transaction.atomic():
        Decoy.objects.filter(pk__in=[ticket.seq for ticket in passed_over]).delete()
        _note(passed_over, protocol)
    sampled, made = [ticket for ticket in tickets if ticket.sampled], 0
    with progress_bar("Making decoys", len(sampled), " dreams", show=show) as bar:
        for start in range(0, len(sampled), _SAMPLED_A_STEP):
            step = sampled[start : start + _SAMPLED_A_STEP]
            made += _make(matcher, step, protocol)
            bar.update(len(step))
    return made


def _public_dreams() -> QuerySet[Any]:
    reveal = Entry.objects.filter(kind="reveal", refers_to=OuterRef("public_id")).values("seq")[:1]
    place = Case(
        When(was_sealed=True, then=Subquery(reveal)),
        default=F("entry_id"),
        output_field=BigIntegerField(),
    )
    return readable_dreams().filter(control=False).annotate(place=place)


def _with_checkpoints(matcher: Matcher) -> QuerySet[Dream]:
    """Those whose checkpoint is signed, and holds no possible donor that waits for its vector."""
    embedded = DreamEmbedding.objects.filter(dream=OuterRef("pk"), model=matcher.model)
    waiting = _public_dreams().exclude(Exists(embedded)).aggregate(first=Min("place"))["first"]
    ready = Checkpoint.objects.filter(**{} if waiting is None else {"size__lte": waiting})
    return _public_dreams().filter(place__lt=ready.aggregate(last=Max("size"))["last"] or 0)


def _tickets(dreams: QuerySet[Dream]) -> list[Ticket]:
    first = Checkpoint.objects.filter(size__gt=OuterRef("place")).order_by("size")
    rows = dreams.annotate(
        size=Subquery(first.values("size")[:1]), root=Subquery(first.values("root")[:1])
    )
    if not (found := list(rows.order_by("pk").values_list("pk", "public_id", "size", "root"))):
        return []
    seqs = list(Dream.objects.order_by("pk").values_list("pk", flat=True))
    return [
        Ticket(seq, id, bisect_right(seqs, seq), size, bytes(root)) for seq, id, size, root in found
    ]


def _donors(matcher: Matcher) -> Iterator[Donors]:
    stored = DreamEmbedding.objects.filter(model=matcher.model, dream__control=False)
    for batch in batches(
        stored, id="dream_id", time="dream__received", order="dream_id", size=5000
    ):
        # After the vectors: a dream that has one was revealed before this is read.
        first, last = batch.ids[[0, -1]].tolist()
        sealed = _public_dreams().filter(was_sealed=True, pk__gte=first, pk__lte=last)
        revealed = dict(sealed.values_list("pk", "place"))
        places = np.array([revealed.get(seq, seq) for seq in batch.ids.tolist()])
        yield Donors(batch.ids, places, batch.vectors)


def _read(matcher: Matcher, seqs: list[int]) -> dict[int, recipe.Source]:
    stored = DreamEmbedding.objects.filter(model=matcher.model, dream__in=seqs)
    dreams = readable_dreams().defer("details").in_bulk(seqs)
    return {
        seq: recipe.Source(dreams[seq].public_id, idea_of(dreams[seq]), vector)
        for batch in batches(stored, id="dream_id", time="dream__received", order="pk", size=5000)
        for seq, vector in zip(batch.ids.tolist(), batch.vectors, strict=True)
        if seq in dreams
    }


def _make(matcher: Matcher, tickets: Sequence[Ticket], protocol: Protocol) -> int:
    made = drawing.draw_decoys(tickets, _donors(matcher), partial(_read, matcher))
    ids = {id for decoy in made.values() for id in (decoy.stands_for, *decoy.donors)}
    dreams = Dream.objects.only("public_id", "received", "was_sealed", "revealed_at").in_bulk(
        ids, field_name="public_id"
    )
    vectors = matcher.local.idea_vectors([decoy.idea for decoy in made.values()])
    rows = [
        Decoy(
            dream_id=seq,
            **{name: dreams.get(id) for name, id in zip(DONOR_FIELDS, decoy.donors, strict=True)},
            words=len(decoy.idea.text.split()),
            model=matcher.model,
            vector=vector,
            terms=pack_terms(rare_terms(decoy.idea.text)),
            since=dreams[decoy.stands_for].revealed_at or dreams[decoy.stands_for].received,
        )
        for (seq, decoy), vector in zip(made.items(), vectors, strict=True)
    ]
    with transaction.atomic():
        made_of = {seq for row in rows for seq in row.made_of}
        # Otherwise a redaction came in between, and the next run draws without that dream.
        if still_readable(made_of) != made_of:
            return 0
        _store(rows, [ticket.seq for ticket in tickets])
        _note(tickets, protocol)
    return len(rows)


def _store(rows: list[Decoy], drawn: list[int]) -> None:
    """A decoy that a new protocol draws again keeps its pairs and its reviews."""
    new = {row.pk: row.donor_seqs for row in rows}
    held = Decoy.objects.filter(pk__in=drawn).only(*DONOR_FIELDS)
    kept = {decoy.pk for decoy in held if new.get(decoy.pk) == decoy.donor_seqs}
    Decoy.objects.filter(pk__in=set(drawn) - kept).delete()
    Reflection.objects.filter(pk__in=set(new) - kept).delete()
    Decoy.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["dream"],
        update_fields=["model", "vector", "terms"],
    )


def _note(tickets: Sequence[Ticket], protocol: Protocol) -> None:
    Draw.objects.bulk_create(
        (
            Draw(dream_id=t.seq, protocol=protocol, checkpoint=t.size, sampled=t.sampled)
            for t in tickets
        ),
        batch_size=5000,
        update_conflicts=True,
        unique_fields=["dream"],
        update_fields=["protocol", "checkpoint", "sampled"],
    )
