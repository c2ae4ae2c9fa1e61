"""Looks for a privacy area's pixels in every route and in every stored file."""

import json
import re
import shutil
import subprocess
import threading

import cv2
import numpy as np
import pytest
from rig import clips, evidence, garden, host, models, rtp
from rig.broker import MOSQUITTO
from rig.faulty_camera import FaultyCamera

QUICK = {"event_hold": "0.3s", "pre_roll": "5s"}
SIGNAL_A_TURN = "-bsf:v h264_metadata=display_orientation=insert:rotate=-90"
# The routes that give pixels.
PICTURES = ("snapshot.jpg", "background.jpg", "frame", "stream.mjpg")
DRAWINGS = ("mask.png", "heatmap.png", "flow.png")
NUMBERS = ("flow.flo", "disparity.png")
STORED = ("snapshot.jpg", "clip.mp4", "export.mp4", "recorded.jpg")


def jpegs_in(data):
    """Wherever they lie: in a form, a stream or a message."""
    starts = (found.start() for found in re.finditer(b"\xff\xd8\xff", data))
    pictures = (cv2.imdecode(np.frombuffer(data, "u1", offset=at), 1) for at in starts)
    return [picture for picture in pictures if picture is not None]


def live_picture(daemon, camera, route):
    with daemon.send("GET", f"cameras/{camera}/{route}") as reply:
        assert reply.status == 200, route
        data = reply.read(60_000 if route == "stream.mjpg" else None)
    if route.endswith(".png"):
        return cv2.imdecode(np.frombuffer(data, "u1"), 1)
    return jpegs_in(data)[0]


def check_live_routes(daemon, camera):
    for route in PICTURES + DRAWINGS:
        picture = live_picture(daemon, camera, route)
        assert garden.is_black(picture), route
        assert route in DRAWINGS or not garden.shows(picture), route
    assert live_picture(daemon, camera, "snapshot.jpg")[-20:].mean() > 100
    assert not garden.shows(daemon.get(f"cameras/{camera}/snapshot.jpg?width=64").image())

    field = np.frombuffer(daemon.get(f"cameras/{camera}/flow.flo").body, "f4")[3:]
    assert not garden.area(field.reshape(240, 320, 2)).any()
    # A click selects by colour: all of the area, and so not the neighbour within it.
    marks = {"object": [[0.9, 0.07]], "background": [[0.2, 0.2]]}
    [outline] = daemon.request("POST", f"cameras/{camera}/segment", marks).json()["polygons"]
    assert cv2.contourArea(np.float32(outline)) == pytest.approx(0.4 * 0.35, abs=0.015)


def evidence_of(daemon, event, folder):
    """Its snapshot, and then the frames of its clip."""
    path = f"events/{event['id']}"
    host.wait_until(lambda: daemon.get(path).json()["has_clip"], "the clip")
    (folder / "clip.mp4").write_bytes(daemon.get(f"{path}/clip.mp4").body)
    snapshot = daemon.get(f"{path}/snapshot.jpg?overlay=off").image()
    return [snapshot, *garden.pictures_of(folder / "clip.mp4")]


def check_evidence(daemon, event, folder):
    pictures = evidence_of(daemon, event, folder)
    assert len(pictures) > 10
    assert not any(map(garden.shows, pictures))
    assert all(picture[-20:].mean() > 100 for picture in pictures)
    # Only the walker, who passes below the garden, is ever an object.
    paths = daemon.get(f"events/{event['id']}").json()["paths"]
    feet = [y for path in paths for _, y in path["points"]]
    assert feet and min(feet) > 0.6
    return pictures


