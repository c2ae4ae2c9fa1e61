"""Incidents, moments, previews and exports, on what a real camera recorded."""

import hashlib
import json
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import datetime

import cv2
import numpy as np
import pytest
from rig import clips, evidence, host
from rig.api import bearer, refusal

LINE = {"kind": "line", "points": [[0.5, 1], [0.5, 0]]}


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    """One walk across a line, after which the camera is switched off."""
    camera = {
        "url": clips.walker(before_s=2, walk_s=3, after_s=20),
        "event_hold": "0.5s",
        "line gate": {"points": "0.5,1 0.5,0"},
    }
    proxy = {"trusted_proxies": "127.0.0.1", "user_header": "User", "role_header": "Role"}
    running = module_start_daemon({"yard": camera}, {"http": proxy})
    running.wait_event(ended=True, type="motion")
    running.write_camera("yard", {**camera, "enabled": "off"})
    running.wait_state("yard", "disabled")
    running.stop()
    time.sleep(0.5)  # so that a gap follows the video
    running.start()
    return running


@pytest.fixture
def incident(daemon):
    [listed] = daemon.get("incidents").json()["incidents"]
    return daemon.get(f"incidents/{listed['id']}").json()


def figure_x(picture):
    """Where the walker's middle is, as a share of the width."""
    row = picture[round(len(picture) * sum(clips.WALKER_Y) / 2)].astype(int)
    return np.flatnonzero(row[:, 2] > row[:, 1] + 30).mean() / len(row)


def frame_at(path, clip_s):
    command = f"ffmpeg -v error -i {path} -ss {clip_s} -frames:v 1 -c:v bmp -f image2pipe -"
    picture = subprocess.run(command.split(), capture_output=True, check=True).stdout
    return cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)


def test_a_crossing_and_a_region_hit_say_where_in_the_clip_they_are(daemon, incident, tmp_path):
    assert (incident["types"], incident["rules"]) == (["motion", "line"], ["gate"])
    assert daemon.get(f"incidents/{incident['id']}/snapshot.jpg").image().shape == (240, 320, 3)
    clip = tmp_path / "clip.mp4"
    clip.write_bytes(daemon.get(f"incidents/{incident['id']}/clip.mp4").body)
    moment = incident["moment"]
    assert figure_x(frame_at(clip, moment["clip_s"])) == pytest.approx(0.5, abs=0.09)
    [path] = [path for path in incident["paths"] if path["object"] == moment["object"]]
    x = np.interp(moment["time"], path["times"], [point[0] for point in path["points"]])
    assert x == pytest.approx(0.5, abs=0.05)

    [hit] = daemon.get("incidents?region=0.8,0.5,0.1,0.3").json()["incidents"]
    recorded = daemon.get(f"cameras/yard/recorded.jpg?time={hit['moment']['time']}&width=160")
    assert recorded.image().shape == (120, 160, 3)
    assert figure_x(recorded.image()) == pytest.approx(0.75, abs=0.06)
    assert "no video" in refusal(daemon.request("GET", "cameras/yard/recorded.jpg?time=-1h"), 404)


def test_a_preview_has_the_picture_of_its_crossing(daemon):
    [real] = daemon.events(type="line")
    [found] = daemon.request("POST", "cameras/yard/preview", LINE).json()["events"]
    assert (found["detail"], found["incident"]) == (real["detail"], real["incident"])
    x, _, width, _ = found["box"]
    assert figure_x(daemon.get(found["picture"]).image()) == pytest.approx(x + width / 2, abs=0.04)
    backwards = {"kind": "line", "name": "gate", "direction": "right_to_left"}
    assert daemon.request("POST", "cameras/yard/preview", backwards).json()["total"] == 0


