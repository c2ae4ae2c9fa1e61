"""Footage of a mostly quiet camera: in each round of 100 s a person walks for the first 20."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "quality"))
import stage
from rig import clips, footage

PIECE_S, TURN_S, ROUND_S = 4, 20, 100


def piece(height: int, fps: int, active: bool) -> Iterator[np.ndarray]:
    scene = stage.resized(stage.empty_scene(footage.VTEST), height, 16 / 9)
    person = stage.walk(0, 0.5, 0.7, 0.2, 0.8)
    return stage.with_noise(
        stage.draw_figure(scene.copy(), person(index / fps) if active else None)
        for index in range(PIECE_S * fps)
    )


def pieces(codec: str, size: tuple[int, int], fps: int, kilobits: int, quiet: bool) -> list[Path]:
    """The clips that make up a round. In a `quiet` one nobody comes."""
    rate = f"-crf -1 -b:v {kilobits}k -maxrate {kilobits}k -bufsize {kilobits}k"
    return [
        clips.encoded(piece, size[1], fps, active, codec=codec, fps=fps, keyframe_s=2, options=rate)
        for active in (start_s < TURN_S and not quiet for start_s in range(0, ROUND_S, PIECE_S))
    ]
