import pytest

from tests.client.importers.support import dreams, keys, write

HEAD = "# Daydream #001\n\n**Generated:** 2026-02-01 06:30\n**Status:** Complete\n\n---\n\n"
SYNTHESIS = "Queues are tidal.\n\n---\n\n## Why\n\n```\nArrivals cluster."


@pytest.mark.parametrize(
    "tail",
    [
        "",
        "\n\n---\n\n## Memory Trail\n\n| seed | #1 | canary |\n```\n",
        "\n\n## Cycle Log\n\n- canary\n",
        "\n\n---\n\n*Seed memory:* #1 canary\n",
    ],
)
def test_the_synthesis_keeps_its_own_headings_and_ends_before_the_memories(tail, tmp_path):
    write(tmp_path / "001-queues.md", f"{HEAD}## Synthesis\n\n{SYNTHESIS}{tail}")
    assert dreams(tmp_path) == [{"connection": SYNTHESIS, "claimed_date": "2026-02-01T06:30"}]


def test_a_folder_stays_one_night_as_it_grows(tmp_path):
    write(tmp_path / "001-a.md", f"{HEAD}## Synthesis\n\nFirst.")
    before = keys(tmp_path)
    write(tmp_path / "002-b.md", f"{HEAD}## Synthesis\n\nSecond.")
    assert keys(tmp_path) == before


def test_only_inconclusive_daydreams_is_a_success(tmp_path):
    write(tmp_path / "001-a.md", HEAD.replace("Complete", "Inconclusive") + "## Synthesis\n\nNo.")
    assert dreams(tmp_path) == []
