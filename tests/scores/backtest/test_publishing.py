import json

import pytest
from django.core.management import CommandError

from dream_client.content import DreamContent
from scores.backtest.publishing import publish_example
from tests.matching.examples import ANTS, RESTATES_ANTS
from tests.scores.backtest.bench import FROZEN
from timestamps.models import Entry


@pytest.fixture
def report(bench):
    bench.paper(RESTATES_ANTS, 300)
    return bench.run(bench.ideas(ANTS, name="My ants"))


def test_a_report_is_published_replaced_and_taken_down(bench, report, client):
    assert "No backtest is published" in client.get("/backtests/").text
    assert bench.command("publish_backtest", bench.out).endswith("/backtests/my-ants/\n")
    assert "retrospective" in client.get("/backtests/").text
    page = client.get("/backtests/my-ants/").text
    assert all(part in page for part in ("Retrospective.", ANTS["title"], "300 days after"))
    assert not any(part in page for part in ("<style", " style=", "<script"))
    assert client.get("/backtests/my-ants/report.json").json() | {"out": report["out"]} == report
    assert client.get("/backtests/my-ants/ideas.csv").content == (
        (bench.out / "ideas.csv").read_bytes()
    )
    assert client.get("/backtests/my-ants/comparison.csv").status_code == 404
    assert client.get("/api/v1/hits").json()["items"] == []
    assert not Entry.objects.exists()

    with pytest.raises(CommandError, match="is taken"):
        bench.command("publish_backtest", bench.out)
    bench.command("publish_backtest", bench.out / "report.json", "--replace", "--title", "<b>New")
    assert "&lt;b&gt;New" in client.get("/backtests/my-ants/").text

    with pytest.raises(CommandError, match="There are: my-ants"):
        bench.command("unpublish_backtest", "other")
    bench.command("unpublish_backtest", "my-ants")
    assert client.get("/backtests/my-ants/").status_code == 404


def test_a_comparison_is_served_as_csv(bench, report, client):
    bench.run(bench.ideas(ANTS), bench.ideas(ANTS))
    bench.command("publish_backtest", bench.out, "--name", "two")
    assert "ideas-2" in client.get("/backtests/two/comparison.csv").text
    assert "The sets side by side" in client.get("/backtests/two/").text


def test_only_a_sound_report_is_published(bench, report):
    path = bench.folder / "edited.json"
    report["sets"][0]["best"][0]["url"] = "javascript:alert(1)"
    for text, message in ((json.dumps(report), "best.0.url"), ("<html>", "is not the JSON")):
        path.write_text(text)
        with pytest.raises(CommandError, match=message):
            bench.command("publish_backtest", path)
    for options, message in ((["--name", "../up"], "--name"), (["--title", "a\nb"], "--title")):
        with pytest.raises(CommandError, match=message):
            bench.command("publish_backtest", bench.out, *options)
    with pytest.raises(CommandError, match="cannot be read"):
        bench.command("publish_backtest", bench.folder)


def test_the_example_is_a_real_run_and_is_made_once(bench, client):
    bench.paper(RESTATES_ANTS, 100)
    first, again = (publish_example([DreamContent(**ANTS)], FROZEN) for _ in range(2))
    assert first.published_at == again.published_at
    assert client.get("/backtests/example/report.json").json()["lead_days"] == [100]
