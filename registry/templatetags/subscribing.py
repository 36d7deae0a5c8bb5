from django import template

from dreams.models import Dream
from notifications.models import Publication

register = template.Library()


@register.filter
def accepted_publications(dream: Dream) -> list[Publication]:
    if dream.redacted_at:
        return []
    return list(dream.publications.filter(accepted=True).order_by("doi").distinct("doi"))
