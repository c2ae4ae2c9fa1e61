"""Tokens and HTTPS, against the real daemon."""

import base64
import http.client
import ssl
import subprocess

import pytest
from rig import clips, host
from rig.api import bearer, messages, refusal


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    running = module_start_daemon({"gate": clips.quiet()})
    running.wait_frames("gate")
    return running


def basic(token):
    login = base64.b64encode(f"anyone:{token}".encode()).decode()
    return {"role": None, "headers": {"Authorization": f"Basic {login}"}}


def test_every_route_but_the_page_and_health_needs_a_token(daemon):
    public = set()
    for template, methods in daemon.get("openapi.json").json()["paths"].items():
        path = template.format(camera="gate", rule="door", id=1, file="index.html")
        for method in map(str.upper, methods):
            if daemon.request(method, path, role=None).status != 401:
                public.add(template)
                continue
            refusal(daemon.request(method, path, **bearer(daemon.token()[:-1])), 401)
            if method != "GET":
                assert "read-only" in refusal(daemon.request(method, path, role="viewer"), 403)
                assert "Bearer" in refusal(
                    daemon.request(method, path, **basic(daemon.token())), 403
                )
    assert public == {"/", "/static/{file}", "/healthz"}
    refusal(daemon.request("GET", "/favicon.ico", role=None), 404)


def test_the_ways_to_send_a_token(daemon):
    for role in ("admin", "viewer"):
        assert (daemon.storage / f"{role}.token").stat().st_mode & 0o777 == 0o600
        assert daemon.get("session", **basic(daemon.token(role))).json()["role"] == role
    daemon.get(f"cameras?token={daemon.token('viewer')}", role=None)
    message = refusal(daemon.request("GET", f"cameras?token={daemon.token()}", role=None), 401)
    assert "viewer token only" in message
    assert daemon.token() not in daemon.log()

    def challenges(**options):
        return daemon.request("GET", "status", **options).headers.get_all("WWW-Authenticate")

    assert 'Basic realm="vigil"' in challenges(role=None)
    assert challenges(**bearer("wrong")) == ['Bearer realm="vigil"']


def test_a_media_token_opens_media_only(daemon):
    token = daemon.get("session").json()["media_token"]
    daemon.get(f"cameras/gate/snapshot.jpg?token={token}", role=None)
    for method, path in [("GET", "session"), ("GET", "cameras"), ("POST", "reload")]:
        refusal(daemon.request(method, path, **bearer(token)), 403)


def test_other_sites_get_no_permission(daemon):
    origin = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    for method, role in [("OPTIONS", None), ("GET", "admin")]:
        reply = daemon.request(method, "status", role=role, headers=origin)
        assert not [name for name in reply.headers if name.lower().startswith("access-control")]


def test_rotation_ends_the_old_token_its_media_tokens_and_its_streams(start_daemon):
    daemon = start_daemon()
    admin, old = daemon.token(), daemon.token("viewer")
    media = daemon.get("session", role="viewer").json()["media_token"]
    viewer_file = daemon.storage / "viewer.token"
    with daemon.send("GET", "events/stream", role="viewer") as stream:
        viewer_file.unlink()
        daemon.reload()
        assert all("data" not in message for message in messages(stream))
    for token in (old, media):
        refusal(daemon.request("GET", "events/stream", **bearer(token)), 401)
    daemon.get("status", role="viewer")

    viewer_file.write_text("\ufeff one-of-my-own-choosing \r\n")
    viewer_file.chmod(0o644)
    daemon.reload()
    assert viewer_file.stat().st_mode & 0o777 == 0o600
    for unfit in ("short", admin):
        viewer_file.write_text(unfit)
        daemon.request("POST", "reload")
        assert "viewer.token" in daemon.get("status").json()["problems"][0]
        daemon.get("status", **bearer("one-of-my-own-choosing"))

    viewer_file.unlink()
    daemon.stop()
    daemon.start()
    assert daemon.token() == admin


def make_certificate(folder, name):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    return certificate, key


def test_https(start_daemon, tmp_path):
    certificate, key = make_certificate(tmp_path, "server")
    daemon = start_daemon(settings={"http": {"tls_certificate": certificate, "tls_key": key}})
    with pytest.raises((OSError, http.client.HTTPException)):
        daemon.get("/healthz")
    trust = ssl.create_default_context(cafile=certificate)
    daemon.connect = lambda: http.client.HTTPSConnection(
        "127.0.0.1", daemon.port, timeout=host.PATIENCE_S, context=trust
    )
    assert daemon.cameras() == {}
    with daemon.send("GET", "events/stream") as stream:
        assert next(messages(stream))["id"] == "0"
        daemon.stop()

    _, other_key = make_certificate(tmp_path, "other")
    daemon.write_settings({"http": {"tls_certificate": certificate, "tls_key": other_key}})
    daemon.launch()
    assert daemon.wait_exit() != 0
    assert "cannot serve HTTPS" in daemon.log()
