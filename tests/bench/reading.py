#!/usr/bin/python3
"""What it costs to read RTSP streams over TCP from mediamtx, without decoding them.

Counts only the daemon's reader threads: their CPU time and wake-ups from /proc, and then their
system calls with strace. The cameras sleep, so that little else runs.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import clips, host
from rig.daemon import Daemon
from rig.rtsp_server import RtspServer

STREAMS = {"360p10": ((640, 360), 10, 500), "1080p25": ((1920, 1080), 25, 4000)}  # kbit/s


def clip(name: str) -> Path:
    size, fps, rate = STREAMS[name]
    options = f"-preset ultrafast -crf 10 -maxrate {rate}k -bufsize {rate}k"
    return clips.quiet(size=size, fps=fps, length_s=4, keyframe_s=2, options=options)


def readers(daemon: Daemon) -> list[Path]:
    found = []
    for thread in Path(f"/proc/{daemon.process.pid}/task").iterdir():
        with suppress(OSError):  # other threads come and go
            found += [thread] if (thread / "comm").read_text() == "reader\n" else []
    return found


def usage(threads: list[Path]) -> tuple[float, int]:
    """Seconds of CPU time, and wake-ups."""
    nanoseconds = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads)
    statuses = [(thread / "status").read_text() for thread in threads]
    waits = [int(text.split("\nvoluntary_ctxt_switches:")[1].split()[0]) for text in statuses]
    return nanoseconds / 1e9, sum(waits)


def system_calls(threads: list[Path], seconds: float) -> int:
    command = ["strace", "-qc", "-U", "calls,name", *(f"-p{thread.name}" for thread in threads)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
        time.sleep(seconds)
        strace.send_signal(signal.SIGINT)
        return int(strace.stderr.read().splitlines()[-1].split()[0])


def measure(folder: Path, keys: dict[str, str], fps: int, cameras: int, seconds: float) -> str:
    files = {
        f"c{i}": {**keys, "decode": "on_activity", "analysis_height": 90} for i in range(cameras)
    }
    daemon = Daemon(folder, files)
    with ExitStack() as stack:
        daemon.start()
        stack.callback(daemon.stop)
        host.wait_until(
            lambda: all(each["activity"] == "asleep" for each in daemon.cameras().values()), "sleep"
        )
        threads = readers(daemon)
        before = usage(threads)
        time.sleep(seconds)
        cpu_s, wakes = (now - then for now, then in zip(usage(threads), before, strict=True))
        # strace slows its threads down, so it gets those of one camera.
        calls = system_calls(threads[: len(threads) // cameras], seconds)
    frames = fps * seconds
    return (
        f"{calls / frames:.1f} system calls and {wakes / frames / cameras:.2f} wake-ups a frame, "
        f"{cpu_s / seconds / cameras * 1000:.2f} cores for 1,000 cameras"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=8)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        server = RtspServer(folder, {name: clip(name) for name in STREAMS}, kind="mediamtx")
        stack.callback(server.kill)
        server.start()
        for name, (_, fps, _) in STREAMS.items():
            keys = {"url": server.url(name)}
            result = measure(folder / name, keys, fps, arguments.cameras, arguments.seconds)
            print(f"{name}: {result}", flush=True)


if __name__ == "__main__":
    main()
