"""Whoever matters is not lost among hundreds of other objects."""

import json
import subprocess

import numpy as np
from rig import clips, host

SIZE, FPS = (640, 360), 10
CROWD = [(20 + 26 * column, 8 + 30 * row) for row in range(8) for column in range(19)]


def crowd_and_latecomer():
    """The crowd drifts across the top. Once it is tracked, somebody walks in below and stays."""
    random = np.random.RandomState(1)
    small, large = (
        random.randint(0, 90, (rows // 2, columns // 2, 3), "u1").repeat(2, 0).repeat(2, 1)
        for rows, columns in ((18, 8), (60, 24))
    )
    scene = clips.backdrop(SIZE)
    for index in range(13 * FPS):
        frame = scene + random.randint(0, 4, (*scene.shape[:2], 1), "u1")
        for place, (x, y) in enumerate(CROWD):
            if index >= 2 * FPS + place // 8:
                frame[y:, x + index - 2 * FPS :][:18, :8] = small
        if index >= 7 * FPS:
            frame[285:, 200 + 6 * min(index - 7 * FPS, 3 * FPS) :][:60, :24] = large
        yield frame


def test_rules_see_somebody_who_comes_after_a_crowd(tmp_path):
    rules = ["line.door.points=0.5,1 0.5,0.8", "zone.step.points=0.55,0.8 1,0.8 1,1 0.55,1"]
    command = [host.VIGIL, "analyze", clips.encoded(crowd_and_latecomer), "--backend", host.BACKEND]
    for setting in (*rules, "zone.step.loiter=2s", "analysis_height=360"):
        command += ["--set", setting]
    tracks = tmp_path / "tracks.jsonl"
    events = map(json.loads, subprocess.check_output([*command, "--tracks", tracks]).splitlines())
    raised = [event["type"] for event in events]
    assert (raised.count("line"), raised.count("loiter")) == (1, 1)
    objects = json.loads(tracks.read_text().splitlines()[-1])["objects"]
    assert len(objects) == len(CROWD) + 1
