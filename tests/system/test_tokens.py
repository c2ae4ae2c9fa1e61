"""Named tokens and single sign-on, against the real daemon."""

import hashlib
import http.client
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig import clips, host
from rig.api import bearer, messages, pictures, refusal

SIGN_ON = {"user_header": "Remote-User", "role_header": "Remote-Role"}


@pytest.fixture
def files(start_daemon):
    return start_daemon({"gate": {"url": clips.quiet(), "tags": "north"}}, running=False)


def test_a_token_is_printed_once_and_only_its_hash_is_kept(files):
    files.config.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(files.config, 0, 847)
    token = files.add_token("ann", "Operator", "--cameras", "gate; tag:north")
    kept = files.folder / "tokens.json"
    assert (
        json.loads(kept.read_text())["ann"]["sha256"] == hashlib.sha256(token.encode()).hexdigest()
    )
    assert (kept.stat().st_mode & 0o777, kept.stat().st_gid) == (0o640, files.config.stat().st_gid)
    listed = files.token_command("list").stdout.splitlines()[1].split(maxsplit=3)
    assert listed[:2] + listed[3:] == ["ann", "operator", "gate, tag:north"]

    files.start()
    session = files.get("session", **bearer(token)).json()
    assert [session[key] for key in ("name", "role", "via", "cameras")] == [
        *("ann", "operator", "token"),
        ["gate", "tag:north"],
    ]
    files.wait_frames("gate")
    assert files.request("POST", "cameras/gate/reset", **bearer(token)).status == 200
    refusal(
        files.request("GET", "status", **bearer(hashlib.sha256(token.encode()).hexdigest())), 401
    )
    files.stop()
    for path in files.folder.rglob("*"):
        assert not path.is_file() or token.encode() not in path.read_bytes(), path


def test_mistakes_are_named_and_change_nothing(files):
    files.add_token("ann", "viewer")
    before = (files.folder / "tokens.json").read_text()
    for words, expected in [
        (["add", "ann", "--role", "admin"], "already a token named ann"),
        (["add", "bo"], "--role: expected viewer, operator or admin"),
        (["add", "b.o", "--role", "viewer"], "a name has"),
        (["add", "bo", "--role", "viewer", "--cameras", " , "], "--cameras is empty"),
        (["add", "bo", "--role", "viewer", "--cameras", "tag: north"], "tag:NAME"),
        (["remove", "bo"], "no token named bo"),
        (["remove"], "takes a NAME"),
        (["revoke", "ann"], "add, list or remove"),
    ]:
        result = files.token_command(*words)
        assert (result.returncode, result.stdout) == (2, ""), words
        assert expected in result.stderr
    assert (files.folder / "tokens.json").read_text() == before
    result = files.token_command("add", "bo", "--role", "viewer", "--cameras", "gate,tag:nroth")
    assert result.stderr == "vigil: warning: no camera in cameras.d matches 'tag:nroth'\n"


def test_commands_at_the_same_moment_lose_no_token(files):
    with ThreadPoolExecutor(6) as pool:
        made = list(pool.map(lambda number: files.add_token(f"u{number}", "viewer"), range(6)))
    kept = json.loads((files.folder / "tokens.json").read_text()).values()
    assert {each["sha256"] for each in kept} == {
        hashlib.sha256(t.encode()).hexdigest() for t in made
    }


def test_removing_a_token_ends_its_streams_and_media_tokens_and_no_others(files):
    files.start()
    files.wait_frames("gate")
    ann, bo = (files.add_token(name, "viewer") for name in ("ann", "bo"))
    media = files.get("session", **bearer(ann)).json()["media_token"]
    with (
        files.send("GET", "events/stream", **bearer(ann)) as events,
        files.send("GET", f"cameras/gate/stream.mjpg?token={media}", role=None) as view,
        files.send("GET", "cameras/gate/stream.mjpg", **bearer(bo)) as other,
    ):
        assert (events.status, view.status) == (200, 200)
        assert files.token_command("remove", "ann").returncode == 0
        for token in (ann, media):
            refusal(files.request("GET", "events/stream", **bearer(token)), 401)
        files.add_token("ann", "viewer")
        list(messages(events)), view.read()
        newest = files.wait_frames("gate", 3)["frames_analyzed"]
        assert any(int(picture.headers["X-Frame"]) >= newest for picture in pictures(other))
    refusal(files.request("GET", "events/stream", **bearer(media)), 401)


