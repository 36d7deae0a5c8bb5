"""The pages of dreams, papers, runs and registrants."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dreams.models import Dream
from matching.models import Search
from tests.registry.web.pages.support import judged, pair_with, words
from tests.registry.web.review.support import reviewer_named

MARKUP = '<script>alert("x")</script> <b>$x^2$</b>'


def test_a_dreams_timeline_is_in_order_and_its_papers_are_on_their_side(new_dream, owner, client):
    dream = new_dream()
    judged(pair_with(dream, "2702.00001", 40, "Against It"), contradicts=True)
    judged(pair_with(dream, "2001.00001", -40, "Before It"))
    pair_with(dream, "2702.00002", 50, "Not Judged")
    owner.post(f"dreams/{dream.public_id}/withdraw", {"reason": "Known."})
    shown = words(client.get(dream.get_absolute_url()))
    papers, _, timeline = shown.partition("Timeline")
    order = [timeline.index(part) for part in ("Before It", "Received", "Withdrawn", "Against It")]
    assert order == sorted(order) and "Not Judged" not in timeline
    later, _, earlier = papers.partition("Prior work")
    assert "Against It" in later and "Not Judged" in later and "Before It" in earlier


def test_a_search_whose_closest_papers_are_unread_says_so(new_dream, client):
    dream = new_dream()
    Search.objects.create(dream=dream, papers=9)
    pair = pair_with(dream, "2001.00001", -40, grade="unrelated")
    assert "not finished" not in words(client.get(dream.get_absolute_url()))
    pair.protocol = None
    pair.save()
    assert "not finished: 1 of the closest has yet" in words(client.get(dream.get_absolute_url()))


def test_lineage_runs_both_ways(new_dream, client):
    parent = new_dream(title="The parent")
    child = new_dream("Built on it.", title="The child", parents=[parent.public_id])
    assert "Built on byThe child" in words(client.get(parent.get_absolute_url()))
    assert "Builds onThe parent" in words(client.get(child.get_absolute_url()))


def test_texts_stay_text_and_tex_is_shown_on_every_page(owner, client):
    content = dict.fromkeys(("title", "connection", "mechanism", "generator"), MARKUP)
    run = owner.post("runs", {"dreams": [content], "generator": MARKUP}).json()
    dream = Dream.objects.get()
    hit = judged(pair_with(dream, "2702.00001", 40, MARKUP), reason=MARKUP)
    paths = ["/", "/hits/", hit, dream.get_absolute_url(), "/papers/2702.00001/"]
    for path in (*paths, f"/runs/{run['id']}/", f"/registrants/{owner.user.registrant_id}/"):
        response = client.get(path)
        assert "<script>" not in response.text and "&lt;b&gt;<math" in response.text
        assert "csrf" not in response.text and not response.cookies


def test_a_run_shows_its_funnel_and_pages_its_dreams(owner, client):
    owner.dream("Dream 0.")
    sent = {
        "dreams": [{"connection": f"Dream {number}."} for number in range(4)],
        "counts": {"pairs_sampled": 1200, "none_outputs": 0},
        "cost": {"usd": 1.5},
    }
    path = f"/runs/{owner.post('runs', sent).json()['id']}/"
    first = client.get(path, {"limit": 2})
    for part in ("1,200 pairs sampled", "0 answered NONE", "$1.50", "beside 1 repeat", "Dream 3."):
        assert part in words(first)
    second = words(client.get(first.context["next"]))
    assert "Dream 1." in second and "Dream 3." not in second
    empty = owner.post("runs", {"dreams": []}).json()["id"]
    assert "No new dream here" in words(client.get(f"/runs/{empty}/"))


def test_a_registrants_page_holds_only_theirs(new_dream, owner, outsider, client):
    judged(pair_with(new_dream(title="My own"), "2702.00001", 40))
    outsider.dream("Not mine.")
    shown = words(client.get(f"/registrants/{owner.user.registrant_id}/"))
    assert "1 dream " in shown and "40 days" in shown and "Not mine" not in shown


def test_a_reviewers_id_does_not_lead_to_their_handle(db, client):
    path = f"/registrants/{reviewer_named('private-person').registrant_id}/"
    response = client.get(path)
    assert response.status_code == 404 and "private-person" not in response.text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/runs/nothing/", 404),
        ("/registrants/nobody/", 404),
        ("/papers/2702.00001/", 404),
        ("/papers/1.2.3/", 404),
        ("/dreams/drmx.bib", 404),
        ("/hits/?cursor=x", 400),
    ],
)
def test_a_bad_address_gets_a_page(db, client, path, status):
    assert client.get(path).status_code == status


def test_more_dreams_take_no_more_queries(owner, client):
    # Signed in, so that no page comes from a cache.
    client.force_login(owner.user)
    run = owner.post("runs", {"dreams": [{"connection": f"Dream {n}."} for n in range(6)]}).json()
    first, *others = Dream.objects.order_by("pk")

    def grow(dream):
        owner.dream(f"A child of {dream.public_id}.", parents=[first.public_id])
        pair_with(first, f"2703.{dream.seq:05}", 10)
        pair_with(first, f"2001.{dream.seq:05}", -10)
        return judged(pair_with(dream, "2702.00001", 40))

    def queries(path):
        client.get(path)
        with CaptureQueriesContext(connection) as asked:
            assert client.get(path).status_code == 200
        return len(asked)

    paths = ["/", "/hits/", grow(first), first.get_absolute_url(), "/papers/2702.00001/"]
    paths += [f"/runs/{run['id']}/", f"/registrants/{owner.user.registrant_id}/"]
    few = {path: queries(path) for path in paths}
    for dream in others:
        grow(dream)
    assert [path for path in paths if queries(path) > few[path]] == []
