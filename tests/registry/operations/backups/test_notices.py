"""Subscribers hear nothing twice from a restored registry, and miss nothing in a planned move."""

import pytest
from django.core.management import call_command

from common.locks import job_lock
from matching.jobs import match
from notifications.jobs import notify
from notifications.models import Level
from notifications.planning import make_notices
from notifications.subscribing import subscribe
from notifications.topics import Topic
from notifications.watching import look
from registry.operations.backups.putting_back import put_back
from registry.operations.backups.taking import back_up
from tests.registry.operations.support import publish_paper
from tests.timestamps.support import new_mirror


def hit(owner, number):
    id = owner.dream(f"Starters might record the air of kitchen {number}.")["id"]
    publish_paper(
        number, f"Starters {number}", f"We sequence starters, following the idea in {id}."
    )
    match()
    call_command("checkpoint")
    return id


@pytest.mark.parametrize("ran_on", [True, False])
def test_only_news_is_sent(move, settings, owner, mailoutbox, tmp_path, ran_on):
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    subscribe("reader@example.invalid", Topic(), Level.ALL, weekly=False)
    owed = hit(owner, 1)
    with job_lock("notify"):
        look()
        make_notices()
    backup = back_up(tmp_path / "backups").path
    if ran_on:
        hit(owner, 2)
        assert notify(early=True).mails

    move()
    mailoutbox.clear()
    assert not put_back(backup).on_hold
    match()
    notify(early=True)
    assert [owed in letter.body for letter in mailoutbox] == ([] if ran_on else [True])
    new = hit(owner, 3)
    notify(early=True)
    assert new in mailoutbox[-1].body
