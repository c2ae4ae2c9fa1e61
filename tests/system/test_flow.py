"""Dense flow through the running daemon: pictures on request, and wrong-way movement in a crowd."""

import cv2
import numpy as np
import pytest
from rig import clips, host

WIDTH, HEIGHT, FPS = 320, 240, 10
STEP = 5  # pixels a frame: a walking pace, and everybody is back in place when the clip loops
AREA = "0,0.2 1,0.2 1,1 0,1"


def crowding(against):
    """Twelve people who overlap and walk to the right; with `against`, one who walks left."""
    random = np.random.default_rng(1)
    people = [
        (80 * column + 27 * row, 60 + 50 * row + random.integers(8), STEP)
        for row in range(3)
        for column in range(4)
    ] + [(0, 100, -STEP)] * against
    clothes = [
        cv2.resize(random.integers(0, 160, (10, 5, 3), "u1"), (30, 66), interpolation=2)
        for _ in people
    ]
    for index in range(WIDTH // STEP):
        frame = clips.backdrop((WIDTH, HEIGHT))
        for (x, y, step), figure in zip(people, clothes, strict=True):
            frame[y : y + 66, (x + step * index + np.arange(30)) % WIDTH] = figure
        yield cv2.add(frame, random.integers(0, 5, frame.shape, "u1"))


@pytest.fixture
def lone_daemon(start_daemon):
    """A field spans one step only while no frame is dropped, so its tests come before the load."""
    return start_daemon({"orderly": clips.encoded(crowding, False, fps=FPS)})


def test_the_field_and_its_picture(lone_daemon):
    daemon = lone_daemon
    daemon.wait_frames("orderly", 2)

    def crowd_moves_one_step():
        body = daemon.get("cameras/orderly/flow.flo").body
        assert body[:12] == b"PIEH" + np.array([WIDTH, HEIGHT], "<i4").tobytes()
        field = np.frombuffer(body[12:], "<f4").reshape(HEIGHT, WIDTH, 2)
        stepping = np.linalg.norm(field - (STEP, 0), axis=2) < 0.5
        return stepping[60:230].mean() > 0.25 and abs(field[:25]).mean() < 0.3

    host.wait_until(crowd_moves_one_step, "a field of one frame's step")
    picture = daemon.get("cameras/orderly/flow.png").image()
    assert picture.shape == (HEIGHT, WIDTH, 3)
    assert np.mean((picture[..., 2] > 240) & (picture[..., 1] < 128)) > 0.15
    assert np.median(picture[:25]) > 240


def test_a_narrower_field_counts_its_own_pixels(lone_daemon):
    daemon = lone_daemon
    daemon.wait_frames("orderly", 2)
    width, height = WIDTH // 2, HEIGHT // 2

    def crowd_moves_half_a_step():
        body = daemon.get(f"cameras/orderly/flow.flo?width={width}").body
        field = np.frombuffer(body[12:], "<f4").reshape(height, width, 2)
        return (np.linalg.norm(field - (STEP / 2, 0), axis=2) < 0.3)[30:115].mean() > 0.25

    host.wait_until(crowd_moves_half_a_step, "a field of half a step")
    for asked, shape in {width: (height, width), 16: (16, 16), 8000: (HEIGHT, WIDTH)}.items():
        assert daemon.get(f"cameras/orderly/flow.png?width={asked}").image().shape[:2] == shape


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    zones = {
        f"zone {direction}": {"points": AREA, "flow": "on", "direction": direction}
        for direction in ("left", "right")
    }
    cameras = {
        name: {"url": clips.encoded(crowding, against, fps=FPS), **zones}
        for name, against in (("orderly", False), ("against", True))
    }
    return module_start_daemon(cameras | {"plain": {"url": clips.quiet()}})


def test_one_against_the_crowd_raises_the_zones_event(daemon):
    assert daemon.wait_event(camera="against", rule="left")["type"] == "motion"
    daemon.wait_event(camera="orderly", rule="right")
    daemon.wait_frames("orderly", 2 * FPS)
    assert daemon.events(camera="orderly", rule="left") == []


def test_tracks_give_each_zones_direction_and_speed(daemon):
    daemon.wait_frames("orderly", 2)

    def flows():
        """A frame at the loop's seam, or after dropped ones, may show another speed or share."""
        found = daemon.get("cameras/orderly/tracks").json()["flows"]
        at_speed = found[0]["speed"] == pytest.approx(STEP * FPS / WIDTH, rel=0.15)
        return found if at_speed and 0.2 < found[0]["moving_share"] < 0.7 else None

    left, right = host.wait_until(flows, "the crowd's speed and share")
    assert (left["zone"], right["zone"]) == ("left", "right")
    assert left["direction"] == pytest.approx(90, abs=5)
    daemon.wait_frames("plain", 2)
    assert daemon.get("cameras/plain/tracks").json()["flows"] == []