def test_verdicts_are_kept_and_found(daemon, incident):
    def unreviewed():
        summary = daemon.get("incidents/summary?buckets=2").json()
        assert (summary["total"], summary["cameras"]) == (1, ["yard"])
        assert summary["none"] == [0, summary["unreviewed"]]
        assert len(daemon.get("incidents?verdict=none").json()["incidents"]) == sum(summary["none"])
        return summary["unreviewed"]

    path, note = f"incidents/{incident['id']}", "<b>Zoë's</b> fox\n=1+1"
    assert unreviewed() == 1
    marked = daemon.request("PUT", path, {"verdict": "false", "note": note}).json()
    assert (marked["verdict"], marked["note"], unreviewed()) == ("false", note, 0)
    many = {"incidents": [99999, {"id": incident["id"], "revision": 1}], "verdict": "real"}
    assert daemon.request("PUT", "incidents", many).json() == {"changed": 1}
    stale = daemon.get(path).json()
    assert (stale["earlier_verdict"], stale["note"], unreviewed()) == ("real", note, 1)
    assert len(daemon.get("audit?action=incident.mark").json()["entries"]) == 2
    assert daemon.get("events/summary?buckets=2").json()["types"]["line"] == [0, 1]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("PUT", "incidents/1", {}, 400, "nothing to change"),
        ("PUT", "incidents/1", {"verdict": "maybe"}, 400, "verdict: .*real"),
        ("PUT", "incidents/1", {"verdikt": "real"}, 400, "unknown field 'verdikt'"),
        ("PUT", "incidents/1", {"note": "x" * 1001}, 413, "1000 bytes"),
        ("PUT", "incidents/1", {"locked": "yes"}, 400, "locked: "),
        ("PUT", "incidents/99999", {"verdict": "real"}, 404, "no incident 99999"),
        ("PUT", "incidents", {"incidents": ["1"], "verdict": "real"}, 400, "incidents: "),
        ("PUT", "incidents", {"incidents": [1] * 1001, "verdict": "real"}, 413, "1000"),
        ("GET", "incidents?verdict=good", None, 400, "verdict: .*none"),
        ("POST", "cameras/yard/preview", {"points": LINE["points"]}, 400, "kind: "),
        ("POST", "cameras/yard/preview", {"kind": "zone"}, 400, "points"),
        ("POST", "cameras/yard/preview", {**LINE, "loiter": 5}, 400, "loiter"),
        ("GET", "cameras/yard/export.json?since=-2d", None, 400, "24 hours"),
        ("GET", "cameras/yard/export.mp4?until=-1h", None, 404, "no video"),
        ("GET", "cameras/yard/export.mp4?bytes=5", None, 409, "manifest"),
        ("GET", "cameras/yrad/export.json", None, 404, "no camera named yrad"),
        ("GET", "cameras/yrad/recorded.jpg?time=now", None, 404, "no camera named yrad"),
        ("GET", "cameras/yard/recorded.jpg", None, 400, "time: "),
    ],
)
def test_a_bad_request_is_told_its_cause(daemon, method, path, body, status, cause):
    assert re.search(cause, refusal(daemon.request(method, path, body), status))


def test_an_export_is_dated_and_matches_its_manifest(daemon, tmp_path):
    manifest = daemon.get("cameras/yard/export.json?since=-10min").json()
    video = daemon.get(manifest["video"])
    assert hashlib.sha256(video.body).hexdigest() == manifest["sha256"]
    assert video.headers["Content-Disposition"] == f'attachment; filename="{manifest["file"]}"'
    assert len(evidence.figure_in_clip(video.body)) == manifest["frames"]
    file = tmp_path / manifest["file"]
    file.write_bytes(video.body)
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_format", file]
    probed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["format"]
    [span] = manifest["spans"]
    assert datetime.fromisoformat(probed["tags"]["creation_time"]).timestamp() == int(span["time"])
    assert float(probed["duration"]) == pytest.approx(manifest["duration_s"], abs=0.11)
    before, after = manifest["gaps"]
    assert (before["since"], before["until"]) == (manifest["since"], span["time"])
    assert after["until"] == manifest["until"] and manifest["continues_at"] is None
    [crossing] = [event["moment"] for event in manifest["events"] if event["type"] == "line"]
    assert figure_x(frame_at(file, crossing["clip_s"])) == pytest.approx(0.5, abs=0.09)


def test_an_export_is_audited_when_video_leaves_and_once_for_all_its_ranges(daemon):
    video = daemon.get("cameras/yard/export.json?since=-10min").json()["video"]
    ann = bearer(daemon.add_token("ann", "operator"))

    def entries_after(method, status, **more):
        headers = ann["headers"] | more
        assert daemon.request(method, video, role=None, headers=headers).status == status
        return len(daemon.audit(user="ann", action="camera.export"))

    assert entries_after("HEAD", 200) == entries_after("GET", 416, Range="bytes=999999999-") == 0
    assert entries_after("GET", 206, Range="bytes=1-") == 1
    assert entries_after("GET", 206, Range="bytes=0-0") == 1
    assert entries_after("GET", 200) == 2


