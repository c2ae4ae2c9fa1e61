#!/usr/bin/python3
"""What a 2560x1440 `record_url` adds to a 640x360 camera, and where the boxes of its snapshots sit.

Daemons with and without it run side by side on one RTSP server. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import clips, evidence, host
from rig.daemon import Daemon
from rig.rtsp_server import RtspServer

SMALL, LARGE = (640, 360), (2560, 1440)
RATES = {SMALL: "500k", LARGE: "4M"}
FPS, WALK_S, LAP_S = 25, 4, 20
WALK = (4, WALK_S, LAP_S - WALK_S - 4)
LINE = {"line middle": {"points": "0.5,0 0.5,1"}}
# The seconds before, of and after the walk, and the rules.
SCENES = {"quiet": ((2, 0, 0), {}), "walker": (WALK, {}), "crossing": (WALK, LINE)}
MOST_COST, MOST_OFFSET_S = 1.3, 0.2


def clip(size: tuple[int, int], scene: str) -> Path:
    options = f"-preset superfast -maxrate {RATES[size]} -bufsize {RATES[size]}"
    return clips.walker("h264", size, FPS, *SCENES[scene][0], keyframe_s=2, options=options)


def check_evidence(daemon: Daemon) -> bool:
    offsets_s, sizes = [], set()
    for event in daemon.events():
        if event["end_time"]:
            path = f"events/{event['id']}"
            plain = daemon.get(f"{path}/snapshot.jpg?overlay=off").image()
            boxed = daemon.get(f"{path}/snapshot.jpg").image()
            offsets_s.append(abs(evidence.box_offset(plain, boxed)) / 1.1 * WALK_S)
            sizes |= {
                plain.shape[1::-1],
                evidence.size_of_clip(daemon.get(f"{path}/clip.mp4").body),
            }
    print(f"{len(offsets_s)} events: sizes {sizes}; boxes at most {max(offsets_s):.3f} s off")
    for query in ("", "?overlay=off", "?width=320"):
        before_s = host.cpu_s(daemon.process.pid)
        for _ in range(20):
            daemon.get(f"{path}/snapshot.jpg{query}")
        print(f"snapshot.jpg{query}: {(host.cpu_s(daemon.process.pid) - before_s) * 50:.0f} CPU ms")
    return sizes == {LARGE} and max(offsets_s) <= MOST_OFFSET_S


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--laps", type=int, default=4, help=f"of {LAP_S} s, with one walker each")
    seconds = parser.parse_args().laps * LAP_S
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        files = {f"{scene}{size[1]}": clip(size, scene) for scene in SCENES for size in RATES}
        server = RtspServer(folder, files)
        cleanup.callback(server.kill)
        server.start()
        daemons = {}
        for scene, (_, rules) in SCENES.items():
            alone = {"url": server.url(f"{scene}360"), "tamper": "off", **rules}
            both = {**alone, "record_url": server.url(f"{scene}1440")}
            for kind, camera in (("alone", alone), ("both", both)):
                daemon = daemons[scene, kind] = Daemon(folder / scene / kind, {"gate": camera})
                cleanup.callback(daemon.stop)
                daemon.start()
        time.sleep(2)
        before_s = {key: host.cpu_s(daemon.process.pid) for key, daemon in daemons.items()}
        time.sleep(seconds)
        share = {
            key: (host.cpu_s(daemon.process.pid) - before_s[key]) / seconds
            for key, daemon in daemons.items()
        }
        met = True
        for scene in SCENES:
            alone, both = share[scene, "alone"], share[scene, "both"]
            print(f"{scene}: {alone:.2%} of a core alone, {both:.2%} with both: {both / alone:.2f}")
            met &= both / alone <= MOST_COST
        return 0 if check_evidence(daemons["crossing", "both"]) and met else 1


if __name__ == "__main__":
    sys.exit(main())
