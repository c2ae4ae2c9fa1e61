#!/usr/bin/python3
"""How much `decode = on_activity` sleeps on real footage, and whether it loses events there.

REAL has a folder for each clip, with `input.mp4` and a `meta.json` whose `motion` lists when
something moves. Clips are scaled to at most 360 rows, and encoded with a keyframe every 2 s.

  empty    Each clip without motion or tampering, looped to five minutes: the share that is decoded.
  others   Each other clip against `always`, by the rules of activity.py.
  visits   Each empty clip with drawn figures, who meet a camera that has got used to its scene:
           four walk for 5 s, and four run through between two keyframes.

Exits with 1 when the median empty clip decodes over 20%, or an event of the others is lost.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import activity
import cv2
import numpy as np
from stage import Pose, draw_figure

PARTS = ("empty", "others", "visits")
INTERVAL_S, LOOPED_S, MOST_DECODED = 2, 300, 0.2
SCALE = "scale=-2:'min(ih,360)':flags=area"
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-threads", "1"]
VISITS, VISIT_EVERY_S, VISITED_S = 4, 24, 116
# The first start and the duration in seconds; the height, and the way across in picture widths.
FIGURES = {"walkers": (32.5, 5, 0.15, (0.3, 0.6)), "runners": (20.3, 1.4, 0.3, (-0.05, 1))}


def draw_sprite(path: Path) -> Path:
    picture = draw_figure(np.zeros((200, 80, 3), np.uint8), Pose(0.2, 1, 1, 1))
    cv2.imwrite(str(path), np.dstack([picture, picture.any(axis=2) * np.uint8(255)]))
    return path


def visits_filter() -> str:
    steps = ["[0]null[scene]"]
    for first_s, length_s, height, (start, end) in FIGURES.values():
        since = f"mod(t-{first_s},{VISIT_EVERY_S})"
        steps.append(f"[1][scene]scale2ref=h=ih*{height}:w=oh*mdar[figure][scene]")
        steps.append(
            f"[scene][figure]overlay=x='W*({start}+{(end - start) / length_s}*{since})':y=0.7*H-h"
            f":enable='gte(t,{first_s})*lt({since},{length_s})'[scene]"
        )
    return ";".join(steps).removesuffix("[scene]")


def encoded(clip: Path, part: str, rate: str, cache: Path) -> Path:
    path = cache / f"{clip.name}-{part}-{rate}.mkv"
    if path.exists():
        return path
    with tempfile.TemporaryDirectory(dir=cache) as name:
        small, done = Path(name, "small.nut"), Path(name, "done")
        raw = ["-an", "-vf", SCALE, "-pix_fmt", "yuv420p", "-c:v", "rawvideo"]
        subprocess.run([*FFMPEG, "-i", clip / "input.mp4", *raw, small], check=True)
        inputs = ["-i", small] if part == "others" else ["-stream_loop", "-1", "-i", small]
        if part == "visits":
            inputs += ["-i", draw_sprite(Path(name, "figure.png"))]
            inputs += ["-filter_complex", visits_filter()]
        length = ["-t", str(VISITED_S if part == "visits" else LOOPED_S)]
        encoder = activity.encoder(small, rate, INTERVAL_S)
        subprocess.run([*FFMPEG, *inputs, *length, *encoder, done], check=True)
        done.rename(path)
    return path


def check_empty(videos: dict[str, Path]) -> bool:
    shares = []
    for name, video in videos.items():
        events, summary = activity.alarms(video, "on_activity")
        decoded, frames = activity.frames_decoded(summary)
        shares.append(decoded / frames)
        print(f"  {name}: {shares[-1]:.1%} decoded, {len(events)} events")
    print(f"empty: the median clip decodes {statistics.median(shares):.1%}")
    return statistics.median(shares) <= MOST_DECODED


def check_others(videos: dict[str, Path]) -> bool:
    total = Counter()
    for name, video in videos.items():
        counts = activity.compare(video, INTERVAL_S)
        total += counts
        print(f"  {name}: {activity.describe(counts)}")
    print(f"others: {activity.describe(total)}")
    return not total["missed"]


def visits_seen(video: Path, mode: str) -> set[tuple[str, int]]:
    events = [event for event in activity.alarms(video, mode)[0] if event["type"] == "motion"]
    return {
        (kind, visit)
        for kind, (first_s, length_s, *_) in FIGURES.items()
        for visit in range(VISITS)
        for event in events
        if event["start_time"] - length_s <= first_s + visit * VISIT_EVERY_S <= event["end_time"]
    }


def check_visits(videos: dict[str, Path]) -> bool:
    """No target: what shows only between keyframes is the stated price of sleep."""
    expected, found = Counter(), Counter()

    def describe(found: Counter, expected: Counter) -> str:
        return ", ".join(f"{found[kind]} of {expected[kind]} {kind}" for kind in FIGURES)

    for name, video in videos.items():
        always = visits_seen(video, "always")
        both = always & visits_seen(video, "on_activity")
        counts = [Counter(kind for kind, _ in seen) for seen in (both, always)]
        found, expected = found + counts[0], expected + counts[1]
        print(f"  {name}: {describe(*counts)}")
    print(f"visits: {describe(found, expected)}")
    return True


def is_empty(clip: Path) -> bool:
    labels = json.loads((clip / "meta.json").read_text())
    return not labels["motion"] and not labels.get("tamper")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("real", type=Path, metavar="REAL")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these clips")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the encodings")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rate", choices=activity.RATES, default="variable")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    args.cache.mkdir(parents=True, exist_ok=True)
    names = args.names or sorted(path.parent.name for path in args.real.glob("*/meta.json"))
    checks = {"empty": check_empty, "others": check_others, "visits": check_visits}
    met = True
    for part in args.parts:
        videos = {
            name: encoded(args.real / name, part, args.rate, args.cache)
            for name in names
            if is_empty(args.real / name) == (part != "others")
        }
        met &= not videos or checks[part](videos)
    sys.exit(not met)


if __name__ == "__main__":
    main()
