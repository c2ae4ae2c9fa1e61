#!/usr/bin/python3
"""Run the daemon on RTSP cameras that are mostly quiet, and report its cost and missed events.

In every 100 s each camera shows a person walking for 20 s, so a fifth are active at any time.
Every turn that begins 5 s or more after the daemon's start is judged. CPU time and frames are
counted after --settle. Set VIGIL_BACKEND=cuda for the GPU.

Exits with 0 only when every camera was analysed within 5 s of the start, no turn was missed, no
event was false, 99% of the counted turns were announced within 3 s of the person's first frame, and
under 0.1% of the frames were dropped. With --reconnect the cameras then all fail for a second, and
must again be analysed within 5 s, with no turn missed from then on.
"""

import argparse
import json
import math
import re
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import load
import rounds
from fleet import KINDS, Fleet, Loop
from load import BLIND_S, Run, Sample, show

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import host
from rig.daemon import Daemon

PROMPT_S = 3  # from a person's first frame to the announcement
CROSSING_AT_S = (8, 12)  # after a start, while the daemon is busiest
OUTAGE_S = 1
SLACK_S = 1  # by which an event's start may lie outside its turn


class Announcements:
    """For each camera, when its motion events began and when each was announced."""

    def __init__(self, daemon: Daemon, fleet: Fleet, count: int) -> None:
        self.daemon, self.fleet, self.count = daemon, fleet, count
        self.events: dict[int, list[tuple[float, float]]] = defaultdict(list)
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        with suppress(OSError), self.daemon.send("GET", "events/stream?type=motion") as stream:
            for line in stream:
                if line.startswith(b"event: start"):
                    event = json.loads(next(stream).removeprefix(b"data:"))
                    camera = int(event["camera"].removeprefix("cam"))
                    self.events[camera].append((event["start_time"], time.time()))

    def delays_s(self, since: float, until: float) -> list[float]:
        """For each turn that began in that time, sorted. A missed turn's is infinite.

        A turn counts as missed unless the person's first crossing, of 4 s, began an event.
        """
        delays = []
        for camera in range(self.count):
            turn = self.fleet.loop_start(camera, until)
            while turn >= since:
                first, last = turn - SLACK_S, turn + rounds.PIECE_S
                heard = (at for start, at in self.events[camera] if first <= start <= last)
                delays.append(min(heard, default=math.inf) - turn)
                turn -= rounds.ROUND_S
        return sorted(delays)

    def false_events(self, quiet: bool) -> int:
        return sum(
            quiet
            or start - self.fleet.loop_start(camera, start + SLACK_S) > rounds.TURN_S + SLACK_S
            for camera in range(self.count)
            for start, _ in self.events[camera]
        )


def report_turns(name: str, delays_s: list[float]) -> float:
    """Returns the delay that 99% kept to."""
    if not delays_s:
        show(name, "no turns")
        return 0
    median, most = (delays_s[math.ceil(share * len(delays_s)) - 1] for share in (0.5, 0.99))
    show(
        name,
        f"{len(delays_s)} turns, {delays_s.count(math.inf)} missed; announced after "
        f"{median:.1f} s, 99% within {most:.1f}, all within {delays_s[-1]:.1f}",
    )
    return most


def report_recovery(heard: Announcements, began: float, until: float) -> bool:
    """Returns whether no turn was missed from 5 s after `began`."""
    early, late = (min(began + after_s, until) for after_s in CROSSING_AT_S)
    report_turns("near 10 s", heard.delays_s(early, late))
    delays_s = heard.delays_s(began + BLIND_S, until)
    report_turns(f"from {BLIND_S} s", delays_s)
    return math.inf not in delays_s


def report_frames(samples: list[Sample]) -> bool:
    """Returns whether few enough were dropped."""
    first, last = samples[0], samples[-1]
    analysed, skipped, dropped = (
        last.total(key) - first.total(key)
        for key in ("frames_analyzed", "frames_skipped", "frames_dropped")
    )
    states = Counter(camera["activity"] for taken in samples for camera in taken.cameras)
    rows = {
        "decoders": dict(Counter(camera["decoder"] for camera in last.cameras)),
        "states": {state: f"{count / states.total():.0%}" for state, count in states.items()},
        "frames": f"{analysed} analysed, {skipped} slept through, {dropped} dropped in "
        f"{last.time_s - first.time_s:.0f} s; {first.total('frames_dropped')} dropped before",
        "reconnects": last.total("reconnects"),
        "latency": {share: load.percentile_text(first, last, share) for share in (0.5, 0.99)},
        "memory": f"{last.memory_bytes / 1e6:.0f} MB; GPU {last.gpu_bytes() / 1e6:.0f} MB",
    }
    for name, value in rows.items():
        show(name, value)
    load.report_cpu(first, last)
    load.report_threads(first, last)
    return dropped < (analysed + skipped + dropped) / 1000


