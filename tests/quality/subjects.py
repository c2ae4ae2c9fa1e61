#!/usr/bin/python3
"""Measure how soon `vigil analyze` reports the figures that a false-alarm filter could lose.

Prints the seconds from a figure being fully in view to the start of its motion event.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from analysis import VTEST, analyze
from stage import Picture, Pose, Walk, draw_figure, empty_scene, record, resized, walk

RATES = (5, 10, 25)
START_S = 2.0
MAX_DELAY_S = 1.0


@dataclass(frozen=True)
class Subject:
    """Each is fully in view from START_S on; all but the runner appear out of nothing."""

    pose: Walk
    picture_height: int | None = None
    options: tuple[str, ...] = ()


def approaching(t: float) -> Pose | None:
    """From 12 m at 1.3 m/s, toward a camera at chest height: the figure only grows."""
    if t < START_S:
        return None
    height = 0.25 * 12 / (12 - 1.3 * (t - START_S))
    return Pose(0.9, 0.4 + height / 2, height, 6 * t)


SUBJECTS = {
    "slow walker": Subject(walk(START_S, 0.85, 0.6, 0.2, 0.12)),
    "runner": Subject(walk(START_S - 0.05, -0.03, 0.62, 0.25, 5.6)),
    "5% tall": Subject(walk(START_S, 0.85, 0.5, 0.05, 0.7)),
    "approaching": Subject(approaching),
    "20 px in 1080p": Subject(
        walk(START_S, 1.1, 0.5, 20 / 1080, 0.7),
        picture_height=1080,
        options=("--set", "analysis_height=1080", "--set", "sensitivity=9"),
    ),
}


def film(subject: Subject, scene: Picture, height: int, fps: int, path: Path) -> Path:
    scene = resized(scene, subject.picture_height or height, 16 / 9 if subject.options else 4 / 3)
    times = [index / fps for index in range(round((START_S + MAX_DELAY_S) * fps) + 2)]
    pictures = (draw_figure(scene.copy(), subject.pose(t)) for t in times)
    return record(path, pictures, fps)


def delay_s(subject: Subject, scene: Picture, height: int, fps: int, folder: Path) -> float | None:
    """None when there is no event, or one before the figure appears."""
    clip = film(subject, scene, height, fps, folder / "clip.mp4")
    events = analyze(clip, subject.options).of_type("motion")
    if not events or events[0]["start_time"] < START_S - 0.1:
        return None
    return events[0]["start_time"] - START_S


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", type=Path, default=VTEST, help="footage from a fixed camera")
    parser.add_argument("--height", type=int, default=432)
    args = parser.parse_args()
    late = 0
    print(f"{'':16}", *(f"{fps:3} fps" for fps in RATES))
    with tempfile.TemporaryDirectory() as folder:
        for name, subject in SUBJECTS.items():
            scene = empty_scene(args.scene)
            delays = [delay_s(subject, scene, args.height, fps, Path(folder)) for fps in RATES]
            print(f"{name:16}", *("   none" if d is None else f"{d:7.2f}" for d in delays))
            late += sum(d is None or d > MAX_DELAY_S + 1e-6 for d in delays)
    sys.exit(late > 0)


if __name__ == "__main__":
    main()
