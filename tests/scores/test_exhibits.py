import csv
import io
import re
from dataclasses import replace

import pytest
from defusedxml import ElementTree
from django.template.loader import render_to_string

from scores.exhibits import present
from scores.exhibits.tables import as_csv
from scores.report import report
from scores.trials import Firsts, Mirror, Reviews, Side
from tests.scores.simulated import nights, registry
from tests.scores.support import decoys_of, dreams

HOSTILE = '=HYPERLINK("x")</text><script>&'


def answer(trials):
    return " ".join(present(report(trials)).answer)


@pytest.fixture(scope="module")
def shown():
    trials = registry(2, 150, yearly=0.4, by_chance=0.1, unjudged=0.05)
    trials = [replace(trial, labels={**trial.labels, "arm": HOSTILE}) for trial in trials]
    return present(report(trials, nights=nights(trials), reviews=Reviews(20, 2)))


def test_every_plot_is_well_formed_and_has_its_table_and_csv(shown):
    plots = [exhibit for exhibit in shown.exhibits.values() if exhibit.svg]
    assert {"hit-curves", "lifts", "leads-discovery", "by-band", "funnel"} <= {
        p.name for p in plots
    }
    for exhibit in plots:
        assert ElementTree.fromstring(exhibit.svg).get("aria-label") == exhibit.title
        assert not re.search(r"\b(nan|inf|None)\b", exhibit.svg)
    for exhibit in shown.exhibits.values():
        header, *rows = csv.reader(io.StringIO(exhibit.csv()))
        assert len(rows) == len(exhibit.table.rows) > 0
        assert {len(row) for row in rows} == {len(set(header))}


def test_labels_stay_text_and_the_page_needs_no_style_script_or_server(shown):
    page = render_to_string("scores/report.html", {"shown": shown})
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<style|style=", page)
    assert {link[:5] for link in re.findall('href="([^#].*?)"', page)} == {"data:"}
    assert list(csv.reader(io.StringIO(shown.exhibits["by-arm"].csv())))[1][0] == f"'{HOSTILE}"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_no_cell_becomes_a_formula(text):
    written = csv.reader(io.StringIO(as_csv([text], [[text]]), newline=""))
    assert list(written) == [[f"'{text}"]] * 2


def test_negative_numbers_stay_numbers():
    assert as_csv(["a", "b", "c"], [[-3, -2.5e-07, None]]) == "a,b,c\r\n-3,-2.5e-07,\r\n"


def test_with_too_little_data_no_rate_is_worded():
    said = answer(dreams(5, hits=2))
    assert "too early" in said and "2 ideas have had a hit" in said and "%" not in said


def test_a_median_is_not_reached_only_where_there_is_a_curve():
    def median(trials):
        return present(report(trials)).exhibits["waiting-quartiles"].table.rows[0][2].text

    assert median(dreams(3, hits=3)) == "too little data"
    assert median(dreams(30, hits=3)) == "not reached"


def test_an_estimate_is_not_worded_as_a_count():
    followed, young = dreams(20, hits=10), dreams(20, prefix="y", followed_days=5)
    assert "estimate" not in answer(followed)
    assert "estimate, within 365 days" in answer([*followed, *young])


def test_unjudged_candidates_are_worded_as_a_range_and_not_as_zero():
    trials = [*dreams(10, firsts=Firsts(unjudged=3)), *dreams(30, prefix="e")]
    assert "stated between 0% and 25% of 40 dreams" in answer(trials)


def test_a_rate_never_stands_without_its_null():
    real = dreams(100, hits=30, words=100)
    assert "too few decoys" in answer(real)
    said = answer([*real, *decoys_of(real, hits=5)])
    assert said.startswith("Dreams anticipated papers more often")
    assert "30% of 100 dreams" in said and "had 5%: a lift of 6.00" in said


def test_a_lift_over_easy_decoys_or_against_the_mirror_is_not_called_foresight():
    real = dreams(100, hits=30, words=100)
    short = [replace(decoy, words=20) for decoy in decoys_of(real)]
    assert "too easy to beat" in answer([*real, *short])
    donors = [replace(decoy, donor_match=9) for decoy in decoys_of(real)[:30]]
    said = answer([*real, *donors, *decoys_of(real)[30:]])
    assert "only if papers that match a decoy's donor" in said and "the lift is 1.00" in said
    even = [replace(one, mirror=Mirror(9, Side(True), Side(True))) for one in real]
    assert "not shown to match the future" in answer([*even, *decoys_of(real)])
