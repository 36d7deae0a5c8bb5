from dataclasses import replace

from registry.web.pages.bars import bars
from scores.headline import headline
from scores.report.rates import Lift, Rate
from tests.registry.web.pages.support import words


def test_an_empty_front_page_says_what_to_do(db, client):
    shown = words(client.get("/"))
    for part in ("The answer so far", "No hit yet", "Subscribe", "dream push"):
        assert part in shown


def test_the_latest_dreams_are_ones_to_read(owner, client):
    owner.dream("One to read.")
    owner.dream("A shuffled pair.", control=True)
    shown = words(client.get("/"))
    assert "One to read." in shown and "A shuffled pair." not in shown


def test_a_rate_is_drawn_only_beside_its_null_and_on_one_scale(db):
    dreams = Rate(10, 100, value=0.1, low=0.05, high=0.2, least=0.1, most=0.1)
    decoys = Rate(1, 100, value=0.01, low=0, high=0.05, least=0.01, most=0.04)
    alone = replace(headline().figures, days=365, rate=dreams)
    assert bars(alone) == bars(None) == []
    real, null = bars(replace(alone, lift=Lift(dreams, decoys, "above")))
    assert (real.least, real.most, real.low, real.high) == (50, 50, 25, 100)
    assert (null.least, null.most, null.note) == (5, 20, "some candidates are unjudged")
