"""A camera with two streams: `url` is analysed, and the evidence comes from `record_url`."""

import re
import threading
import time

import cv2
import numpy as np
import pytest
from rig import clips, evidence, host, models
from rig.faulty_camera import FaultyCamera
from rig.receiver import Receiver

SMALL, LARGE = (320, 180), (640, 360)
WALK = {"before_s": 4, "walk_s": 3, "after_s": 3}
RULES = {"event_hold": "1s", "pre_roll": "1s", "line middle": {"points": "0.5,0 0.5,1"}}
# How `url` is made of the scene, and what differs in `record_url`.
PAIRS = {
    "late": ("", {"lag_s": 0.8}),
    "early": ("", {"lag_s": -1.2, "fps": 15, "keyframe_s": 2, "codec": "hevc"}),
    "reordered": ("", {"lag_s": 1.7, "options": "-bf 2"}),
    "stretched": ("-vf scale=240:180,setsar=1", {"lag_s": 0.5}),
    "cropped": ("-vf crop=240:180", {"lag_s": 0.5}),
}
SECRETS = ("hunter2pass", "token4path")


def walker(size, **options):
    return clips.walker(size=size, **{**WALK, **options})


def play_live(viewer, start, lag_s=0.0):
    """All streams show the same moment, but for `lag_s`, whenever their viewer joins."""
    frames = (time.monotonic() - start - lag_s) * viewer.camera.fps
    viewer.index = int(frames) + 1 + len(viewer.pictures)
    viewer.pause((1 - frames % 1) / viewer.camera.fps)
    viewer.stream()


def finished_clip(daemon, camera, **query):
    event = daemon.wait_event(ended=True, camera=camera, type="motion", **query)
    time.sleep(max(0, event["end_time"] + 4.5 - time.time()))
    return daemon.get(f"events/{event['id']}/clip.mp4").body


@pytest.fixture(scope="module")
def mended():
    return threading.Event()


@pytest.fixture(scope="module")
def receiver():
    receiver = Receiver()
    yield receiver
    receiver.stop()


@pytest.fixture(scope="module")
def daemon(module_start_daemon, module_start_rtsp_server, mended, receiver):
    def die_during_the_walk(viewer):
        if viewer.number == 0:
            viewer.stream(count=55)
        elif mended.is_set():
            play_live(viewer, start)

    def live(clip, fps=10, lag_s=0.0):
        return FaultyCamera(clip, lambda viewer: play_live(viewer, start, lag_s), fps=fps)

    server = module_start_rtsp_server(
        {"small": walker(SMALL), "large": walker(LARGE)}, login=("admin", SECRETS[0])
    )
    small = server.url("small").replace("://", f"://admin:{SECRETS[0]}@")
    dying = FaultyCamera(walker(LARGE), die_during_the_walk)
    cameras = {
        "real": {"url": small, "record_url": server.url("large").replace(".0.0.", ".")},
        "dying": {"url": walker(SMALL), "record_url": dying.url()},
        "mistyped": {"url": small, "record_url": small.replace("small", SECRETS[1])},
    }
    mocks = [dying]
    for name, (options, changes) in PAIRS.items():
        encoding = {key: value for key, value in changes.items() if key != "lag_s"}
        mocks.append(live(walker(SMALL, options=options)))
        mocks.append(live(walker(LARGE, **encoding), changes.get("fps", 10), changes["lag_s"]))
        cameras[name] = {"url": mocks[-2].url(), "record_url": mocks[-1].url()}
    cameras["late"]["clips"] = "off"
    phone = {"url": receiver.url, "format": "ntfy", "cameras": "late"}
    start = time.monotonic() + 0.3
    yield module_start_daemon(
        {name: {**keys, **RULES} for name, keys in cameras.items()},
        {"daemon": {"log_level": "debug"}, "webhook phone": phone},
    )
    for mock in mocks:
        mock.close()


def test_clips_come_from_record_url_which_shares_the_login_in_url(daemon):
    clip = finished_clip(daemon, "real")
    assert evidence.size_of_clip(clip) == LARGE
    assert sum(evidence.figure_in_clip(clip)) >= 26
    status = daemon.camera("real")
    assert (status["width"], status["clips_from"]) == (SMALL[0], "record_url")
    assert status["record_stream"]["width"] == LARGE[0]
    files = (daemon.storage / "clips" / "real").iterdir()
    assert {evidence.size_of_clip(file.read_bytes()) for file in files} == {LARGE}


