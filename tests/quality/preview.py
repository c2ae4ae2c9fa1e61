#!/usr/bin/python3
"""Compare the preview of each rule in force with the events that it raised on vtest.avi.

    PYTHONPATH=tests /usr/bin/python3 tests/quality/preview.py

The daemon plays the file as a camera, in real time. A previewed event matches a real one of the
same type, first object and direction that starts within half a second. The error is the events of
either side without a match, as a share of the real ones.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rig.daemon import Daemon
from rig.footage import VTEST

TOLERANCE = 0.02
NEAR_S = 0.5
CROSSROADS = "0.35,0.3 0.75,0.3 0.75,0.65 0.35,0.65"
RULES = {
    **{f"line x{x}": {"points": f"0.{x},1 0.{x},0"} for x in (25, 40, 50, 60, 75)},
    "line level": {"points": "0,0.5 1,0.5"},
    "line slanted": {"points": "0.4,0.3 0.7,0.6"},
    "line large": {"points": "0.45,1 0.45,0", "min_size": "0.6%"},
    "zone crossroads": {"points": CROSSROADS, "enter": "on", "loiter": "5s"},
    "zone corner": {"points": "0.8,0.35 1,0.35 1,0.75 0.8,0.75", "enter": "on"},
    "zone narrow": {"points": "0.3,0.2 0.33,0.2 0.33,0.9 0.3,0.9", "enter": "on"},
    "zone leftwards": {"points": CROSSROADS, "enter": "on", "direction": "left"},
}


def unmatched(real: list[dict[str, Any]], previewed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def same(a: dict[str, Any], b: dict[str, Any]) -> bool:
        alike = all(a[key] == b[key] for key in ("type", "detail"))
        near = abs(a["start_time"] - b["start_time"]) < NEAR_S
        return alike and near and a["objects"][0] == b["objects"][0]

    spare, missed = list(previewed), []
    for event in real:
        if match := next((other for other in spare if same(event, other)), None):
            spare.remove(match)
        else:
            missed.append(event)
    return missed + spare


def compare(daemon: Daemon, until: float, verbose: bool) -> float:
    print(f"{'rule':18} real  previewed  unmatched")
    total = wrong = 0
    for section in RULES:
        kind, name = section.split()
        real = daemon.events(rule=name, until=until, limit=1000)
        path = f"cameras/yard/preview?until={until}"
        previewed = daemon.request("POST", path, {"kind": kind, "name": name}).json()["events"]
        odd = unmatched(real, previewed)
        print(f"{section:18} {len(real):4} {len(previewed):10} {len(odd):10}")
        for event in odd if verbose else ():
            print("   ", *(event[key] for key in ("id", "type", "objects", "start_time", "detail")))
        total, wrong = total + len(real), wrong + len(odd)
    print(f"error: {wrong} of {total} events, {wrong / total:.1%}")
    return wrong / total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=79, help="of the file")
    parser.add_argument("--verbose", action="store_true", help="list the events without a match")
    parser.add_argument("--folder", type=Path, help="keeps the store")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        camera = {"url": VTEST, "clips": "off", **RULES}
        daemon = Daemon(options.folder or Path(scratch), {"yard": camera})
        daemon.start()
        try:
            daemon.wait_frames("yard")
            until = time.time() + options.seconds
            time.sleep(options.seconds + 6)  # for the last events and paths to be stored
            return int(compare(daemon, until, options.verbose) > TOLERANCE)
        finally:
            daemon.stop()


if __name__ == "__main__":
    sys.exit(main())
