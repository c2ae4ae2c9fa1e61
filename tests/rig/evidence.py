"""Reads what the daemon stored: clips and the database."""

import hashlib
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

import numpy as np

from rig import clips
from rig.daemon import Daemon


def figure_in_clip(clip: bytes) -> list[bool]:
    """For each picture, whether the walker is in it. Any complaint of the decoder fails."""
    with NamedTemporaryFile(suffix=".mp4") as file:
        Path(file.name).write_bytes(clip)
        command = (
            f"ffmpeg -v warning -xerror -err_detect explode -threads 1 -i {file.name} "
            "-fps_mode passthrough -enc_time_base 1:90000 -s 80x60 -pix_fmt rgb24 -f rawvideo -"
        )
        result = subprocess.run(command.split(), capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
    pictures = np.frombuffer(result.stdout, np.uint8).reshape(-1, 60, 80, 3).astype(int)
    row = pictures[:, round(60 * sum(clips.WALKER_Y) / 2)]
    return list((row[..., 0] > row[..., 1] + 30).any(axis=1))


def size_of_clip(clip: bytes) -> tuple[int, int]:
    """From its track header, whose last fields are the width and the height in 16.16 bits."""
    start = clip.index(b"tkhd") - 4
    end = start + int.from_bytes(clip[start : start + 4], "big")
    return struct.unpack("!HxxHxx", clip[end - 8 : end])


def box_offset(plain: np.ndarray, boxed: np.ndarray) -> float:
    """How far right of the walker its box is drawn, as a share of the picture's width."""
    rows = slice(*(round(len(plain) * share) for share in (0.55, 0.7)))
    plain, boxed = plain[rows].astype(int), boxed[rows].astype(int)
    figure = np.flatnonzero((plain[..., 2] > plain[..., 1] + 30).mean(axis=0) > 0.5)
    box = np.flatnonzero(abs(boxed - plain).max(axis=2).mean(axis=0) > 30)
    return (box[0] + box[-1] - figure[0] - figure[-1]) / 2 / plain.shape[1]


def query(storage: Path, sql: str) -> list[Any]:
    """Asks a copy of a stopped daemon's database, which leaves the recovery to the daemon."""
    with TemporaryDirectory() as folder:
        for file in storage.glob("vigil.db*"):
            shutil.copy(file, folder)
        with closing(sqlite3.connect(Path(folder) / "vigil.db")) as database:
            return database.execute(sql).fetchall()


def busy_camera() -> dict[str, object]:
    """A small camera with a motion event, a zone event and three crossings every 4 s."""
    return {
        "url": clips.walker(before_s=1, walk_s=2.5, after_s=0.5),
        "event_hold": "0.3s",
        "pre_roll": "1s",
        "zone door": {"points": "0.4,0.3 0.8,0.3 0.8,1 0.4,1"},
        **{f"line x{x}": {"points": f"0.{x},0 0.{x},1"} for x in (5, 6, 7)},
    }


def describe_history(daemon: Daemon, camera: str) -> dict[str, Any]:
    """What the API says of everything stored, in a form that any build of vigil gives alike."""
    events = [daemon.get(f"events/{event['id']}").json() for event in daemon.events()]
    for event in events:
        path = f"events/{event['id']}"
        if event["has_snapshot"]:
            event["snapshot"] = hashlib.sha256(daemon.get(f"{path}/snapshot.jpg").body).hexdigest()
        if event["has_clip"]:
            event["figure"] = [int(f) for f in figure_in_clip(daemon.get(f"{path}/clip.mp4").body)]
    since = int(events[-1]["start_time"]) - 1
    counts = daemon.get(f"cameras/{camera}/counts?since={since}&until={since + 60}").json()
    return {
        "events": events,
        "in_region": [event["id"] for event in daemon.events(region="0.5,0.6,0.02,0.02")],
        "crossings": {name: line["total"] for name, line in counts["lines"].items()},
    }
