"""A generated history with real evidence: one recorded walk, copied to many times and cameras.

It is written in the store's first format, which never changes, and the daemon migrates it.
"""

import os
import sqlite3
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import closing

import numpy as np

from rig import host
from rig.daemon import Daemon

# The walk has a motion event, one in the zone `door`, and crossings of x5, x6 and x7.
EVENTS_A_WALK = 5
WALKER, BYSTANDER = 1, 2
TIMES = ["start_time", "end_time", "video_start", "video_end", "written"]


def _add(database: sqlite3.Connection, table: str, row: Mapping[str, object]) -> int:
    marks = ", ".join("?" * len(row))
    statement = f"INSERT INTO {table}({', '.join(row)}) VALUES({marks})"
    return database.execute(statement, [*row.values()]).lastrowid


def _squeezed(samples: bytes) -> bytes:
    """A trail's boxes, pressed into the left quarter of the picture."""
    return (np.frombuffer(samples, "<u2").reshape(-1, 5) // [1, 4, 1, 4, 1]).astype("<u2").tobytes()


def write_walks(daemon: Daemon, starts: Mapping[str, Sequence[float]], in_place: str = "") -> None:
    """Gives a daemon that has not run yet an incident at each of these times, by camera.

    The paths of the camera `in_place` stay in a small part of its picture.
    """
    archive = host.ROOT / "tests/stores/format-1.tar.xz"
    subprocess.run(["tar", "-xf", archive, "--no-same-owner"], cwd=daemon.folder, check=True)
    with closing(sqlite3.connect(daemon.storage / "vigil.db")) as database, database:
        database.row_factory = sqlite3.Row
        events, trails, [segment], pictures = (
            [dict(row) for row in database.execute(f"SELECT * FROM {table}")]
            for table in ("events", "trails", "segments", "snapshots")
        )
        for table in ("events", "trails", "segments", "spans", "hours"):
            database.execute(f"DELETE FROM {table}")
        jpegs = {picture["event"]: picture["jpeg"] for picture in pictures}
        video = (daemon.storage / "clips/gate" / segment["name"]).rename(daemon.folder / "walk.mp4")

        for start, camera in sorted((each, name) for name in starts for each in starts[name]):
            shift = start - events[0]["start_time"]
            for event in events[:EVENTS_A_WALK]:
                times = {column: event[column] + shift for column in TIMES}
                new = _add(database, "events", {**event, **times, "id": None, "camera": camera})
                _add(database, "snapshots", {"event": new, "jpeg": jpegs[event["id"]]})
            for piece in trails:
                # The recording's second walker is moved to just behind the first.
                moved = piece["time"] + shift - (3.4 if piece["object"] == BYSTANDER else 0)
                samples = _squeezed(piece["samples"]) if camera == in_place else piece["samples"]
                changes = {"camera": camera, "time": moved, "samples": samples}
                _add(database, "trails", {**piece, **changes})
            times = {column: segment[column] + shift for column in ("start", "end")}
            # The daemon takes the time of the first frame from the name.
            whole, milliseconds = divmod(round(times["start"] * 1000), 1000)
            name = time.strftime(f"%Y%m%dT%H%M%S.{milliseconds:03}Z.mp4", time.gmtime(whole))
            _add(database, "segments", {**segment, **times, "camera": camera, "name": name})
            (daemon.storage / "clips" / camera).mkdir(exist_ok=True)
            os.link(video, daemon.storage / "clips" / camera / name)

        database.execute(
            "INSERT INTO spans SELECT CAST(time / 3600 AS INTEGER) AS hour, min(id), max(id) FROM"
            " (SELECT id, start_time AS time FROM events UNION SELECT id, end_time FROM events)"
            " GROUP BY hour"
        )
        database.execute(
            "INSERT INTO hours SELECT camera, CAST(time / 3600 AS INTEGER) AS hour, count(*),"
            " max(time), NULL FROM trails GROUP BY camera, hour"
        )
        database.execute("UPDATE state SET clock = ?1, wall = ?1", [time.time()])
