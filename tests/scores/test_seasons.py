import csv
import io
from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.utils import timezone

from common.errors import RegistryError
from dream_client.receipt import MAX_RECEIPT_BYTES
from dream_client.record import canonical
from matching.controls.models import Decoy
from matching.protocols import protocol_for
from papers.coverage import Span, record_span
from scores.report import report
from scores.seasons import closing, table
from scores.seasons.checking import check_season
from scores.seasons.declaring import declare, seasons
from scores.trials import Firsts, Reviews
from tests.matching.conftest import world  # noqa: F401
from tests.matching.examples import BONE, RESTATES_ANTS, RESTATES_BONE, SOURDOUGH
from tests.matching.world import figures
from tests.scores.simulated import nights, registry
from tests.scores.support import dreams
from tests.timestamps.support import copy_of_log, lost_from_the_database
from timestamps.log import content_of, log_size
from timestamps.publishing import checkpoint


def days_on(days):
    return timezone.now() + timedelta(days=days)


def close():
    with patch.object(closing.timezone, "now", return_value=days_on(200)):
        return figures("close_seasons")


def checked():
    checkpoint()
    return check_season(str(settings.LOG_REPOSITORY), "spring")


def play(world):  # noqa: F811
    """Of the season's two dreams, one is stated before its end and one after."""
    world.dream(SOURDOUGH)
    dates = "--closes", days_on(10).date(), "--ends", days_on(100).date()
    figures("declare_season", "spring", *dates)
    ants = world.dream(band="Quillfeather's band", distance=0.7, generator="=kiln")
    world.dream(BONE)
    world.paper(RESTATES_ANTS, day=30)
    world.paper(RESTATES_BONE, day=120)
    record_span(Span(world.day(-800), world.day(150), "all", "snapshot", complete=True))
    world.match()
    return ants


@pytest.fixture
def terms(db):
    protocol = protocol_for("matcher", {"model": "any"}).public_id
    return {"name": "spring", "closes": days_on(10), "ends": days_on(100), "protocol": protocol}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"opens": -1}, "declared beforehand"),
        ({"closes": -1}, "open before it closes"),
        ({"ends": 5}, "no later than it ends"),
        ({"ends": 50}, "first horizon of 90"),
        ({"horizons": [0]}, "positive"),
        ({"name": "Spring 2027"}, "a-z, 0-9"),
        ({"generator": "me@example.org"}, "e-mail address"),
        ({"protocol": "pronothing"}, "not a matcher protocol"),
    ],
)
def test_a_bad_declaration_is_refused_and_logs_nothing(terms, change, cause):
    change = {key: days_on(v) if isinstance(v, int) else v for key, v in change.items()}
    with pytest.raises(RegistryError, match=cause):
        declare(**terms | change)
    assert log_size() == 1


def test_a_season_cannot_be_declared_again(terms):
    declare(**terms)
    with pytest.raises(RegistryError, match="already"):
        declare(**terms | {"ends": days_on(300)})


def test_a_season_waits_for_its_dreams_and_for_gap_free_coverage(client, world, terms):  # noqa: F811
    declare(**terms, generator="kiln")
    entered = world.dream(generator="kiln")
    world.dream(BONE, generator="other")
    world.paper(RESTATES_BONE)
    for start, end in ((-9, 50), (90, 300)):
        record_span(Span(world.day(start), world.day(end), "all", "snapshot", complete=True))
    world.match()
    assert "without a gap" in close()["waiting"]["spring"]
    assert "1 dream has entered" in client.get("/seasons/spring/").text
    assert client.get("/seasons/spring.csv").status_code == 404
    with pytest.raises(RegistryError, match="not closed"):
        checked()

    record_span(Span(world.day(50), world.day(90), "all", "snapshot", complete=True))
    world.match()
    assert "takes dreams until" in figures("close_seasons")["waiting"]["spring"]
    decoy = Decoy.objects.create(dream=entered, connection_from=entered, words=9, since=days_on(0))
    assert "decoys are still" in close()["waiting"]["spring"]
    decoy.delete()
    assert close()["closed"] == ["spring"]
    assert "departs from its declaration" in client.get("/seasons/spring/").text
    found = checked()
    assert found.faults == [] and "other than the declared" in found.notices[0]
    assert found.report["counts"]["dreams"] == 1


