"""The scores with a model must not fall. $VIGIL_MODEL names YOLOX-Nano."""

import os
from pathlib import Path

import classes
import numpy as np
import pytest
import tracking
from rig.models import needs_runtime
from test_scores import DATA, needs_data

MODEL = Path(os.environ.get("VIGIL_MODEL", ""))
needs_model = pytest.mark.skipif(not MODEL.name, reason="$VIGIL_MODEL names no model")
pytestmark = [needs_data, needs_model, needs_runtime]


def test_events_and_classes_on_real_clips():
    tally = classes.score_folder(DATA / "real", MODEL)
    assert tally.clips.clips - tally.clips.right <= 2 and tally.clips.with_false_alarm <= 1
    assert tally.labelled - tally.named <= 6 and tally.invented <= 2
    assert tally.clips.ids_off <= 6


def test_tracks_on_labelled_sequences():
    scores = tracking.score_folder(DATA / "mot", ["--model", MODEL])
    assert np.mean([score.mota for score in scores.values()]) >= 0.52
    assert scores["PETS09-S2L1"].mota >= 0.77
