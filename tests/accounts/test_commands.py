import pytest
from django.core.management import CommandError, call_command

from accounts.models import Invitation
from accounts.outbox import send_due
from tests.accounts.support import is_signed_in, mailed_link

pytestmark = pytest.mark.django_db


def test_an_invited_address_signs_up_and_can_come_back(settings, client, mailoutbox):
    settings.REGISTRY_SIGNUP = "invitation"
    call_command("invite", "Guest@Example.org")
    send_due()
    assert mailoutbox[0].to == ["guest@example.org"]
    assert f"{settings.REGISTRY_URL}/sign-in/" in mailoutbox[0].body
    for _ in range(2):
        client.post("/sign-out/")
        client.post(mailed_link("guest@example.org"))
        assert is_signed_in(client)
    assert not Invitation.objects.exists()


def test_a_suspension_stops_the_api_until_it_is_lifted(owner):
    call_command("suspend", "Owner")
    assert owner.post("dreams", {"connection": "An idea."}).status_code == 403
    call_command("suspend", owner.user.registrant_id, "--lift")
    assert owner.post("dreams", {"connection": "An idea."}).status_code == 201


@pytest.mark.parametrize(
    ("command", "message"), [("suspend", "no account nobody"), ("invite", "not an e-mail address")]
)
def test_a_wrong_name_is_an_error(command, message):
    with pytest.raises(CommandError, match=message):
        call_command(command, "nobody")
