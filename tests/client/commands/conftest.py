import httpx
import pytest

from tests.client.commands.support import Dream, Proxy
from timestamps.anchoring import anchor


@pytest.fixture
def dream(tmp_path, capsys, monkeypatch):
    return Dream(tmp_path, capsys, monkeypatch)


@pytest.fixture(scope="session")
def upstream(live_server):
    with httpx.Client(base_url=live_server.url, trust_env=False, timeout=120) as http:
        yield http


@pytest.fixture
def registry(live_server, upstream, transactional_db, owner, dream, settings):
    with Proxy(upstream) as proxy:
        settings.REGISTRY_URL = proxy.url
        dream.set(DREAM_REGISTRY_URL=proxy.url, DREAM_TOKEN=owner.token)
        yield proxy


@pytest.fixture
def mine(dream, chain, calendars):
    """Points the client at the stand-ins. Calling it puts what is stamped into a block."""
    dream.set(BITCOIN_HEADERS_URL=chain.url, OTS_UPGRADE_HOSTS=",".join(c.url for c in calendars))

    def commit(*, registry_notices=True):
        calendars[0].commit(chain)
        if registry_notices:
            anchor()

    return commit
