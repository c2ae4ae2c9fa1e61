#!/usr/bin/python3
"""Run the daemon on many RTSP cameras, and report whether it keeps up.

The cameras show people walking and are analysed at full size. The count starts once all are online
and have settled; what was dropped before is reported apart. If that takes too long for --limit, the
count is shorter or starts without the late ones. Set VIGIL_BACKEND=cuda for the GPU.

Exits with 0 only when every camera was analysed within 5 s of the daemon's start, and, for all of
--seconds, under 0.1% of the frames were dropped or never arrived and 99% of them went from packet
to published result within 100 ms, with at most 250 MB of GPU memory a camera.
With --beside-ffmpeg a camera may take 1.25 times the CPU that FFmpeg needs to read and decode it.
With --thumbnails no frame may be dropped, and every poll must be answered.
With --model no frame may be dropped, and 95% of the new tracks must have an answer within 1 s.
If Python's onnxruntime package is installed, its library is the one used.
"""

import argparse
import http.client
import importlib.util
import itertools
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fleet import KINDS, Fleet, Loop

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import footage, host
from rig.daemon import Daemon

BLIND_S = 5  # the longest that a camera may go without analysis, after a start or an outage
POLLERS = 8
PLAIN_COUNT_S = 6
STOP_S = 12  # of the limit, kept for the stop and for removing the clips
SHORTEST_COUNT_S, LONGEST_DRAIN_S = 15, 30
STARTED_S = time.monotonic() - time.process_time()  # the imports count too
TICKS_PER_S = os.sysconf("SC_CLK_TCK")


class OutOfTimeError(Exception):
    pass


def elapsed_s() -> float:
    return time.monotonic() - STARTED_S


def show(name: str, value: object) -> None:
    print(f"  {name:<11} {value}", flush=True)


def histogram(metrics: str, name: str) -> dict[float, float]:
    buckets = re.findall(rf'{name}_seconds_bucket{{le="(.*)"}} (\S+)', metrics)
    return {float(limit): float(count) for limit, count in buckets}


@dataclass(eq=False)
class Sample:
    cameras: list[dict[str, Any]]
    time_s: float
    cpu_s: float
    machine_cpu_s: float
    memory_bytes: int
    gpus: list[dict[str, Any]]
    latencies: dict[float, float]  # frames that took at most so many seconds
    thumbnails: Counter[object]
    queued: int  # packets
    thread_cpu_s: Counter[str]  # by the threads' names
    first_looks: dict[float, float]  # new tracks that had an answer within so many seconds
    classifier: dict[str, Any]

    def total(self, key: str) -> int:
        return sum(camera[key] for camera in self.cameras)

    def online(self) -> int:
        return sum(camera["state"] == "online" for camera in self.cameras)

    def decoding_with(self, decoder: str) -> int:
        return sum(camera["decoder"] == decoder for camera in self.cameras)

    def gpu_bytes(self) -> int:
        return sum(gpu["memory_bytes"] - gpu["free_bytes"] for gpu in self.gpus)


