"""What this machine is expected to have, and small tools for running things on it.

VIGIL_BUILD        the folder with the programs (build)
VIGIL_CLIPS        where encoded clips are kept between runs ($VIGIL_BUILD/clips)
VIGIL_DATA         labelled footage, for tests/quality/test_scores.py (none)
VIGIL_BACKEND      cpu, or cuda: the daemon must then use the GPU and NVDEC (cpu)
VIGIL_RTSP_SERVER  gstreamer or mediamtx (gstreamer)
VIGIL_WRAPPER      a command to run the daemon under, such as compute-sanitizer
VIGIL_PATIENCE_S   how long a failing test waits for what does not happen (60)
"""

import os
import shlex
import socket
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import pytest

ROOT = Path(__file__).resolve().parents[2]
OLD_STORES = sorted((ROOT / "tests/stores").glob("format-*.tar.xz"))
BUILD = Path(os.environ.get("VIGIL_BUILD", ROOT / "build")).resolve()
VIGIL = BUILD / "vigil"
CLIPS = Path(os.environ.get("VIGIL_CLIPS", BUILD / "clips")).resolve()
BACKEND = os.environ.get("VIGIL_BACKEND", "cpu")
DECODER = "nvdec" if BACKEND == "cuda" else "software"
RTSP_SERVER = os.environ.get("VIGIL_RTSP_SERVER", "gstreamer")
WRAPPER = shlex.split(os.environ.get("VIGIL_WRAPPER", ""))
PATIENCE_S = float(os.environ.get("VIGIL_PATIENCE_S", 60))

needs_full_ffmpeg = pytest.mark.skipif(
    BACKEND == "cuda", reason="a GPU host's FFmpeg may have only what cameras need"
)

Result = TypeVar("Result")
_reservations: list[socket.socket] = []


def wait_until(
    condition: Callable[[], Result | None], what: str | Callable[[], str], timeout_s: float = 0
) -> Result:
    """Returns the first true value of `condition`. A callable `what` is asked only on failure."""
    deadline = time.monotonic() + (timeout_s or PATIENCE_S)
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(0.1)
    return result


def free_port() -> int:
    """A loopback port that refuses connections until a server listens on it with SO_REUSEADDR.

    It stays bound, so that the kernel gives it to nobody else while that server restarts.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    _reservations.append(reservation)
    return reservation.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _name_and_cpu_s(stat: Path) -> tuple[str, float]:
    head, _, rest = stat.read_text().rpartition(")")
    return head.partition("(")[2], sum(map(int, rest.split()[11:13])) / os.sysconf("SC_CLK_TCK")


def cpu_s(pid: int) -> float:
    """What all threads of a process have used."""
    return _name_and_cpu_s(Path(f"/proc/{pid}/stat"))[1]


def thread_cpu_s(pid: int) -> Counter[str]:
    """What its living threads have used, by their names."""
    used: Counter[str] = Counter()
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            used.update(dict([_name_and_cpu_s(thread / "stat")]))
    return used


def memory_bytes(pid: int) -> int:
    """Resident, shared libraries included."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
