"""What a coding agent reads to register a dream."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from registry.web.api.root import limits


@require_safe
def llms_txt(request: HttpRequest) -> HttpResponse:
    return render(request, "llms.txt", {"limits": limits()}, "text/plain; charset=utf-8")


@require_safe
def skill(request: HttpRequest) -> HttpResponse:
    text = (settings.ASSETS / "skills" / "register-a-dream" / "SKILL.md").read_bytes()
    return HttpResponse(text, content_type="text/markdown; charset=utf-8")
