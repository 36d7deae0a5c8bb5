import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from dream_client.record import make_body, sha256
from dreams.models import Dream
from tests.accounts.support import HOSTILE, browser_of, stays_text
from timestamps.log import content_of

SUBMIT = "/account/submit/"


@pytest.fixture
def mine(owner):
    return browser_of(owner.user)


def test_a_preview_warns_and_registers_nothing(mine):
    typed = {"connection": HOSTILE, "public_sources": "a book\nwrite to someone@example.org"}
    preview = mine.post(SUBMIT, typed)
    assert "permanent" in preview.text and "CC BY 4.0" in preview.text and stays_text(preview)
    assert "Public sources: e-mail address" in preview.text
    assert stays_text(mine.post(SUBMIT, typed | {"step": "edit"}))
    assert not Dream.objects.exists()


def test_the_form_registers_what_the_api_would(mine, owner):
    parent = owner.dream()["id"]
    typed = {"connection": " One line.\r\nAnother. ", "title": "", "parents": f"{parent}\r\n"}
    reply = mine.post(SUBMIT, typed | {"control": "True", "step": "register"})
    dream = Dream.objects.latest("pk")
    assert reply.url == dream.get_absolute_url()
    sent = {"connection": "One line.\nAnother.", "parents": [parent], "control": True}
    assert content_of(dream.seq) == sent
    assert owner.post("dreams", sent).status_code == 200
    assert "nothing was added" in mine.post(SUBMIT, typed | {"step": "register"}, follow=True).text
    assert Dream.objects.count() == 2


@pytest.mark.parametrize(
    ("field", "text", "message"),
    [
        ("connection", " ", "required"),
        ("connection", "a\0b", "Null characters"),
        ("connection", "a\x1bb", "U+001B"),
        pytest.param("mechanism", "a" * 10_001, "10000 characters", id="long"),
        ("generator", "someone@example.org", "e-mail address"),
        ("parents", "drmaaaaaaaaaaaaa", "no dream"),
        ("parents", "mother", "should match"),
        ("public_sources", "a\n" * 51, "at most 50"),
    ],
)
def test_a_refused_dream_says_why_and_keeps_the_rest(mine, field, text, message):
    typed = {"connection": "An idea.", "title": HOSTILE, field: text, "step": "register"}
    reply = mine.post(SUBMIT, typed)
    assert reply.status_code == 422 and message in reply.text and stays_text(reply)
    assert not Dream.objects.exists()


def test_a_body_past_the_limit_gets_a_message(mine, settings):
    reply = mine.post(SUBMIT, {"connection": "a" * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)})
    assert reply.status_code == 400 and "That did not work" in reply.text


@pytest.mark.parametrize(
    ("setting", "name"),
    [("REGISTRY_DAILY_QUOTA", "daily quota"), ("REGISTRY_WRITES_PER_MINUTE", "rate limit")],
)
def test_the_apis_limits_apply(mine, settings, setting, name):
    setattr(settings, setting, 0)
    reply = mine.post(SUBMIT, {"connection": HOSTILE, "step": "register"})
    assert reply.status_code in (422, 429) and name in reply.text and stays_text(reply)
    assert not Dream.objects.exists()


def test_a_correction_starts_from_the_old_dream_and_links_to_it(mine, owner):
    old = owner.dream(HOSTILE, control=True)["id"]
    form = mine.get(f"{SUBMIT}?corrects={old}")
    assert stays_text(form) and form.context["form"]["control"].value()
    mine.post(f"{SUBMIT}?corrects={old}", {"connection": "Better.", "step": "register"})
    assert Dream.objects.get(connection="Better.").corrects.public_id == old
    assert mine.get(f"{SUBMIT}?corrects=%00").status_code == 404


def test_a_no_and_a_withdrawal_need_reasons(mine, owner):
    id = owner.dream()["id"]
    for form in ({"action": "rate", "useful": "no"}, {"action": "withdraw"}):
        for reason in ("", "a\0", "a" * 10_001):
            reply = mine.post(f"/dreams/{id}/manage/", form | {"reason": reason})
            assert reply.status_code == 422 and "errorlist" in reply.text
        assert stays_text(
            mine.post(f"/dreams/{id}/manage/", form | {"reason": HOSTILE}, follow=True)
        )
    dream = Dream.objects.get()
    assert dream.withdrawal_reason == HOSTILE and dream.ratings.get().useful is False


def test_only_the_sealed_bytes_reveal_a_dream(mine, owner):
    body = make_body({"connection": "Kept back."})
    seal = {"body_sha256": sha256(body).hex(), "repeat_key": "0" * 64}
    id = owner.post("dreams", {"sealed": seal}).json()["id"]

    def upload(data):
        form = {"action": "reveal", "body": SimpleUploadedFile("body.json", data)}
        return mine.post(f"/dreams/{id}/manage/", form)

    for wrong, status in [(body + b"\n", 422), (b"", 422), (b"\0" * 2**20, 413)]:
        reply = upload(wrong)
        assert reply.status_code == status and "errorlist" in reply.text
    assert Dream.objects.get().is_sealed
    assert f"sealed/{sha256(body).hex()[:12]}" in reply.text
    assert upload(body).status_code == 302
    assert mine.get(f"/dreams/{id}.json").content == body
