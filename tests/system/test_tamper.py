"""Tampering, `POST /reset` and the counts of rejected candidates, through the running daemon."""

import cv2
import numpy as np
import pytest
from rig import clips, host
from rig.api import refusal

SIZE, FPS = (320, 240), 5
ONSET_S = 4
SHIFT = (32, -12)


def paved(*times_s):
    """clips.walking() with edges sharp enough to lose."""
    stones = np.random.RandomState(4).randint(0, 30, (30, 40, 1)).repeat(3, 2).astype("u1")
    stones = cv2.resize(stones, SIZE, interpolation=cv2.INTER_NEAREST)
    return [cv2.add(frame, stones) for frame in clips.walking(SIZE, FPS, *times_s)]


def spoiled(kind, seconds):
    """The empty scene, then the trouble. In a moved view somebody crosses every eight seconds."""
    yield from paved(ONSET_S, 0, 0)
    lap = paved(3, 4 * (kind == "moved"), 1)
    for index in range(seconds * FPS):
        frame = lap[index % len(lap)]
        if kind == "moved":
            yield np.roll(frame, SHIFT, axis=(1, 0))
        elif kind == "defocused":
            yield cv2.GaussianBlur(frame, (0, 0), 4)
        else:
            yield np.full_like(frame, 12)


def insect():
    for index, frame in enumerate(paved(4, 0, 0)):
        yield cv2.circle(frame, (100, 80), 8, (20, 20, 20), -1) if index == 15 else frame


def still(size):
    yield from [clips.backdrop(size)] * (2 * FPS)


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    return module_start_daemon(
        {
            "covered": clips.encoded(spoiled, "covered", 6, fps=FPS),
            "defocused": clips.encoded(spoiled, "defocused", 6, fps=FPS),
            "moved": {"url": clips.encoded(spoiled, "moved", 120, fps=FPS), "event_hold": "1s"},
            "frozen": clips.encoded(still, (160, 120), fps=FPS, keyframe_s=2),
            "insect": clips.encoded(insect, fps=FPS),
        }
    )


@pytest.mark.parametrize("kind", ["covered", "defocused"])
def test_tampering_ends_when_the_view_returns(daemon, kind):
    daemon.wait_event(camera=kind, type="tamper", ended=True)
    events = daemon.events(camera=kind)
    assert {(event["type"], event["detail"].get("kind")) for event in events} == {("tamper", kind)}


def test_a_moved_view_is_watched_until_a_reset_accepts_it(daemon):
    moved = daemon.wait_event(camera="moved", type="tamper")
    assert moved["detail"]["kind"] == "moved"
    assert moved["detail"]["shift"] == pytest.approx(np.divide(SHIFT, SIZE), abs=0.01)
    daemon.wait_event(camera="moved", type="motion", ended=True)
    assert daemon.get(f"events/{moved['id']}").json()["end_time"] is None

    assert daemon.request("POST", "cameras/moved/reset").status < 300
    accepted = daemon.wait_event(camera="moved", type="tamper", ended=True)
    daemon.wait_frames("moved", 5 * FPS)
    host.wait_until(
        lambda: any(
            event["start_time"] > accepted["end_time"]
            for event in daemon.events(camera="moved", type="motion")
        ),
        "motion after the reset",
    )
    assert [event["id"] for event in daemon.events(camera="moved", type="tamper")] == [moved["id"]]


def test_what_is_turned_down_is_counted(daemon):
    host.wait_until(lambda: daemon.camera("insect")["rejections"]["brief"] >= 2, "two insects")
    counts = daemon.camera("insect")["rejections"]
    assert set(counts) == {"light", "brief", "incoherent", "sway", "shake", "small", "damaged"}
    assert counts["damaged"] == counts["shake"] == 0
    kept = host.wait_until(
        lambda: daemon.get("cameras/insect/rejected").json()["rejected"], "one to be kept"
    )
    assert "brief" in {candidate["reason"] for candidate in kept}
    assert all(each["start_time"] <= each["time"] <= each["end_time"] for each in kept)


def test_a_picture_that_repeats_for_a_minute_is_frozen(daemon):
    [frozen] = host.wait_until(
        lambda: daemon.events(camera="frozen"), "an event", timeout_s=60 + host.PATIENCE_S
    )
    assert (frozen["type"], frozen["detail"], frozen["end_time"]) == (
        "tamper",
        {"kind": "frozen"},
        None,
    )
    assert daemon.events(camera="insect") == []
    daemon.request("POST", "cameras/frozen/reset")
    daemon.wait_event(camera="frozen", ended=True)


def test_a_camera_that_never_connected_cannot_be_reset(start_daemon):
    daemon = start_daemon({"gate": {"url": f"rtsp://127.0.0.1:{host.free_port()}/none"}})
    assert "gate" in refusal(daemon.request("POST", "cameras/gate/reset"), 503)
    assert daemon.audit() == []
