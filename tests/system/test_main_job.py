"""Cameras on a real RTSP server in; masks, backgrounds, tracks and events over HTTP out."""

import numpy as np
import pytest
from rig import clips, host

CODECS = {"gate": "h264", "yard": "hevc"}


@pytest.fixture(scope="module")
def servers(module_start_rtsp_server):
    return {
        name: module_start_rtsp_server({name: clips.walker(codec)})
        for name, codec in CODECS.items()
    }


@pytest.fixture(scope="module")
def daemon(module_start_daemon, servers):
    cameras = {name: server.url(name) for name, server in servers.items()}
    return module_start_daemon(cameras, {"camera": {"event_hold": "1s"}})


def walker_in_view(daemon, name):
    """The tracks and the mask of nearly one moment, once the figure is well inside the picture."""

    def look():
        before = daemon.get(f"cameras/{name}/tracks").json()
        if not any(0.2 < found["box"][0] < 0.7 for found in before["objects"]):
            return None
        mask = daemon.get(f"cameras/{name}/mask.png").image()
        return daemon.get(f"cameras/{name}/tracks").json()["frame"] == before["frame"] and (
            before,
            mask,
        )

    daemon.wait_frames(name)
    return host.wait_until(look, f"the walker in {name}")


@pytest.mark.parametrize("name", CODECS)
def test_a_camera_reports_what_it_is(daemon, name):
    camera = daemon.wait_frames(name, 10)
    assert (camera["width"], camera["height"], camera["codec"]) == (320, 240, CODECS[name])
    assert (camera["backend"], camera["decoder"]) == (host.BACKEND, host.DECODER)
    assert (camera["error"], camera["frames_dropped"], camera["reconnects"]) == (None, 0, 0)
    assert camera["fps"] == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize("name", CODECS)
def test_the_mask_and_the_tracks_show_the_walker(daemon, name):
    tracks, mask = walker_in_view(daemon, name)
    [walker] = tracks["objects"]
    x, y, width, height = walker["box"]
    assert (y, y + height) == pytest.approx(clips.WALKER_Y, abs=0.04)
    assert width == pytest.approx(0.1, abs=0.04)
    assert walker["velocity"] == pytest.approx([1.1 / 4, 0], abs=0.07)
    steps = [point["dx"] for point in tracks["points"] if point["object"] == walker["id"]]
    assert len(steps) >= 3
    assert np.median(steps) == pytest.approx(1.1 / 40, abs=0.004)

    assert mask.shape == (240, 320)
    assert set(np.unique(mask)) == {0, 255}
    rows, columns = np.nonzero(mask)
    assert len(rows) == pytest.approx(32 * 84, rel=0.25)
    centre = (columns.mean() / 320, rows.mean() / 240)
    assert centre == pytest.approx((x + width / 2, y + height / 2), abs=0.04)


@pytest.mark.parametrize("name", CODECS)
def test_the_walker_is_in_the_snapshot_and_not_in_the_background(daemon, name):
    def changed_share(picture):
        image = daemon.get(f"cameras/{name}/{picture}").image().astype(int)
        return np.mean(np.abs(image - clips.backdrop()).max(axis=2) > 40)

    walker_in_view(daemon, name)
    host.wait_until(lambda: 0.02 < changed_share("snapshot.jpg") < 0.05, "him in the snapshot")
    host.wait_until(lambda: changed_share("background.jpg") < 0.002, "a clean background")


@pytest.mark.parametrize("name", CODECS)
def test_a_walk_is_a_motion_event_with_a_start_and_an_end(daemon, name):
    def whole_walks():
        events = daemon.events(camera=name, type="motion")
        return [e for e in events if e["end_time"] and e["end_time"] - e["start_time"] > 3]

    event = host.wait_until(whole_walks, lambda: f"a whole walk in {daemon.events()}")[0]
    assert event["end_time"] - event["start_time"] < 6
    assert event["rule"] is None
    assert len(event["objects"]) == 1
    assert daemon.events(camera=name, type="tamper") == []


def test_a_killed_camera_goes_offline_and_comes_back(daemon, servers):
    before = daemon.wait_frames("gate")
    servers["gate"].kill()
    daemon.wait_state("gate", "offline")
    host.wait_until(lambda: "refused" in daemon.camera("gate")["error"], "the cause")
    reply = daemon.request("GET", "cameras/gate/tracks")
    assert reply.status == 503
    assert "refused the connection" in reply.json()["error"]["message"]
    outage = daemon.wait_event(ended=False, camera="gate", type="offline")
    daemon.wait_frames("yard", 3)
    status = daemon.get("status").json()
    assert status["status"] == "degraded"
    assert "no video from 1 of its cameras; gate: " in " ".join(status["problems"])

    servers["gate"].start()
    after = daemon.wait_frames("gate", 3)
    assert "no video" not in " ".join(daemon.get("status").json()["problems"])
    assert (after["error"], after["reconnects"]) == (None, before["reconnects"] + 1)
    ended = daemon.wait_event(ended=True, camera="gate", type="offline")
    assert ended["id"] == outage["id"]
    assert ended["detail"] == {"cause": outage["detail"]["cause"], "ended_by": "recovery"}


def test_events_survive_a_restart(daemon):
    daemon.wait_event(ended=True, type="motion")
    ended = [event for event in daemon.events() if event["end_time"]]
    token = daemon.token()
    daemon.stop()
    daemon.start()
    assert daemon.token() == token
    kept = {event["id"]: event for event in daemon.events()}
    for event in ended:
        for key in ("camera", "type", "start_time", "end_time", "objects", "box"):
            assert kept[event["id"]][key] == event[key]
    daemon.wait_event(type="motion", after_id=max(kept))
