import json
from unittest import mock

import pytest
from django.core.management import CommandError, call_command

from common.errors import Refusal, RegistryError
from matching.controls import drawing, recipe
from matching.controls.jobs import Controlled, match_controls
from matching.controls.models import Decoy, DecoyPair, DecoyVerdict, Draw, Round
from matching.engine.local import LocalMatcher
from matching.models import Pair
from matching.review.disputes import open_dispute
from registry.operations.redaction import redact
from scores.trials import Firsts
from tests.matching.controls.support import (
    CACHES,
    answer,
    area,
    cover,
    decoy_pair,
    decoy_trial,
    keep_only_the_nearest,
    match_all,
    restating,
    trial,
)
from tests.matching.examples import BONE, GALAXIES, ON_CACHES, SOURDOUGH
from tests.matching.world import figures, logged
from timestamps.publishing import checkpoint


def test_decoys_wait_for_a_checkpoint_and_follow_a_logged_recipe(world, client):
    dreams = [world.dream(idea) for idea in (*CACHES, BONE, SOURDOUGH)]
    control = world.dream(CACHES[1] | {"connection": "A web cache is a raffle."}, control=True)
    world.paper(ON_CACHES)
    assert figures("match")["decoys"] == 0
    checkpoint()
    done = figures("match")
    assert (done["decoys"], done["decoy_pairs"]) == (5, 5)
    assert {decoy.dream for decoy in Decoy.objects.all()} == set(dreams[:5])
    assert all(control.pk not in decoy.made_of for decoy in Decoy.objects.all())
    assert [one.facts["role"] for one in logged("protocol")].count("decoys") == 1
    assert len(logged("dream")) == len(client.get("/api/v1/dreams").json()["items"]) == 8
    checkpoint()
    assert match_controls() == Controlled(0, 0, 0)


def test_anyone_can_make_them_again_from_the_log(world, client, settings, tmp_path):
    sealed = world.sealed(CACHES[4])
    area(world, CACHES[:4])
    assert all(sealed.pk not in decoy.made_of for decoy in Decoy.objects.all())
    world.reveal(sealed)
    checkpoint()
    match_all(world)
    page, out = tmp_path / "page.json", tmp_path / "decoys.jsonl"
    page.write_bytes(client.get("/api/v1/decoys").content)
    found = figures("decoys", settings.LOG_REPOSITORY, "--listed", page, "--out", out)
    count = Decoy.objects.count()
    assert found["decoys"] == found["same"] == count > 1
    made = {one["dream"]: one for one in map(json.loads, out.read_text().splitlines())}
    assert made[sealed.public_id]["mechanism"] == Decoy.objects.get(dream=sealed).idea.mechanism

    Decoy.objects.filter(dream=sealed).update(mechanism_from=sealed)
    with pytest.raises(CommandError, match=f"the decoy of {sealed.public_id} is not the one"):
        figures("decoys")
    Decoy.objects.filter(dream=sealed).delete()
    with pytest.raises(CommandError, match=f"lists no decoy of {sealed.public_id}"):
        figures("decoys")
    redact(sealed.public_id, "legal")
    checkpoint()
    assert figures("decoys")["same"] == count - 1


def test_the_check_names_what_it_cannot_use(world, tmp_path, monkeypatch):
    with pytest.raises(CommandError, match="no git log yet"):
        call_command("decoys")
    area(world, CACHES[:1])
    with pytest.raises(CommandError, match="no protocol for decoys yet"):
        call_command("decoys")
    with pytest.raises(CommandError, match="not a git repository"):
        call_command("decoys", tmp_path)
    (tmp_path / "page").write_text("[]")
    with pytest.raises(CommandError, match="not a page of decoys"):
        call_command("decoys", "--listed", tmp_path / "page")
    checkpoint()
    monkeypatch.setattr(recipe, "NEIGHBOURS", 3)
    with pytest.raises(CommandError, match="has another recipe"):
        call_command("decoys")


def test_a_decoy_made_late_gets_the_pairs_that_daily_searches_give(world, monkeypatch):
    keep_only_the_nearest(monkeypatch)
    # Of two papers that come together the further is never a pair.
    far = "Disks", "We measure how a storage server's buffer cache evicts blocks under load."
    dreams = [world.dream(idea) for idea in CACHES]
    checkpoint()
    for day, text in enumerate((far, ON_CACHES)):
        world.paper(text, 10 + day)
        match_all(world)
    daily = set(DecoyPair.objects.values_list("dream", "paper"))
    assert len(daily) > len(dreams)

    Draw.objects.all().delete()
    Decoy.objects.all().delete()
    match_controls()
    assert set(DecoyPair.objects.values_list("dream", "paper")) == daily

    # A dream's time is in whole seconds, and the test may have taken less.
    Round.objects.update(until=world.day(-1))
    newcomer = world.dream(CACHES[0] | {"title": "Ant trails again"})
    checkpoint()
    match_all(world)
    assert DecoyPair.objects.filter(dream=newcomer).count() == newcomer.pairs.count() == 1