def review_of(daemon, event, folder):
    """The pictures of its incident, of an export of its time, and of a rule's preview."""
    camera, incident = f"cameras/{event['camera']}", f"incidents/{event['incident']}"
    period = f"since={event['start_time']}&until={event['start_time'] + 1.5}"
    pictures = [daemon.get(f"{incident}/snapshot.jpg").image()]
    line = {"kind": "line", "points": [[0.5, 1], [0.5, 0]]}
    span = f"since={event['start_time']}&until={event['end_time']}"
    [crossing] = daemon.request("POST", f"{camera}/preview?{span}", line).json()["events"]
    assert "recorded.jpg" in crossing["picture"]
    pictures.append(daemon.get(crossing["picture"]).image())
    for route in (f"{incident}/clip.mp4", f"{camera}/export.mp4?{period}"):
        (folder / "clip.mp4").write_bytes(daemon.get(route).body)
        pictures += list(garden.pictures_of(folder / "clip.mp4"))
    return [*pictures, daemon.get(f"{camera}/recorded.jpg?time={event['start_time']}").image()]


def earlier_pictures(daemon, event, folder):
    recorded = f"cameras/{event['camera']}/recorded.jpg?time={event['start_time']}"
    return [daemon.get(recorded).image(), *evidence_of(daemon, event, folder)]


def check_history(daemon, event, folder):
    assert not any(map(garden.shows, review_of(daemon, event, folder)))
    reply = daemon.get(f"cameras/{event['camera']}/rejected?since={event['start_time']}").json()
    assert all(
        y + height > garden.BOTTOM for _, y, _, height in (r["box"] for r in reply["rejected"])
    )


def files_that_show(storage):
    """Every stored file is looked into, whatever its name."""
    found = set()
    for file in filter(lambda path: path.is_file(), storage.rglob("*")):
        data = file.read_bytes()
        if data[4:8] == b"ftyp":
            shown = garden.shows(garden.pictures_of(file))
        elif b"vigil-bg" in data:
            _, u, v = garden.checkpoint_planes(data)
            shown = (np.minimum(u, v) > 160).any()
        elif file.name == "vigil.db":
            tables = evidence.query(storage, "SELECT name FROM sqlite_schema WHERE type = 'table'")
            rows = [evidence.query(storage, f"SELECT * FROM {name}") for [name] in tables]
            blobs = [cell for table in rows for row in table for cell in row if type(cell) is bytes]
            shown = any(garden.shows(picture) for blob in blobs for picture in jpegs_in(blob))
        else:  # the write-ahead log is read with the database
            shown = file.name != "vigil.db-wal" and any(map(garden.shows, jpegs_in(data)))
        found |= {file} if shown else set()
    return found


def next_ended_event(daemon, camera, after_id=0):
    return daemon.wait_event(ended=True, camera=camera, type="motion", after_id=after_id)


def last_id(daemon):
    return max(event["id"] for event in daemon.events())


def test_no_route_that_gives_pixels_is_left_out(start_daemon):
    paths = start_daemon().get("openapi.json").json()["paths"]
    media = re.compile("image/|video/|multipart/|octet-stream")
    found = {
        path.rpartition("/")[2]
        for path, methods in paths.items()
        if "/api/" in path and media.search(json.dumps(methods.get("get", {}).get("responses")))
    }
    assert found <= {*PICTURES, *DRAWINGS, *NUMBERS, *STORED}


def test_every_kind_of_camera_hides_it_from_the_first_frame(start_daemon, tmp_path):
    cameras = {
        "plain": {"url": garden.clip(options="-bf 2")},
        "jpeg": {"url": garden.clip(codec="mjpeg")},
        "asleep": {"url": garden.clip(), "decode": "on_activity"},
        "turned": {"url": garden.clip("sideways"), "rotate": 90},
        "signals": {"url": garden.clip("sideways", options=SIGNAL_A_TURN)},
        "wider": {"url": garden.clip(), "record_url": garden.clip("wide")},
        "stereo": {"url": garden.clip("stereo"), "stereo": "side_by_side", "disparities": 16},
    }
    daemon = start_daemon({name: keys | QUICK | garden.SECTION for name, keys in cameras.items()})
    for name in cameras:
        assert daemon.wait_frames(name)["decoder"] == host.DECODER
        assert not garden.shows(live_picture(daemon, name, "background.jpg"))
    widths = {}
    for name in cameras:
        event = next_ended_event(daemon, name)
        pictures = check_evidence(daemon, event, tmp_path)
        if name in ("turned", "wider"):
            check_history(daemon, event, tmp_path)
        widths[name] = pictures[-1].shape[1]
        assert name in ("wider", "stereo") or all(map(garden.is_black, pictures))
        if name in ("plain", "asleep", "turned", "stereo"):
            check_live_routes(daemon, name)
    assert widths == dict.fromkeys(cameras, 320) | {"wider": 428, "stereo": 640}
    assert not garden.area(daemon.get("cameras/stereo/disparity.png").image()).any()
    daemon.stop()
    assert len(list(daemon.storage.glob("checkpoints/*"))) == len(cameras)
    assert files_that_show(daemon.storage) == set()


