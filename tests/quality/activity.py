#!/usr/bin/python3
"""Compare the events of `decode = on_activity` with those of `always`.

Each VIDEO is encoded at a variable and at a constant bit rate, with a keyframe every 1, 2 and 4 s,
and each encoding is analysed in both modes. A motion or tamper event of `always` is found when
`on_activity` has one of that type and kind that starts within 0.5 s of it, and is announced at most
one keyframe interval plus 1 s later. An event that overlaps none of `always` is a false alarm. One
that begins in the middle of an event of `always` splits it, and is only listed.
Exits with 1 when under 99% are found, or on a false alarm.
"""

import argparse
import itertools
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from analysis import host

RATES, INTERVALS_S = ("variable", "constant"), (1, 2, 4)
BITS_PER_PIXEL_SECOND = 2  # 4 Mbit/s at 1080p
# The soonest that `always` announces a tamper event, which is dated from when the trouble began.
BACKDATED_S = {"covered": 3, "defocused": 3, "moved": 3, "frozen": 60}


def encoder(video: Path, rate: str, interval_s: int) -> list[str]:
    """FFmpeg's options for one output."""
    probe = "ffprobe -v error -select_streams v:0 -show_entries stream=width,height -of json"
    size = json.loads(subprocess.check_output([*probe.split(), video]))["streams"][0]
    bits = BITS_PER_PIXEL_SECOND * size["width"] * size["height"]
    control = {
        "variable": "-crf 26",
        "constant": f"-b:v {bits} -minrate {bits} -maxrate {bits} -bufsize {bits} -nal-hrd cbr",
    }
    return f"""-c:v libx264 -preset ultrafast -threads 1 -pix_fmt yuv420p {control[rate]}
        -g 9999 -force_key_frames expr:gte(t,n_forced*{interval_s}) -f matroska""".split()


def encodings(video: Path, cache: Path) -> dict[tuple[str, int], Path]:
    paths = {
        (rate, interval): cache / f"{video.parent.name}-{video.stem}-{rate}-{interval}s.mkv"
        for rate, interval in itertools.product(RATES, INTERVALS_S)
    }
    if all(path.exists() for path in paths.values()):
        return paths
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-threads", "1", "-i", video]
    for (rate, interval), path in paths.items():
        command += encoder(video, rate, interval)
        command.append(path.with_suffix(".part"))
    subprocess.run(command, check=True)
    for path in paths.values():
        path.with_suffix(".part").rename(path)
    return paths


def alarms(video: Path, mode: str) -> tuple[list[dict], str]:
    """The motion and tamper events, and what was said beside them."""
    command = [host.VIGIL, "analyze", video, "--set", f"decode={mode}"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    events = map(json.loads, done.stdout.splitlines())
    return [event for event in events if event["type"] in ("motion", "tamper")], done.stderr


def frames_decoded(summary: str) -> tuple[int, int]:
    """How many were, and of how many."""
    decoded, frames = re.search(r"decoded (\d+) of (\d+)", summary).groups()
    return int(decoded), int(frames)


def overlapping(event: dict, others: list[dict]) -> list[dict]:
    return [
        other
        for other in others
        if (other["type"], other["detail"].get("kind"))
        == (event["type"], event["detail"].get("kind"))
        and other["start_time"] <= event["end_time"] + 0.5
        and event["start_time"] <= other["end_time"] + 0.5
    ]


def shift_s(event: dict, others: list[dict]) -> float | None:
    """From the start of `event` to the nearest start among those that overlap it."""
    shifts = [other["start_time"] - event["start_time"] for other in overlapping(event, others)]
    return round(min(shifts, key=abs), 3) if shifts else None


def fault(event: dict, found: list[dict], interval_s: float) -> str | None:
    """Why `event` does not count as found, if it does not."""
    shift = shift_s(event, found)
    if shift is None:
        return "not found"
    if abs(shift) > 0.5:
        return f"starts {shift:+.2f} s"
    announced_s = min(
        other["start_time"] + other["delay"]
        for other in overlapping(event, found)
        if abs(shift_s(event, [other])) <= 0.5
    )
    late_s = announced_s - event["start_time"] - BACKDATED_S.get(event["detail"].get("kind"), 0)
    return f"announced {late_s:.2f} s later" if late_s > interval_s + 1 else None


def compare(video: Path, interval_s: float) -> Counter:
    expected, _ = alarms(video, "always")
    found, summary = alarms(video, "on_activity")
    decoded, frames = frames_decoded(summary)
    counts = Counter(events=len(expected), decoded=decoded, frames=frames)
    problems = [(event, fault(event, found, interval_s), "missed") for event in expected]
    for event in found:
        shift = shift_s(event, expected)
        if shift is None:
            problems.append((event, "false alarm", "false"))
        elif abs(shift) > 0.5:
            problems.append((event, "splits an event of always", "split"))
    for event, problem, kind in problems:
        if problem:
            counts[kind] += 1
            print(f"{video.name}: {event['type']} at {event['start_time']:.1f} s: {problem}")
    return counts


def describe(counts: Counter) -> str:
    return (
        f"{counts['events'] - counts['missed']} of {counts['events']} found, "
        f"{counts['false']} false, {counts['split']} split, "
        f"{counts['decoded'] / counts['frames']:.0%} of the frames decoded"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("videos", type=Path, nargs="+", metavar="VIDEO")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the encodings")
    parser.add_argument("--encode-only", action="store_true")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    args.cache.mkdir(parents=True, exist_ok=True)
    totals = {kind: Counter() for kind in itertools.product(RATES, INTERVALS_S)}
    for video in args.videos:
        paths, counts = encodings(video, args.cache), Counter()
        if args.encode_only:
            continue
        for kind, path in paths.items():
            compared = compare(path, kind[1])
            totals[kind] += compared
            counts += compared
        print(f"  {video}: {describe(counts)}")
    if args.encode_only:
        return
    for (rate, interval), counts in totals.items():
        print(f"{rate} bit rate, keyframes every {interval} s: {describe(counts)}")
    total = sum(totals.values(), Counter())
    print(f"all: {describe(total)}")
    sys.exit(total["missed"] > total["events"] / 100 or total["false"] > 0)


if __name__ == "__main__":
    main()