def test_a_download_pass_opens_one_file_in_its_owners_name(daemon):
    video = daemon.get("cameras/yard/export.json?since=-10min").json()["video"]
    bob = bearer(daemon.add_token("bob", "operator"))
    bob["headers"]["Origin"] = "https://vigil.example.org"
    cookie, *attributes = daemon.request("POST", video, **bob).headers["Set-Cookie"].split("; ")
    assert set(attributes) == {"Max-Age=3600", "HttpOnly", "SameSite=Strict", "Secure"}
    assert not daemon.audit(user="bob", action="camera.export")

    def ask(path, method="GET", cookie=cookie):
        return daemon.request(method, path, role=None, headers={"Cookie": cookie})

    assert ask(video).body == daemon.get(video).body
    assert len(daemon.audit(user="bob", action="camera.export")) == 1
    for path in (video.partition("&frames")[0], video.replace("yard", "dock"), "session"):
        refusal(ask(path), 401)
    refusal(ask(video, "POST"), 401)
    name, value = cookie.split("=", 1)
    expiry, rest = value.split(".", 1)
    for spoilt in (f"{int(expiry) + 1}.{rest}", value[:-1], "", "."):
        refusal(ask(video, cookie=f"{name}={spoilt}"), 401)
    assert "manifest" in refusal(daemon.request("POST", f"{video}0", **bob), 409)
    assert daemon.token_command("remove", "bob").returncode == 0
    refusal(ask(video), 401)


def test_a_download_pass_does_not_go_to_the_proxys_next_user(daemon):
    video = daemon.get("cameras/yard/export.json?since=-10min").json()["video"]
    ann = {"User": "ann", "Role": "operator"}
    reply = daemon.request("POST", video, role=None, headers=ann | {"X-Requested-With": "vigil"})
    cookie = {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}
    assert daemon.request("GET", video, role=None, headers=ann | cookie).status == 200
    eve = {"User": "eve", "Role": "viewer"}
    assert "viewer" in refusal(daemon.request("GET", video, role=None, headers=eve | cookie), 403)


def test_a_change_that_waits_for_the_disk_is_audited(daemon, incident):
    path = f"incidents/{incident['id']}"
    with closing(sqlite3.connect(daemon.storage / "vigil.db", timeout=host.PATIENCE_S)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert "waits in memory" in refusal(daemon.request("PUT", path, {"note": "late"}), 503)
        assert "nothing was changed" in refusal(daemon.request("DELETE", path), 503)
    host.wait_until(lambda: daemon.get(path).json()["note"] == "late", "the note")
    host.wait_until(lambda: daemon.audit()[0]["after"].get("note") == "late", "its entry")


def test_a_limited_token_is_not_told_the_size_of_the_locks(daemon, incident):
    path, lock = f"incidents/{incident['id']}", {"locked": True}
    limited = bearer(daemon.add_token("bo", "operator", "--cameras", "yard"))
    with closing(sqlite3.connect(daemon.storage / "vigil.db", timeout=host.PATIENCE_S)) as database:
        # Only the locks read this, so nothing is evicted.
        database.executescript("UPDATE snapshot_sizes SET bytes = bytes + 1e15")
        assert " MB" in refusal(daemon.request("PUT", path, lock), 409)
        assert not re.search(r"\d", refusal(daemon.request("PUT", path, lock, **limited), 409))
        database.executescript("UPDATE snapshot_sizes SET bytes = bytes - 1e15")


def test_a_deleted_incident_leaves_nothing(daemon, incident):
    """Last, as it takes what the others look at."""
    path = f"incidents/{incident['id']}"
    assert daemon.request("PUT", path, {"locked": True}).json()["locked"]
    assert daemon.get("incidents?locked=true").json()["incidents"]
    assert "locked" in refusal(daemon.request("DELETE", path), 409)
    daemon.request("PUT", path, {"locked": False})
    assert daemon.request("DELETE", path).status == 204
    refusal(daemon.request("GET", path), 404)
    assert daemon.events() == list(daemon.storage.rglob("*.mp4")) == []
    assert daemon.request("POST", "cameras/yard/preview", LINE).json()["events"] == []
