from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render


def error_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    return render(request, "error.html", {"message": message, "code": status}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    ours = isinstance(exception, BadRequest)
    return error_page(request, 400, str(exception) if ours else "That request cannot be read.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, str(exception) or "You may not do that.")


def not_found(request: HttpRequest, exception: Http404) -> HttpResponse:
    ours = exception.args and isinstance(exception.args[0], str)
    return error_page(request, 404, str(exception) if ours else "There is no such page.")
