"""One camera's connection, against servers on loopback with a certificate of their own."""

import socket
import ssl
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from testbed.recorder import record
from testbed.streams import MEDIAMTX, QUOTED, USER, free_port, replay, rtsp_server

from footfall.errors import FootfallError, is_address, without_addresses
from footfall.io.scene_file import CameraTable
from footfall.video.stream import Stream

TRUST = [
    ("127.0.0.1", {"certificate": "own.pem"}, True),
    ("127.0.0.1", {}, False),
    ("127.0.0.1", {"certificate": "other.pem"}, False),
    ("door-camera", {"certificate": "own.pem"}, False),
    ("door-camera", {"certificate": "own.pem", "certificate_name": "door-camera"}, True),
]


def self_signed(path, host):
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name, now = x509.Name.from_rfc4514_string(f"CN={host}"), datetime.now(UTC)
    own = x509.IPAddress(ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
    days = now - timedelta(1), now + timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *days)
    builder = builder.add_extension(x509.SubjectAlternativeName([own]), critical=False)
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    form = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    path.with_suffix(".key").write_bytes(key.private_bytes(pem, *form))
    return str(path), str(path.with_suffix(".key"))


@contextmanager
def serving(video, keys=None, sized=True):
    """Yield the host and port, and a list that grows with each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            if sized:
                self.send_header("Content-Length", video.stat().st_size)
            self.end_headers()
            self.wfile.write(video.read_bytes())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*keys)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", requests
        server.shutdown()


def watched(folder, address, until, **keys):
    with closing(Stream(CameraTable(name="door", source=address, **keys), 0, folder)) as stream:
        deadline = time.monotonic() + 20
        while not until(stream):
            assert time.monotonic() < deadline, stream.cause
            time.sleep(0.01)
    stream.join()
    return stream


def answered_or_refused(stream):
    return stream.size or "certificate" in stream.cause


@pytest.fixture
def video(tmp_path):
    return record(tmp_path / "a.mp4", range(16), movflags="frag_keyframe+empty_moov")


@pytest.mark.parametrize(("host", "keys", "trusted"), TRUST)
def test_https(tmp_path, video, host, keys, trusted):
    self_signed(tmp_path / "other.pem", host)
    with serving(video, self_signed(tmp_path / "own.pem", host)) as (server, requests):
        stream = watched(tmp_path, f"https://u:p@{server}/a", answered_or_refused, **keys)
    assert bool(stream.size) == bool(requests) == trusted


def test_the_systems_authorities_are_trusted(tmp_path, video, monkeypatch):
    keys = self_signed(tmp_path / "own.pem", "127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", keys[0])
    with serving(video, keys) as (server, _):
        assert watched(tmp_path, f"https://{server}/a", answered_or_refused).size


@pytest.mark.skipif(not MEDIAMTX, reason="mediamtx is not on the PATH")
@pytest.mark.parametrize(("host", "keys", "trusted"), TRUST)
def test_rtsps(tmp_path, host, keys, trusted):
    self_signed(tmp_path / "other.pem", host)
    certificate, key = self_signed(tmp_path / "own.pem", host)
    secure = f"127.0.0.1:{free_port()}"
    settings = {"rtspServerCert": certificate, "rtspServerKey": key, "rtspsAddress": secure}
    with rtsp_server(tmp_path, rtspEncryption="optional", **settings) as plain:
        clip = record(tmp_path / "a.mp4", range(100 if trusted else 2))
        sender = replay(clip, f"rtsp://{plain}/a", time.time())
        address = f"rtsps://{USER}:{QUOTED}@{secure}/a"
        assert bool(watched(tmp_path, address, answered_or_refused, **keys).size) == trusted
        sender.join()


def test_a_certificate_that_cannot_be_used(tmp_path, video):
    for name, cause in (("a.mp4", "not a certificate in PEM"), ("none.pem", "No such file")):
        with serving(video) as (server, _), pytest.raises(FootfallError, match=cause):
            watched(tmp_path, f"https://{server}/a", bool, certificate=name)


def test_live_fragmented_mp4_reconnects_and_a_recording_ends(tmp_path, video):
    with serving(video, sized=False) as (server, requests):
        live = watched(tmp_path, f"http://{server}/a", lambda s: s.ended or len(requests) > 2)
    assert live.size
    assert not live.ended
    with serving(video) as (server, _):
        assert watched(tmp_path, f"http://{server}/a", lambda s: s.ended).size


@pytest.mark.parametrize("scheme", ["rtsp", "rtsps", "http"])
def test_a_silent_server_is_called_silent(tmp_path, monkeypatch, scheme):
    monkeypatch.setattr("footfall.video.stream._TIMEOUT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/a"
        assert watched(tmp_path, address, lambda s: s.fault).cause == "it sent no picture for 0.3 s"


def test_an_address_that_windows_took_for_a_path_is_not_shown():
    address = r"rtsp:\viewer:hunter2@camera\main"
    assert is_address(address)
    assert without_addresses(f"{address}: No such file") == "rtsp://... No such file"
