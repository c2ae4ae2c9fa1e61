#!/usr/bin/python3
"""Score the events of `vigil analyze` with a model, and their classes, on real clips.

DATA is as for events.py, and each meta.json also lists the `classes` that move in its clip. A class
is named when an event of the clip has it, and invented when the label does not.
"""

import argparse
import json
from dataclasses import dataclass, field
from pathlib import Path

import events
from analysis import analyze, labelled_folders


@dataclass
class Tally:
    clips: events.Tally = field(default_factory=events.Tally)
    labelled: int = 0
    named: int = 0
    invented: int = 0

    def __str__(self) -> str:
        return f"{self.clips}; {self.named} of {self.labelled} named, {self.invented} invented"


def score_folder(data: Path, model: Path) -> Tally:
    tally = Tally()
    for folder in labelled_folders(data, "meta.json"):
        result = analyze(folder / "input.mp4", ["--model", model])
        true = set(json.loads((folder / "meta.json").read_text())["classes"])
        said = {name for event in result.events for name in event["classes"] or []} - {"unknown"}
        tally.labelled += len(true)
        tally.named += len(said & true)
        tally.invented += len(said - true)
        wrong = [tally.clips.add(events.Label.read(folder), result)]
        wrong += [f"no {name}" for name in sorted(true - said)]
        wrong += [f"invented {name}" for name in sorted(said - true)]
        if any(wrong):
            print(f"{folder.name}: {'; '.join(filter(None, wrong))}", flush=True)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("data", type=Path, metavar="DATA")
    options = parser.parse_args()
    print(score_folder(options.data, options.model))


if __name__ == "__main__":
    main()
