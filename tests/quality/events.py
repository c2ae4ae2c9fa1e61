#!/usr/bin/python3
"""Score the motion events of `vigil analyze` on real clips.

DATA has one folder per clip, holding input.mp4 and meta.json. That gives `motion`, the spans in
seconds in which a person, vehicle or animal moves; optionally `unsure`, spans that count neither
way; `tamper`, true, false or null for either; and `subjects`, their number or null.

A clip is right when each span of over 2 s raises an event within 2 s (3 s from the first frame),
events cover 80% of the moving time, none lies over 2 s from every span, and tampering is reported
only where it happens. Other arguments go to `vigil analyze`.
"""

import argparse
import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from analysis import Analysis, analyze, labelled_folders

SLACK_S, COLD_START_S, MIN_COVER = 2, 3, 0.8
Span = tuple[float, float]


@dataclass(frozen=True)
class Label:
    motion: list[Span]
    unsure: list[Span] = field(default_factory=list)
    tamper: bool | None = False
    subjects: int | None = None
    delay_s: float = SLACK_S

    @classmethod
    def read(cls, folder: Path) -> "Label":
        meta = json.loads((folder / "meta.json").read_text())
        return cls(**{key: meta[key] for key in cls.__annotations__ if key in meta})

    def due_s(self, span: Span) -> float:
        return max(span[0] + self.delay_s, COLD_START_S * (span[0] <= 1))


def near(a: Span, b: Span) -> bool:
    return a[0] <= b[1] + SLACK_S and b[0] <= a[1] + SLACK_S


def faults(label: Label, result: Analysis) -> list[str]:
    """Those of false alarms begin with "false"."""
    events = [(event["start_time"], event["end_time"]) for event in result.of_type("motion")]
    found = []
    for span in label.motion:
        starts = [event[0] for event in events if near(event, span) and event[1] >= span[0] - 1]
        if starts and min(starts) > label.due_s(span):
            found.append(f"{min(starts) - span[0]:.1f} s late at {span[0]:g} s")
        if not starts and span[1] - span[0] > SLACK_S:
            found.append(f"missed at {span[0]:g} s")
    moments = [t / 2 for a, b in label.motion for t in range(int(2 * a) + 2, int(2 * b))]
    cover = np.mean([any(near(event, (t, t)) for event in events) for t in moments] or [1])
    if cover < MIN_COVER and not found:
        found.append(f"covers {cover:.0%}")
    for event in events:
        if not any(near(event, span) for span in label.motion + label.unsure):
            found.append(f"false at {event[0]:.1f} s")
    if label.tamper is not None and label.tamper != bool(result.of_type("tamper")):
        found.append("missed tampering" if label.tamper else "false tampering")
    return found


@dataclass
class Tally:
    clips: int = 0
    right: int = 0
    with_false_alarm: int = 0
    ids_off: int = 0

    def add(self, label: Label, result: Analysis) -> str:
        """Returns what was wrong with this clip."""
        wrong = faults(label, result)
        self.clips += 1
        self.right += not wrong
        self.with_false_alarm += any(fault.startswith("false") for fault in wrong)
        ids = len({number for event in result.of_type("motion") for number in event["objects"]})
        if label.subjects and ids != label.subjects:
            self.ids_off += abs(ids - label.subjects)
            wrong.append(f"({ids} ids for {label.subjects})")
        return "; ".join(wrong)

    def __str__(self) -> str:
        return (
            f"{self.right} of {self.clips} right, {self.with_false_alarm} with a false alarm, "
            f"ids off by {self.ids_off}"
        )


def score_folder(data: Path, options: list[str]) -> Tally:
    tally = Tally()
    for folder in labelled_folders(data, "meta.json"):
        if wrong := tally.add(Label.read(folder), analyze(folder / "input.mp4", options)):
            print(f"{folder.name}: {wrong}", flush=True)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    args, options = parser.parse_known_args()
    print(score_folder(args.data, options))


if __name__ == "__main__":
    main()
