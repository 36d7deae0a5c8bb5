"""What crawlers should read. Sections are stretches of the log, so a dream never changes file."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape

from django.conf import settings
from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from dreams.models import Dream
from matching.readable import readable_dreams
from matching.standing import iter_hits
from registry.web.context import absolute

# With their hits, well within the protocol's 50,000 addresses a file.
ENTRIES_A_SECTION = 10_000
_FIXED = ("/", "/dreams/", "/dreams/closest/", "/hits/", "/stats/", "/verify/", "/downloads/")
# Searches and filters are endless, and every dream is in the sitemap.
_NOT_CRAWLED = (
    *("/dreams/?", "/dreams/closest/?", "/dreams/random/", "/downloads/dreams", "/log.git"),
    *("/account/", "/review/", "/sign-in/", "/subscribe/?"),
)


@require_safe
def robots(request: HttpRequest) -> HttpResponse:
    barred = ("/",) if settings.REGISTRY_DEMO else _NOT_CRAWLED
    rules = "".join(f"Disallow: {path}\n" for path in barred)
    text = f"User-agent: *\n{rules}\nSitemap: {absolute('/sitemap.xml')}\n"
    return HttpResponse(text, content_type="text/plain; charset=utf-8")


@require_safe
def sitemap(request: HttpRequest) -> HttpResponse:
    """An index of the sections, once there is more than one."""
    if (count := _sections()) == 1:
        return _xml("urlset", "url", _paths(0))
    return _xml("sitemapindex", "sitemap", (f"/sitemap-{number}.xml" for number in range(count)))


@require_safe
def section(request: HttpRequest, number: str) -> HttpResponse:
    if int(number) >= _sections():
        raise Http404("The sitemap has no such section.")
    return _xml("urlset", "url", _paths(int(number)))


def _sections() -> int:
    last: int = Dream.objects.aggregate(last=Max("pk", default=0))["last"]
    return last // ENTRIES_A_SECTION + 1


def _paths(number: int) -> Iterator[str]:
    start = number * ENTRIES_A_SECTION
    dreams = readable_dreams().filter(pk__gte=start, pk__lt=start + ENTRIES_A_SECTION)
    yield from _FIXED if number == 0 else ()
    ids = dreams.order_by("pk").values_list("public_id", flat=True)
    yield from (f"/dreams/{public_id}/" for public_id in ids)
    yield from dict.fromkeys(hit.path for hit in iter_hits(dreams) if hit.pair.paper)


def _xml(root: str, item: str, paths: Iterable[str]) -> HttpResponse:
    items = "".join(f"<{item}><loc>{escape(absolute(path))}</loc></{item}>\n" for path in paths)
    return HttpResponse(
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{items}</{root}>\n',
        content_type="application/xml",
    )
