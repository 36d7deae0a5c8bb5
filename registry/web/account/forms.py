"""What the account and review forms share. The rules are the API's; a form shows its refusals."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import capfirst
from pydantic import ValidationError

from accounts.limits import count_write
from accounts.models import User
from accounts.users import check_may_write
from common.errors import Refusal


class Prose(forms.CharField):
    def __init__(self, label: str, *, rows: int = 3, **options: Any) -> None:
        super().__init__(label=label, widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> str:
        # Browsers send CRLF, which would make this text differ from the same one sent by API.
        return (super().to_python(value) or "").replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class YesNo(forms.TypedChoiceField):
    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(
            label=label,
            choices=[("yes", "Yes"), ("no", "No")],
            coerce=lambda answer: answer == "yes",
            empty_value=None,
            widget=forms.RadioSelect({"class": "choices"}),
            error_messages=dict.fromkeys(("required", "invalid_choice"), "Answer yes or no."),
            **options,
        )


class Form(forms.Form):
    """`action` tells the forms of one page apart."""

    action = ""
    refusal: Refusal | None = None

    def __init__(self, request: HttpRequest, initial: Mapping[str, Any] | None = None) -> None:
        sent = request.method == "POST" and request.POST.get("action", "") == self.action
        super().__init__(
            request.POST if sent else None,
            request.FILES if sent else None,
            initial=dict(initial or {}),
            label_suffix="",
            auto_id=f"{self.action or 'id'}-%s",
        )

    def accepts(self, user: User | None) -> bool:
        """Whether it was sent and filled in. Raises what the API would for this user."""
        if self.is_bound and user:
            check_may_write(user)
            count_write(user)
        return self.is_valid()

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.refusal = refusal
            minutes = math.ceil(refusal.retry_after / 60)
            wait = f" Try again in {minutes:,} minute{'s' * (minutes > 1)}." if minutes else ""
            self._show(refusal.field, refusal.detail + wait)
        except ValidationError as error:
            for fault in error.errors():
                self._show(str(fault["loc"][0]), fault["msg"].removeprefix("Value error, "))

    def _show(self, field: str, message: str) -> None:
        sentence = f"{capfirst(message)}{'' if message.endswith(('.', '?')) else '.'}"
        self.add_error(field if field in self.fields else None, sentence)


def page(request: HttpRequest, template: str, context: Mapping[str, Any]) -> HttpResponse:
    """With the status that the API would give, if one of its forms was refused."""
    response = render(request, template, context)
    for form in context.values():
        if isinstance(form, Form) and form.errors:
            response.status_code = form.refusal.status if form.refusal else 422
            if form.refusal and form.refusal.retry_after:
                response["Retry-After"] = form.refusal.retry_after
    return response
