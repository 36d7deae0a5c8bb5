import csv
import json
import re

import pytest
from django.core.management import CommandError

from dreams.models import Dream
from matching.engine.local import LocalMatcher
from matching.models import Pair, Protocol
from scores.backtest.models import Assessed
from tests.matching.examples import (
    ANTS,
    BONE,
    GALAXIES,
    ON_CACHES,
    RESTATES_ANTS,
    RESTATES_BONE,
    SOURDOUGH,
    ants_copy,
)
from tests.matching.world import candidate_text
from tests.scores.backtest.bench import day, one_area
from tests.standins.judge import Judge
from timestamps.models import Entry


def counts(found):
    return [found[name] for name in ("dreams", "already_known", "hits", "lead_days")]


def caveats(found):
    return " ".join(found["sets"][0]["caveats"])


@pytest.fixture
def judge(settings):
    with Judge() as stand_in:
        settings.JUDGE_URL, settings.JUDGE_MODEL = f"{stand_in.url}/v1", "stand-in"
        yield stand_in


def test_hits_lead_from_the_freeze_date_and_nothing_enters_the_registry(bench):
    bench.paper(RESTATES_BONE, 100)
    bench.paper(RESTATES_ANTS, 300)
    bench.paper(ON_CACHES, -20)
    ideas = bench.ideas(ANTS, BONE, SOURDOUGH)
    found = bench.run(ideas)
    assert counts(found) == [3, 1, 1, [300]]
    assert found["retrospective"] is True
    assert json.loads(bench.read("report.json")) | {"out": str(bench.out)} == found
    hit, known = found["sets"][0]["best"]
    assert (hit["outcome"], known["outcome"]) == ("hit", "already_known")
    assert hit["quotes"][0]["paper"] in RESTATES_ANTS[1]
    assert hit["quotes"][0]["paper"] in bench.read("report.html").replace("&#x27;", "'")
    assert "no rate can be estimated" in caveats(found)
    assert not any(model.objects.exists() for model in (Entry, Dream, Pair, Protocol))

    assert counts(bench.run(ideas, "--margin", 0)) == [3, 0, 2, [100, 300]]
    assert "Ideas: 3. Already known: 1. Hits: 1." in bench.say(ideas)


def test_near_duplicates_score_once_and_controls_never(bench):
    bench.paper(RESTATES_ANTS, 300)
    bench.paper(RESTATES_BONE, 300)
    found = bench.run(bench.ideas(ANTS, ants_copy(), BONE | {"control": True}))
    assert counts(found) == [2, 0, 1, [300]]
    assert found["sets"][0]["statistics"]["counts"]["controls"] == 1
    assert [match["title"] for match in found["sets"][0]["best"]] == [ANTS["title"]]


def test_a_revised_paper_keeps_its_first_date_until_v1_is_read(bench):
    versions = {"1": day(-50).isoformat(), "2": day(300).isoformat()}
    arxiv_id = bench.paper(RESTATES_ANTS, -50, version=2, versions=versions)
    found = bench.run(bench.ideas(ANTS))
    assert counts(found) == [1, 1, 0, []]
    assert "revised paper" in caveats(found)
    bench.paper(ON_CACHES, -50, arxiv_id=arxiv_id)
    assert counts(bench.run(bench.ideas(ANTS))) == [1, 0, 1, [300]]


def test_answers_settle_candidates_without_assessing_again(bench, monkeypatch):
    bench.paper(candidate_text(), 300)
    ideas = bench.ideas(ANTS)
    found = bench.run(ideas)
    assert (found["hits"], found["unanswered"]) == (0, 1)
    assert "nobody has judged: 1" in caveats(found)
    [row] = bench.candidates()
    assert not re.search(r"2024|2401\.|decoy", json.dumps(row | {"pair": ""}))

    monkeypatch.setattr(LocalMatcher, "assess", None)
    answers = bench.answer(bench.folder / "answers.jsonl", [row], "person")
    [found] = bench.run(ideas, "--answers", answers)["sets"]
    assert (found["hits"], found["hits_reviewed"], found["unanswered"]) == (1, 1, 0)
    assert "Somebody (a person): 1." in bench.read("report.html")
    assert bench.candidates() == []

    bench.answer(answers, [row], contradicts=True)
    [found] = bench.run(ideas, "--answers", answers)["sets"]
    assert (found["hits"], found["refuted"]) == (0, 1)
    assert "Somebody (model-labelled): 1." in bench.read("report.html")


