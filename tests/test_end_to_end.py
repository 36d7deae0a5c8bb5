"""The main job, through HTTP, a real worker and its schedule."""

from datetime import UTC, datetime, timedelta

import feedparser

from tests.live import LiveRegistry, eventually

RESTATED = {
    "title": "Ant trails for cache eviction",
    "connection": "Ant colonies forget unused trails by evaporation. A web cache could too.",
    "mechanism": "Each request deposits virtual pheromone on the cached object and on the objects "
    "fetched just after it. The pheromone evaporates at a rate tied to the object's size, and the "
    "cache evicts whichever object has the weakest scent.",
    "testable_implication": "On content delivery traces the hit ratio should beat that of LRU.",
}
RESTATEMENT = (
    "Content delivery networks rely on simple recency rules to decide what to keep. We present an "
    "eviction policy modelled on foraging ants. Every request lays down artificial pheromone on "
    "the requested object and on those retrieved right afterwards. Pheromone evaporates faster "
    "for objects of larger size, and the object with the faintest trail is evicted from the "
    "cache. On three production traces the policy improves the hit ratio over LRU by six points."
)
CITED = {"connection": "Sourdough starters might keep a record of a kitchen's air quality."}
UNRELATED = (
    "We measure the rotation curves of forty dwarf galaxies with a radio interferometer, and "
    "find that their dark matter haloes have cores."
)


def test_a_dream_goes_in_and_comes_out_as_a_hit(chain, calendars, arxiv):
    outside = {
        "OTS_CALENDARS": ",".join(calendar.url for calendar in calendars),
        "BITCOIN_HEADERS_URL": chain.url,
        **arxiv.environment,
    }
    with LiveRegistry(**outside) as registry:
        token = registry.token("daemon")
        registry.serve()
        run = registry.post("runs", token, {"dreams": [RESTATED, CITED]})
        assert run.status_code == 201
        restated, cited = (dream["id"] for dream in run.json()["dreams"])

        def timestamp():
            return registry.get(f"dreams/{cited}")["timestamp"]

        eventually(lambda: timestamp()["status"] == "pending")
        block_time = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=3)
        calendars[0].commit(chain, at=block_time)
        eventually(lambda: timestamp()["status"] == "anchored")
        proven = block_time + timedelta(hours=2)
        assert datetime.fromisoformat(timestamp()["proven_time"]) == proven

        # One second short of 41 days from the proven time, and past 41 from the time received.
        later = proven + timedelta(days=41, seconds=-1)
        arxiv.add("2702.00001", "Stigmergic Cache Replacement", RESTATEMENT, later)
        citing = f"We sequence starters from 200 homes, following the idea in {cited}."
        arxiv.add("2704.00002", "Starter Microbiomes", citing, proven + timedelta(days=100))
        arxiv.add("2704.00003", "Cores in Dwarf Galaxies", UNRELATED, later)
        registry.manage("harvest")
        eventually(lambda: len(registry.get("hits")["items"]) >= 2)
        registry.manage("match")

        hits = registry.get("hits")["items"]
        assert {(h["dream"], h["paper"], h["outcome"], h["lead_days"]) for h in hits} == {
            (restated, "2702.00001", "independent_discovery", 40),
            (cited, "2704.00002", "adopted_from_registry", 100),
        }
        assert len(hits) == 2
        assert all(hit["basis"] == "machine" and hit["provisional"] for hit in hits)

        page = registry.http.get("/hits/").text
        assert page.count('class="card hit"') == 2
        assert "40 days" in page and "100 days" in page and "Dwarf" not in page
        assert "lead time: 40 days" in registry.http.get(f"/dreams/{restated}/").text
        feed = feedparser.parse(registry.http.get("/feeds/hits.atom").content)
        assert not feed.bozo
        assert sorted(entry.title.split(": ")[0] for entry in feed.entries) == [
            "[regtest] Adopted from the registry (machine, provisional), lead 100 days",
            "[regtest] Independent discovery (machine, provisional), lead 40 days",
        ]
        assert "Traceback" not in registry.output
