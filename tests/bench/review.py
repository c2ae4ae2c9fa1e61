"""Times previews, verdicts, locks, deletion and exports over HTTP, on a busy camera's week.

    PYTHONPATH=tests /usr/bin/python3 tests/bench/review.py [--folder KEPT_BETWEEN_RUNS]

Somebody walks past every 12 s, day and night. Fails when a preview takes a second.
"""

import argparse
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from history import DAY_S, cell, fill
from rig import evidence, host
from rig.daemon import Daemon

EVENTS, RUNS = 150_000, 9
PREVIEW_LIMIT_MS = 1000
CAMERA = "cameras/cam0"
PREVIEWS = {
    "line": {"kind": "line", "points": [[0.5, 0], [0.5, 1]]},
    "zone": {
        "kind": "zone",
        "points": [[0.3, 0.3], [0.7, 0.3], [0.7, 1], [0.3, 1]],
        "enter": True,
        "schedule": "18:00-07:00",
    },
    "ignored area": {"kind": "ignore", "points": [[0, 0], [1, 0], [1, 0.7], [0, 0.7]]},
}
RULES = {
    "zone door": {"points": "0.33,0 0.67,0 0.67,1 0.33,1"},
    "line middle": {"points": "0.5,0 0.5,1"},
}
FILES, FILE_S = 66, 30
ENCODE = (
    f"ffmpeg -v error -f lavfi -i testsrc2=s=1920x1080:r=10:d={FILE_S} -threads 1 -c:v libx264 "
    "-preset ultrafast -g 50 -b:v 4M -maxrate 4M -bufsize 4M -x264-params nal-hrd=cbr "
    "-movflags empty_moov+default_base_moof -frag_duration 1000000 -video_track_timescale 90000 "
    "-f mp4 -"
)
Request = tuple[str, str, object]


def add_video_and_rejections(storage: Path, start: int) -> None:
    """A gigabyte of video from `start` on, and as many rejected candidates as are kept."""
    folder = storage / "clips/cam0"
    if folder.exists():
        return
    folder.mkdir(parents=True)
    video = subprocess.run(ENCODE.split(), check=True, stdout=subprocess.PIPE).stdout
    with closing(sqlite3.connect(storage / "vigil.db")) as database, database:
        (clock,) = database.execute("SELECT clock FROM state").fetchone()
        for offset in range(0, FILES * FILE_S, FILE_S):
            name = time.strftime("%Y%m%dT%H%M%S.000Z.mp4", time.gmtime(start + offset))
            (folder / name).write_bytes(video)
            # Before those of the events, whose deletion must leave them.
            row = [name, clock - DAY_S + offset, clock - DAY_S + offset + FILE_S, len(video)]
            database.execute("INSERT INTO segments VALUES('cam0', ?, ?, ?, ?, 0)", row)
        database.executemany(
            "INSERT INTO rejections VALUES('cam0', ?1 / 60, ?2, ?1, ?1, ?1, 0, 0, 0.1, 0.1,"
            " 'brief', ?3)",
            ((start - 10 * index, index % 6, clock) for index in range(10_000)),
        )


def measure(daemon: Daemon, label: str, requests: Iterable[Request]) -> float:
    """Prints a row, and returns its slowest time."""
    times, before_s = [], host.cpu_s(daemon.process.pid)
    for method, path, body in requests:
        started = time.perf_counter()
        reply = daemon.request(method, path, body)
        times.append(1000 * (time.perf_counter() - started))
        assert reply.status < 300, reply.body
        assert "preview" not in path or not reply.json()["caveats"]
    cpu_ms = 1000 * (host.cpu_s(daemon.process.pid) - before_s) / len(times)
    print(f"| {label} | {cell(times)} | {cpu_ms:.0f} |", flush=True)
    return max(times)


def measure_all(daemon: Daemon, end: float, video_start: int) -> bool:
    def get(label: str, path: str) -> None:
        measure(daemon, label, [("GET", path, None)] * RUNS)

    print(f"median / slowest of {RUNS}, in ms\n\n| Request | Time | CPU |\n|---|---|---|")
    week, slowest = f"since={end - 7 * DAY_S}&until={end}", 0.0
    for name, rule in PREVIEWS.items():
        for length, period in ("an hour", f"since={end - 3600}&until={end}"), ("a week", week):
            requests = [("POST", f"{CAMERA}/preview?{period}", rule)] * RUNS
            slowest = max(slowest, measure(daemon, f"preview, {name}, {length}", requests))

    ids = [item["id"] for item in daemon.get("incidents?limit=1000").json()["incidents"]]
    get("100 incidents", "incidents")
    get("1,000 incidents", "incidents?limit=1000")
    get("a week's timeline of incidents", f"incidents/summary?{week}")
    get("a week's timeline of events", f"events/summary?{week}")
    get("an incident with its paths", f"incidents/{ids[1]}")
    for name, change in ("marking", {"verdict": "false"}), ("locking", {"locked": True}):
        measure(daemon, f"{name} one", [("PUT", f"incidents/{id}", change) for id in ids[:RUNS]])
        many = {"incidents": ids, **change}
        measure(daemon, f"{name} 1,000", [("PUT", "incidents", many)] * RUNS)
    daemon.request("PUT", "incidents", {"incidents": ids, "locked": False})
    get("suggestions from 200 incidents", f"{CAMERA}/suggestions?{week}")
    measure(daemon, "deleting one", [("DELETE", f"incidents/{id}", None) for id in ids[-RUNS:]])

    get("rejected, 10 minutes", f"{CAMERA}/rejected?since={video_start - 600}")
    get("rejected, 1,000 of 10,000", f"{CAMERA}/rejected?{week}&limit=1000")
    get("recorded 1080p keyframe", f"{CAMERA}/recorded.jpg?time={video_start + 5}&width=320")
    get("and 49 frames on", f"{CAMERA}/recorded.jpg?time={video_start + 9.9}&width=320")
    for length_s in (FILE_S, FILES * FILE_S):
        path = f"{CAMERA}/export.json?since={video_start}&until={video_start + length_s}"
        manifest = daemon.get(path).json()
        get(f"manifest of {manifest['bytes'] / 1e6:.0f} MB", path)
        get("its video", manifest["video"])
    return slowest < PREVIEW_LIMIT_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        camera = {"url": evidence.busy_camera()["url"], "enabled": "off", **RULES}
        daemon = Daemon(options.folder or Path(scratch), {"cam0": camera})
        end = fill(daemon.storage, EVENTS, cameras=1, days=7)
        video_start = round(end) - 3600
        add_video_and_rejections(daemon.storage, video_start)
        daemon.start()
        try:
            return 0 if measure_all(daemon, end, video_start) else 1
        finally:
            daemon.stop()


if __name__ == "__main__":
    sys.exit(main())
