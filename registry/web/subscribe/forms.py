"""The choices that every way of subscribing shares."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest
from django.utils.text import capfirst

from common.errors import Refusal
from notifications.models import Level
from notifications.topics import Topic, topic_from
from registry.web.account.forms import Form


class Options(forms.ChoiceField):
    """Left out of a request, it is its default."""

    def __init__(self, label: str, choices: Any, default: str) -> None:
        widget = forms.RadioSelect({"class": "options"})
        super().__init__(
            label=label, choices=choices, initial=default, widget=widget, required=False
        )

    def clean(self, value: Any) -> str:
        return str(super().clean(value) or self.initial)


class LevelForm(Form):
    level = Options("Which hits?", Level.choices, Level.SETTLED)


class ChoicesForm(LevelForm):
    pace = Options("When?", [("now", "At once"), ("weekly", "In a digest on Mondays")], "now")

    @property
    def choices(self) -> tuple[str, bool]:
        return self.cleaned_data["level"], self.cleaned_data["pace"] == "weekly"


class MailForm(ChoicesForm):
    field_order = ["email"]
    email = forms.CharField(
        label="E-mail address", widget=forms.EmailInput({"autocomplete": "email"})
    )


class WebhookForm(LevelForm):
    field_order = ["url"]
    url = forms.CharField(label="Your receiver's address", widget=forms.URLInput)


def topic_asked(request: HttpRequest) -> Topic:
    try:
        return topic_from(request.GET.dict())
    except Refusal as refusal:
        error = Http404 if refusal.status == 404 else BadRequest
        raise error(f"{capfirst(refusal.detail)}.") from None


def with_query(path: str, topic: Topic, **more: str) -> str:
    query = urlencode(topic.query | more)
    return f"{path}?{query}" if query else path
