"""Every route of the real daemon, with each reply held against /openapi.json."""

import base64
import email
import json
import re
import subprocess
from datetime import datetime
from itertools import islice

import cv2
import jsonschema
import numpy as np
import pytest
from rig import clips, host
from rig.api import messages, pictures, refusal
from rig.daemon import Reply

RULES = {
    "zone lawn": {"points": "0.2,0.5 0.8,0.5 0.8,1 0.2,1"},
    "line gate": {"points": "0.5,0.1 0.5,1"},
    "ignore clock": {"points": "0,0 0.2,0 0.2,0.1"},
}
TRIANGLE = [[0.1, 0.1], [0.4, 0.12345], [0.00001, 0.4]]


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    running = module_start_daemon(
        {
            "yard": {"url": clips.walker(), "event_hold": "0.5s", **RULES},
            "pair": {"url": clips.quiet(), "stereo": "side_by_side"},
            "dead": f"rtsp://127.0.0.1:{host.free_port()}/none",
        }
    )
    running.wait_event(ended=True, camera="yard", type="motion", rule="lawn")
    return running


@pytest.fixture(scope="module")
def event(daemon):
    def with_evidence():
        found = daemon.events(camera="yard", rule="lawn", order="oldest")[0]
        return found["has_clip"] and found["has_snapshot"] and found

    return host.wait_until(with_evidence, "a clip and a snapshot")


def test_openapi_describes_every_reply(daemon, event):
    document = daemon.get("openapi.json").json()
    resolver = jsonschema.RefResolver.from_schema(document)
    for reference in set(re.findall(r"'\$ref': '([^']+)'", str(document))):
        resolver.resolve(reference)

    def validate(value, content):
        jsonschema.validate(value, content.get("schema", {}), resolver=resolver)

    def check(method, template, camera, body=None):
        operation = document["paths"][template][method]
        subject = event["incident" if "incidents" in template else "id"]
        path = template.format(camera=camera, rule="probe", id=subject, file="index.html")
        path += f"?time={event['start_time']}" if template.endswith("recorded.jpg") else ""
        if body:
            validate(body, operation["requestBody"]["content"]["application/json"])
        with daemon.send(method.upper(), path, body) as reply:
            replies = operation["responses"]
            _, described = resolver.resolve(
                replies.get(str(reply.status), replies["default"])["$ref"]
            )
            if reply.status != 204:
                kind = reply.headers.get_content_type()
                content = described["content"][kind if "{file}" not in template else "text/*"]
                if kind == "application/json":
                    validate(json.load(reply), content)
            return reply.status

    for template, methods in document["paths"].items():
        for method in sorted(methods, key=["put", "get", "post", "delete"].index):
            body = (
                {"points": TRIANGLE[: 2 if "lines" in template else 3]} if method == "put" else None
            )
            body = {"object": [[0.5, 0.2]]} if template.endswith("segment") else body
            body = {"mode": "away"} if body and template.endswith("mode") else body
            body = {"verdict": "real"} if body and "incidents" in template else body
            body = {**body, "incidents": [1]} if body and template.endswith("incidents") else body
            body = {"kind": "zone", "name": "lawn"} if template.endswith("preview") else body
            if (method, template) == ("delete", "/api/v1/incidents/{id}"):
                assert check("put", template, "yard", {"locked": True}) == 200
                assert check(method, template, "yard") == 409
                continue
            camera = "pair" if template.endswith(("disparity.png", "reset")) else "yard"
            assert check(method, template, camera, body) < 300, (method, template)
            if "{camera}" in template:
                assert check(method, template, "nobody", body) == 404, (method, template)


def test_pictures(daemon):
    def picture(name):
        return daemon.get(f"cameras/yard/{name}").image()

    assert picture("snapshot.jpg?width=&overlay=").shape == (240, 320, 3)
    assert picture("snapshot.jpg?width=161&t=5").shape == (121, 161, 3)
    assert picture("snapshot.jpg?width=16").shape == (12, 16, 3)
    assert np.abs(picture("background.jpg").astype(int) - clips.backdrop()).mean() < 8
    blue, _, red = picture("snapshot.jpg?overlay=rules")[60, 160].astype(int)
    assert red - blue > 80
    mask = host.wait_until(lambda: (found := picture("mask.png")).any() and [found], "motion")[0]
    assert mask.shape == (240, 320) and set(np.unique(mask)) == {0, 255}
    with daemon.send("GET", "cameras/yard/stream.mjpg?width=160&overlay=on") as stream:
        assert [part.image().shape for part in islice(pictures(stream), 3)] == [(120, 160, 3)] * 3


