#!/usr/bin/python3
"""Fit the weights of the tracker's score, and judge them on cameras that were left out.

DATA has the folders `real` (see events.py), `mot` (gt.txt and input.mp4, or else vtest.avi; see
tracking.py) and `change` (see masks.py). WORK keeps variants of the clips, and recordings of the
measurements in all of them: about 13 GB. Delete its *.scene files when the masks or points change.

Most labels say only when something moves, not which track it is. So the tracks of a stretch of
time form a bag: where something moves its best score should be over 0, and elsewhere under 0.
The weights cannot be negative.
"""

import argparse
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import corpus
import numpy as np
import tracking
from corpus import Clip
from events import SLACK_S, Label, Tally
from numpy.lib.recfunctions import structured_to_unstructured
from rig import host
from scipy.optimize import minimize
from scipy.special import expit

TABLE = host.ROOT / "daemon/scene/tracking/tuning.h"
FEATURE = re.compile(r"X\((\w+), (\d+\.\d\d), [A-Z]+\)")
FEATURES = [name for name, _ in FEATURE.findall(TABLE.read_text())]
WINDOW_S = 3
ROWS_PER_BAG = 80
SOFTNESS = 0.15  # of a bag's maximum, in points
# For bags with movement, and without. A variant may have lost its subject in the dark.
KIND_WEIGHTS = {
    "real": (1, 1),
    "variant": (0.2, 0.5),
    "visit": (0.4, 0),  # its empty part is the real clip again
    "generated": (0.4, 0.4),
    "mot": (0.5, 1),
    "change": (0.5, 0.7),
}
LATER_WEIGHT = 0.5  # of all later stretches of movement, against 1 for the starts
QUIET_WEIGHT = 1.2
SURPLUS_WEIGHT = 1
SHRINKAGE = 0.01
ROBUST = 2  # the loss, in nats, from which a bag pulls ever less
Tuning = dict[str, float]
true_boxes = functools.cache(corpus.true_boxes)


@dataclass
class Bag:
    features: np.ndarray
    sign: int
    weight: float


