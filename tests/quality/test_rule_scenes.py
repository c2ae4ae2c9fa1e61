"""Rules on generated scenes, through the whole pipeline of `vigil analyze`."""

import subprocess
from collections.abc import Iterator

import cv2
import numpy as np
import pytest
from analysis import analyze
from rig import clips

FPS, WIDTH, HEIGHT, FLOOR = 10, 320, 240, 200
HALL = """
[zone hall]
points = 0.2,0.5 0.8,0.5 0.8,1 0.2,1
motion = off
loiter = 8s
object_left = 6s
object_removed = 3s
"""


def patterned(seed: int, size: tuple[int, int], colour: tuple[int, int, int]) -> np.ndarray:
    coarse = np.random.RandomState(seed).uniform(-40, 40, (size[1] // 5, size[0] // 5))
    return np.clip(cv2.resize(coarse, size)[..., None] + colour, 0, 255)


def paste(frame: np.ndarray, sprite: np.ndarray, x: float, bottom: int) -> None:
    height, width = sprite.shape[:2]
    left = round(x * WIDTH - width / 2)
    start, end = max(left, 0), min(left + width, WIDTH)
    if start < end:
        frame[bottom - height : bottom, start:end] = sprite[:, start - left : end - left]


def acting(walk: dict[float, float], carry: dict[float, float]) -> Iterator[np.ndarray]:
    """A person and a bag, each moving between places given as {second: x}."""
    person, bag = patterned(1, (28, 84), (50, 45, 120)), patterned(2, (22, 24), (170, 70, 40))
    scene, noise = clips.backdrop(), np.random.RandomState(3)
    for index in range(round(max(walk) * FPS)):
        frame = scene.copy()
        for sprite, places in ((bag, carry), (person, walk)):
            paste(frame, sprite, np.interp(index / FPS, [*places], [*places.values()]), FLOOR)
        yield cv2.add(frame, noise.randint(0, 6, (HEIGHT, WIDTH, 1), "u1").repeat(3, 2))


@pytest.fixture
def events(tmp_path):
    """The events of `rules`, in order; those of the whole picture are left out."""

    def run(rules, walk, carry=None):
        (tmp_path / "rules.conf").write_text(rules)
        clip = clips.encoded(acting, walk, carry or {0: -1}, fps=FPS)
        found = analyze(clip, ["--camera", tmp_path / "rules.conf"]).events
        return sorted((e for e in found if e["rule"]), key=lambda event: event["start_time"])

    return run


def test_a_bag_is_left_and_then_taken(events):
    walk = {3: -0.1, 6: 0.57, 6.5: 0.57, 9: 1.2, 19: 1.2, 21.5: 0.57, 22: 0.57, 25: -0.1, 32: -0.1}
    carry = {3: -0.17, 6: 0.5, 22: 0.5, 25: -0.17}
    left, removed = found = events(HALL, walk, carry)
    assert (left["type"], removed["type"]) == ("object_left", "object_removed")
    assert 12 <= left["start_time"] <= 15
    assert 25 <= removed["start_time"] <= 28
    for event in found:
        assert event["box"] == pytest.approx([0.465, 0.733, 0.07, 0.1], abs=0.03)


def test_somebody_who_stands_still_only_loiters(events):
    (loiter,) = events(HALL, {3: -0.1, 6: 0.5, 36: 0.5, 39: 1.1, 46: 1.1})
    assert loiter["type"] == "loiter"
    assert loiter["start_time"] == pytest.approx(4.5 + 8, abs=1)
    assert loiter["end_time"] == pytest.approx(37.5, abs=1)


@pytest.mark.parametrize("lost", [45, 52, 58])
def test_a_lost_frame_leaves_nothing_behind(tmp_path, lost):
    walk = {3: -0.1, 6: 0.57, 9: 1.2, 23: 1.2}
    clip = clips.encoded(acting, walk, {0: -1}, fps=FPS, keyframe_s=20)
    lossy = ["-c", "copy", "-bsf:v", f"noise=amount=0:drop=eq(n\\,{lost})", tmp_path / "lossy.mkv"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, *lossy], check=True)
    (tmp_path / "rules.conf").write_text(HALL)
    found = analyze(tmp_path / "lossy.mkv", ["--camera", tmp_path / "rules.conf"]).events
    assert [event["type"] for event in found] == ["motion"]


def test_lines_directions_and_ignored_areas(events):
    dither = {5 + step / 2: 0.5 + (-1) ** step * 0.02 for step in range(8)}
    walk = {2: -0.1, **dither, 11: 0.85, 15: -0.1, 16: -0.1}
    rules = """
        [line middle]
        points = 0.5,1 0.5,0
        [zone wrong_way]
        points = 0,0 0.4,0 0.4,1 0,1
        direction = left
    """
    found = events(rules, walk)
    assert [(event["rule"], event["detail"].get("direction")) for event in found] == [
        ("middle", "left_to_right"),
        ("middle", "right_to_left"),
        ("wrong_way", None),
    ]
    assert events(rules + "[ignore floor]\npoints = 0,0.4 1,0.4 1,1 0,1", walk) == []


@pytest.mark.parametrize(
    ("area", "is_silent"),
    [
        ("0,0.7 1,0.7 1,0.9 0,0.9", True),  # a road, with head and body above it
        ("0,0.6 1,0.78 1,1 0,1", True),  # it slopes
        ("0,0.88 1,0.88 1,1 0,1", False),  # the person walks on the lawn beside it
        ("0,0.3 1,0.3 1,0.65 0,0.65", False),  # or in front of it
    ],
)
def test_whoever_stands_in_an_ignored_area_raises_nothing(tmp_path, area, is_silent):
    rules = "[line middle]\npoints = 0.5,1 0.5,0\n[zone all]\npoints = 0,0 1,0 1,1 0,1\nenter = on"
    (tmp_path / "rules.conf").write_text(f"{rules}\n[ignore road]\npoints = {area}")
    clip = clips.encoded(acting, {2: -0.1, 7: 1.1, 8: 1.1}, {0: -1}, fps=FPS)
    found = analyze(clip, ["--camera", tmp_path / "rules.conf"]).events
    expected = [] if is_silent else ["enter", "line", "motion", "motion"]
    assert sorted(event["type"] for event in found) == expected