def report_recording(daemon: Daemon, first: Sample, last: Sample) -> bool:
    """Returns whether every camera records from its `record_url`, and no video was lost."""
    sources = Counter(camera["clips_from"] for camera in last.cameras)
    before, small = (
        sum(camera["record_stream"]["snapshots_missed"] for camera in sample.cameras)
        for sample in (first, last)
    )
    stored = sum(path.stat().st_size for path in daemon.storage.rglob("*.mp4"))
    metrics = daemon.get("/metrics").body.decode()
    lost = int(re.search(r'queue_dropped_total{queue="storage"} (\d+)', metrics)[1])
    show("clips", f"from {dict(sources)}; {stored / 1e6:.0f} MB, {lost} writes dropped")
    show("snapshots", f"{small - before} came from url; {before} before")
    return "url" not in sources and lost == 0


def run_until(run: Run, end_s: float) -> None:
    while (left_s := end_s - time.monotonic()) > 0:
        run.step(min(left_s, 5))


def reconnect(run: Run, fleet: Fleet, heard: Announcements, seconds: float) -> dict[str, bool]:
    fleet.kill()
    time.sleep(OUTAGE_S)
    back_s, back = time.monotonic(), time.time()
    fleet.start()
    blind_s = run.wait_analysed("reconnect", back_s, seconds, reconnects=1)
    run_until(run, back_s + seconds)
    return {
        "reconnect": blind_s <= BLIND_S,
        "turns after it": report_recovery(heard, back, time.time() - 2 * PROMPT_S),
    }


def measure(options: argparse.Namespace, loops: dict[str, Loop], cleanup: ExitStack) -> bool:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    fleet = Fleet(folder, loops)
    cleanup.callback(fleet.kill)
    fleet.start()
    cameras = {
        f"cam{index}": {key: fleet.url(key, index) for key in loops}
        for index in range(options.cameras)
    }
    daemon = Daemon(folder, cameras, load.settings_of(options, decode="on_activity"))
    cleanup.callback(daemon.stop)
    run = Run(daemon, options.cameras)
    heard = Announcements(daemon, fleet, options.cameras)
    checks = {"start": run.wait_analysed("start", run.started_s, host.PATIENCE_S) <= BLIND_S}
    run_until(run, run.started_s + options.settle)
    first, since = run.samples[-1], time.time()
    run.step(min(options.seconds, 5))
    run_until(run, first.time_s + options.seconds)
    until = time.time() - PROMPT_S
    checks["frames"] = report_frames(run.samples[run.samples.index(first) :])
    if options.record:
        checks["clips"] = report_recording(daemon, first, run.samples[-1])
    if options.model:
        load.report_looks(first, run.samples[-1])
    if not options.quiet:
        time.sleep(PROMPT_S)
        checks["turns"] = report_recovery(heard, run.started, until)
        checks["prompt"] = report_turns("counted", heard.delays_s(since, until)) <= PROMPT_S
    show("false events", false_events := heard.false_events(options.quiet))
    checks["false events"] = false_events == 0
    if options.reconnect:
        checks |= reconnect(run, fleet, heard, options.reconnect)
    load.show_complaints(daemon)
    return load.report_checks(checks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=600, help="0 only encodes the clips")
    parser.add_argument("--seconds", type=float, default=rounds.ROUND_S + PROMPT_S)
    parser.add_argument("--settle", type=float, default=30, help="seconds from start to count")
    parser.add_argument("--kind", choices=KINDS, default="1080p-h264", help="of `url`")
    parser.add_argument("--record", choices=KINDS, help="the kind of `record_url`")
    parser.add_argument("--model", type=Path, help="name objects with this ONNX detector")
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument("--quiet", action="store_true", help="nobody ever comes")
    exclusive.add_argument("--reconnect", type=float, metavar="SECONDS", help="to watch after it")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    loops = {
        key: Loop(rounds.pieces(*KINDS[kind], options.quiet), KINDS[kind][2])
        for key, kind in (("url", options.kind), ("record_url", options.record))
        if kind
    }
    if options.cameras == 0:
        return 0
    print(f"{options.cameras} cameras of {options.kind} on {host.BACKEND}", flush=True)
    with ExitStack() as cleanup:
        return 0 if measure(options, loops, cleanup) else 1


if __name__ == "__main__":
    sys.exit(main())
