"""One pair on the page, with the form that answers it. Templates get the Case, never the Pair."""

from typing import Any

from django import forms
from django.http import HttpRequest

from matching.judge.prompt import QUESTIONS
from matching.models import Pair, Verdict
from matching.review.answering import FURTHER_QUESTIONS, Review, case_of, submit_review
from matching.review.queue import Reviewer
from registry.web.account.forms import Form, Prose, YesNo
from registry.web.review.marking import Marker


class ReviewForm(Form):
    state = forms.CharField(required=False)
    reason = Prose(
        "Reason",
        rows=2,
        required=False,
        help_text="Needed for each no, except on whether the paper finds against it. It is public.",
    )
    ledger_class = forms.ChoiceField(
        label="If this is a hit, its class",
        help_text="After Terence Tao's ledger of AI contributions.",
        choices=[("", "Let the record decide"), *Verdict.LedgerClass.choices],
        required=False,
    )

    def __init__(self, request: HttpRequest, pair: Pair) -> None:
        super().__init__(request)
        self._pair, self._case = pair, case_of(pair)
        for name, wording in QUESTIONS.items():
            question, mark, guidance = wording.partition("?")
            self.fields[name] = YesNo(question + mark, help_text=guidance.strip())
        subjects = {
            "first_version": self._case.first_abstract,
            "cites": self._case.citation,
            "own_work": self._case.shared_author,
            "source_holds": self._case.source,
        }
        for name, subject in subjects.items():
            if subject:
                # Whether it is needed depends on the other answers, which submit_review checks.
                self.fields[name] = YesNo(FURTHER_QUESTIONS[name], required=False)

    def record(self, reviewer: Reviewer) -> Verdict | None:
        """None if nothing was sent, or if the form now says why it was refused."""
        with self.showing_refusals():
            if self.accepts(reviewer.user):
                return submit_review(self._pair, reviewer, Review(**self.cleaned_data))
        return None

    def context(self) -> dict[str, Any]:
        pair, case = self._pair, self._case
        marker = Marker(pair.dream.public_id, pair.work.arxiv_id, case.matching_sentences)
        parts = {
            "Connection": case.idea.connection,
            "Mechanism": case.idea.mechanism,
            "Testable implication": case.idea.testable_implication,
        }
        return {
            "form": self,
            "questions": [self[name] for name in QUESTIONS],
            "key": pair.key,
            # Today's, even after a refusal: the page shows the pair as it is now.
            "state": case.state,
            "dream_title": marker.html(case.idea.title),
            "dream_parts": [(label, marker.html(text)) for label, text in parts.items() if text],
            "paper_title": marker.html(case.article.title),
            "abstract": marker.html(case.article.abstract),
            "first_abstract": marker.html(case.first_abstract or ""),
            "citation": marker.blind(case.citation or ""),
            "shared_author": case.shared_author,
            "source": case.source and case.source | {"date": case.source["date"][:10]},
        }
