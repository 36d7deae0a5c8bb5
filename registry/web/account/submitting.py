"""Register one dream by hand: write it, see what will be public, confirm."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import User
from dream_client.content import DreamContent
from dream_client.privacy import find_risks
from dreams.filters import find_dream
from dreams.intake import register_dream
from dreams.models import Dream
from registry.web.account.access import signed_in
from registry.web.account.forms import Form, Prose, lines_of, page
from timestamps.log import content_of

_LISTS = ("public_sources", "parents")


class DreamForm(Form):
    title = forms.CharField(required=False)
    connection = Prose("Connection", help_text="The idea: what is connected to what. Required.")
    mechanism = Prose(
        "Mechanism",
        rows=4,
        required=False,
        help_text="Why or how it would work. A paper is matched on this above all.",
    )
    testable_implication = Prose(
        "Testable implication", required=False, help_text="What would be seen if it does."
    )
    generator = forms.CharField(required=False, help_text="The model or program that made it.")
    arm = forms.CharField(label="Experiment arm", required=False)
    claim_class = forms.CharField(required=False)
    public_sources = Prose("Public sources", rows=2, required=False, help_text="One a line.")
    parents = Prose(
        "Parent dreams", rows=2, required=False, help_text="Ids of dreams built on, one a line."
    )
    control = forms.BooleanField(label="It is a control, and never a hit", required=False)

    def texts(self) -> list[forms.BoundField]:
        return list(self)[:4]

    def details(self) -> list[forms.BoundField]:
        return list(self)[4:]

    def details_are_used(self) -> bool:
        return any(field.value() for field in self.details())

    def content(self, corrects: Dream | None) -> DreamContent:
        fields = {name: value for name, value in self.cleaned_data.items() if value}
        fields |= {name: lines_of(fields[name]) for name in _LISTS if name in fields}
        return DreamContent(**fields, corrects=corrects.public_id if corrects else None)


def _corrected(request: HttpRequest, user: User) -> Dream | None:
    if not (asked := request.GET.get("corrects")):
        return None
    dream = find_dream(asked)
    if dream is None or dream.registrant_id != user.pk:
        raise Http404("You have no such dream to correct.")
    return dream


def _as_typed(dream: Dream) -> dict[str, Any]:
    content = content_of(dream.seq)
    labels = {"generator": dream.generator, "arm": dream.arm, "control": dream.control}
    return content | labels | {name: "\n".join(content.get(name, [])) for name in _LISTS}


def _preview(form: DreamForm, content: DreamContent) -> dict[str, Any]:
    filled = content.filled()
    return {
        "shown": [(field.label, field.value()) for field in form if field.name in filled],
        "risks": [(form[risk.field.partition("[")[0]].label, risk) for risk in find_risks(filled)],
    }


@signed_in
def submit(request: HttpRequest, user: User) -> HttpResponse:
    corrects = _corrected(request, user)
    form = DreamForm(request, _as_typed(corrects) if corrects else None)
    context = {"form": form, "corrects": corrects}
    step = request.POST.get("step")
    with form.showing_refusals():
        if step != "edit" and form.accepts(user):
            content = form.content(corrects)
            if step != "register":
                return page(request, "account/preview.html", context | _preview(form, content))
            dream, is_new = register_dream(user, content)
            repeat = "You had registered these same texts already, so nothing was added."
            messages.success(request, "Your dream is registered." if is_new else repeat)
            return redirect(dream)
    return page(request, "account/submit.html", context)
