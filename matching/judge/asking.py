"""Call an OpenAI-compatible model, with a cache of its answers and a cap on the day's spending."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.conf import settings
from django.utils import timezone

from common.http import Reply, TimedOut, Unreachable, fetch
from dream_client.record import canonical, sha256
from matching.engine.texts import Article, Idea
from matching.judge import guards, prompt
from matching.judge.prompt import Judgement, Undecided
from matching.judge.spending import JudgeUnavailable, check_budget, note_cost
from matching.models import JudgeCall, Protocol
from matching.protocols import protocol_for

MOST_TRIES = 3
_TIMED_OUT = "the model did not answer in time"
_MAX_ANSWER_TOKENS = 2000


class Judge:
    def __init__(self, url: str, model: str) -> None:
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.description: dict[str, Any] = {
            "model": model,
            "temperature": 0,
            "instructions": prompt.INSTRUCTIONS,
            "least_quoted_words": prompt.LEAST_QUOTED_WORDS,
            "guards": guards.describe(),
        }
        # Those made through this object, for `evaluate` to add up.
        self.calls: list[JudgeCall] = []

    @cached_property
    def protocol(self) -> Protocol:
        return protocol_for("judge", self.description)

    def ask(self, idea: Idea, article: Article) -> Judgement:
        """Raises Undecided for this pair, or JudgeUnavailable for all."""
        guards.check_fit_to_judge(idea, article)
        judgement = self._answer(idea, article)
        prompt.check_quote(judgement, idea, article)
        if judgement.same_idea or judgement.refutes:
            for decoy in guards.decoy_pairs(idea, article):
                guards.check_decoy_answer(self._answer(*decoy))
        return judgement

    def _answer(self, idea: Idea, article: Article) -> Judgement:
        messages = prompt.messages(idea, article)
        key = sha256(canonical([self.description["model"], messages])).hex()
        earlier = list(JudgeCall.objects.filter(key=key).order_by("pk"))
        if answer := next((call.answer for call in earlier if call.answer), None):
            return Judgement(**answer)
        # A time-out says little about the pair, and is forgiven after a day.
        recent = timezone.now() - timedelta(days=1)
        if sum(call.problem != _TIMED_OUT or call.at > recent for call in earlier) >= MOST_TRIES:
            raise Undecided(earlier[-1].problem)
        check_budget()
        # Saved first, so that a call counts against the cap even if this process is killed in it.
        call = JudgeCall.objects.create(key=key, problem="the call was cut off")
        try:
            judgement = prompt.read_answer(self._complete(messages, call))
        except JudgeUnavailable:
            call.delete()
            raise
        except Undecided as error:
            self._keep(call, problem=str(error))
            raise
        if not prompt.is_quoted_from(judgement.quote, article):
            # It may be the dream's words, which a redaction would not find here.
            judgement = replace(judgement, quote="")
        self._keep(call, answer=asdict(judgement))
        return judgement

    def _keep(
        self, call: JudgeCall, answer: dict[str, Any] | None = None, problem: str = ""
    ) -> None:
        call.answer, call.problem = answer, problem
        call.save()
        self.calls.append(call)

    def reader(self, idea: Idea) -> Callable[[Article], bool | None]:
        def states_idea(article: Article) -> bool | None:
            try:
                return self.ask(idea, article).same_idea
            except Undecided:
                return None

        return states_idea

    def _complete(self, messages: list[dict[str, str]], call: JudgeCall) -> str:
        request = {"model": self.description["model"], "messages": messages, "temperature": 0}
        schema = {"name": "judgement", "strict": True, "schema": prompt.ANSWER_SCHEMA}
        optional = {
            "max_tokens": _MAX_ANSWER_TOKENS,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        reply = self._post(request | optional)
        if reply.status in (400, 422):
            # Not every server knows these options.
            reply = self._post(request)
        if reply.status in (400, 413, 422):
            raise Undecided(f"the request was refused with HTTP {reply.status}")
        if reply.status != 200:
            raise JudgeUnavailable(f"the judge answered with HTTP {reply.status}")
        try:
            completion = json.loads(reply.body)
            note_cost(call, completion.get("usage") or {})
            content = completion["choices"][0]["message"]["content"]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Undecided("the reply is not a chat completion") from None
        if not isinstance(content, str):
            raise Undecided("the model declined to answer")
        return content

    def _post(self, request: dict[str, Any]) -> Reply:
        headers = {"Content-Type": "application/json"}
        if settings.JUDGE_API_KEY:
            headers["Authorization"] = f"Bearer {settings.JUDGE_API_KEY}"
        try:
            return fetch(
                self._url,
                method="POST",
                content=json.dumps(request).encode(),
                headers=headers,
                seconds=settings.JUDGE_TIMEOUT_SECONDS,
                max_bytes=2**20,
            )
        except TimedOut:
            # The model may have worked, and billed, all the same: it counts as a call.
            raise Undecided(_TIMED_OUT) from None
        except Unreachable as error:
            raise JudgeUnavailable(str(error)) from None


def configured_judge() -> Judge | None:
    return Judge(settings.JUDGE_URL, settings.JUDGE_MODEL) if settings.JUDGE_URL else None
