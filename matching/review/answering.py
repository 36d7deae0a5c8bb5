"""What a reviewer is shown, and the verdict that their answers make."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from pydantic import Field

from common.errors import Refusal
from dream_client.content import Strict, Text
from dream_client.record import canonical, sha256
from matching import verdicts
from matching.adoption import citation_of
from matching.authorship import shared_author
from matching.controls import standins
from matching.controls.models import StandIn
from matching.dating import answered_versions, date_verdict
from matching.engine.texts import Article, Idea
from matching.facts import add_facts
from matching.judge.guards import check_fit_to_judge
from matching.judge.prompt import QUESTIONS, Judgement, Undecided, check_quote
from matching.models import OPEN_GRADES, Dispute, Pair, Verdict
from matching.protocols import protocol_for
from matching.review.queue import Reviewer, open_to
from matching.works import idea_of

FURTHER_QUESTIONS = {
    "first_version": "Does the paper's first version state that mechanism too?",
    "cites": "Does this sentence name the dream as a source of the paper's idea?",
    "own_work": "Is this author the dream's registrant?",
    "source_holds": "Does the source, at its address, hold these words and bear this date?",
}


@dataclass(frozen=True)
class Case:
    """All that a reviewer sees: no score, no registrant, no date, no sign of a control."""

    idea: Idea
    article: Article
    matching_sentences: list[str]
    first_abstract: str | None
    citation: str | None
    shared_author: str | None
    source: dict[str, str] | None
    # Changes with the texts and with the standing verdict, so that a stale form is noticed.
    state: str


class Review(Strict):
    state: str = Field(max_length=64, description="As it came with the pair.")
    same_topic: bool
    same_mechanism: bool
    contradicts: bool = False
    first_version: bool | None = None
    cites: bool | None = None
    own_work: bool | None = None
    source_holds: bool | None = None
    reason: Text = Field("", description="Needed for each no from a person.")
    quote: Text = Field("", description="A sentence of the abstract. Needed from a model.")
    ledger_class: Literal[
        "",
        "no_comparable_literature",
        "literature_found_afterwards",
        "built_on_known_literature",
        "machine_and_human_together",
    ] = ""


def case_of(pair: Pair) -> Case:
    paper, article = pair.paper, verdicts.article_to_judge(pair)
    first = paper.other_versions.filter(version=1).first() if paper else None
    evidence = pair.verdict.content.get("evidence", {}) if pair.verdict else {}
    names = pair.dream.registrant.author_names
    author = evidence.get("shared_author") or shared_author(names, pair.work.authors)
    first_abstract = first.abstract if first and first.abstract != article.abstract else None
    citation = _citation(pair).get("sentence")
    quotes = (pair.evidence if article == pair.work.article else evidence).get("quotes", [])
    standing = pair.verdict and [pair.verdict_id, pair.verdict.made_at.isoformat()]
    state = canonical([standing, article.text, first_abstract, author, citation])
    return Case(
        idea=idea_of(pair.dream),
        article=article,
        matching_sentences=[quote[side] for quote in quotes for side in ("dream", "paper")],
        first_abstract=first_abstract,
        citation=citation,
        shared_author=author,
        source={name: pair.source.get(name, "") for name in ("url", "date")}
        if pair.source
        else None,
        state=sha256(state).hex()[:16],
    )


def _citation(pair: Pair) -> dict[str, Any]:
    """Also one that no verdict holds yet, so that a yes never makes a hit that it would undo."""
    held = pair.verdict.content.get("evidence", {}).get("citation", {}) if pair.verdict else {}
    found = None if held.get("names_dream") else citation_of(pair)
    return asdict(found) if found else dict(held)


def submit_review(pair: Pair, reviewer: Reviewer, review: Review) -> Verdict:
    if not any(pairs.filter(key=pair.key).exists() for pairs in open_to(reviewer)):
        raise Refusal(403, "This pair is not open to your answer.")
    case = case_of(pair)
    if review.state != case.state:
        raise Refusal(409, "This pair has changed since it was shown. Please look at it again.")
    judgement = Judgement(
        review.same_topic, review.same_mechanism, review.contradicts, review.quote
    )
    _check(review, judgement, case, reviewer)
    protocol = protocol_for("review", {"questions": QUESTIONS | FURTHER_QUESTIONS})
    verdict = verdicts.blank(pair, protocol, reviewer.role_for(pair))
    verdict.reviewer, verdict.matcher_grade = reviewer.user, pair.grade
    verdict.same_topic, verdict.contradicts = review.same_topic, judgement.refutes
    verdict.same_idea = judgement.same_idea and not (case.source and not review.source_holds)
    verdict.content["reason"] = review.reason
    if review.quote:
        verdict.content["evidence"]["quote"] = review.quote
    if not reviewer.is_machine:
        _add_further_answers(verdict, review, case)
    if verdict.same_idea:
        date_verdict(verdict, answered_versions(verdict), fetch=False)
    add_facts(verdict)
    may_be_a_hit = (verdict.same_idea or verdict.cites) and verdict.paper_date > pair.dream.received
    if verdict.basis == "reviewed" and may_be_a_hit and not isinstance(pair, StandIn):
        verdict.ledger_class = review.ledger_class or _evident_class(verdict)
    with transaction.atomic():
        try:
            standins.record(verdict)
        except verdicts.Overtaken as error:
            raise Refusal(409, str(error)) from None
        # The next match fetches missing versions and the full text.
        standins.row_of(pair).update(settle_at=timezone.now())
        disputes = Dispute.objects.filter(pair__key=pair.key, closed_at=None)
        if verdict.by == Verdict.By.OWNER:
            disputes = disputes.filter(user=reviewer.user)
        if not reviewer.is_machine:
            disputes.update(closed_at=timezone.now())
    return verdict


def _check(review: Review, judgement: Judgement, case: Case, reviewer: Reviewer) -> None:
    try:
        if reviewer.is_machine:
            check_fit_to_judge(case.idea, case.article)
    except Undecided as error:
        raise Refusal(403, f"This pair is left to people: {error}.") from None
    try:
        if reviewer.is_machine or review.quote:
            check_quote(judgement, case.idea, case.article)
    except Undecided as error:
        raise Refusal(422, str(error), "quote") from None
    if reviewer.is_machine:
        return
    claims_something = judgement.same_idea or judgement.refutes or (case.citation and review.cites)
    asked = {
        "first_version": case.first_abstract and judgement.same_idea,
        "cites": case.citation,
        "own_work": case.shared_author and claims_something,
        "source_holds": case.source and judgement.same_idea,
    }
    for name, needed in asked.items():
        if needed and getattr(review, name) is None:
            raise Refusal(422, f"please answer: {FURTHER_QUESTIONS[name]}", name)
    answers = [review.same_topic, review.same_mechanism]
    answers += [getattr(review, name) for name, needed in asked.items() if needed]
    if False in answers and not review.reason:
        raise Refusal(422, "give a reason for each no", "reason")


def _add_further_answers(verdict: Verdict, review: Review, case: Case) -> None:
    if case.first_abstract and review.first_version is not None:
        answer = {"abstract": case.first_abstract, "same_idea": review.first_version}
        verdict.content["earlier_versions"] = [answer]
    elif (paper := verdict.pair.paper) and paper.other_versions.filter(version=1).exists():
        # There was nothing to ask, so the queue must not bring the pair back to ask it.
        verdict.content["earlier_versions"] = []
    if case.citation:
        verdict.content["evidence"]["citation"] = _citation(verdict.pair)
        verdict.cites, verdict.content["answered_citation"] = review.cites, True
    if case.shared_author and review.own_work is not None:
        verdict.content["evidence"]["shared_author"] = case.shared_author
        verdict.own_work, verdict.content["answered_authorship"] = review.own_work, True


def _evident_class(verdict: Verdict) -> str:
    """A blind reviewer sees too little to choose, so the record chooses unless they do."""
    dream = verdict.pair.dream
    if verdict.cites:
        return Verdict.LedgerClass.TOGETHER
    if dream.details.get("public_sources"):
        return Verdict.LedgerClass.BUILT_ON
    comparable = Q(grade__in=OPEN_GRADES) | Q(verdict__same_topic=True)
    earlier = Q(paper__submitted_at__lte=F("dream__received")) | Q(paper=None)
    if dream.pairs.filter(comparable, earlier).exists():
        return Verdict.LedgerClass.FOUND_AFTERWARDS
    return Verdict.LedgerClass.NO_LITERATURE
