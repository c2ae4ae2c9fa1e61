#!/usr/bin/python3
"""Score the tracks of `vigil analyze` against labelled ones, with MOTA and IDF1.

DATA has one folder per sequence, holding gt.txt and input.mp4; without the video it labels
vtest.avi. gt.txt is in MOTChallenge format: frames count from 1, and rows whose seventh field is 0
are skipped. A match needs an IoU of 0.5. Other arguments go to `vigil analyze`.
"""

import argparse
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from analysis import VTEST, analyze, labelled_folders
from scipy.optimize import linear_sum_assignment

MIN_IOU = 0.5
Boxes = dict[int, dict[int, list[float]]]  # frame -> id -> x, y, width, height in pixels


@dataclass
class Score:
    labelled: int = 0
    reported: int = 0
    matches: int = 0
    switches: int = 0
    identity_matches: int = 0

    @property
    def mota(self) -> float:
        errors = self.labelled + self.reported - 2 * self.matches + self.switches
        return 1 - errors / self.labelled

    @property
    def idf1(self) -> float:
        return 2 * self.identity_matches / (self.labelled + self.reported)

    def __str__(self) -> str:
        return (
            f"MOTA {self.mota:.3f}  IDF1 {self.idf1:.3f}  missed {self.labelled - self.matches}"
            f"  false {self.reported - self.matches}  switches {self.switches}"
        )


def read_truth(path: Path) -> Boxes:
    boxes: Boxes = defaultdict(dict)
    for row in np.loadtxt(path, delimiter=",").tolist():
        if row[6]:
            boxes[int(row[0])][int(row[1])] = row[2:6]
    return boxes


def boxes_of(tracks: list[dict], width: float, height: float) -> Boxes:
    return {
        frame: {
            item["id"]: np.multiply(item["box"], [width, height] * 2).tolist()
            for item in document["objects"]
        }
        for frame, document in enumerate(tracks, 1)
    }


def iou(a: list[float], b: list[float]) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    shared = max(width, 0) * max(height, 0)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def best_pairs(worth: dict[tuple[int, int], float]) -> list[tuple[int, int]]:
    """The one-to-one choice of pairs that is worth most."""
    rows, columns = sorted({a for a, _ in worth}), sorted({b for _, b in worth})
    table = np.array([[worth.get((a, b), 0) for b in columns] for a in rows], ndmin=2)
    chosen = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return [(rows[i], columns[j]) for i, j in chosen if table[i, j] > 0]


def score(truth: Boxes, found: Boxes) -> Score:
    """CLEAR MOT: a pair stays matched while it overlaps enough; the rest are assigned anew."""
    total = Score()
    last_match: dict[int, int] = {}
    together: Counter[tuple[int, int]] = Counter()
    for frame in sorted(truth.keys() | found.keys()):
        labelled, reported = truth.get(frame, {}), found.get(frame, {})
        close = {
            (a, b): overlap
            for a in labelled
            for b in reported
            if (overlap := iou(labelled[a], reported[b])) >= MIN_IOU
        }
        together.update(close.keys())
        worth = {
            (a, b): 10 + value + 100 * (last_match.get(a) == b) for (a, b), value in close.items()
        }
        for a, b in best_pairs(worth):
            total.matches += 1
            total.switches += last_match.get(a, b) != b
            last_match[a] = b
        total.labelled += len(labelled)
        total.reported += len(reported)
    total.identity_matches = sum(together[pair] for pair in best_pairs(together))
    return total


def video_of(folder: Path) -> Path:
    return folder / "input.mp4" if (folder / "input.mp4").exists() else VTEST


def video_size(video: Path) -> tuple[float, float]:
    capture = cv2.VideoCapture(str(video))
    return capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)


def score_video(video: Path, truth: Boxes, options: list[str]) -> Score:
    tracks = analyze(video, options, with_tracks=True).tracks
    return score(truth, boxes_of(tracks, *video_size(video)))


def score_copy(folder: Path, number: int, options: list[str]) -> Score:
    """Encoded anew without its first `number` frames, and mirrored if that is odd."""
    video, mirrored = video_of(folder), number % 2
    width = video_size(video)[0]
    truth = {
        frame - number: {
            name: [width - x - w if mirrored else x, y, w, h]
            for name, (x, y, w, h) in boxes.items()
        }
        for frame, boxes in read_truth(folder / "gt.txt").items()
        if frame > number
    }
    filters = f"trim=start_frame={number},setpts=PTS-STARTPTS" + ",hflip" * mirrored
    with tempfile.TemporaryDirectory() as work:
        copy = Path(work, "copy.mp4")
        command = ["ffmpeg", "-v", "error", "-i", video, "-vf", filters]
        subprocess.run([*command, "-crf", "14", "-preset", "veryfast", copy], check=True)
        return score_video(copy, truth, options)


def score_folder(data: Path, options: list[str]) -> dict[str, Score]:
    return {
        folder.name: score_video(video_of(folder), read_truth(folder / "gt.txt"), options)
        for folder in labelled_folders(data, "gt.txt")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "--copies", type=int, default=0, metavar="N", help="also score N shifted or mirrored copies"
    )
    args, options = parser.parse_known_args()
    scores = score_folder(args.data, options)
    for name, result in scores.items():
        print(f"{name:20} {result}")
    print(f"{'mean':20} MOTA {np.mean([result.mota for result in scores.values()]):.3f}")
    if args.copies > 0:
        numbers = range(1, args.copies + 1)
        motas = np.array(
            [[score_copy(args.data / name, n, options).mota for n in numbers] for name in scores]
        )
        for name, row in zip([*scores, "mean"], [*motas, motas.mean(axis=0)], strict=True):
            print(f"{name:20} copies {row.mean():.3f}, from {row.min():.3f} to {row.max():.3f}")


if __name__ == "__main__":
    main()
