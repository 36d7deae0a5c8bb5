import pytest

DETAILS = {
    "generator": "model-1",
    "arm": "far",
    "control": True,
    "prompt_hash": "ab12",
    "distance": 0.7,
    "band": "Q4",
    "claim_class": "mechanism",
    "public_sources": ["https://source.example/a"],
    "claimed_date": "2020-03-01",
    "source": "some/repository",
    "source_id": "idea-7",
}


def ids(response):
    assert response.status_code == 200, response.content
    return [dream["id"] for dream in response.json()["items"]]


def test_details_are_kept_and_a_claimed_date_starts_no_clock(owner):
    dream = owner.dream(**DETAILS)
    assert {name: dream[name] for name in DETAILS} == DETAILS
    assert dream["time"] == dream["received"] > "2026"


@pytest.mark.parametrize(
    "query",
    [
        *(f"{name}={DETAILS[name]}" for name in ("generator", "arm", "control", "prompt_hash")),
        *(f"{name}={DETAILS[name]}" for name in ("band", "claim_class", "source", "source_id")),
        "min_distance=0.5",
        "min_distance=0.5&max_distance=0.7",
        "public_source=https://source.example/a",
        "claimed_date=2020-03",
        "registrant=Owner",
    ],
)
def test_each_detail_is_a_filter(owner, outsider, client, query):
    wanted, other = owner.dream(**DETAILS), outsider.dream("Other.", distance=0.2, arm="near")
    assert ids(client.get(f"/api/v1/dreams?{query}")) == [wanted["id"]]
    page = client.get(f"/dreams/?{query}").text
    assert wanted["id"] in page and other["id"] not in page


def test_paging_misses_and_repeats_nothing_while_dreams_arrive(owner, client):
    sent = [owner.dream(f"Dream {number}", arm="a")["id"] for number in range(5)]
    seen, url = [], "/api/v1/dreams?limit=2&arm=a"
    while url:
        page = client.get(url)
        seen += ids(page)
        url = page.json()["next"]
        owner.dream(f"Later {len(seen)}", arm="a")
    assert seen == sent[::-1]


def test_a_list_costs_the_same_queries_however_long(owner, client, django_assert_max_num_queries):
    parent = owner.dream("Parent.")["id"]
    for number in range(30):
        owner.dream(f"Child {number}", parents=[parent], corrects=parent)
    for path in ("/api/v1/dreams", "/dreams/"):
        with django_assert_max_num_queries(14):
            assert client.get(path).status_code == 200


def test_a_child_is_flagged_when_its_parent_is_withdrawn(owner, outsider):
    parent = owner.dream("Parent.")["id"]
    child = outsider.dream("Child.", parents=[parent])
    assert (child["parents"], child["flags"]) == ([parent], [])
    assert owner.post(f"dreams/{parent}/withdraw", {"reason": "Wrong."}).json()["withdrawn"]
    assert owner.get(f"dreams/{child['id']}").json()["flags"] == ["parent_withdrawn"]
    assert ids(owner.get(f"dreams?parent={parent}")) == [child["id"]]
    assert ids(owner.get("dreams?withdrawn=true")) == [parent]
    assert [owner.get("stats").json()[name] for name in ("dreams", "withdrawn")] == [2, 1]


def test_a_correction_is_a_new_dream_and_the_old_one_stays(owner, outsider, client):
    old = owner.dream("Caches cool fast.")
    body = client.get(f"/dreams/{old['id']}.json").content
    new = owner.dream("Caches cool slowly.", corrects=old["id"])
    assert new["corrects"] == old["id"] and new["seq"] > old["seq"]
    assert owner.get(f"dreams/{old['id']}").json()["corrected_by"] == [new["id"]]
    assert client.get(f"/dreams/{old['id']}.json").content == body
    assert outsider.post("dreams", {"connection": "x", "corrects": old["id"]}).status_code == 422


def test_a_no_needs_a_reason_and_the_latest_rating_stands(owner):
    dream = owner.dream()["id"]
    refused = owner.post(f"dreams/{dream}/rating", {"useful": False})
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "reason")
    owner.post(f"dreams/{dream}/rating", {"useful": True})
    rated = owner.post(f"dreams/{dream}/rating", {"useful": False, "reason": "Stale."}).json()
    assert (rated["rating"]["useful"], rated["rating"]["reason"]) == (False, "Stale.")
    assert (ids(owner.get("dreams?useful=false")), ids(owner.get("dreams?useful=true"))) == (
        [dream],
        [],
    )


@pytest.mark.parametrize(
    ("action", "payload"),
    [("withdraw", {"reason": "x"}), ("rating", {"useful": True}), ("reveal", {"body": "{}"})],
)
def test_only_the_owner_may_act_on_a_dream(owner, outsider, action, payload):
    dream = owner.dream()
    assert outsider.post(f"dreams/{dream['id']}/{action}", payload).status_code == 403
    assert owner.get(f"dreams/{dream['id']}").json() == dream
