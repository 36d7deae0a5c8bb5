"""Protocols, and a match that fails, is killed or has nothing to do."""

from contextlib import suppress

import pytest
from django.core.management import CommandError
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from matching import verdicts
from matching.engine.embedding import OnnxEmbedder
from matching.engine.local import LocalMatcher
from matching.models import Pair
from tests.matching.examples import BONE, GALAXIES, RESTATES_ANTS, RESTATES_BONE
from tests.matching.world import candidate_text, figures, logged, review


@pytest.fixture
def thresholds(settings, tmp_path):
    def use(text):
        (tmp_path / "thresholds.json").write_text(text)
        settings.MATCHER_THRESHOLDS = str(tmp_path / "thresholds.json")

    return use


def test_a_new_protocol_rescores_without_erasing(world, reviewer, thresholds):
    marked, reviewed = (
        world.matched(RESTATES_ANTS),
        world.matched(RESTATES_BONE, 9, world.dream(BONE)),
    )
    review(reviewed, reviewer)
    world.revise(marked.paper.arxiv_id, GALAXIES, 60)
    thresholds('{"candidate_score": 0.2}')
    world.match()
    assert len(world.hits()) == 2 and marked.history.count() == 2
    assert (
        world.standing(marked).verdict.protocol.description["thresholds"]["candidate_score"] == 0.2
    )

    thresholds('{"candidate_score": 0.2, "restatement_score": 1}')
    world.match()
    assert [hit[0] for hit in world.hits()] == [reviewed.dream]
    assert [old.same_idea for old in marked.history.order_by("pk")] == [True, True, None]
    protocols = {entry.id: entry.seq for entry in logged("protocol")}
    assert len(protocols) == 4
    assert all(protocols[entry.facts["protocol"]] < entry.seq for entry in logged())


@pytest.mark.parametrize("text", ["", "{}", '{"candidate_score": 2}', '{"candidate": 0.2}'])
def test_unusable_thresholds_stop_the_match(db, thresholds, text):
    thresholds(text)
    with pytest.raises(CommandError, match="MATCHER_THRESHOLDS"):
        figures("match")


@pytest.mark.parametrize("stage", ["assessing", "settling"])
def test_a_pair_that_raises_does_not_stop_the_rest(world, monkeypatch, client, stage):
    world.dream()
    bone = world.dream(BONE)
    world.paper(RESTATES_ANTS, 10)
    paper = world.paper(RESTATES_BONE, 20)
    owner, name = (LocalMatcher, "assess") if stage == "assessing" else (verdicts, "record")
    real = getattr(owner, name)

    def failing(*arguments, **options):
        if "pheromone" in str(getattr(arguments[-1], "content", arguments[-1])):
            raise ValueError("a fault")
        return real(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, failing)
        with pytest.raises(CommandError, match="1 pairs were set aside"):
            figures("match")
    assert world.hits() == {(bone, paper, "independent_discovery")}
    assert world.match(scheduled=True).set_aside == 1
    assert "set aside" in client.get("/status/").text
    assert figures("match")["hits"] == 2
    assert "set aside" not in client.get("/status/").text


class Killed(BaseException):
    pass


def test_a_match_killed_between_writes_loses_and_repeats_nothing(world, judge):
    judge.says(same_mechanism=True)
    dream = world.dream()
    world.paper(candidate_text(), 10, html=f"<p>We follow {dream.public_id}.</p>")
    world.revise(world.publish(GALAXIES, 5), RESTATES_ANTS, 20)

    def run(killed_at):
        writes = []

        def count(execute, sql, *arguments):
            if sql.startswith(("INSERT", "UPDATE")) and "heartbeat" not in sql:
                writes.append(sql)
                if len(writes) == killed_at:
                    raise Killed
            return execute(sql, *arguments)

        with transaction.atomic():
            with connection.execute_wrapper(count), suppress(Killed):
                world.match(scheduled=True)
            # As after a real kill: earlier writes stay, and the locks are gone.
            transaction.set_rollback(False)
            connection.cursor().execute("SELECT pg_advisory_unlock_all()")
            world.match(scheduled=True)
            found = [world.standing(pair) for pair in Pair.objects.order_by("paper")]
            facts = [(one.outcome, one.lead_days, one.full_text_checked) for one in found]
            claims = [entry.facts["paper"] for entry in logged() if entry.facts["same_idea"]]
            transaction.set_rollback(True)
        return len(writes), facts, sorted(claims)

    writes, *whole = run(None)
    assert whole[0] == [("adopted_from_registry", 10, True), ("independent_discovery", 20, True)]
    for killed_at in range(1, writes + 1, 4):
        assert run(killed_at) == (killed_at, *whole)


def test_an_idle_match_reads_no_text_and_no_vector(world, judge, monkeypatch):
    world.matched(RESTATES_ANTS, dream=world.candidate().dream)
    monkeypatch.delattr(OnnxEmbedder, "tokens")
    monkeypatch.delattr(LocalMatcher, "assess")
    requests = len(world.arxiv.requests) + len(judge.requests)
    with CaptureQueriesContext(connection) as queries:
        assert set(vars(world.match(scheduled=True)).values()) == {0}
    assert len(queries) < 90
    assert not [query for query in queries if "vector" in query["sql"].partition(" FROM ")[0]]
    assert len(world.arxiv.requests) + len(judge.requests) == requests
