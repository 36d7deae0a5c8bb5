"""The registry, and beside it /bare/: a Django view with one query and no middleware."""

from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse
from django.test import override_settings
from django.urls import path

from registry.wsgi import application as registry

# isort: split
from dreams.models import Dream


def bare(request):
    title = Dream.objects.order_by("pk").values_list("title", flat=True).first().encode()
    return HttpResponse(title, headers={"Content-Length": len(title)})


urlpatterns = [path("bare/", bare)]


class _BareHandler(WSGIHandler):
    def resolve_request(self, request):
        request.urlconf = __name__
        return super().resolve_request(request)


with override_settings(MIDDLEWARE=[]):
    _bare = _BareHandler()


def application(environ, start_response):
    handler = _bare if environ["PATH_INFO"].startswith("/bare/") else registry
    return handler(environ, start_response)
