import re
from contextlib import closing

import pytest
from django.db import connection, connections, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from accounts.models import User
from accounts.users import delete_account, set_handle
from common.heartbeats import record_success
from dreams.models import Dream
from dreams.ownership import rate, withdraw
from matching.catalogue.changes import UNWATCHED, version
from registry.operations.redaction import redact
from registry.schedule import JOBS, run_job
from registry.web import page_cache
from scores.snapshots import refresh
from tests.matching.catalogue.support import KILNS, register, register_run, seal, verdict
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint

# Nothing is kept from within a transaction.
pytestmark = pytest.mark.django_db(transaction=True)


def queries_of(client, path):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    return [query["sql"] for query in queries]


def test_no_change_leaves_a_stale_page(owner, chain, calendars):
    dream, reveal = seal(owner, KILNS)
    reader, page = Client(), dream.get_absolute_url()
    paths = ["/", page, "/dreams/?q=kiln", f"{page[:-1]}.receipt.json", f"/api/v1{page[:-1]}"]
    changes = [
        reveal,
        checkpoint,
        anchor,
        lambda: (calendars[0].commit(chain), anchor()),
        lambda: verdict(dream),
        lambda: rate(owner.user, dream, True, None, ""),
        lambda: set_handle(owner.user, "renamed"),
        lambda: withdraw(owner.user, dream, "Wrong."),
        lambda: redact(dream.public_id, "legal"),
        lambda: delete_account(owner.user),
    ]
    before = [reader.get(path).content for path in paths]
    for change in changes:
        assert len(queries_of(reader, page)) == 1
        change()
        after = [reader.get(path).content for path in paths]
        # Each client has middleware, and so a cache, of its own.
        assert after == [Client().get(path).content for path in paths] != before
        before = after


def test_a_kept_page_has_its_headers_and_is_for_anonymous_readers_only(owner):
    page, reader = register(owner, **KILNS).get_absolute_url(), Client()
    first, second = reader.get(page), reader.get(page)
    assert dict(first.headers) == dict(second.headers) and "Content-Security-Policy" in second
    owner.dream("A change elsewhere.")
    assert reader.get(page, headers={"If-None-Match": first["ETag"]}).status_code == 304
    assert reader.get(page, headers={"Host": "elsewhere.example"}).status_code == 400
    reader.force_login(owner.user)
    assert reader.get(page).content != first.content
    reader.cookies.clear()
    assert reader.get(page).content == first.content
    reader.get("/dreams/random/")
    assert "no-store" in reader.get("/dreams/random/")["Cache-Control"]


def test_kept_pages_read_only_watched_tables_and_in_a_fixed_number_of_queries(
    owner, chain, calendars
):
    counts = []
    for batch in range(2):
        dreams = register_run(owner, [{"connection": f"{batch} {n}"} for n in range(3 + 9 * batch)])
        papers = [verdict(dream).pair.paper for dream in dreams + dreams[:1] * 3 * batch]
        checkpoint()
        anchor()
        calendars[0].commit(chain)
        anchor()
        refresh()
        id = dreams[0].public_id
        measured = [f"/dreams/{id}/", f"/dreams/?cursor={dreams[-1].pk}", f"/dreams/{id}.json.ots"]
        measured += [f"/dreams/{id}.receipt.json", "/stats/"]
        counts.append([len(queries_of(Client(), path)) for path in measured])
    assert counts[0] == counts[1]
    others = ["/", "/hits/", f"/hits/{id}/{papers[0].arxiv_id}/", f"/papers/{papers[0].arxiv_id}/"]
    others += [f"/runs/{dreams[0].run.public_id}/", f"/registrants/{owner.user.registrant_id}/"]
    others += ["/sitemap.xml", *(f"/api/v1/{name}" for name in ("dreams", "runs", "hits", "stats"))]
    reader = Client()
    for path in measured + others:
        _, *queries = queries_of(reader, path)
        assert not re.findall("|".join(UNWATCHED), " ".join(queries)), path
        assert len(queries_of(reader, path)) == 1, path


def test_jobs_that_find_no_work_leave_the_cache_alone(owner, chain, calendars, arxiv):
    def writes(job):
        before = version()
        run_job(job)
        return version() != before

    register(owner, **KILNS)
    # Polling for a young stamp's proof is work, and would go on in every round.
    frequent = [name for name, job in JOBS.items() if job.seconds <= 60 and name != "anchor"]
    # One job makes work for another, so the first rounds write.
    for _ in range(8):
        if not (writers := [*filter(writes, frequent)]):
            break
    assert not writers, " ".join(writers)


def test_memory_and_age_are_bounded(owner, monkeypatch):
    reader = Client()
    monkeypatch.setattr(page_cache, "MOST_BYTES", 10 * (len(reader.get("/dreams/").content) + 4096))
    for number in range(12):
        reader.get(f"/dreams/?x={number}")
    assert len(queries_of(reader, "/dreams/?x=11")) == 1 < len(queries_of(reader, "/dreams/?x=0"))
    monkeypatch.setattr(page_cache, "MOST_SECONDS", -1)
    reader.get("/hits/")
    assert len(queries_of(reader, "/hits/")) > 1


def test_writers_do_not_wait_for_each_other_and_each_commit_counts(owner, outsider):
    seen = [version()]
    record_success("a job")
    Dream.objects.filter(pk=-1).update(arm="none")
    assert version() == seen[0]
    with closing(connections.create_connection("default")) as other, other.cursor() as slow:
        slow.execute("BEGIN")
        slow.execute("UPDATE accounts_user SET handle = 'slow' WHERE id = %s", [owner.user.pk])
        assert version() == seen[0]
        with transaction.atomic(), connection.cursor() as quick:
            quick.execute("SET LOCAL lock_timeout = '5s'")
            User.objects.filter(pk=outsider.user.pk).update(handle="quick")
        seen.append(version())
        slow.execute("COMMIT")
    seen.append(version())
    owner.dream()
    seen.append(version())
    assert len(set(seen)) == 4 and " " not in seen[-1]