def test_record_url_hides_it_however_the_two_streams_lie(start_daemon, tmp_path):
    def signals_once(layout, degrees):
        """In its first frame, which is long gone when a recording begins."""
        message = bytes([6, 47, 3, -degrees // 90 % 4 << 3, 0, 0x14, 0x80])

        def play(viewer):
            viewer.send_rtp(message, 0, last=False)
            viewer.stream()

        mocks.append(FaultyCamera(garden.clip(layout), play))
        return mocks[-1].url()

    mocks, plain, wide = [], garden.clip(), garden.clip("wide")
    # The camera, the width and height of its evidence, and the most of that which may be black.
    # The area itself is 0.14.
    cameras = {
        "told": ({"url": plain, "record_url": signals_once("sideways", 90)}, (320, 240), 0.16),
        "alike": ({"url": plain, "record_url": signals_once("plain", 90)}, (240, 320), 0.16),
        "half": ({"url": plain, "record_url": signals_once("inverted", 180)}, (320, 240), 0.32),
        "silent": ({"url": plain, "record_url": garden.clip("sideways")}, (240, 320), 0.5),
        "unsaid": ({"url": garden.clip("squeezed"), "record_url": wide}, (428, 240), 0.22),
        "said": (
            {"url": garden.clip("squeezed"), "aspect": "4:3", "record_url": wide},
            (428, 240),
            0.18,
        ),
        "own": (
            {"url": plain, "record_url": garden.clip("squeezed"), "record_aspect": "4:3"},
            (320, 120),
            0.16,
        ),
    }
    short = QUICK | garden.SECTION | {"pre_roll": "0s"}
    daemon = start_daemon({name: keys | short for name, (keys, _, _) in cameras.items()})
    firsts = {name: next_ended_event(daemon, name) for name in cameras}
    for name, (_, size, most_black) in cameras.items():
        event = next_ended_event(daemon, name, firsts[name]["id"])
        pictures = evidence_of(daemon, event, tmp_path)
        assert not any(map(garden.shows, pictures)), name
        assert pictures[-1].shape[1::-1] == size, name
        assert (pictures[-1].max(axis=2) < 20).mean() < most_black, name
    daemon.stop()
    for mock in mocks:
        mock.close()
    assert files_that_show(daemon.storage) == set()


def test_a_record_url_with_another_view_is_refused(start_daemon, tmp_path):
    def changes_its_view(viewer):
        if viewer.number:
            viewer.pictures = rtp.pictures(garden.clip("inverted"))
        while viewer.number or not changed.is_set():
            viewer.stream(count=1)

    changed = threading.Event()
    mock = FaultyCamera(garden.clip(), changes_its_view)
    others = {
        "cropped": garden.clip("wide as plain"),
        "inverted": garden.clip("inverted"),
        "changes": mock.url(),
    }
    keys = {"url": garden.clip()} | QUICK | garden.SECTION
    daemon = start_daemon({name: keys | {"record_url": other} for name, other in others.items()})
    host.wait_until(lambda: daemon.camera("changes")["clips_from"] == "record_url", "its approval")
    daemon.wait_event(camera="changes", type="motion", ended=False)
    changed.set()
    for name in others:
        host.wait_until(
            lambda name=name: (
                "does not match" in str(daemon.camera(name)["record_stream"]["error"])
            ),
            "the refusal",
        )
        assert daemon.camera(name)["clips_from"] == "url"
    before = last_id(daemon)
    for name in others:
        pictures = check_evidence(daemon, next_ended_event(daemon, name, before), tmp_path)
        assert all(map(garden.is_black, pictures))
    assert "privacy areas cannot be placed" in daemon.get("status").body.decode()
    daemon.stop()
    mock.close()
    assert files_that_show(daemon.storage) == set()


def test_an_edit_and_a_restart_leave_only_the_earlier_evidence(
    start_daemon, start_receiver, start_broker, tmp_path
):
    receiver = start_receiver()
    settings = {"webhook": {"url": receiver.url, "format": "ntfy", "send": "starts"}}
    broker = shutil.which(MOSQUITTO) and start_broker()  # a GPU host has none
    settings |= {"mqtt": {"url": broker.url}} if broker else {}
    daemon = start_daemon({"gate": {"url": garden.clip(), **QUICK}}, settings)
    daemon.wait_frames("gate", 10)
    daemon.stop()
    checkpoint = daemon.storage / "checkpoints/gate.checkpoint"
    shutil.copy(checkpoint, f"{checkpoint}.unused")
    daemon.start()

    # Without the area, each of the searches finds the garden.
    old = daemon.wait_event(type="motion", ended=False)
    assert all(map(garden.shows, evidence_of(daemon, old, tmp_path)))
    for route in PICTURES:
        assert garden.shows(live_picture(daemon, "gate", route)), route
    host.wait_until(lambda: receiver.requests, "an alert")
    assert garden.shows(jpegs_in(receiver.requests[-1][2])[0])
    assert checkpoint in files_that_show(daemon.storage / "checkpoints")

    reply = daemon.request("PUT", "cameras/gate/privacy/garden", {"points": garden.POINTS})
    assert (reply.status, reply.json()["kind"]) == (201, "privacy")
    before = last_id(daemon)
    earlier_ids = {event["id"] for event in daemon.events()}
    earlier = set(daemon.storage.glob("clips/gate/*"))
    reply = daemon.request("GET", "cameras/gate/snapshot.jpg")
    assert reply.status == 503 or garden.is_black(reply.image())
    host.wait_until(lambda: not any(daemon.storage.glob("checkpoints/*")), "no old checkpoint")

    for restart in (False, True):
        if restart:
            daemon.stop()
            logged = len(daemon.log())
            daemon.start()
            before = last_id(daemon)
            daemon.wait_log("gate: starts from its checkpoint", logged)
        daemon.wait_frames("gate")
        check_live_routes(daemon, "gate")
        # Its pre-roll reaches back into the video from before the edit.
        event = next_ended_event(daemon, "gate", before)
        assert all(map(garden.is_black, check_evidence(daemon, event, tmp_path)))
        check_history(daemon, event, tmp_path)
        assert garden.is_black(jpegs_in(receiver.requests[-1][2])[0])
    assert all(map(garden.shows, earlier_pictures(daemon, old, tmp_path)))
    daemon.stop()
    assert files_that_show(daemon.storage) == earlier | {daemon.storage / "vigil.db"}
    snapshots = evidence.query(daemon.storage, "SELECT event, jpeg FROM snapshots")
    assert {id for id, jpeg in snapshots if garden.shows(jpegs_in(jpeg)[0])} <= earlier_ids
    if broker:
        sent = [jpeg for topic, jpeg in broker.messages() if topic == "vigil/gate/snapshot"]
        cleared = sent.index(b"")
        assert garden.shows(jpegs_in(sent[cleared - 1])[0])
        later = [jpegs_in(jpeg)[0] for jpeg in sent[cleared:] if jpeg]
        assert later and not any(map(garden.shows, later))


@models.needs_runtime
def test_the_classifier_does_not_see_it_in_either_stream(start_daemon, tmp_path):
    """The model knows a person by the colour red. An ignored area leaves that in the crops."""
    small = (192, 108)
    sources = {
        "one": {"url": clips.encoded(garden.hat_and_shadow, small)},
        "two": {
            "url": clips.encoded(garden.hat_and_shadow, small, options="-vf hue=s=0"),
            "record_url": clips.encoded(garden.hat_and_shadow, (384, 216)),
        },
    }
    cameras = {
        f"{kind}-{name}": source
        | {"clips": "off", "event_hold": "0.3s"}
        | {f"{kind} {strip}": {"points": points} for strip, points in garden.STRIPS.items()}
        for kind in ("ignore", "privacy")
        for name, source in sources.items()
    }
    daemon = start_daemon(cameras, {"classifier": {"model": models.detector(tmp_path / "m.onnx")}})
    for name in sources:
        daemon.wait_event(camera=f"ignore-{name}", **{"class": "person"})
    for name in sources:
        daemon.wait_event(camera=f"privacy-{name}", ended=True, **{"class": "unknown"})
        assert not daemon.events(camera=f"privacy-{name}", **{"class": "person"})


def test_a_file_whose_privacy_is_in_doubt_stops_its_camera(start_daemon):
    area = "points = 0.5,0 1,0 1,0.5\n"
    doubtful = [
        "[privacy garden]\npoints = 0.5,0 1,0\n",
        f"[privacy]\n{area}",
        f"[privcay garden]\n{area}",
        f"[privacy garden\n{area}",
        f"privacy garden]\n{area}",
        f"[privacy_garden]\n{area}",
        f"sensitivity = high\n[privacy garden]\n{area}",
    ]
    kept = f"[camera]\nurl = {garden.clip()}\nclips = off\n[privacy garden]\n{area}"
    daemon = start_daemon({"gate": garden.clip()})
    file, good = daemon.camera_file("gate"), daemon.camera_file("gate").read_text()
    for text, state in [(good + mistake, "disabled") for mistake in doubtful] + [
        (kept + "[zone door]\n", "online")
    ]:
        file.write_text(kept if state == "online" else good)
        daemon.reload()
        daemon.wait_frames("gate")
        file.write_text(text)
        assert daemon.request("POST", "reload").status == 400
        camera = daemon.camera("gate")
        assert (camera["state"], bool(camera["config_error"])) == (state, True), text
        reply = daemon.request("GET", "cameras/gate/snapshot.jpg")
        assert reply.status == (200 if state == "online" else 503)
    assert "its privacy areas are in doubt" in daemon.log()


def test_a_head_that_sticks_out_of_it_raises_nothing():
    def events(bottom):
        area = f"privacy.road.points=0,0.6 1,0.6 1,{bottom} 0,{bottom}"
        command = [host.VIGIL, "analyze", clips.walker(), "--backend", host.BACKEND, "--set", area]
        return subprocess.check_output(command).splitlines()

    assert events(0.61) and not events(1)


def test_analyze_hides_it_too(tmp_path):
    overlay, background, tracks = (tmp_path / name for name in ("o.mp4", "b.png", "t.jsonl"))
    points = garden.SECTION["privacy garden"]["points"]
    command = [host.VIGIL, "analyze", garden.clip(), "--backend", host.BACKEND, "--tracks", tracks]

    def highest_box(*options):
        subprocess.run([*command, *options], check=True, capture_output=True)
        documents = map(json.loads, tracks.read_text().splitlines())
        return min(o["box"][1] for d in documents for o in d["objects"] + d["rejected"])

    assert highest_box() < garden.BOTTOM
    outputs = ["--overlay", overlay, "--background", background]
    assert highest_box("--set", f"privacy.garden.points={points}", *outputs) > garden.BOTTOM
    assert not garden.shows(garden.pictures_of(overlay))
    assert not garden.area(cv2.imread(str(background))).any()
