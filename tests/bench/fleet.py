"""Any number of RTSP cameras on loopback, each at its own place in the same looping footage.

bench_cameras sends each picture in one write, as a network card that joins packets delivers it.
"""

import resource
import struct
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import host, rtp

KINDS = {  # codec, size, frames per second, kbit/s
    "1080p-h264": ("h264", (1920, 1080), 25, 4000),
    "1080p-hevc": ("hevc", (1920, 1080), 25, 2000),
    "360p-h264": ("h264", (640, 360), 25, 500),
    "substream": ("h264", (640, 360), 10, 500),
    "tiny": ("h264", (256, 144), 5, 40),  # for hundreds of cameras on a small machine
}
GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly, however many are taken


@dataclass
class Loop:
    clips: list[Path]  # played one after another
    fps: int


def interleaved(picture: rtp.Picture) -> bytes:
    """Its size and its RTP packets, whose numbers and times the server fills in."""
    units = picture.parameter_sets + picture.units
    parts = [part for unit in units for part in rtp.payloads(picture.codec, unit)]
    packets = b"".join(
        struct.pack(">cBHBB6xI", b"$", 0, 12 + len(part), 0x80, (index == len(parts)) << 7 | 96, 1)
        + part
        for index, part in enumerate(parts, 1)
    )
    return struct.pack(">I", len(packets)) + packets


class Fleet:
    """Each camera has every one of `loops`, which must be equally long, as a stream."""

    def __init__(self, folder: Path, loops: Mapping[str, Loop]) -> None:
        self.folder, self.loops, self.port = folder, loops, host.free_port()
        self.process: subprocess.Popen[bytes] | None = None
        for name, loop in loops.items():
            pictures = [picture for clip in loop.clips for picture in rtp.pictures(clip)]
            (folder / f"{name}.rtp").write_bytes(b"".join(map(interleaved, pictures)))
            session = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\n"
            (folder / f"{name}.sdp").write_text(session + rtp.video_section(pictures[0]))
            self.length_s = len(pictures) / loop.fps

    def offset_s(self, camera: int) -> float:
        return round(camera * GOLDEN_RATIO % 1 * self.length_s, 4)

    def url(self, name: str, camera: int) -> str:
        return f"rtsp://127.0.0.1:{self.port}/{name}/{self.offset_s(camera)}"

    def loop_start(self, camera: int, time: float) -> float:
        """The Unix time, up to `time`, at which that camera's footage last began."""
        return time - (time + self.offset_s(camera)) % self.length_s

    def start(self) -> None:
        """Also after kill(), on the same port."""
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        streams = [word for name, loop in self.loops.items() for word in (name, str(loop.fps))]
        command = [host.BUILD / "bench_cameras", str(self.port), *streams]
        self.process = subprocess.Popen(command, cwd=self.folder)
        host.wait_until(lambda: host.is_listening(self.port), "bench_cameras to start")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
