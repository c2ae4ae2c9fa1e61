#!/usr/bin/python3
"""What a privacy area costs: blacking out each frame, and encoding clips again."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from commands import CLIPS, FPS, vigil_s
from rig import footage, garden, host
from rig.daemon import Daemon

RECORDED_S = 16


def seconds_in(video: Path) -> float:
    probe = "ffprobe -v error -count_packets -show_entries stream=nb_read_packets -of csv=p=0"
    found = subprocess.run([*probe.split(), video], capture_output=True, text=True, check=False)
    return int(found.stdout) / FPS if found.stdout.strip().isdigit() else 0


def record(folder: Path, camera: dict) -> tuple[float, float]:
    """The share of a core that recording takes, and the Mbit/s that it stores."""
    daemon = Daemon(folder, {"gate": camera})
    daemon.start()
    try:
        cpu_s = stored_s = 0
        while stored_s < RECORDED_S:
            daemon.wait_frames("gate", FPS)
            cpu_s = host.thread_cpu_s(daemon.process.pid)["recorder"]
            files = list(daemon.storage.glob("clips/gate/*"))
            size = sum(file.stat().st_size for file in files)
            stored_s = sum(map(seconds_in, files))
    finally:
        daemon.stop()
    return cpu_s / stored_s, size * 8e-6 / stored_s


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    area = ["--set", "privacy.garden.points=" + garden.SECTION["privacy garden"]["points"]]
    small = footage.camera_clip("h264", (640, 360), FPS, CLIPS[640, 360])
    for size, kilobits in CLIPS.items():
        clip = footage.camera_clip("h264", size, FPS, kilobits)
        camera = {"url": small} | ({} if clip == small else {"record_url": clip})
        for name, options, keys in (("plain", [], {}), ("private", area, garden.SECTION)):
            analysis = min(vigil_s("analyze", clip, *options) for _ in range(3)) / seconds_in(clip)
            with tempfile.TemporaryDirectory() as folder:
                recording, megabits = record(Path(folder), camera | keys)
            print(
                f"{size[0]}x{size[1]} {name}: analysis {analysis:.1%} of a core, "
                f"recording {recording:.1%} and {megabits:.2f} Mbit/s"
            )


if __name__ == "__main__":
    main()
