"""The detection scores must not fall. $VIGIL_DATA holds labelled footage, as for fit.py."""

import os
from itertools import islice
from pathlib import Path

import cv2
import events
import masks
import numpy as np
import pytest
import tracking
from analysis import VTEST, analyze, labelled_folders
from stage import draw_figure, empty_scene, record, resized, walk

DATA = Path(os.environ.get("VIGIL_DATA", ""))
needs_data = pytest.mark.skipif(not DATA.name, reason="$VIGIL_DATA names no labelled footage")


@needs_data
def test_events_on_real_clips():
    tally = events.score_folder(DATA / "real", [])
    assert tally.clips - tally.right <= 2 and tally.with_false_alarm <= 1 and tally.ids_off <= 6


@needs_data
def test_tracks_on_labelled_sequences():
    motas = {name: score.mota for name, score in tracking.score_folder(DATA / "mot", []).items()}
    assert np.mean([*motas.values()]) >= 0.25 and motas["PETS09-S2L1"] >= 0.78


@needs_data
def test_masks_on_labelled_sequences():
    scores = {
        folder.name: masks.score(
            masks.vigil_masks(folder / "input.mp4", []), folder / "truth.mkv"
        ).f
        for folder in labelled_folders(DATA / "change", "truth.mkv")
    }
    assert np.mean([*scores.values()]) >= 0.88 and scores["ucsd-peds"] >= 0.70


def test_tracks_of_drawn_people_who_cross_from_the_first_frame(tmp_path):
    people = [
        (walk(0, 0.15, 0.7, 0.22, 0.6), (60, 50, 110)),
        (walk(0, 1.2, 0.74, 0.24, -0.55), (40, 110, 160)),
        (walk(0, 0.3, 0.45, 0.15, 0.7), (120, 60, 40)),
    ]
    scene, times = resized(empty_scene(), 288), np.arange(70) / 10

    def picture(t):
        drawn = scene.copy()
        for pose, coat in people:
            draw_figure(drawn, pose(t), coat)
        return drawn

    def box(pose):
        return [
            pose.x - 0.16 * pose.height,
            pose.foot - pose.height,
            0.32 * pose.height,
            pose.height,
        ]

    truth = {
        frame: {number: box(pose(t)) for number, (pose, _) in enumerate(people)}
        for frame, t in enumerate(times, 1)
    }
    tracks = analyze(
        record(tmp_path / "clip.mp4", map(picture, times), 10), with_tracks=True
    ).tracks
    score = tracking.score(truth, tracking.boxes_of(tracks, 4 / 3, 1))
    assert score.mota >= 0.8 and score.switches == 0, score


@pytest.mark.parametrize(("fps", "least"), [(1, 22), (2, 24)])
def test_crossings_are_counted_at_low_frame_rates(tmp_path, fps, least):
    """32 people cross the middle of vtest.avi."""
    frames = (
        cv2.resize(frame, (384, 288)) for frame in islice(masks.frames(VTEST), 0, None, 10 // fps)
    )
    clip = record(tmp_path / "clip.mp4", frames, fps)
    assert (
        least <= len(analyze(clip, ["--set=line.middle.points=0.5,1 0.5,0"]).of_type("line")) <= 36
    )
