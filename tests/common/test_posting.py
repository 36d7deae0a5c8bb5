"""Only loopback servers of the test's own are called. Other addresses are only classified."""

import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from common import posting
from common.http import Offline, Unreachable
from common.networks import is_public_address
from common.posting import Unanswered, post
from tests.standins.receivers import Receiver

NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff0e::1 2001:db8::1
    ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
    2002:7f00:1:: 2001::1
"""


@pytest.fixture
def receiver(settings):
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    with Receiver() as stand_in:
        yield stand_in


@pytest.fixture
def lookups(settings, monkeypatch):
    """hooks.test is 127.0.0.1, and no other name is looked up."""
    settings.REGISTRY_OFFLINE, asked, real = False, [], socket.getaddrinfo

    def look_up(host, *more, **options):
        assert host in ("hooks.test", "other.test", "127.0.0.1")
        asked.append(host)
        return real("127.0.0.1", *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return asked


def call(url, seconds=30):
    return post(url, {}, b"{}", seconds=seconds)


def test_addresses_are_classified():
    assert [address for address in NOT_PUBLIC.split() if is_public_address(address)] == []
    public = ("93.184.216.34", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34", "2606:2800::1")
    assert all(map(is_public_address, public))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_loopback_is_refused_however_it_is_spelt(receiver, settings, host):
    settings.WEBHOOKS_ALLOW_PRIVATE = settings.REGISTRY_OFFLINE = False
    with pytest.raises(Unreachable, match="private or loopback"):
        call(receiver.url.replace("127.0.0.1", host))
    assert receiver.requests == []


def test_a_name_that_leads_to_loopback_is_refused(receiver, lookups, settings):
    settings.WEBHOOKS_ALLOW_PRIVATE = False
    with pytest.raises(Unreachable, match="private or loopback"):
        call(receiver.url.replace("127.0.0.1", "hooks.test"))
    assert receiver.requests == []


def test_a_name_is_looked_up_once_so_it_cannot_change_its_answer(receiver, lookups):
    url = receiver.url.replace("127.0.0.1", "hooks.test")
    assert call(f"{url}/a?b=c").status == 204
    [request] = receiver.requests
    assert lookups.count("hooks.test") == 1
    assert (f"http://{request.headers['Host']}", request.query) == (url, {"b": "c"})


def test_offline_looks_no_name_up(lookups, settings):
    settings.REGISTRY_OFFLINE = settings.WEBHOOKS_ALLOW_PRIVATE = True
    with pytest.raises(Offline):
        call("http://hooks.test/")
    assert lookups == []


def test_a_proxy_in_the_environment_is_not_used(receiver, lookups, monkeypatch):
    with Receiver() as proxy:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        call(receiver.url.replace("127.0.0.1", "hooks.test"))
    assert (len(receiver.requests), proxy.requests) == (1, [])


def test_an_endless_body_is_not_read(receiver):
    receiver.override = lambda _: (
        200,
        iter(lambda: b"" if receiver.closing.wait(0.05) else b"x", b""),
    )
    assert call(receiver.url).status == 200


def test_trickling_headers_are_cut_off_and_the_connection_closed(settings):
    settings.WEBHOOKS_ALLOW_PRIVATE, closed = True, threading.Event()

    def trickle(server):
        with server.accept()[0] as client:
            try:
                client.sendall(b"HTTP/1.1 200 OK\r\nX: ")
                while not closed.wait(0.05):
                    client.sendall(b"x")
            except OSError:
                closed.set()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, args=[server], daemon=True).start()
        with pytest.raises(Unanswered, match="no answer within 2 seconds"):
            call(f"http://127.0.0.1:{server.getsockname()[1]}/", seconds=2)
        assert closed.wait(30)


def test_a_certificate_is_checked_against_the_name(lookups, settings, monkeypatch, tmp_path):
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=hooks.test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("hooks.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "both.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file.write_bytes(certificate.public_bytes(pem) + private)
    served, trusting = (
        ssl.SSLContext(p) for p in (ssl.PROTOCOL_TLS_SERVER, ssl.PROTOCOL_TLS_CLIENT)
    )
    served.load_cert_chain(file)
    trusting.load_verify_locations(file)
    monkeypatch.setattr(posting, "tls_context", lambda: trusting)
    receiver = Receiver()
    receiver._server.socket = served.wrap_socket(receiver._server.socket, server_side=True)
    with receiver:
        assert call(receiver.url.replace("http://127.0.0.1", "https://hooks.test")).status == 204
        with pytest.raises(Unreachable, match="certificate is not trusted"):
            call(receiver.url.replace("http://127.0.0.1", "https://other.test"))
    assert len(receiver.requests) == 1
