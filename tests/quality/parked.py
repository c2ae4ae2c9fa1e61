#!/usr/bin/python3
"""Check that a parked van, and a picture held under fresh noise, raise nothing for an hour.

The van drives in, stops just short of a line inside a zone, and at last backs out. Its arrival and
its departure must each raise `motion`; nothing may start in between, and it never crosses the line.
Each SCENE is footage from a fixed camera.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from analysis import VTEST, analyze
from rig import clips
from stage import Picture, empty_scene, resized

HEIGHT = 240
EMPTY_S, DRIVE_S, LOOP_S, AFTER_S = 4, 5, 20, 12
STOP_X, GROUND = 0.5, 0.8  # of the van's foot, as shares of the picture
RULES = [
    f"--set=line.gate.points={STOP_X + 0.03},1 {STOP_X + 0.03},0",
    "--set=zone.drive.points=0.15,0.5 0.8,0.5 0.8,1 0.15,1",
]
RUNS = [(2, 60), (5, 10), (10, 60), (10, 300), (25, 30)]  # frames a second, and `memory` in s


def draw_van(picture: Picture, x: float) -> Picture:
    height, width = picture.shape[:2]

    def at(across: float, up: float) -> tuple[int, int]:
        return round(x * width + across * height), round((GROUND - up) * height)

    cv2.rectangle(picture, at(-0.2, 0.22), at(0.2, 0.03), (205, 205, 200), cv2.FILLED)
    cv2.rectangle(picture, at(0.08, 0.19), at(0.18, 0.12), (60, 50, 40), cv2.FILLED)
    cv2.putText(
        picture, "VAN", at(-0.17, 0.1), cv2.FONT_HERSHEY_SIMPLEX, height / 400, (40, 40, 170), 2
    )
    for across in (-0.12, 0.12):
        cv2.circle(picture, at(across, 0.035), round(0.035 * height), (25, 25, 25), cv2.FILLED)
    return picture


def film(scene: Picture, fps: int, parked_s: float, folder: Path, van: bool = True) -> Path:
    """The parked stretch is LOOP_S of fresh noise, repeated."""
    rng = np.random.default_rng(1)

    def pictures(times: list[float], places: list[float]) -> Iterator[Picture]:
        for index in range(round(times[-1] * fps)):
            picture = scene.copy()
            if van:
                draw_van(picture, np.interp(index / fps, times, places))
            grain = 3 * rng.standard_normal((*scene.shape[:2], 1), np.float32)
            yield (picture + grain).clip(0, 255).astype(np.uint8)

    parts = {
        "arrival": ([EMPTY_S, EMPTY_S + DRIVE_S], [-0.2, STOP_X]),
        "parked": ([0, LOOP_S], [STOP_X, STOP_X]),
        "departure": ([0, DRIVE_S, AFTER_S], [STOP_X, -0.2, -0.2]),
    }
    for name, way in parts.items():
        settings = f"{clips.ENCODERS['h264']} -preset superfast -crf 24 -g {2 * fps}"
        clips.encode(pictures(*way), fps, settings, folder / f"{name}.mp4")
    names = ["arrival", *["parked"] * round(parked_s / LOOP_S), "departure"]
    (folder / "parts").write_text("".join(f"file {name}.mp4\n" for name in names))
    command = "ffmpeg -v error -y -f concat -i parts -c copy whole.mp4"
    subprocess.run(command.split(), cwd=folder, check=True)
    return folder / "whole.mp4"


def faults(scene: Picture, fps: int, memory_s: int, parked_s: int, van: bool = True) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        clip = film(resized(scene, HEIGHT), fps, parked_s, Path(folder), van)
        events = analyze(clip, [*RULES, f"--set=memory={memory_s}s"]).events
    stopped_s = EMPTY_S + DRIVE_S
    drives = [(EMPTY_S, stopped_s), (stopped_s + parked_s, stopped_s + parked_s + DRIVE_S)] * van

    def is_drive(event: dict, drive: tuple[float, float]) -> bool:
        within = drive[0] <= event["start_time"] and event["end_time"] <= drive[1] + 5
        return event["type"] == "motion" and within

    return [
        f"{event['type']} from {event['start_time']:.0f} to {event['end_time']:.0f} s"
        for event in events
        if not any(is_drive(event, drive) for drive in drives)
    ] + [
        f"no motion in {rule or 'the picture'} at {drive[0]} s"
        for drive, rule in itertools.product(drives, (None, "drive"))
        if not any(is_drive(event, drive) and event["rule"] == rule for event in events)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="*", default=[VTEST], metavar="SCENE")
    parser.add_argument("--minutes", type=int, default=60)
    args = parser.parse_args()
    wrong = 0
    runs = [(*run, van) for van in (True, False) for run in RUNS[: None if van else 3]]
    for (fps, memory_s, van), video in zip(runs, itertools.cycle(args.scenes)):
        found = faults(empty_scene(video), fps, memory_s, 60 * args.minutes, van)
        what = f"{video}, {'a van' if van else 'held'}, {fps} fps, memory {memory_s} s"
        print(f"{what}: {'; '.join(found) or 'right'}", flush=True)
        wrong += bool(found)
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