def test_flow_and_disparity_files(daemon):
    field = daemon.get("cameras/yard/flow.flo").body
    width, height = np.frombuffer(field[4:12], "<i4")
    assert (field[:4], len(field)) == (b"PIEH", 12 + 8 * width * height)
    assert daemon.get("cameras/yard/flow.png").image().shape == (height, width, 3)
    assert daemon.get("cameras/pair/disparity.png").image().dtype == np.uint16


def test_a_frame_comes_with_its_own_tracks(daemon):
    reply = daemon.get("cameras/yard/frame")
    head = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    tracks, picture = email.message_from_bytes(head + reply.body).get_payload()
    assert json.loads(tracks.get_payload())["frame"] == int(reply.headers["X-Frame"])
    assert Reply(200, picture, picture.get_payload(decode=True)).image().shape == (240, 320, 3)


def test_the_heat_map_shows_the_walk(daemon, event):
    def tinted(query):
        heat = daemon.get(f"cameras/yard/heatmap.png?{query}").image().astype(int)
        return np.abs(heat - clips.backdrop()).max(axis=2) > 50

    host.wait_until(lambda: tinted("since=-1h")[170:200].mean() > 0.2, "heat")
    assert tinted("since=-1h")[:80].mean() < 0.01
    assert tinted("since=-9d&until=-8d").mean() < 0.01
    assert daemon.get("cameras/dead/heatmap.png").image().shape == (360, 640, 3)


@pytest.mark.parametrize("name", ["tracks", "snapshot.jpg", "mask.png", "stream.mjpg"])
def test_a_camera_without_a_picture_says_why(daemon, name):
    daemon.wait_state("dead", "offline")
    assert "refused" in refusal(daemon.request("GET", f"cameras/dead/{name}"), 503)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("nothing", 404, "no such route"),
        ("reload", 405, "Allow"),
        ("events/abc", 404, "no such event"),
        ("events/99999999/clip.mp4", 404, "99999999"),
        ("events?camra=yard", 400, "'camra'; this route takes camera,"),
        ("events?type=walk", 400, "object_left"),
        ("events?limit=1001", 400, "limit: .*1000"),
        ("events?limit=1&limit=2", 400, "twice"),
        ("events?since=yesterday", 400, "since: "),
        ("events?since=-1h&until=-2h", 400, "later than until"),
        ("events?region=0.5,0.5,1", 400, "region: "),
        ("events?camera=a'b", 400, "camera: "),
        ("events/stream?last_event_id=x", 400, "last_event_id: "),
        ("cameras/yard/snapshot.jpg?width=wide", 400, "width: "),
        ("cameras/yard/snapshot.jpg?overlay=hats", 400, "overlay: .*trails"),
        ("cameras/yard/counts?since=-300d&step=1s", 400, "10080"),
        ("cameras/yard/counts?step=0", 400, "step: "),
        ("cameras/yard/disparity.png", 409, "stereo"),
    ],
)
def test_a_bad_request_is_told_its_cause(daemon, path, status, cause):
    assert re.search(cause, refusal(daemon.request("GET", path), status))


def test_event_filters_and_paging(daemon, event):
    fence = daemon.events(limit=1)[0]["id"] + 1

    def ids(**query):
        return [found["id"] for found in daemon.events(**{"before_id": fence, **query})]

    everything = ids()
    assert len(everything) >= 3 and everything == sorted(everything, reverse=True)
    assert ids(limit=2) + ids(before_id=everything[1]) == everything
    assert ids(after_id=0, limit=2) == everything[:-3:-1]
    for limit, more in [(len(everything) - 1, True), (len(everything), False)]:
        assert daemon.get(f"events?before_id={fence}&limit={limit}").json()["more"] == more
    assert {e["type"] for e in daemon.events(type="line,motion")} == {"line", "motion"}
    assert event["id"] in ids(region="0.4,0.7,0.2,0.2", since=event["started_at"], until="now")
    assert ids(region="0.4,0,0.2,0.1", camera="yard") == ids(until="-1h") == []
    started = datetime.fromisoformat(event["started_at"]).timestamp()
    assert started == pytest.approx(event["start_time"], abs=0.002)
    assert daemon.get(f"events/{event['id']}").json()["paths"][0]["object"] in event["objects"]


def test_counts_agree_with_the_events(daemon):
    crossing = daemon.events(type="line", order="oldest")[0]
    since = round(crossing["start_time"]) - 25
    counts = daemon.get(f"cameras/yard/counts?since={since}&until={since + 27}&step=10s").json()
    assert counts["times"] == [since, since + 10, since + 20]
    assert counts["lines"]["gate"][crossing["detail"]["direction"]] == [0, 0, 1]
    assert counts["lines"]["gate"]["total"] == counts["zones"]["lawn"]["total"] == 1
    assert len(daemon.get("cameras/yard/counts").json()["times"]) == 24


