"""Grade the pairs that are new, whose paper changed, or that an earlier protocol assessed."""

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from common.progress import progress_bar
from matching.engine.embedding import Vectors
from matching.engine.texts import Article, Idea
from matching.faults import NOT_THE_PAIRS_FAULT, setting_aside
from matching.fulltexts import request_full_texts
from matching.matcher import Matcher
from matching.models import DreamEmbedding, Pair, PaperEmbedding
from matching.pieces import Until, lock_pairs, work_through
from matching.readable import still_readable
from matching.works import idea_of
from papers.models import Paper

_DREAMS_A_PIECE = 16
_PAIRS_A_STEP = 64


def unassessed(matcher: Matcher) -> QuerySet[Pair]:
    # No protocol is logged before there is a use for it.
    if not Pair.objects.exists():
        return Pair.objects.none()
    return Pair.objects.filter(matcher.outdated, aside_until=None).exclude(dream__connection="")


def assess(matcher: Matcher, *, show: bool, until: Until = None) -> int:
    """Dream by dream, so that each is read once. The newest first, ahead of any backlog."""

    def owed() -> list[int]:
        seqs = unassessed(matcher).values_list("dream_id", flat=True)
        return sorted(seqs.distinct(), reverse=True)

    def assess_dreams(seqs: list[int]) -> int:
        theirs = unassessed(matcher).filter(dream__in=seqs).order_by("dream_id", "pk")
        pairs = list(theirs.select_related("dream", "paper"))
        for start in range(0, len(pairs), _PAIRS_A_STEP):
            step = pairs[start : start + _PAIRS_A_STEP]
            _assess_or_set_aside(matcher, step)
            bar.update(len(step))
        return len(pairs)

    total = unassessed(matcher).count() if show else 0
    with progress_bar("Assessing", total, " pairs", show=show) as bar:
        return work_through("assessing", owed, assess_dreams, size=_DREAMS_A_PIECE, until=until)


def _assess_or_set_aside(matcher: Matcher, pairs: list[Pair]) -> None:
    try:
        _assess(matcher, pairs)
    except NOT_THE_PAIRS_FAULT:
        raise
    except Exception:
        for pair in pairs:
            with setting_aside(pair.pk):
                _assess(matcher, [pair])


def _stored_vectors(matcher: Matcher, pairs: list[Pair]) -> dict[Idea | Article, Vectors]:
    ideas = {pair.dream_id: idea_of(pair.dream) for pair in pairs}
    # By change number, which names the very text that was read.
    articles = {pair.paper.change: pair.work.article for pair in pairs if pair.paper}
    dreams = DreamEmbedding.objects.filter(model=matcher.model, dream__in=list(ideas))
    papers = PaperEmbedding.objects.filter(model=matcher.model, change__in=list(articles))
    found: list[tuple[Idea | Article, object]] = [
        *((ideas[seq], vector) for seq, vector in dreams.values_list("dream_id", "vector")),
        *((articles[change], vector) for change, vector in papers.values_list("change", "vector")),
    ]
    return {text: np.asarray(vector, np.float32) for text, vector in found}


def _assess(matcher: Matcher, pairs: list[Pair]) -> None:
    texts = [(idea_of(pair.dream), pair.work.article) for pair in pairs]
    assessments = matcher.local.assess(texts, vectors=_stored_vectors(matcher, pairs))
    with transaction.atomic():
        lock_pairs()
        readable = still_readable(pair.dream_id for pair in pairs)
        read = [pair.paper.change for pair in pairs if pair.paper]
        unrevised = set(Paper.objects.filter(change__in=read).values_list("change", flat=True))
        kept = []
        for pair, found in zip(pairs, assessments, strict=True):
            if pair.dream_id in readable and (not pair.paper or pair.paper.change in unrevised):
                kept.append(pair.pk)
                Pair.objects.filter(pk=pair.pk).update(protocol=matcher.protocol, **vars(found))
        stored = Pair.objects.filter(pk__in=kept)
        to_settle = stored.filter(Q(grade="same_idea") | Q(verdict__isnull=False))
        to_settle.update(settle_at=timezone.now())
        request_full_texts(stored)
