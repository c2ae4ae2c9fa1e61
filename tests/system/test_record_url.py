"""A camera with two streams: `url` is analysed, and the evidence comes from `record_url`."""

import threading
import time

import pytest
from rig import clips, evidence, host
from rig.faulty_camera import FaultyCamera

SMALL, LARGE = (320, 180), (640, 360)
WALK = {"before_s": 3, "walk_s": 3, "after_s": 2}
RULES = {"event_hold": "1s", "pre_roll": "1s", "line middle": {"points": "0.5,0 0.5,1"}}
SECRETS = ("hunter2pass", "token4path")


def walker(size, **options):
    return clips.walker(size=size, **{**WALK, **options})


def finished_clip(daemon, camera, **query):
    event = daemon.wait_event(ended=True, camera=camera, type="motion", **query)
    time.sleep(max(0, event["end_time"] + 4.5 - time.time()))
    return daemon.get(f"events/{event['id']}/clip.mp4").body


@pytest.fixture(scope="module")
def mended():
    return threading.Event()


@pytest.fixture(scope="module")
def daemon(module_start_daemon, module_start_rtsp_server, mended):
    def die_during_the_walk(viewer):
        if viewer.number == 0:
            viewer.stream(count=45)
        elif mended.is_set():
            viewer.stream()

    server = module_start_rtsp_server(
        {"small": walker(SMALL), "large": walker(LARGE)}, login=("admin", SECRETS[0])
    )
    small = server.url("small").replace("://", f"://admin:{SECRETS[0]}@")
    dying = FaultyCamera(walker(LARGE), die_during_the_walk)
    cameras = {
        "real": {"url": small, "record_url": server.url("large")},
        "dying": {"url": walker(SMALL), "record_url": dying.url()},
        "mistyped": {"url": small, "record_url": small.replace("small", SECRETS[1])},
    }
    yield module_start_daemon(
        {name: {**keys, **RULES} for name, keys in cameras.items()},
        {"daemon": {"log_level": "debug"}},
    )
    dying.close()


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
    assert "path for record_url" in status["record_stream"]["error"]
    problems, metrics = daemon.get("status").body.decode(), daemon.get("/metrics").body.decode()
    assert "record_url fails, so clips come from url, for 2 of" in problems
    assert 'vigil_camera_record_up{camera="mistyped"} 0' in metrics
    assert 'vigil_camera_record_up{camera="real"} 1' in metrics
    check = daemon.check("--probe")
    assert check.returncode == 1
    assert "real: record_url: h264, 640x360" in check.stdout
    assert "mistyped: record_url fails, so clips will come from url" in check.stderr
    said = str([status, problems, metrics, check.stdout, check.stderr, daemon.log()])
    assert not [secret for secret in SECRETS if secret in said]


def test_url_stands_in_for_the_whole_event_and_record_url_comes_back(daemon, mended):
    first = daemon.events(camera="dying", type="motion", order="oldest")[0]
    clip = finished_clip(daemon, "dying", before_id=first["id"] + 1)
    figure = evidence.figure_in_clip(clip)
    assert evidence.size_of_clip(clip) == SMALL
    assert (figure[0], sum(figure) >= 26, figure[-1]) == (False, True, False)

    mended.set()
    host.wait_until(lambda: daemon.camera("dying")["clips_from"] == "record_url", "its return")
