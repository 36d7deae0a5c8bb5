"""The title and abstract of a paper that a reader names. A job asks arXiv, never the request."""

from datetime import timedelta

from django.utils import timezone

from accounts.limits import spend
from common.errors import RegistryError
from common.locks import job_lock
from matching.catalogue.models import Lookup
from papers.lookup import UnknownPaper, ask_paper
from papers.models import Paper

_KEPT = timedelta(days=7)
# arXiv takes one request in three seconds, and the harvest needs most of those.
_AN_HOUR, _AN_HOUR_A_CLIENT = 240, 20
_A_TURN = 5


def look_up(arxiv_id: str) -> Lookup | None:
    """None until somebody asks for a paper that is not held."""
    if held := Paper.objects.filter(arxiv_id=arxiv_id).values("title", "abstract").first():
        return Lookup(arxiv_id=arxiv_id, answered=True, **held)
    return Lookup.objects.filter(pk=arxiv_id).first()


def ask_for(arxiv_id: str, client: str) -> None:
    """Asking again after a failure tries again."""
    if (known := look_up(arxiv_id)) and not known.problem:
        return
    hour = timedelta(hours=1)
    own = f"limit of {_AN_HOUR_A_CLIENT} papers an hour that one reader may have fetched"
    spend(f"lookups {client}", 1, _AN_HOUR_A_CLIENT, hour, own)
    spend("lookups", 1, _AN_HOUR, hour, f"limit of {_AN_HOUR} papers fetched for readers an hour")
    waiting = {"asked_at": timezone.now(), "answered": False, "problem": ""}
    Lookup.objects.update_or_create(pk=arxiv_id, defaults=waiting)


def answer_lookups() -> None:
    with job_lock("lookups", wait=False):
        Lookup.objects.filter(asked_at__lt=timezone.now() - _KEPT).delete()
        for lookup in Lookup.objects.filter(answered=False).order_by("asked_at")[:_A_TURN]:
            try:
                paper = ask_paper(lookup.arxiv_id)
                lookup.title, lookup.abstract = paper.title, paper.abstract
            except UnknownPaper as error:
                lookup.problem = f"{error}."
            except RegistryError:
                lookup.problem = "arXiv could not be reached."
            lookup.answered = True
            lookup.save()
