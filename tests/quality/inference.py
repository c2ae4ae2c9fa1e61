#!/usr/bin/python3
"""Compare vigil's time in a network with that of a detector that runs five times a second.

Both run the same model through the same code, clip by clip, and both times are CPU time from the
scaled picture to the boxes. The detector takes whole frames at the size that the model was exported
for. Exits with 0 when vigil takes at most a tenth as long.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from analysis import host, labelled_folders

PEER_FPS, MOST_SHARE = 5, 0.1


def measure(model: Path, video: Path) -> tuple[int, float, int, float]:
    """vigil's looks and seconds, and the detector's frames and seconds."""
    command = [host.VIGIL, "analyze", video, "--model", model, "--backend", "cpu"]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    looks, own_s = re.search(r"^(\d+) looks .* took (\S+) s", said, re.M).groups()
    command = [host.BUILD / "driver_detector", model, video, str(PEER_FPS)]
    frames, peer_s = subprocess.check_output(command, text=True).split()
    return int(looks), float(own_s), int(frames), float(peer_s)


def show(name: str, looks: int, own_s: float, frames: int, peer_s: float) -> None:
    own, peer = f"{looks:5} looks {own_s:7.2f} s", f"{frames:5} frames {peer_s:7.2f} s"
    print(f"{name:24} {own}   peer {peer}   {own_s / peer_s:6.1%}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, help="a folder of NAME/input.mp4")
    parser.add_argument("names", nargs="*", help="only these clips")
    options = parser.parse_args()
    rows = []
    for folder in labelled_folders(options.data, "input.mp4"):
        if folder.name in (options.names or [folder.name]):
            rows.append(measure(options.model, folder / "input.mp4"))
            show(folder.name, *rows[-1])
    if not rows:
        parser.error("no clip has such a name")
    totals = [sum(column) for column in zip(*rows, strict=True)]
    show("all", *totals)
    return 0 if totals[1] <= MOST_SHARE * totals[3] else 1


if __name__ == "__main__":
    sys.exit(main())