def test_the_event_stream_resumes_with_nothing_missed(daemon):
    def read(count, query="", after=0):
        headers = {"Last-Event-ID": str(after)}
        with daemon.send("GET", f"events/stream?{query}", headers=headers) as stream:
            return list(islice((m for m in messages(stream) if "data" in m), count))

    first = read(4)
    assert [m["id"] for m in read(2, after=first[1]["id"])] == [m["id"] for m in first[2:]]
    start, end = read(2, "camera=yard&rule=lawn")
    assert (start["event"], end["event"]) == ("start", "end")
    assert start["data"]["id"] == end["data"]["id"] and end["data"]["end_time"]
    assert int(read(1, after=10**15)[0]["id"]) > int(first[-1]["id"])


def test_clip_ranges(daemon, event):
    path = f"events/{event['id']}/clip.mp4"

    def settled():
        whole = daemon.get(path)
        headers = {"Range": "bytes=100-", "If-Range": whole.headers["ETag"]}
        tail = daemon.request("GET", path, headers=headers)
        return tail.status == 206 and (whole.body, tail)

    whole, tail = host.wait_until(settled, "the clip to stop growing")
    assert whole[4:8] == b"ftyp" and tail.body == whole[100:]
    assert tail.headers["Content-Range"] == f"bytes 100-{len(whole) - 1}/{len(whole)}"
    refusal(daemon.request("GET", path, headers={"Range": "bytes=999999999-"}), 416)
    daemon.get(path, headers={"Range": "bytes=100-", "If-Range": '"older"'})


def test_rules_round_trip_and_refuse_to_overwrite(daemon):
    path, file = "cameras/dead/zones/door", daemon.camera_file("dead")
    made = daemon.request("PUT", path, {"points": TRIANGLE, "loiter": "2 min"})
    assert (made.status, made.json()["points"], made.json()["loiter"]) == (201, TRIANGLE, 120)
    assert daemon.get("cameras/dead/rules").json() == {"rules": [made.json()], "editable": True}
    known = {"If-Match": made.headers["ETag"]}
    again = daemon.request("PUT", path, made.json(), headers=known)
    assert (again.status, again.json()) == (200, made.json())
    refusal(daemon.request("PUT", path, {"points": TRIANGLE}, headers={"If-None-Match": "*"}), 412)

    edited = re.sub(r"loiter = .*", "loiter = 5s", file.read_text())
    file.write_text(edited)
    refusal(daemon.request("PUT", path, {"loiter": 9}, headers=known), 412)
    refusal(daemon.request("DELETE", path, headers=known), 412)
    for body, status in [
        (b"{", 400),
        ([], 400),
        ({"points": [[0, 0], [1, 0], [1, 1.5]]}, 400),
        ({"points": [[0.5, 0.5]] * 129}, 413),
        ({"kind": "line"}, 400),
        ({"url": "rtsp://127.0.0.1/other"}, 400),
        ({"loiter": "1s\n[camera]\nurl = /other"}, 400),
    ]:
        refusal(daemon.request("PUT", path, body), status)
    assert file.read_text() == edited
    assert daemon.request("DELETE", path).status == 204
    refusal(daemon.request("GET", path), 404)


def test_segment_takes_its_own_mask_back_and_names_bad_marks(daemon):
    def post(marks):
        return daemon.request("POST", "cameras/yard/segment", marks)

    first = post(
        {"object": [[0.2, 0.2], [[0.1, 0.1], [0.3, 0.1]]], "background": [[0.9, 0.9]]}
    ).json()
    mask = cv2.imdecode(np.frombuffer(base64.b64decode(first["mask"]), "u1"), cv2.IMREAD_UNCHANGED)
    assert (mask[48, 64], mask[216, 288]) == (255, 0)
    assert post({"mask": first["mask"], "source": "frame", "sigma": 8}).json()["polygons"]
    for marks, status, cause in [
        ({}, 400, "nothing is marked"),
        ({"object": [[2, 0]]}, 400, "outside the picture"),
        ({"object": [[]]}, 400, "pair of numbers"),
        ({"object": [[0.5, 0.5]] * 257}, 413, "256"),
        ({"mask": "AAAA"}, 400, "PNG"),
        ({"objects": []}, 400, "unknown field"),
    ]:
        assert cause in refusal(post(marks), status)


def test_promtool_accepts_the_metrics(daemon):
    text = daemon.get("/metrics").body
    assert b'vigil_camera_up{camera="yard"} 1\n' in text
    assert b'vigil_camera_up{camera="dead"} 0\n' in text
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