def test_a_match_to_a_donors_paper_is_reported_apart_and_no_decoy_is_a_hit(world, reviewer):
    dream = area(world)[0]
    paper = world.paper(restating(dream), 30)
    cover(world, -800, 100)
    match_all(world)
    assert decoy_pair(dream, paper).verdict.same_idea
    assert dream not in {hit for hit, _, _ in world.hits()}
    assert dream.public_id not in {verdict.refers_to for verdict in logged()}
    apart = decoy_trial(dream)
    assert int(apart.donor_match) == 30
    assert apart.firsts == Firsts(loose=apart.donor_match)
    assert apart.followed_days == trial(dream).followed_days > 90

    unjudged = DecoyPair.objects.filter(dream=dream, paper=paper)
    marked = unjudged.values("verdict", "grade").get()
    unjudged.update(verdict=None, grade="candidate")
    assert decoy_trial(dream).firsts.unjudged == apart.donor_match, "it may yet be a donor match"
    unjudged.update(**marked)

    for pair in Pair.objects.filter(verdict__same_idea=True):
        answer(pair, reviewer, same_mechanism=False)
    by_chance = decoy_trial(dream)
    assert (by_chance.donor_match, int(by_chance.firsts.discovery_machine)) == (None, 30)
    assert by_chance.words == len(Decoy.objects.get(dream=dream).idea.text.split())
    assert trial(dream).words == len(" ".join(CACHES[0].values()).split())

    world.paper(restating(dream), -30)
    match_all(world)
    known = decoy_trial(dream)
    assert (known.state, known.firsts.discovery_machine) == ("already_known", None)
    assert known.closeness > 0.9 > trial(dream).closeness


def test_a_decoy_is_followed_only_as_far_as_it_has_been_searched(world):
    dream = area(world)[0]
    world.paper(GALAXIES, 5)
    cover(world, -10, 20)
    match_all(world)
    world.paper(ON_CACHES, 25)
    cover(world, -10, 40)
    world.match()
    assert (int(trial(dream).followed_days), int(decoy_trial(dream).followed_days)) == (33, 13)
    match_controls()
    assert int(decoy_trial(dream).followed_days) == 33


def test_redacting_a_donor_clears_its_words_and_ends_the_follow_up(world, reviewer):
    dream = area(world)[0]
    paper = world.paper(restating(dream), 5)
    cover(world, -10, 20)
    match_all(world)
    pair = decoy_pair(dream, paper)
    redact(Decoy.objects.get(dream=dream).mechanism_from.public_id, "privacy")
    decoy = Decoy.objects.get(dream=dream)
    assert (decoy.vector, bytes(decoy.terms), decoy.idea.mechanism) == (None, b"", "")
    assert [row.evidence for row in decoy.pairs.all()] == [{}]
    assert [row.content for row in DecoyVerdict.objects.filter(pair__decoy=decoy)] == [{}]
    with pytest.raises(Refusal, match="not open to your answer"):
        answer(pair, reviewer)
    world.paper(ON_CACHES, 25)
    cover(world, -10, 40)
    match_all(world)
    assert (decoy.pairs.count(), int(decoy_trial(dream).followed_days)) == (1, 13)


def test_a_new_protocol_redoes_the_controls(world, settings, tmp_path, monkeypatch):
    dreams = area(world)
    paper = world.paper(restating(dreams[0]))
    match_all(world)
    settings.MATCHER_THRESHOLDS = tmp_path / "thresholds.json"
    settings.MATCHER_THRESHOLDS.write_text('{"candidate_score": 0.5, "restatement_score": 1.0}')
    assert match_all(world).decoy_pairs == 5
    pair = decoy_pair(dreams[0], paper)
    assert (pair.grade, pair.verdict.same_idea) == ("candidate", None)

    monkeypatch.setattr(drawing, "ALL_UP_TO", 2)
    match_all(world)
    assert decoy_pair(dreams[0], paper).key == pair.key
    assert Decoy.objects.count() == Draw.objects.filter(sampled=True).count()
    monkeypatch.setattr(drawing, "ALL_UP_TO", 0)
    match_all(world)
    assert not Decoy.objects.exists()


def test_a_pair_that_breaks_the_job_is_set_aside_and_ends_the_follow_up(world):
    dream = area(world)[0]
    world.paper(ON_CACHES, 10)
    cover(world, -10, 40)
    world.match()
    broken = mock.patch.object(LocalMatcher, "assess", side_effect=ValueError)
    with broken, pytest.raises(RegistryError, match="5 pairs of decoys are set aside"):
        match_controls()
    assert int(decoy_trial(dream).followed_days) == 10
    match_controls()
    assert int(decoy_trial(dream).followed_days) == 33


def test_a_dream_revealed_while_an_earlier_one_is_withheld_has_no_nulls(world):
    withheld, chosen = world.sealed(BONE), world.sealed(CACHES[4])
    world.reveal(chosen)
    area(world, CACHES[:4])
    assert decoy_trial(chosen) is None
    world.reveal(withheld)
    assert decoy_trial(chosen).kind == "decoy"


def test_a_hit_that_only_a_report_brought_is_not_set_against_a_decoy(world, reviewer):
    dream, paper = area(world)[0], world.paper(ON_CACHES)
    match_all(world)
    open_dispute(world.owner.user, dream, "It was missed.", paper=paper.arxiv_id)
    assert decoy_trial(dream).kind == "decoy"
    answer(dream.pairs.get(), reviewer)
    assert trial(dream).firsts.discovery_reviewed > 30
    assert decoy_trial(dream) is None
