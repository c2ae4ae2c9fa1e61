#!/usr/bin/python3
"""CPU and memory a camera on the CPU back end, beside Motion on the same RTSP streams.

Both run at once, detect with their defaults, and record events without encoding them again.
Each `--also` adds a vigil with other settings to the same run.
Needs mediamtx, and Motion: `apt-get download motion && dpkg -x motion_*.deb FOLDER` unpacks it
without starting its service.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import footage, host
from rig.daemon import Daemon
from rig.rtsp_server import RtspServer

CAMERAS, FPS, KILOBITS = 8, 10, 1000
SETTLE_S = 15
MOTION_SETTINGS = """
daemon off
webcontrol_port 0
stream_port 0
log_file {folder}/motion.log
log_level 6
target_dir {folder}/movies
width {width}
height {height}
framerate {fps}
picture_output off
movie_output on
movie_passthrough on
movie_filename %t-%v
"""


def empty_street(size: tuple[int, int], count: int) -> Iterator[np.ndarray]:
    """One picture with a sensor's noise."""
    picture, random = cv2.resize(next(footage.frames(1)), size), np.random.default_rng(1)
    for _ in range(count):
        yield (picture + random.normal(0, 2, (*picture.shape[:2], 1))).clip(0, 255).astype("u1")


def start_motion(program: str, folder: Path, url: str, size: tuple[int, int]) -> subprocess.Popen:
    text = MOTION_SETTINGS.format(folder=folder, width=size[0], height=size[1], fps=FPS)
    for number in range(1, CAMERAS + 1):
        camera = folder / f"motion-{number}.conf"
        camera.write_text(f"camera_id {number}\nnetcam_url {url}\n")
        text += f"camera {camera}\n"
    (folder / "motion.conf").write_text(text)
    command = [program, "-n", "-c", folder / "motion.conf"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def compare(options: argparse.Namespace, scene: str, clip: Path, cleanup: ExitStack) -> None:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    server = RtspServer(folder, {"street": clip}, kind="mediamtx")
    cleanup.callback(server.kill)
    server.start()
    url = server.url("street")
    cameras = {f"cam{number}": url for number in range(CAMERAS)}
    daemons = {}
    for number, changes in enumerate(["", *options.also]):
        keys = dict(change.split("=", 1) for change in changes.split())
        daemon = Daemon(
            folder / str(number), cameras, {"daemon": {"backend": "cpu"}, "camera": keys}
        )
        cleanup.callback(daemon.stop)
        daemon.start()
        daemons[f"vigil {changes}"] = daemon
    motion = start_motion(options.motion, folder, url, options.size)
    cleanup.callback(motion.wait)
    cleanup.callback(motion.kill)
    readers = (len(daemons) + 1) * CAMERAS
    host.wait_until(
        lambda: server.log_file.read_text().count("is reading") >= readers, "all to connect"
    )
    time.sleep(SETTLE_S)

    def dropped() -> int:
        return sum(c["frames_dropped"] for d in daemons.values() for c in d.cameras().values())

    processes = {"Motion": motion.pid} | {name: d.process.pid for name, d in daemons.items()}
    dropped_before, before = dropped(), {name: host.cpu_s(pid) for name, pid in processes.items()}
    time.sleep(options.seconds)
    cores = {
        name: (host.cpu_s(pid) - before[name]) / options.seconds / CAMERAS
        for name, pid in processes.items()
    }
    megabytes = {name: host.memory_bytes(pid) / CAMERAS / 1e6 for name, pid in processes.items()}
    if dropped() - dropped_before > 0.01 * FPS * options.seconds * CAMERAS:
        sys.exit("the machine is too busy for a comparison")
    print(f"{scene}: Motion began {len(list(folder.glob('movies/*')))} movies")
    for name in processes:
        print(
            f"  {name:36}{cores[name]:.2%} of a core ({cores[name] / cores['Motion']:.2f}), "
            f"{megabytes[name]:.1f} MB ({megabytes[name] / megabytes['Motion']:.2f})",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--motion", default="motion", help="the program")
    parser.add_argument("--size", type=footage.size, default=(768, 576))
    parser.add_argument("--seconds", type=float, default=24)
    parser.add_argument("--also", action="append", default=[], metavar="'KEY=VALUE ...'")
    scenes = {"quiet": empty_street, "busy": footage.people}
    parser.add_argument("--scenes", nargs="+", choices=scenes, default=scenes)
    options = parser.parse_args()
    for scene in options.scenes:
        clip = footage.camera_clip("h264", options.size, FPS, KILOBITS, scenes[scene])
        with ExitStack() as cleanup:
            compare(options, scene, clip, cleanup)


if __name__ == "__main__":
    main()
