"""Times reports, the audit log, limited tokens and `vigil token` on a small and a large site.

    PYTHONPATH=tests /usr/bin/python3 tests/bench/staff.py [--folder KEPT_BETWEEN_RUNS]

Fails when a week's counts take 1 s or more, or differ from the events.
"""

import argparse
import csv
import hashlib
import io
import json
import resource
import sqlite3
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from history import DAY_S, fill
from rig import clips
from rig.api import bearer
from rig.daemon import Daemon


@dataclass
class Site:
    cameras: int
    events: int
    tokens: int
    audit_entries: int


SITES = {"Small": Site(4, 3000, 3, 300), "Large": Site(300, 1_000_000, 990, 300_000)}
LIMIT_S = 1
RUNS = 7
SERIES = ("camera", "rule", "type", "direction", "class")
# Whose token asks, and what.
QUERIES = {
    "A week's counts by the hour, CSV": ("all", "counts?format=csv&{week}"),
    "The same by the day": ("all", "counts?format=csv&step=1d&{week}"),
    "The same by the hour, JSON": ("all", "counts?{week}"),
    "The same as CSV, for half the cameras by tag": ("half", "counts?format=csv&{week}"),
    "A week's events, CSV": ("all", "events?format=csv&{week}"),
    "The same, for half the cameras by tag": ("half", "events?format=csv&{week}"),
    "100 events, for a token with half the cameras": ("half", "events"),
    "100 events, for a token with one camera": ("one", "events"),
    "100 incidents, for a token with half the cameras": ("half", "incidents"),
    "`/cameras`, for a token with half the cameras": ("half", "cameras"),
    "`/session`, for a named token": ("one", "session"),
    "100 audit entries": ("all", "audit"),
    "The same, for a token with one camera": ("one", "audit"),
    "A search of the audit log that finds nothing": ("all", "audit?user=nobody"),
}
LIMITS = {"all": [], "half": ["--cameras", "tag:even"], "one": ["--cameras", "cam1"]}


def write_tokens(daemon: Daemon, count: int) -> None:
    tokens = {
        f"user{i}": {"role": "viewer", "sha256": hashlib.sha256(b"%d" % i).hexdigest()}
        for i in range(count)
    }
    (daemon.folder / "tokens.json").write_text(json.dumps(tokens))


def write_audit(daemon: Daemon, site: Site, end: int) -> None:
    actions = ("incident.mark", "incident.lock", "camera.export")
    entries = (
        (end - site.audit_entries + i, actions[i % 3], i // 3 + 1, f"user{i % 50}", f"cam{camera}")
        for i in range(site.audit_entries)
        for camera in [i % site.cameras]
    )
    with closing(sqlite3.connect(daemon.storage / "vigil.db")) as database, database:
        database.execute("DELETE FROM audit")
        database.executemany(
            "INSERT INTO audit(time, action, number, user, camera, via, address, subject, before,"
            " after) VALUES(?, ?, ?, ?, ?, 'token', '10.0.0.31', 'incident 1', ?6, ?6)",
            ((*entry, '{"verdict":"false","note":"a spider on the lens"}') for entry in entries),
        )


def rows(body: bytes) -> csv.DictReader:
    return csv.DictReader(io.StringIO(body.decode("utf-8-sig"), newline=""))


def totals_agree(daemon: Daemon, week: str, since: int) -> bool:
    counted: Counter[tuple[str, ...]] = Counter()
    sheet = daemon.get(f"counts?format=csv&{week}").body
    for row in rows(sheet):
        counted[tuple(row[key] for key in SERIES)] += int(row["count"])
    listed = Counter(
        tuple(row[key] for key in SERIES)
        for row in rows(daemon.get(f"events?format=csv&{week}").body)
        if datetime.fromisoformat(row["start"]).timestamp() >= since
    )
    with closing(sqlite3.connect(daemon.storage / "vigil.db")) as database:
        (stored,) = database.execute(
            "SELECT count(*) FROM events WHERE start_time >= ? AND start_time < ?",
            (since, since + 7 * DAY_S),
        ).fetchone()
    print(
        f"{counted.total()} counted in {len(counted)} series and {len(sheet) / 1e6:.1f} MB;"
        f" {listed.total()} listed, {stored} stored"
    )
    return counted == listed and counted.total() == stored > 0


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def daemon_cpu_s(daemon: Daemon) -> float:
    """By the clock that clock_getcpuclockid(3) gives, since /proc counts in 10 ms."""
    return time.clock_gettime(~daemon.process.pid << 3 | 2)


def elapsed_s(action: Callable[[], object], clock: Callable[[], float]) -> float:
    started = clock()
    action()
    return clock() - started


def time_commands(daemon: Daemon, times: dict[str, list[float]]) -> None:
    def run(*words: str) -> None:
        daemon.token_command(*words).check_returncode()

    add = ("add", "ann", "--role", "viewer", "--cameras", "tag:even")
    for words in [add, ("list",), ("remove", "ann")] * RUNS:
        cpu_s = elapsed_s(partial(run, *words), children_cpu_s)
        times[f"`vigil token {words[0]}`"].append(cpu_s)


def measure(folder: Path, site: Site) -> tuple[dict[str, list[float]], bool]:
    camera = {"url": clips.quiet(), "enabled": "off"}
    cameras = {f"cam{i}": camera | {"tags": ("even", "odd")[i % 2]} for i in range(site.cameras)}
    daemon = Daemon(folder, cameras)
    end = int(fill(daemon.storage, site.events, site.cameras))
    write_audit(daemon, site, end)
    write_tokens(daemon, site.tokens)
    tokens = {name: daemon.add_token(name, "admin", *limit) for name, limit in LIMITS.items()}
    since = end - 7 * DAY_S
    week = f"since={since}&until={end}&time_zone=Europe/Berlin"
    times = defaultdict(list)
    daemon.start()
    try:
        daemon.cameras()  # waits for the start
        for label, (name, query) in QUERIES.items():
            ask = partial(daemon.get, query.format(week=week), **bearer(tokens[name]))
            times[label] = [elapsed_s(ask, partial(daemon_cpu_s, daemon)) for _ in range(RUNS)]
        time_commands(daemon, times)
        download = partial(daemon.get, f"counts?format=csv&{week}")
        waits = [elapsed_s(download, time.perf_counter) for _ in range(RUNS)]
        times["A week's counts by the hour, CSV: wall time at the client"] = waits
        return times, totals_agree(daemon, week, since) and max(waits) < LIMIT_S
    finally:
        daemon.stop()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        results = [measure(folder / name, site) for name, site in SITES.items()]
    print(
        f"\nmedian / slowest of {RUNS}, in ms of CPU time\n\n| |",
        " | ".join(SITES),
        "|\n|---|---|---|",
    )
    for label in results[0][0]:
        runs = [times[label] for times, _ in results]
        cells = [f"{1000 * statistics.median(each):.1f} / {1000 * max(each):.1f}" for each in runs]
        print("|", " | ".join([label, *cells]), "|")
    return 0 if all(passed for _, passed in results) else 1


if __name__ == "__main__":
    sys.exit(main())
