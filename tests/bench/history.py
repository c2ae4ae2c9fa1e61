"""Times history queries over HTTP on a million events, while cameras run.

    PYTHONPATH=tests /usr/bin/python3 tests/bench/history.py [--folder KEPT_BETWEEN_RUNS]

Fails when a query's slowest run is over its limit, or a camera drops a frame.
"""

import argparse
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from rig import clips, evidence, host
from rig.daemon import Daemon

LIMIT_MS = 50
DAY_S = 86400
QUERIES = {
    "list": "events?camera={camera}&{period}",
    "list, none match": "events?camera={camera}&type=loiter&{period}",
    "region": "events?camera={camera}&region=0.8,0.85,0.1,0.1&{period}",
    # Just above every route, yet in grid cells that they touch: the worst case for the index.
    "region, near miss": "events?camera={camera}&region=0,0.13,1,0.06&{period}",
    "counts": "cameras/{camera}/counts?step=1h&{period}",
    "heat map": "cameras/{camera}/heatmap.png?{period}",
    "incidents": "incidents?camera={camera}&verdict=none&{period}",
    "timeline": "incidents/summary?camera={camera}&{period}",
}
# Of every camera, over a day.
SITE_LIMIT_MS = 100
SITE_QUERIES = {
    "100 unreviewed incidents": "incidents?verdict=none&{period}",
    "1,000 unreviewed incidents": "incidents?verdict=none&limit=1000&{period}",
    "incidents, none match": "incidents?verdict=real&{period}",
    "timeline of incidents": "incidents/summary?{period}",
    "timeline of events": "events/summary?{period}",
}


def fill(storage: Path, events: int, cameras: int, days: int = 30) -> float:
    """Returns the time at which the history ends."""
    if not storage.exists():
        started = time.monotonic()
        arguments = map(str, (storage, events, cameras, time.time(), days))
        subprocess.run([host.BUILD / "bench_history_fill", *arguments], check=True)
        print(f"wrote {events / (time.monotonic() - started):.0f} events a second")
    with closing(sqlite3.connect(storage / "vigil.db")) as database:
        (count,) = database.execute("SELECT count(*) FROM events").fetchone()
        row = database.execute("SELECT end_time FROM events WHERE id = ?", [events]).fetchone()
    print(f"{count} events in {(storage / 'vigil.db').stat().st_size / 1e6:.0f} MB")
    return row[0]


def time_query(daemon: Daemon, query: str, camera: str, end: float, days: int) -> list[float]:
    """Each run asks for another period, so that no cache of replies can answer."""
    times = []
    for run in range(15):
        until = end - run * (DAY_S + 1234 if days == 1 else 1)
        path = query.format(camera=camera, period=f"since={until - days * DAY_S}&until={until}")
        started = time.perf_counter()
        daemon.get(path)
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(0.05)
    return times


def cell(times: list[float]) -> str:
    return f"{statistics.median(times):.1f} / {max(times):.1f}"


def measure_site(daemon: Daemon, end: float) -> bool:
    print("\n| All cameras, a day | Time | CPU |\n|---|---|---|")
    quick = True
    for label, query in SITE_QUERIES.items():
        before_s = host.cpu_s(daemon.process.pid)
        times = time_query(daemon, query, "", end, 1)
        cpu_ms = 1000 * (host.cpu_s(daemon.process.pid) - before_s) / len(times)
        print(f"| {label} | {cell(times)} | {cpu_ms:.0f} |")
        quick &= max(times) < SITE_LIMIT_MS
    return quick


def measure(daemon: Daemon, end: float) -> bool:
    names = list(daemon.cameras())
    before = {name: daemon.wait_frames(name, 30) for name in names}
    columns = [(camera, days) for camera in ("cam1", "cam0") for days in (1, 30)]
    print("median / slowest of 15, in ms\n")
    print("| Query | Day | Month | Day, busy camera | Month, busy camera |\n" + "|---" * 5 + "|")
    slowest = 0.0
    for label, query in QUERIES.items():
        runs = [time_query(daemon, query, camera, end, days) for camera, days in columns]
        print("|", " | ".join([label, *map(cell, runs)]), "|")
        slowest = max(slowest, *map(max, runs))
    quick = measure_site(daemon, end) and slowest < LIMIT_MS
    after = daemon.cameras()
    analyzed, dropped = (
        sum(after[name][key] - before[name][key] for name in names)
        for key in ("frames_analyzed", "frames_dropped")
    )
    print(f"\nmeanwhile {len(names)} cameras analysed {analyzed} frames and dropped {dropped}")
    return quick and dropped == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--cameras", type=int, default=300)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    camera = evidence.busy_camera()
    large = {**camera, "url": clips.walker(size=(1280, 720))}
    with TemporaryDirectory() as scratch:
        cameras = {"cam0": large, "cam1": large, "cam2": camera, "cam3": camera}
        daemon = Daemon(options.folder or Path(scratch), cameras)
        end = fill(daemon.storage, options.events, options.cameras)
        daemon.start()
        try:
            return 0 if measure(daemon, end) else 1
        finally:
            daemon.stop()


if __name__ == "__main__":
    sys.exit(main())