def test_the_cache_is_of_one_matcher(bench, settings):
    bench.paper(candidate_text(), 300)
    assert bench.run(bench.ideas(ANTS))["candidates"] == 1
    settings.MATCHER_THRESHOLDS = bench.folder / "thresholds.json"
    settings.MATCHER_THRESHOLDS.write_text('{"candidate_score": 0.5}')
    bench.run(bench.ideas(ANTS))
    assert Assessed.objects.count() == 2


def test_answers_given_in_place_survive_and_can_overrule_the_matcher(bench):
    bench.paper(RESTATES_ANTS, 300)
    bench.paper(RESTATES_BONE, 300)
    ideas = bench.ideas(ANTS, BONE)
    assert bench.run(ideas)["hits"] == 2
    table = bench.out / "candidates.csv"
    with table.open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    first |= {"same_topic": "yes", "same_mechanism": "no", "contradicts": "no"}
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([first, first.values(), second.values()])
    answered = table.read_bytes()
    assert bench.run(ideas, "--answers", table)["hits"] == 1
    assert table.read_bytes() == answered
    assert [row["pair"] for row in bench.candidates("candidates-2.jsonl")] == [second["pair"]]
    assert "gave no name (counted as a machine): 1. Nobody: 1." in bench.read("report.html")


def test_answers_to_other_pairs_are_named(bench):
    bench.paper(candidate_text(), 300)
    ideas, path = bench.ideas(ANTS), bench.folder / "answers.jsonl"
    bench.run(ideas)
    with pytest.raises(CommandError, match="No pair is answered"):
        bench.run(ideas, "--answers", bench.out / "candidates.jsonl")
    with pytest.raises(CommandError, match="None of the answers"):
        bench.run(ideas, "--answers", bench.answer(path, [{"pair": "stray"}]))
    bench.answer(path, [*bench.candidates(), {"pair": "stray"}])
    assert bench.run(ideas, "--answers", path)["hits"] == 1
    assert "'stray'" in bench.errors.getvalue()


def test_a_judge_is_asked_once_and_logs_nothing(bench, judge):
    bench.paper(candidate_text(), 300)
    judge.says(same_mechanism=True)
    [found] = bench.run(bench.ideas(ANTS))["sets"]
    assert (found["hits"], found["hits_reviewed"]) == (1, 0)
    assert found["answered"] == [{"name": "stand-in", "kind": "judge", "pairs": 1}]
    assert not (bench.out / "candidates.jsonl").exists()
    judge.says(same_mechanism=False)
    assert bench.run(bench.ideas(ANTS))["hits"] == 1
    assert not Entry.objects.exists()


def test_what_a_judge_leaves_undecided_goes_to_the_file(bench, judge, settings):
    bench.paper(candidate_text(), 300)
    judge.decide = lambda dream, paper: "No JSON here."
    assert bench.run(bench.ideas(ANTS))["unanswered"] == len(bench.candidates()) == 1
    settings.JUDGE_DAILY_CALLS = 0
    (bench.out / "report.html").unlink()
    with pytest.raises(CommandError, match=r"The judge stopped.*JUDGE_DAILY_CALLS"):
        bench.run(bench.ideas(ANTS))
    assert "nobody has judged: 1" in bench.read("report.html")


