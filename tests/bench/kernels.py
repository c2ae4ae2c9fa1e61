#!/usr/bin/python3
"""Times the motion kernels on resized footage; on the CPU, with OpenCV's MOG2 beside them."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from rig import footage, host

WARM_FRAMES, FRAMES, LEADS = 200, 300, 64
OPENCV_CUDA_US = {  # from a separate run, which docs/benchmarks.md describes
    ("mixture-colour", "1920x1080"): 119,
    ("mixture-colour", "640x360"): 13.6,
    ("mixture-grey", "1920x1080"): 90,
    ("pipeline", "1920x1080"): 165,
}


def nv12(frame: np.ndarray) -> bytes:
    planar = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)
    height = frame.shape[0]
    return planar[:height].tobytes() + planar[height:].reshape(2, -1).T.tobytes()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["cuda", "cpu", "baseline", "avx2", "avx512"])
    parser.add_argument("stages", nargs="*", help="all of them, unless named")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--cameras", type=int, default=1)
    parser.add_argument("--video", type=Path, default=footage.VTEST)
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))
    cv2.setNumThreads(1)
    peer = None if options.backend == "cuda" else cv2.createBackgroundSubtractorMOG2()
    peer_s = 0.0

    shape = map(str, (width, height, options.cameras))
    command = [host.BUILD / "bench_kernels", options.backend, *shape, *options.stages]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bench:
        for number, source in enumerate(
            footage.frames(FRAMES + min(options.cameras, LEADS) - 1, options.video)
        ):
            frame = cv2.resize(source, (width, height))
            if peer and number < FRAMES:
                start = time.thread_time()
                peer.apply(frame)
                peer_s += time.thread_time() - start if number >= WARM_FRAMES else 0
            bench.stdin.write(nv12(frame))
        lines = bench.communicate()[0].decode().splitlines()
    peer_us = peer_s * 1e6 / (FRAMES - WARM_FRAMES)
    for line in lines:
        stage, took_us = line.split()[:2]
        if peer and stage == "mixture-colour":
            line += f"; OpenCV MOG2 {peer_us:.0f} us, {peer_us / float(took_us):.1f} times as fast"
        elif not peer and (recorded := OPENCV_CUDA_US.get((stage, options.size))):
            line += f"; OpenCV CUDA on an H100 and vtest.avi: {recorded} us"
        print(line)
    return bench.returncode


if __name__ == "__main__":
    sys.exit(main())