def bags_from(groups: list[np.ndarray], sign: int, weight: float, share: float) -> Iterator[Bag]:
    """Each has `weight` over their number to the power `share`."""
    groups = [rows for rows in groups if len(rows)]
    for rows in groups:
        # Each track's best row in every quarter of a second, under the weights that made the rows.
        best = rows[np.argsort(-rows["score"])]
        moments = best["slot"] + 1j * (best["time"] // 0.25)
        best = best[np.sort(np.unique(moments, return_index=True)[1])[:ROWS_PER_BAG]]
        yield Bag(structured_to_unstructured(best[FEATURES]), sign, weight / len(groups) ** share)


def windows(rows: np.ndarray) -> list[np.ndarray]:
    numbers = rows["time"] // WINDOW_S
    return [rows[numbers == number] for number in np.unique(numbers)]


def surplus(rows: np.ndarray, subjects: int) -> np.ndarray:
    """In each frame, the tracks after the largest believable ones: shadows, reflections, limbs."""
    rank = np.where(rows["score"] > -2, rows["width"] * rows["height"], 0)
    rows = rows[np.lexsort((-rows["score"], -rank, rows["frame"]))]
    return rows[np.arange(len(rows)) - np.searchsorted(rows["frame"], rows["frame"]) >= subjects]


def bags_by_time(label: Label, rows: np.ndarray) -> Iterator[Bag]:
    def during(first: float, last: float) -> np.ndarray:
        return (rows["time"] >= first) & (rows["time"] <= last + 1e-3)

    excused = np.zeros(len(rows), bool)
    for first, last in label.motion + label.unsure:
        excused |= during(first - (SLACK_S if label.delay_s == SLACK_S else 0), last + SLACK_S)
    # Whoever has stopped moving is no false alarm.
    excused |= np.isin(
        rows["born"] + 1j * rows["slot"], (rows["born"] + 1j * rows["slot"])[excused]
    )
    starts = [rows[during(span[0] - 1, label.due_s(span))] for span in label.motion]
    later = [
        rows[during(first, first + WINDOW_S)]
        for span in label.motion
        for first in np.arange(label.due_s(span), span[1] - WINDOW_S, WINDOW_S)
    ]
    if label.subjects:
        yield from bags_from(
            windows(surplus(rows[excused], label.subjects)), -1, SURPLUS_WEIGHT, 0.5
        )
    yield from bags_from(starts, 1, 1, 0.5)
    yield from bags_from(later, 1, LATER_WEIGHT, 1)
    yield from bags_from(windows(rows[~excused]), -1, QUIET_WEIGHT, 0.5)


def bags_by_place(clip: Clip, rows: np.ndarray) -> Iterator[Bag]:
    """A track that fits a true box should be confirmed at once, and one that never comes close
    not at all. Masks do not tell bodies apart, so a track on part of a blob counts neither way."""
    truth, tracks = true_boxes(clip), defaultdict(list)
    fits = np.zeros(len(rows))
    boxes = structured_to_unstructured(rows[["x", "y", "width", "height"]]).tolist()
    for index, (frame, born, slot) in enumerate(rows[["frame", "born", "slot"]].tolist()):
        others = truth.get(int(frame), {}).values()
        fits[index] = max((tracking.iou(boxes[index], other) for other in others), default=0)
        if clip.kind == "change" and 0 < fits[index] < tracking.MIN_IOU:
            fits[index] = tracking.MIN_IOU - 0.1
        tracks[born, slot].append(index)
    good, bad = [], []
    for indices in map(np.array, tracks.values()):
        if len(fitting := rows[indices[fits[indices] >= tracking.MIN_IOU]]):
            good += [fitting[fitting["time"] < fitting["time"][0] + 0.6]] * (len(fitting) >= 5)
        elif fits[indices].max() < tracking.MIN_IOU - 0.15:
            bad.append(rows[indices])
    yield from bags_from(good, 1, 0.5, 0.7)
    yield from bags_from(bad, -1, 1, 0.6)


def bags_of(clip: Clip, rows: np.ndarray) -> list[Bag]:
    rows = rows[rows["judged"] > 0]
    bags = bags_by_time(clip.label, rows) if clip.label else bags_by_place(clip, rows)
    return [
        Bag(bag.features, bag.sign, bag.weight * KIND_WEIGHTS[clip.kind][bag.sign < 0])
        for bag in bags
    ]


def fit(bags: list[Bag], start: Tuning) -> Tuning:
    """The loss of a bag grows only slowly once it is far wrong: some labels cannot be met."""
    features = np.concatenate([bag.features for bag in bags]).astype(float)
    terms = np.column_stack([np.ones(len(features)), -features])
    sizes = [len(bag.features) for bag in bags]
    firsts = np.cumsum([0, *sizes[:-1]])
    signs, weights = np.array([(bag.sign, bag.weight) for bag in bags]).T

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        scores = terms @ values
        best = np.maximum.reduceat(scores, firsts)
        shares = np.exp((scores - np.repeat(best, sizes)) / SOFTNESS)
        totals = np.add.reduceat(shares, firsts)
        margins = signs * (best + SOFTNESS * np.log(totals))
        errors = np.logaddexp(0, -margins)
        slopes = -weights * signs * expit(-margins) / (1 + errors / ROBUST)
        gradient = terms.T @ (np.repeat(slopes / totals, sizes) * shares)
        gradient[1:] += 2 * SHRINKAGE * values[1:]
        return weights @ (ROBUST * np.log1p(errors / ROBUST)) + SHRINKAGE * values[1:] @ values[
            1:
        ], gradient

    names = ["allowance", *FEATURES]
    values = minimize(
        loss,
        [start[name] for name in names],
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * len(names),
    ).x
    return dict(zip(names, values.round(2).tolist(), strict=True))


def read_table() -> Tuning:
    text = TABLE.read_text()
    allowance = float(re.search(r"SCORE_ALLOWANCE (\S+)", text)[1])
    return {"allowance": allowance} | {name: float(value) for name, value in FEATURE.findall(text)}


def write_table(tuning: Tuning) -> None:
    text = re.sub(
        r"(?<=#define SCORE_ALLOWANCE )\S+", f"{tuning['allowance']:.2f}", TABLE.read_text()
    )
    TABLE.write_text(FEATURE.sub(lambda m: m[0].replace(m[2], f"{tuning[m[1]]:.2f}"), text))


def track_score(clip: Clip, rows: np.ndarray) -> tracking.Score:
    found: tracking.Boxes = defaultdict(dict)
    columns = ["frame", "id", "x", "y", "width", "height"]
    for frame, number, x, y, width, height in rows[rows["shown"] > 0][columns].tolist():
        left, top = max(x, 0), max(y, 0)
        width, height = min(x + width, 1) - left, min(y + height, 1) - top
        if width > 0 and height > 0:
            found[int(frame)][int(number)] = [left, top, width, height]
    return tracking.score(true_boxes(clip), found)


def judge(clips: list[Clip], work: Path, tunings: dict[str, Tuning]) -> None:
    """Prints the scores, each clip with the tuning for its camera."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    motas = []
    for clip in (clip for clip in clips if clip.kind != "change"):
        result, rows = corpus.replay(clip, work, tunings[clip.camera])
        if clip.kind == "mot":
            motas.append((score := track_score(clip, rows)).mota)
            print(f"  {clip.name}: {score}")
        elif (wrong := tallies[clip.kind].add(clip.label, result)) and clip.kind != "variant":
            print(f"  {clip.name}: {wrong}")
    for kind, tally in tallies.items():
        print(f"{kind}: {tally}")
    print(f"mean MOTA {np.mean(motas):.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("generated", type=Path, nargs="*", metavar="CLIPS", help="of nuisances.py")
    parser.add_argument("--same", action="append", default=[], metavar="A,B", help="one camera")
    parser.add_argument("--leave-out", action="store_true", help="judge each camera unseen too")
    parser.add_argument("--write", action="store_true", help="put the weights into tuning.h")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    cameras = {name: names for names in args.same for name in names.split(",")}
    clips = [*corpus.real_clips(args.data, args.work, cameras), *corpus.subject_clips(args.work)]
    clips += [clip for folder in args.generated for clip in corpus.nuisance_clips(folder)]
    for clip in clips:
        corpus.record(clip, args.work)

    start = read_table()
    bags = [(clip, bags_of(clip, corpus.replay(clip, args.work, start)[1])) for clip in clips]

    def without(camera: str | None) -> Tuning:
        return fit([bag for clip, own in bags if clip.camera != camera for bag in own], start)

    tuning = without(None)
    print(*(f"{name}={value}" for name, value in tuning.items()))
    judge(clips, args.work, {clip.camera: tuning for clip in clips})
    if args.leave_out:
        print("With each camera left out of the fit:")
        judge(clips, args.work, {camera: without(camera) for camera in {c.camera for c in clips}})
    if args.write:
        write_table(tuning)


if __name__ == "__main__":
    main()