def test_several_sets_give_one_table_with_both_nulls(bench):
    for text, days in ((RESTATES_ANTS, 300), (ON_CACHES, -20), (GALAXIES, 500)):
        bench.paper(text, days)
    bench.cover(end=600)
    first, second = bench.ideas(ANTS, *one_area(), name="a"), bench.ideas(*one_area(), name="b")
    found = bench.run(first, second, "--frozen", "2024-01-01", "--frozen", "2024-01-11")
    assert counts(found) == [25, 0, 1, [300]]
    assert [each["followed_days"] for each in found["sets"]] == [413, 403]
    comparison = found["comparison"]
    assert comparison["days"] == 403
    rates = [row["rate"]["value"] for row in (*comparison["rows"], comparison["together"])]
    assert rates == pytest.approx([1 / 13, 0, 1 / 25], abs=1e-5)
    row = comparison["rows"][0]
    assert row["over_decoys"]["null"]["of"] == row["over_decoys"]["dreams"]["of"] >= 12
    assert row["with_donors"]["null"]["of"] == row["over_decoys"]["null"]["of"]
    assert {one["outcome"] for one in found["sets"][0]["statistics"]["series"]} == {"discovery"}
    assert "Adoption" not in bench.read("figures/a/hit-rates.csv")
    assert [row["over_mirror"][side]["hits"] for side in ("dreams", "null")] == [1, 0]
    assert found["sets"][0]["papers"] == {"before": 1, "in_margin": 0, "after": 2, "mirrored": 1}
    names = [line["name"] for line in csv.DictReader(bench.read("comparison.csv").splitlines())]
    assert names == ["a", "b", "All sets"]
    html = bench.read("report.html")
    ids = re.findall(r'\sid="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert "<svg" in html
    assert not re.search(r"<script|<link|<img|url\((?!#|.?data:)", html)
    assert list((bench.out / "figures" / "b").glob("*.csv"))


def test_a_sample_follows_the_seed_and_not_the_order_of_the_file(bench):
    bench.paper(GALAXIES, 300)

    def drawn(ideas, seed):
        found = bench.run(bench.ideas(*ideas), "--sample", 4, "--seed", seed, "--decoys", 0)
        return {row["title"] for row in found["sets"][0]["ideas"]}

    assert len(first := drawn(one_area(), 1)) == 4
    assert first == drawn(one_area()[::-1], 1) != drawn(one_area(), 2)


@pytest.mark.parametrize(
    ("frozen", "known", "hits", "caveat"),
    [
        ("2001-01-01", 0, 1, "No paper held is older than the freeze date"),
        ("2024-10-01", 1, 0, "No paper held is later than the margin"),
        ("2090-01-01T12:00:00+02:00", 1, 0, "No paper held is later than the margin"),
    ],
)
def test_dates_outside_the_papers_give_counts_and_say_what_they_lack(
    bench, frozen, known, hits, caveat
):
    bench.paper(RESTATES_ANTS, 300)
    bench.cover(200, 400)
    found = bench.run(bench.ideas(ANTS, SOURDOUGH), "--frozen", frozen)
    assert (found["already_known"], found["hits"]) == (known, hits)
    assert all(part in caveats(found) for part in (caveat, "no rates", "without a decoy"))
    assert found["sets"][0]["statistics"]["headline"]["rate"]["value"] is None


@pytest.mark.parametrize(
    ("ideas", "options", "message"),
    [
        ([ANTS], [], "No papers are held"),
        ([], [], "ideas.jsonl"),
        ([ANTS, {"title": "Nothing else"}], [], "line 2: connection"),
        ([ANTS | {"control": True}], [], "only controls"),
        ([ANTS], ["--frozen", "last year"], "not a date"),
        ([ANTS], ["--frozen", "9999-12-31"], "not a date"),
        ([ANTS], ["--frozen", "2024-01-01", "--frozen", "2024-02-01"], "once for each set"),
        ([ANTS], ["--margin", "-1"], "not a whole number"),
        ([ANTS], ["--out", __file__], "needs a folder"),
        ([ANTS], ["--answers", "absent.jsonl"], "cannot be read"),
    ],
)
def test_bad_input_is_named(bench, ideas, options, message):
    with pytest.raises(CommandError, match=message):
        bench.run(bench.ideas(*ideas), *options)


def test_texts_become_neither_markup_nor_formulas_and_sealed_ones_are_not_shown(bench):
    title = '=HYPERLINK("x") <script>alert(1)</script>'
    bench.paper((title, RESTATES_ANTS[1]), 300)
    bench.paper(RESTATES_BONE, 300)
    found = bench.run(bench.ideas(ANTS | {"title": title}, BONE | {"seal": True}))
    assert found["hits"] == 2
    assert "&lt;script&gt;" in bench.read("report.html")
    assert "<script>" not in bench.read("report.html")
    for name in ("ideas.csv", "candidates.csv"):
        cells = [cell for row in csv.reader(bench.read(name).splitlines()) for cell in row]
        assert f"'{title}" in cells
        assert title not in cells
    for name in ("report.html", "report.json", "ideas.csv"):
        assert "remodels like bone" not in bench.read(name)
