from django.test import Client

from matching.models import Dispute, Twin
from notifications.jobs import notify
from notifications.models import Publication, Subscription
from tests.accounts.support import browser_of
from tests.notifications.support import ADDRESS, give_address
from tests.registry.operations.support import seal
from tests.registry.web.review.support import reviewer_named

REVIEW = "/review/publications/"


def test_working_on_a_dream_subscribes_and_offers_to_report_the_paper(scene, outsider, smtp):
    give_address(outsider.user, ADDRESS)
    dream, mine = scene.dream(), browser_of(outsider.user)
    path = f"{dream.get_absolute_url()}working/"
    page = Client().get(dream.get_absolute_url()).text
    assert path in page and "csrfmiddlewaretoken" not in page
    assert Client().post(path, {"action": "start"}).url.startswith("/sign-in/")
    assert "I published this" not in mine.get(path).text
    assert "I published this" in mine.post(path, {"action": "start"}, follow=True).text
    scene.hit(dream)
    notify()
    assert len(smtp.letters(ADDRESS)) == 1
    for _ in range(2):
        mine.post(path, {"action": "published", "reference": "arxiv.org/abs/2703.00001v2"})
    assert Publication.objects.get().dispute == Dispute.objects.get(arxiv_id="2703.00001")
    assert "waits for review" in mine.get(path).text
    assert mine.post(path, {"action": "published", "reference": "soon"}).status_code == 422
    mine.post(path, {"action": "stop"})
    assert not Subscription.objects.exists()


def test_a_doi_is_shown_only_after_somebody_else_has_reviewed_it(scene, outsider, owner):
    dream, author = scene.dream(), browser_of(outsider.user)
    page = dream.get_absolute_url()
    author.post(f"{page}working/", {"action": "published", "reference": '10.1000/a"<b>'})
    yes = {"report": Publication.objects.get().pk, "accepted": "yes"}
    assert author.post(REVIEW, yes).status_code == 403
    for interested in ("outsider", "owner"):
        assert browser_of(reviewer_named(interested)).post(REVIEW, yes).status_code == 409
    assert "doi.org" not in author.get(page).text
    reviewer = browser_of(reviewer_named("third"))
    assert "doi:10.1000/a&quot;&lt;b&gt;" in reviewer.get(REVIEW).text
    assert reviewer.post(REVIEW, yes).status_code == 302
    assert "https://doi.org/10.1000/a%22%3Cb%3E" in author.get(page).text
    assert owner.get("hits").json()["items"] == []
    again = {"action": "published", "reference": '10.1000/a"<b>'}
    assert "queue" not in author.post(f"{page}working/", again, follow=True).text


def test_a_near_duplicates_followers_are_shown_how_to_hear_of_shared_hits(scene, owner):
    original, copy, mine = scene.dream(), scene.dream(), browser_of(owner.user)
    Twin.objects.create(dream=copy, original=original)
    family = f"/subscribe/?search=idea%3D{original.public_id}"
    for path in ("/dreams/{}/working/", "/subscribe/?dream={}"):
        assert family in mine.get(path.format(copy.public_id)).text
        assert family not in mine.get(path.format(original.public_id)).text
    assert mine.get(family).status_code == 200


def test_nobody_works_on_a_sealed_dream(owner):
    path = f"/dreams/{seal(owner, {'connection': 'Kept back.'})[0]}/working/"
    assert browser_of(owner.user).post(path, {"action": "start"}).status_code == 409