def test_a_finale_is_logged_once_checks_out_and_outlives_the_database(
    client,
    world,  # noqa: F811
    tmp_path,
    django_assert_num_queries,
):
    with lost_from_the_database():
        ants = play(world)
        assert (close()["closed"], close()["closed"]) == (["spring"], [])
        [season] = seasons()
        assert "Quillfeather" not in str(
            [content_of(e.seq) for e in (*season.parts, season.finale)]
        )
        logged = client.get("/seasons/spring.json").json()
        counts = logged["finale"]["report"]["counts"]
        assert (counts["dreams"], counts["hits"]) == (2, 1)
        text = client.get("/seasons/spring.csv").getvalue().decode()
        row = next(csv.DictReader(io.StringIO(text)))
        assert (row["id"], row["generator"], row["band"]) == (ants.public_id, "'=kiln", "band 1")
        assert 99 < float(row["followed_days"]) <= 100
        checkpoint()
        clone = copy_of_log(tmp_path / "clone")
        with django_assert_num_queries(0):
            result = figures("check_season", "spring", clone)
        assert (result["agrees"], result["notices"]) == (True, [])

    assert client.get("/seasons/spring/").status_code == 404
    call_command("restore", clone, verbosity=0)
    assert client.get("/seasons/spring.json").json() == logged
    assert "1 idea has had a hit" in client.get("/seasons/spring/").text
    assert client.get("/seasons/spring/denominator.csv").status_code == 200
    assert "spring" in client.get("/seasons/").text


def test_a_dishonest_finale_does_not_check_out(world, monkeypatch):  # noqa: F811
    ants, honest, as_json = play(world), closing.gather, closing.as_json

    def flattering(*arguments, **options):
        hit = next(trial for trial in honest(*arguments, **options) if trial.id == ants.public_id)
        return [replace(hit, firsts=Firsts(discovery_machine=80, discovery_reviewed=30))]

    monkeypatch.setattr(closing, "gather", flattering)
    monkeypatch.setattr(closing, "as_json", lambda found: as_json(replace(found, days=90)))
    close()
    longer, reviewed, dropped, misstated = checked().faults
    assert "the machine discovery" in longer and "the reviewed discovery" in reviewed
    assert "is not in the table" in dropped
    assert misstated == "report.days is logged as 90, and recomputes as None"
    with pytest.raises(CommandError, match="does not check out"):
        figures("check_season", "spring", settings.LOG_REPOSITORY)


def test_the_table_carries_all_that_the_figures_rest_on(monkeypatch):
    monkeypatch.setattr(table, "ROWS_A_PART", 50)
    made = [replace(trial, useful=None) for trial in registry(4, 60, yearly=0.5, unjudged=0.2)]
    again = table.report_of(table.parts(made, nights(made)), Reviews(), [90])
    found = report(made, nights=nights(made), reviews=Reviews(), horizons=[90])
    for part in ("counts", "headline", "lifts", "comparisons", "funnels", "diversity", "leads"):
        assert getattr(again, part) == getattr(found, part)


def test_a_part_with_the_longest_labels_fits_in_a_receipt():
    labels = dict.fromkeys(("generator", "arm"), '"' * 80)
    parts = table.parts(dreams(table.ROWS_A_PART + 1, prefix="d" * 30, labels=labels), [])
    assert len(parts) == 2
    assert len(canonical(canonical(parts[0]).decode())) < 0.9 * MAX_RECEIPT_BYTES
    assert table.trials_in(parts)[-1].labels == labels
