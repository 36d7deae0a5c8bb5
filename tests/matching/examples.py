"""Clear-cut texts, written for these tests."""

ANTS = {
    "title": "Ant trails for cache eviction",
    "connection": "Ant colonies forget unused trails by evaporation. A web cache could too.",
    "mechanism": "Each request deposits virtual pheromone on the cached object and on the objects "
    "fetched just after it. The pheromone evaporates at a rate tied to the object's size, and the "
    "cache evicts whichever object has the weakest scent.",
    "testable_implication": "On content delivery traces the hit ratio should beat that of LRU.",
}


def ants_copy(number=1):
    """A near-duplicate of ANTS."""
    return ANTS | {"title": f"Ant trails for cache eviction, take {number}"}


BONE = {
    "title": "A battery that remodels like bone",
    "connection": "Bone grows where it is stressed because it is piezoelectric. A lithium battery "
    "could use the same trick to stop dendrites.",
    "mechanism": "A piezoelectric separator produces a local voltage wherever a growing dendrite "
    "presses on it. That voltage repels lithium ions from the tip and steers plating into the "
    "valleys, so the electrode flattens itself as it cycles.",
}
SOURDOUGH = {"connection": "Sourdough starters might keep a record of a kitchen's air quality."}

# Titles and abstracts.
RESTATES_ANTS = (
    "Cache Eviction by Ant Trails",
    "We present a web cache modelled on ant colonies, which forget unused trails by evaporation. "
    "Every request deposits virtual pheromone on the cached object and on the objects fetched just "
    "after it. Pheromone evaporates at a rate tied to the size of the object, and the object with "
    "the weakest scent is evicted from the cache. On three traces the hit ratio beats that of LRU.",
)
RESTATES_BONE = (
    "A Lithium Battery That Remodels Like Bone",
    "We stop dendrites in a lithium battery with a piezoelectric separator. It produces a local "
    "voltage wherever a growing dendrite presses on it, which repels lithium ions from the tip and "
    "steers plating into the valleys. The electrode flattens itself as it cycles.",
)
# The first that the matcher takes for a candidate is used: see `candidate_text` in world.py.
NEAR_ANTS = [
    (
        "Ant Trails for Web Cache Eviction",
        "Ant colonies forget unused trails by evaporation, and we let a web cache do the same. "
        f"{detail} On content delivery traces the hit ratio is better than that of LRU.",
    )
    for detail in (
        "Requests deposit pheromone on cached objects, and the cache evicts by pheromone.",
        "Pheromone guides eviction.",
        "Each request deposits virtual pheromone on the cached object, and the cache evicts the "
        "object with the weakest scent.",
        "",
    )
]
ON_CACHES = (
    "Learning to Evict from a Web Cache",
    "A web cache must decide which cached object to evict. We train a gradient boosted tree to "
    "predict the time of the next request. On content delivery traces its hit ratio beats LRU.",
)
GALAXIES = (
    "Cores in Dwarf Galaxies",
    "We measure the rotation curves of forty dwarf galaxies with a radio interferometer, and find "
    "that their dark matter haloes have cores.",
)
