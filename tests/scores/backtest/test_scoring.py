from datetime import UTC, datetime, timedelta

import pytest

from matching.engine.local import Assessment
from matching.engine.texts import Article, Idea
from matching.judge.prompt import Judgement
from scores.backtest.answers import Answer, Answerer
from scores.backtest.comparing import compare
from scores.backtest.holdings import Reach
from scores.backtest.ideas import Dates, Entrant, IdeaSet
from scores.backtest.matches import Finding, HeldPaper, Version, match, to_ask
from scores.backtest.reporting import set_report
from scores.backtest.running import Result
from scores.backtest.scoring import Matched, score
from scores.backtest.tables import comparison_in_words
from scores.trials import Firsts, Mirror, Side

DATES = Dates(datetime(2024, 1, 1, tzinfo=UTC))
IDEA = Idea("One two three")


def day(number):
    return DATES.frozen + timedelta(days=number)


def paper(*versions, said=None, by="model", name=None):
    """Each version is (day, grade), with None for a text that is not held."""
    held = HeldPaper(
        name or f"paper of day {versions[0][0]}",
        "",
        [
            Version(number, day(when), grade and Article("Title", f"Text {number}"))
            for number, (when, grade) in enumerate(versions, 1)
        ],
    )
    grades = [grade for _, grade in versions if grade]
    assessed = {
        (IDEA, text): Assessment(0, grade, {"quotes": []})
        for text, grade in zip(held.articles, grades, strict=True)
    }
    asked = to_ask(IDEA, held, assessed)
    answers = {
        text: Answer(Judgement(True, yes, False, ""), Answerer("Somebody", by))
        for text, yes in zip(held.articles, said or [], strict=False)
    }
    findings = {
        text: Finding(text, found, (idea, text) in asked, answers.get(text))
        for (idea, text), found in assessed.items()
    }
    return match(held, findings)


def entered(id, *matches, cluster=None, mirror=None, **more):
    entrant = Entrant(id, IDEA, cluster=cluster or id, **more)
    return Matched(entrant, matches, None, *([100, *mirror] if mirror else []))


def scored(*matched):
    return score(matched, DATES, 400)


@pytest.mark.parametrize(
    ("when", "outcome"),
    [(-5, "already_known"), (90, "already_known"), (180, "already_known"), (180.5, "hit")],
)
def test_a_match_inside_the_margin_is_already_known(when, outcome):
    [one] = scored(entered("1", paper((when, "same_idea"))))
    assert one.outcome == outcome


def test_the_clock_starts_at_the_margins_end_and_bases_are_apart():
    [one] = scored(
        entered(
            "1",
            paper((185, "unrelated")),
            paper((190, "same_topic")),
            paper((195, "same_idea"), said=[False], by="person"),
            paper((200, "candidate"), said=[False]),
            paper((210, "candidate")),
            paper((220, "candidate"), said=[True]),
            paper((230, "candidate"), said=[True], by="person"),
        )
    )
    assert one.trial.firsts == Firsts(
        discovery_machine=40, discovery_reviewed=50, loose=10, unjudged=30, unreviewed=20
    )
    assert one.hit.date == day(220)


def test_prior_work_applies_to_near_duplicates_but_not_to_their_decoy():
    later = paper((300, "same_idea"))
    first, twin, decoy = scored(
        entered("1", paper((-5, "same_idea"))),
        entered("2", later, cluster="1"),
        entered("3", later, cluster="1", kind="decoy", stands_for="1"),
    )
    assert [one.outcome for one in (first, twin, decoy)] == ["already_known"] * 2 + ["hit"]
    assert twin.trial.firsts.discovery_machine is None


def test_an_unjudged_candidate_is_neither_hit_nor_miss():
    open_after, open_before = scored(
        entered("1", paper((300, "candidate"))),
        entered("2", paper((100, "candidate")), paper((300, "same_idea"))),
    )
    assert (open_after.outcome, open_after.trial.prior_unjudged) == ("unjudged", False)
    assert (open_before.outcome, open_before.trial.prior_unjudged) == ("hit", True)


def test_a_decoys_match_to_its_donors_paper_stands_apart():
    shared, own = paper((200, "same_idea")), paper((250, "same_idea"))
    _, decoy = scored(entered("1", shared), entered("2", shared, own, kind="decoy", donors=("1",)))
    assert (decoy.trial.donor_match, decoy.trial.firsts.discovery_machine) == (20, 70)


def test_no_lift_over_decoys_stands_without_the_one_that_counts_donors_papers():
    papers = {str(n): paper((200 + n, "same_idea")) for n in range(12)}
    real = [entered(id, own) for id, own in papers.items()]
    made = [
        entered(f"y{id}", own, cluster=id, kind="decoy", stands_for=id, donors=(id,))
        for id, own in papers.items()
    ]
    found = scored(*real, *made)
    reach = Reach(100, 0, 100, None, 400, complete=True)
    caveats = set_report(Result(IdeaSet("a", DATES, [], 12), reach, found, {})).caveats
    assert "With them it is 1.00" in " ".join(caveats)

    trials = [each.trial for each in found]
    table = comparison_in_words(compare({"a": trials, "no decoys": trials[:12]}))
    cells = {label: cells for label, *cells in table}
    assert cells["The same, with donors' papers"][0].startswith("1.00")
    assert cells["Decoys found too easy"][:2] == ["no", "too little data"]


def test_the_mirror_is_raw_and_what_it_finds_never_helps_an_idea():
    before, after = paper((-5, "same_idea")), paper((200, "same_idea"))
    known, missed = scored(
        entered("1", mirror=([before], [after])),
        entered("2", mirror=([paper((-9, "candidate"))], [after])),
    )
    both = Side(strict=True, loose=True)
    assert (known.outcome, known.trial.mirror) == ("already_known", Mirror(100, both, both))
    assert missed.outcome == "no_match"
    assert missed.trial.mirror.before == Side(loose=True, unjudged=True)


@pytest.mark.parametrize(
    ("versions", "said", "same_idea", "dated", "checked"),
    [
        ([(-5, None), (300, "same_idea")], None, True, -5, False),
        ([(-5, "same_topic"), (300, "same_idea")], None, True, 300, True),
        ([(-5, "same_topic"), (200, None), (300, "same_idea")], None, True, 200, False),
        ([(-5, "candidate"), (300, "same_idea")], None, True, -5, False),
        ([(-5, "same_idea"), (300, "unrelated")], None, True, -5, True),
        ([(-5, "same_topic"), (300, "candidate")], [False, True], True, 300, True),
        ([(-5, "same_topic"), (300, "candidate")], None, None, -5, True),
        ([(-5, None), (300, "same_topic")], None, False, -5, True),
    ],
)
def test_a_later_version_counts_only_if_the_earlier_was_read_and_lacks_the_idea(
    versions, said, same_idea, dated, checked
):
    found = paper(*versions, said=said)
    assert (found.same_idea, found.date, found.version_checked) == (same_idea, day(dated), checked)


def test_an_idea_added_to_an_early_paper_is_no_match_in_the_mirrors_past():
    revised = paper((-5, "same_topic"), (300, "same_idea"))
    [one] = scored(entered("1", revised, mirror=([revised], [])))
    assert (one.outcome, one.trial.mirror.before.strict) == ("hit", False)
