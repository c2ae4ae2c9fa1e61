#!/usr/bin/python3
"""Times `vigil add` for a camera, a recorder and a list, and counts what `vigil discover` hears.

The devices are the tests' mocks, with a login and a keyframe every 2 s.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import clips, host
from rig.faulty_camera import FaultyCamera
from rig.lan import Machine
from rig.onvif_camera import OnvifCamera, Profile
from rig.onvif_devices import match

SIZES = ((640, 360), (2560, 1440))
DEVICES_ANSWERING = 500


def time_adding(device_count: int, channel_count: int) -> None:
    streams = [FaultyCamera(clips.quiet(size=size, keyframe_s=2)) for size in SIZES]
    rows = ["address,password"]
    for device in range(device_count):
        profiles = [
            Profile(stream.url(f"/{device}/{channel}"), *size, source=str(channel))
            for channel in range(channel_count)
            for stream, size in zip(streams, SIZES, strict=True)
        ]
        rows.append(f"{OnvifCamera(profiles, ('admin', 'secret')).address},secret")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "vigil.conf").touch()
        (folder / "cameras.csv").write_text("\n".join(rows))
        started_s = time.monotonic()
        command = [host.VIGIL, "add", "--config", "vigil.conf", "cameras.csv"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        took_s, added = time.monotonic() - started_s, len(list(folder.glob("cameras.d/*")))
    print(f"add, {device_count} devices of {channel_count} channels: {added} in {took_s:.1f} s")


def count_discovered() -> None:
    replies = [
        match(str(port), f"http://192.0.2.10:{port}/onvif/device_service", "")
        for port in range(1000, 1000 + DEVICES_ANSWERING)
    ]
    with ExitStack() as cleanup:
        machine = Machine(cleanup)
        machine.attach("192.0.2.1/24", "192.0.2.10/24").start_device("answer_probes", *replies)
        started_s = time.monotonic()
        found = len(machine.run(host.VIGIL, "discover").stdout.splitlines()) - 1
        print(f"discover: {found} of {len(replies)} in {time.monotonic() - started_s:.1f} s")


if __name__ == "__main__":
    for counts in (1, 1), (1, 16), (200, 1):
        time_adding(*counts)
    count_discovered()