def test_a_limit_follows_the_tags_and_cannot_be_cut_off_a_media_token(files):
    files.start()
    files.wait_frames("gate")
    north = bearer(files.add_token("ann", "viewer", "--cameras", "tag:NORTH"))
    prefix, expiry, _, signature = files.get("session", **north).json()["media_token"].split(".")
    stripped = bearer(f"{prefix}.{expiry}..{signature}")
    refusal(files.request("GET", "cameras/gate/snapshot.jpg", **stripped), 401)
    with files.send("GET", "cameras/gate/stream.mjpg", **north) as view:
        assert view.status == 200
        files.write_camera("gate", {"url": clips.quiet(), "tags": "south"})
        files.reload()
        view.read()
    assert files.get("cameras", **north).json() == {"cameras": []}


def test_a_mistake_in_the_file_lifts_no_limit(files):
    token = bearer(files.add_token("ann", "viewer", "--cameras", "gate"))
    files.start()
    kept = files.folder / "tokens.json"
    good = kept.read_text()
    for text in (good.replace("cameras", "camera"), good.replace('"gate"', '""'), good[:-9]):
        kept.write_text(text)
        refusal(files.request("GET", "status", **token), 401)
    files.wait_log("no named token works")
    assert "tokens.json" in files.check().stderr
    kept.write_text("\ufeff" + good.replace("\n", "\r\n"))
    files.get("status", **token)
    host.wait_until(lambda: files.get("status").json()["status"] == "ok", "the problem to go")


def test_no_token_is_added_beside_a_mistake_which_can_be_removed(files):
    files.add_token("ann", "viewer")
    kept = files.folder / "tokens.json"
    kept.write_text(kept.read_text().replace("viewer", "guard"))
    result = files.token_command("add", "bo", "--role", "viewer")
    assert (result.returncode, result.stdout) == (2, "")
    assert "tokens.json: ann: expected viewer" in result.stderr
    assert files.token_command("remove", "ann").returncode == 0
    files.add_token("bo", "viewer")


def signed_in(role, user="ann@example.org", **more):
    return {"role": None, "headers": {"Remote-User": user, "Remote-Role": role, **more}}


def test_single_sign_on(start_daemon):
    daemon = start_daemon(settings={"http": {"trusted_proxies": "::1, 127.0.0.4/30", **SIGN_ON}})

    def come_from(address):
        daemon.connect = lambda: http.client.HTTPConnection(
            "127.0.0.1", daemon.port, host.PATIENCE_S, (address, 0)
        )

    for stranger in ("127.0.0.1", "127.0.0.3", "127.0.0.8"):
        come_from(stranger)
        claim = signed_in("admin", **{"X-Forwarded-For": "127.0.0.5"})
        refusal(daemon.request("GET", "session", **claim), 401)
    come_from("127.0.0.7")
    session = daemon.get("session", **signed_in("operator")).json()
    assert [session[key] for key in ("name", "role", "via")] == [
        "ann@example.org",
        "operator",
        "proxy",
    ]
    refusal(daemon.request("GET", "session", **signed_in("admin", user="")), 401)
    for role in ("", "staff", "viewer, admin"):
        assert "Remote-Role" in refusal(daemon.request("GET", "session", **signed_in(role)), 403)
    twice = signed_in("viewer", **{"remote-role": "admin"})
    assert "once" in refusal(daemon.request("GET", "session", **twice), 403)
    assert daemon.get("session", headers=signed_in("viewer")["headers"]).json()["via"] == "token"

    # A form on another site gets the proxy's cookie, but cannot add a header.
    assert "X-Requested-With" in refusal(
        daemon.request("POST", "reload", **signed_in("admin")), 403
    )
    script = {"X-Requested-With": "vigil"}
    for role in ("viewer", "operator"):
        reply = daemon.request("POST", "reload", **signed_in(role, **script))
        assert role in refusal(reply, 403)
    daemon.request("PUT", "mode", {"mode": "night"}, **signed_in("operator", **script))
    (entry,) = daemon.audit()
    assert [entry[key] for key in ("user", "via", "address")] == [
        "ann@example.org",
        "proxy",
        "127.0.0.7",
    ]
    with daemon.send("GET", "events/stream", **signed_in("viewer")) as stream:
        assert next(messages(stream))["id"] == "0"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (SIGN_ON, "needs all of"),
        ({"trusted_proxies": "10.0.0.5"}, "needs all of"),
        (SIGN_ON | {"trusted_proxies": "0.0.0.0/0"}, "trusted_proxies: expected numeric"),
        (SIGN_ON | {"trusted_proxies": "proxy.example"}, "trusted_proxies: expected numeric"),
        (SIGN_ON | {"trusted_proxies": "::1", "user_header": "Remote-User:"}, "name alone"),
    ],
)
def test_half_a_sign_on_is_a_mistake(start_daemon, keys, expected):
    assert expected in start_daemon(settings={"http": keys}, running=False).check().stderr