class Run:
    """Starts the daemon."""

    def __init__(self, daemon: Daemon, count: int) -> None:
        self.daemon, self.count = daemon, count
        self.started_s, self.started = time.monotonic(), time.time()
        daemon.start(env=runtime_environment())
        self.replies: list[object] = []
        self.done = threading.Event()
        self.samples: list[Sample] = []
        self.first: Sample | None = None  # of the count
        self.blind_s = math.inf

    def wait_analysed(
        self, what: str, since_s: float, limit_s: float, reconnects: int = 0
    ) -> float:
        """The seconds until every camera has analysed a frame of its next connection."""
        seen: dict[str, float] = {}
        while len(seen) < self.count and time.monotonic() < since_s + limit_s:
            time.sleep(0.2)
            with self.daemon.send("GET", "cameras") as response:
                waited_s = time.monotonic() - since_s
                for camera in json.load(response).get("cameras", ()):
                    if camera["state"] == "online" and camera["reconnects"] >= reconnects:
                        seen.setdefault(camera["name"], waited_s)
        waits = sorted(seen.values()) + [math.inf] * (self.count - len(seen))
        first, half, last = waits[0], waits[self.count // 2], waits[-1]
        show(what, f"analysed: the first in {first:.1f} s, half in {half:.1f}, all in {last:.1f}")
        self.shown = self.sample()
        return last

    def sample(self) -> Sample:
        status = self.daemon.get("status").json()
        metrics = self.daemon.get("/metrics").body.decode()
        machine = [int(field) for field in Path("/proc/stat").read_text().split()[1:8]]
        with self.daemon.send("GET", "cameras") as response:
            answered_s = time.monotonic()
            cameras = json.load(response)["cameras"]
        self.samples.append(
            Sample(
                cameras,
                answered_s,
                host.cpu_s(self.daemon.process.pid),
                (sum(machine) - machine[3] - machine[4]) / TICKS_PER_S,
                host.memory_bytes(self.daemon.process.pid),
                status["gpus"],
                histogram(metrics, "frame_latency"),
                Counter(self.replies[:]),
                sum(map(int, re.findall(r"camera_queued_packets{.*} (\d+)", metrics))),
                host.thread_cpu_s(self.daemon.process.pid),
                histogram(metrics, "classifier_first_look"),
                status["classifier"],
            )
        )
        return self.samples[-1]

    def step(self, wait_s: float) -> Sample:
        """Waits, samples, and now and then prints how things stand."""
        time.sleep(max(wait_s, 0))
        now, before = self.sample(), self.shown
        if (span_s := now.time_s - before.time_s) >= 4.5:
            self.shown = now
            show(
                f"at {now.time_s - self.started_s:.0f} s",
                f"{now.online()} online, {now.decoding_with('nvdec')} on NVDEC, "
                f"{now.queued} packets waiting, {now.total('frames_dropped')} dropped so far, "
                f"p99 {percentile_text(before, now, 0.99)}, "
                f"{(now.cpu_s - before.cpu_s) / span_s:.1f} cores",
            )
        return now

    def poll(self, numbers: range) -> None:
        """Asks for each of these cameras' thumbnails once a second, evenly spaced."""
        connection = self.daemon.connect()
        headers = {"Authorization": f"Bearer {self.daemon.token('viewer')}"}
        due_s = time.monotonic() + numbers.start / self.count
        for number in itertools.cycle(numbers):
            if self.done.wait(due_s - time.monotonic()):
                return
            due_s = max(due_s + 1 / len(numbers), time.monotonic() - 1)
            try:
                path = f"/api/v1/cameras/cam{number}/snapshot.jpg?width=320"
                connection.request("GET", path, headers=headers)
                with connection.getresponse() as response:
                    response.read()
                    self.replies.append(response.status)
            except (OSError, http.client.HTTPException) as error:
                self.replies.append(type(error).__name__)
                connection.close()

    def measure(self, options: argparse.Namespace) -> None:
        def left_s() -> float:
            return options.limit - STOP_S - elapsed_s()

        limit_s = left_s() - min(options.seconds, SHORTEST_COUNT_S)
        self.blind_s = self.wait_analysed("start", self.started_s, limit_s)
        now = self.shown
        for first in range(min(POLLERS, self.count) if options.thumbnails else 0):
            numbers = range(first, self.count, POLLERS)
            threading.Thread(target=self.poll, args=(numbers,), daemon=True).start()
        drained_by_s = now.time_s + LONGEST_DRAIN_S
        while (
            now.queued > self.count
            and now.time_s < drained_by_s
            and left_s() > options.seconds + options.settle
        ):
            now = self.step(1)
        self.first = now = self.step(min(options.settle, max(left_s() - options.seconds - 1, 2)))
        while (rest_s := min(self.first.time_s + options.seconds - now.time_s, left_s())) > 0:
            now = self.step(min(rest_s, 5))


def percentile_s(first: Sample, last: Sample, share: float) -> float:
    """The least limit of the daemon's histogram that this share of the frames kept to."""
    frames = {limit: count - first.latencies[limit] for limit, count in last.latencies.items()}
    wanted = max(share * frames[math.inf], 1)
    return min((limit for limit, count in frames.items() if count >= wanted), default=math.inf)


def percentile_text(first: Sample, last: Sample, share: float) -> str:
    return f"<= {1000 * percentile_s(first, last, share):g} ms"


def report_threads(first: Sample, last: Sample) -> dict[str, float]:
    """Returns the CPU time for a frame with each decoder, with its share of the other threads'.

    A camera's thread has its name, and both decodes and analyses. Those that changed their decoder
    are left out.
    """
    used = last.thread_cpu_s - first.thread_cpu_s
    earlier = {camera["name"]: camera for camera in first.cameras}
    all_frames = max(last.total("frames_analyzed") - first.total("frames_analyzed"), 1)
    shared_s = (last.cpu_s - first.cpu_s - sum(used[name] for name in earlier)) / all_frames
    costs = {}
    for decoder in sorted({camera["decoder"] for camera in last.cameras} - {None}):
        own = [c for c in last.cameras if c["decoder"] == earlier[c["name"]]["decoder"] == decoder]
        frames = sum(c["frames_analyzed"] - earlier[c["name"]]["frames_analyzed"] for c in own)
        own_s = sum(used[camera["name"]] for camera in own) / max(frames, 1)
        costs[decoder] = own_s + shared_s
        show("a frame", f"{1e6 * own_s:.0f} us with {decoder}, and {1e6 * shared_s:.0f} elsewhere")
    span_s = last.time_s - first.time_s
    others = [(name, cpu_s) for name, cpu_s in used.most_common() if name not in earlier]
    show("other cores", {name: round(cpu_s / span_s, 2) for name, cpu_s in others[:7]})
    return costs


def report_cpu(first: Sample, last: Sample) -> float:
    span_s = last.time_s - first.time_s
    cores = (last.cpu_s - first.cpu_s) / span_s
    machine = (last.machine_cpu_s - first.machine_cpu_s) / span_s
    show("CPU", f"{cores:.3f} cores; the whole machine {machine:.1f} of {os.cpu_count()}")
    return cores


def report_checks(checks: dict[str, bool]) -> bool:
    missed = [name for name, met in checks.items() if not met]
    show("target", f"MISSED: {', '.join(missed)}" if missed else "met")
    return not missed


def report_ffmpeg(fleet: Fleet, count: int, frame_s: float) -> bool:
    """Runs as many cameras through FFmpeg alone, and compares the CPU time for a frame."""
    urls = [fleet.url("main", index) for index in range(count)]
    command = [host.BUILD / "bench_plain_decoding", host.BACKEND, str(PLAIN_COUNT_S), *urls]
    fps, cores = map(float, subprocess.check_output(command).split())
    ratio = frame_s / (cores / fps)
    show("FFmpeg", f"{count} cameras, {fps:.0f} frames a second, {1e6 * cores / fps:.0f} us each")
    show("vigil", f"{1e6 * frame_s:.0f} us, or {ratio:.2f} times that")
    return ratio <= 1.25


def report_looks(first: Sample, last: Sample) -> bool:
    """Returns whether new tracks were answered in time."""
    now = last.classifier
    looks, dropped, failed = (now[k] - first.classifier[k] for k in ("looks", "dropped", "failed"))
    show("classifier", f"{now['state']} on {now['provider']} at {now['width']}x{now['height']}")
    rate = looks / (last.time_s - first.time_s)
    show("looks", f"{rate:.0f} a second; {dropped} dropped, {failed} failed")
    within = {limit: count - first.first_looks[limit] for limit, count in last.first_looks.items()}
    tracks = max(within[math.inf], 1)
    shares = ", ".join(f"{within[limit] / tracks:.1%} in {limit} s" for limit in (0.1, 0.25, 1))
    show("first looks", f"{within[math.inf]:.0f}: {shares}")
    show("people", f"on {sum('person' in (c['classes'] or []) for c in last.cameras)} cameras now")
    return within[1] / tracks >= 0.95


def runtime_environment() -> dict[str, str]:
    """The makers' Python package holds the same library as their releases."""
    package = importlib.util.find_spec("onnxruntime")
    if not package or "VIGIL_ONNXRUNTIME_LIBRARY" in os.environ:
        return {}
    library = next(Path(package.origin).parent.glob("capi/libonnxruntime.so*"), None)
    return {"VIGIL_ONNXRUNTIME_LIBRARY": str(library)} if library else {}


def report(run: Run, fps: int, options: argparse.Namespace) -> tuple[dict[str, bool], float]:
    """Returns what was checked, and the CPU time for a frame with the back end's usual decoder."""
    if len(run.samples) < 2:
        show("no figures", "the daemon stopped answering")
        return {"an answer": False}, math.inf
    last, count = run.samples[-1], run.count
    first = run.first if run.first not in (None, last) else run.samples[max(-4, -len(run.samples))]
    span_s = last.time_s - first.time_s
    analysed, dropped, reconnects = (
        last.total(key) - first.total(key)
        for key in ("frames_analyzed", "frames_dropped", "reconnects")
    )
    expected = round(count * fps * span_s)
    show("cameras", dict(Counter(camera["state"] for camera in last.cameras)))
    for decoder, cameras in Counter(camera["decoder"] for camera in last.cameras).items():
        tails = sorted(c["latency"]["p99"] or 0 for c in last.cameras if c["decoder"] == decoder)
        usual, worst = 1000 * tails[cameras // 2], 1000 * tails[-1]
        show(str(decoder), f"{cameras} cameras; recent p99 {usual:.0f} ms, at worst {worst:.0f}")
    show("frames", f"{analysed} analysed of {expected} expected in {span_s:.1f} s")
    show("dropped", f"{dropped} ({dropped / expected:.3%}); {first.total('frames_dropped')} before")
    show("reconnects", reconnects)
    shares = {"median": 0.5, "p99": 0.99, "p99.9": 0.999}
    show("latency", ", ".join(f"{k} {percentile_text(first, last, v)}" for k, v in shares.items()))
    if replies := last.thumbnails - first.thumbnails:
        show("thumbnails", f"{replies[200] / span_s:.1f} a second; replies {dict(replies)}")
    report_cpu(first, last)
    costs = report_threads(first, last)
    show("memory", f"{last.memory_bytes / count / 1e6:.1f} MB a camera")
    gpu_mb = last.gpu_bytes() / count / 1e6
    if last.gpus:
        show("GPU memory", f"{gpu_mb:.1f} MB a camera")
        show("NVDEC load", ", ".join(f"{gpu['nvdec_load']:.0%}" for gpu in last.gpus))
    in_flight = 2 * count  # each end of the count may fall on either side of a frame
    checks = {
        "start": run.blind_s <= BLIND_S,
        "frames": max(dropped, expected - in_flight - analysed) < expected / 1000,
        "latency": percentile_s(first, last, 0.99) <= 0.1,
        "length of the count": first is run.first and span_s >= options.seconds,
        "GPU memory": gpu_mb <= 250,
    }
    if options.thumbnails:
        checks["polls"] = replies.total() == replies[200] >= count * (span_s - 1)
        checks["no drop while polled"] = dropped == 0
    if options.model:
        checks["first looks"] = report_looks(first, last)
        checks["no drop with classes"] = dropped == 0
    return checks, costs.get(host.DECODER, math.inf)


def show_complaints(daemon: Daemon) -> None:
    lines = re.findall(r"(?:warning|error)\b.*", daemon.log())
    for line, times in Counter(re.sub(r"cam\d+", "camN", line) for line in lines).most_common(6):
        show(f"log x{times}", line[:160])


def interrupt_at(time_s: float) -> None:
    def interrupt(*_: object) -> None:
        raise OutOfTimeError("out of time")

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, max(time_s - elapsed_s(), 0.01))


def settings_of(options: argparse.Namespace, **camera: object) -> dict[str, dict[str, object]]:
    """vigil.conf for --set and --model."""
    return {
        "camera": {**camera, **dict(pair.split("=", 1) for pair in options.set)},
        "classifier": {"model": options.model.resolve()} if options.model else {},
    }


def bench(options: argparse.Namespace, clip: Path, folder: Path, cleanup: ExitStack) -> bool:
    _, (_, height), fps, _ = KINDS[options.kind]
    fleet = Fleet(folder, {"main": Loop([clip], fps)})
    cleanup.callback(fleet.kill)
    cameras = {f"cam{index}": fleet.url("main", index) for index in range(options.cameras)}
    daemon = Daemon(folder, cameras, settings_of(options, analysis_height=height))
    cleanup.callback(lambda: daemon.process and daemon.process.kill())
    interrupt_at(options.limit - STOP_S + 1.5)
    fleet.start()
    run = Run(daemon, options.cameras)
    try:
        run.measure(options)
    except Exception as error:  # the figures so far are still worth having
        show("cut short", repr(error)[:300])
    interrupt_at(options.limit - 0.5)
    run.done.set()
    checks, frame_s = report(run, fps, options)
    show_complaints(daemon)
    print(f"  {'stopped':<12}", end="", flush=True)
    asked_s = time.monotonic()
    daemon.process.terminate()
    status = daemon.process.wait()
    print(f"in {time.monotonic() - asked_s:.2f} s, with status {status}", flush=True)
    checks["stop"] = status == 0
    if options.beside_ffmpeg and run.samples:
        count = run.samples[-1].decoding_with(host.DECODER)
        checks["cost beside FFmpeg"] = report_ffmpeg(fleet, count, frame_s)
    return report_checks(checks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=64, help="0 only encodes the clip")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--settle", type=float, default=4, help="seconds before the count starts")
    parser.add_argument("--limit", type=float, default=600, help="seconds for everything")
    parser.add_argument("--thumbnails", action="store_true", help="poll each once a second")
    parser.add_argument("--beside-ffmpeg", action="store_true", help="then time FFmpeg alone")
    parser.add_argument("--model", type=Path, help="name objects with this ONNX detector")
    parser.add_argument("--kind", choices=KINDS, default="1080p-h264")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    clip = footage.camera_clip(*KINDS[options.kind])
    if options.cameras == 0:
        return 0
    print(f"{options.cameras} cameras of {options.kind} on {host.BACKEND}", flush=True)
    folder, met = Path(tempfile.mkdtemp()), False
    with suppress(OutOfTimeError), ExitStack() as cleanup:
        # Gigabytes of clips, so their removal is waited for only while there is time.
        cleanup.callback(lambda: subprocess.Popen(["rm", "-rf", folder]).wait())
        met = bench(options, clip, folder, cleanup)
    signal.alarm(0)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