def test_a_failing_record_url_is_reported_without_its_secrets(daemon):
    assert evidence.size_of_clip(finished_clip(daemon, "mistyped")) == SMALL
    status = daemon.camera("mistyped")
    assert (status["state"], status["error"], status["clips_from"]) == ("online", None, "url")
    assert re.search("path (for|in) record_url", status["record_stream"]["error"])
    problems, metrics = daemon.get("status").body.decode(), daemon.get("/metrics").body.decode()
    assert "record_url fails, so clips come from url, for 2 of" in problems
    assert 'vigil_camera_record_up{camera="mistyped"} 0' in metrics
    assert 'vigil_camera_record_up{camera="real"} 1' in metrics
    check = daemon.check("--probe")
    assert check.returncode == 1
    assert "real: record_url: h264, 640x360" in check.stdout
    assert "mistyped: record_url fails, so clips will come from url" in check.stderr
    line = {"points": [[0, 0], [1, 1]], "record_url": "rtsp://127.0.0.1:9/"}
    assert daemon.request("PUT", "cameras/mistyped/lines/x", line).status == 400
    said = str(
        [
            daemon.get("cameras/mistyped/rules").body,
            status,
            problems,
            metrics,
            check.stdout,
            check.stderr,
            daemon.log(),
        ]
    )
    assert not [secret for secret in SECRETS if secret in said]


def test_url_stands_in_for_the_whole_event_and_record_url_comes_back(daemon, mended):
    first = daemon.events(camera="dying", type="motion", order="oldest")[0]
    clip = finished_clip(daemon, "dying", before_id=first["id"] + 1)
    figure = evidence.figure_in_clip(clip)
    assert evidence.size_of_clip(clip) == SMALL
    assert (figure[0], sum(figure) >= 26, figure[-1]) == (False, True, False)

    mended.set()
    host.wait_until(lambda: daemon.camera("dying")["clips_from"] == "record_url", "its return")
    back = time.time()
    event = host.wait_until(
        lambda: daemon.events(camera="dying", type="line", since=back), "a walk"
    )[0]
    assert daemon.get(f"events/{event['id']}/snapshot.jpg").image().shape[1::-1] == LARGE
    host.wait_until(lambda: daemon.get(f"events/{event['id']}").json()["has_clip"], "its clip")
    assert evidence.size_of_clip(daemon.get(f"events/{event['id']}/clip.mp4").body) == LARGE


@pytest.mark.parametrize("camera", ["real", *PAIRS])
def test_snapshots_are_large_and_their_boxes_sit_on_the_figure(daemon, camera):
    def first_large(kind):
        """A loaded machine may miss a snapshot's deadline, and must then say so."""
        events = daemon.events(camera=camera, type=kind, order="oldest")
        for missed, event in enumerate(event for event in events if event["end_time"]):
            path = f"events/{event['id']}/snapshot.jpg"
            if daemon.get(path).image().shape[1::-1] == LARGE:
                assert daemon.camera(camera)["record_stream"]["snapshots_missed"] >= missed
                return path
        return None

    for kind in ("motion", "line"):
        path = host.wait_until(lambda kind=kind: first_large(kind), "a large snapshot")
        plain, boxed = (daemon.get(path + query).image() for query in ("?overlay=off", ""))
        assert plain.shape[1::-1] == LARGE
        error_s = evidence.box_offset(plain, boxed) / 1.1 * WALK["walk_s"]
        print(f"{camera}, {kind}: the box is {error_s:+.3f} s off")
        assert abs(error_s) < 0.12
    assert daemon.get(f"{path}?width=100").image().shape == (56, 100, 3)


def test_an_alert_waits_for_the_large_snapshot(daemon, receiver):
    def sizes():
        bodies = [np.frombuffer(request[2], np.uint8) for request in receiver.requests]
        return [cv2.imdecode(body, cv2.IMREAD_COLOR).shape[1::-1] for body in bodies]

    host.wait_until(lambda: LARGE in sizes(), "an alert with a large picture")
    assert sizes().index(LARGE) <= daemon.camera("late")["record_stream"]["snapshots_missed"]


@models.needs_runtime
def test_what_has_no_class_in_url_is_looked_at_in_record_url(start_daemon, tmp_path):
    """The model knows a person by the colour red, which only `record_url` shows."""
    grey = walker((192, 108), before_s=2, options="-vf hue=s=0")
    daemon = start_daemon(
        {"alone": grey, "both": {"url": grey, "record_url": walker(LARGE, before_s=2)}},
        {"classifier": {"model": models.detector(tmp_path / "model.onnx")}},
    )
    daemon.wait_event(camera="both", **{"class": "person"})
    assert daemon.wait_event(camera="alone", **{"class": "unknown"})["classes"] == ["unknown"]
