"""The snapshot of an event shows its subject whole, and `box` says where."""

from collections.abc import Iterator

import cv2
import numpy as np
from rig import clips, host

WIDTH, HEIGHT, FPS = 320, 240, 10
VAN_WIDTH, VAN_HEIGHT = 130, 70
# Pixels a frame, where its left edge stops, and its top.
DRIVES = {
    "slow": (7, 60, 110),
    "quick": (17, 40, 110),
    "to-the-edge": (11, 0, 110),
    "along-the-bottom": (13, 90, HEIGHT - VAN_HEIGHT),
}


def van_driving_in(speed: int, last_left: int, top: int) -> Iterator[np.ndarray]:
    random = np.random.RandomState(1)
    grain = cv2.resize(random.uniform(-35, 35, (10, 18)), (VAN_WIDTH, VAN_HEIGHT))
    van = grain[..., None] + np.array([45, 40, 170])
    scene = clips.backdrop((WIDTH, HEIGHT))
    for index in range(12 * FPS):
        frame = scene.copy()
        left = min((index - 2 * FPS) * speed - VAN_WIDTH, last_left)
        if left > -VAN_WIDTH:
            frame[top : top + VAN_HEIGHT, max(left, 0) : left + VAN_WIDTH] = van[:, max(-left, 0) :]
        yield cv2.add(frame, random.randint(0, 6, frame.shape, "u1"))


def check_snapshot(daemon, camera):
    def first_ended():
        events = daemon.events(camera=camera, type="motion", order="oldest")
        return events and events[0]["end_time"] and events[0]

    event = host.wait_until(first_ended, f"the van of {camera} to stop")
    picture = daemon.get(f"events/{event['id']}/snapshot.jpg").image().astype(int)
    red = picture[..., 2] > picture[..., 1] + 70
    columns = np.flatnonzero(red.sum(axis=0) > VAN_HEIGHT / 3)
    left, _, width, _ = np.array(event["box"]) * WIDTH
    print(f"{camera}: the van is at {columns[0]}+{len(columns)}, the box at {left:.0f}+{width:.0f}")
    # The box that is drawn on the picture hides a few columns.
    assert len(columns) >= 0.9 * VAN_WIDTH
    assert abs(left - columns[0]) <= 0.1 * VAN_WIDTH
    assert abs(left + width - columns[-1]) <= 0.1 * VAN_WIDTH


def test_a_van_that_drives_in_is_shown_whole_inside_its_box(start_daemon):
    cameras = {
        name: {"url": clips.encoded(van_driving_in, *drive), "event_hold": "0.5s"}
        for name, drive in DRIVES.items()
    }
    daemon = start_daemon(cameras)
    for name in cameras:
        check_snapshot(daemon, name)
