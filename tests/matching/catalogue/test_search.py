from dreams.models import Dream
from matching.catalogue.meanings import index_meanings
from matching.catalogue.neighbours import neighbours
from matching.catalogue.search import DreamSearch
from registry.operations.redaction import redact

KILNS = {"title": "Kilns", "connection": "Caches could be retired as kilns are cooled slowly."}


def found(query):
    seqs = DreamSearch.parse(query).matching(list(Dream.objects.values_list("pk", flat=True)))
    return set(Dream.objects.filter(pk__in=seqs))


def test_words_are_found_from_reveal_until_redaction(world):
    dream = world.sealed(KILNS)
    assert found("q=kiln") == set()
    assert found(f"q=see https://dreams.example/dreams/{dream.public_id.upper()}/") == {dream}
    world.reveal(dream)
    assert found("q=cooling+kiln") == {dream}
    world.match()
    index_meanings()
    assert found("q=pottery+ovens+and+cache+eviction&by=meaning") == {dream}
    redact(dream.public_id, "legal")
    assert found("q=kiln") == found("q=pottery+ovens+and+cache+eviction&by=meaning") == set()


def test_neighbours_are_close_and_take_one_query(world, django_assert_num_queries):
    dream = world.dream(KILNS)
    near = world.dream({"connection": "A cache should cool down gradually before its removal."})
    world.dream({"connection": "Whales sing in dialects that spread like software forks."})
    assert neighbours(dream) == []
    world.match()
    index_meanings()
    with django_assert_num_queries(1):
        assert neighbours(dream) == [near]
