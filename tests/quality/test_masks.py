"""The mask of a drawn figure, through `vigil analyze --masks` and the scoring of masks.py."""

import cv2
import numpy as np
import pytest
from analysis import analyze
from masks import MOVING, SHADOW, Score, score, vigil_masks
from stage import draw_figure, empty_scene, record, resized, walk

FPS = 10


def write_truth(path, pictures):
    size = pictures[0].shape[::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"FFV1"), FPS, size, isColor=False)
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path


def test_shadow_counts_as_background_and_unknown_is_not_scored(tmp_path):
    truth = np.tile(np.uint8([0, SHADOW, 85, 170, MOVING, MOVING, MOVING, 0]), (16, 2))
    mask = np.tile(np.uint8([255, 255, 255, 255, 255, 255, 0, 0]), (16, 2))
    found = score([mask], write_truth(tmp_path / "truth.mkv", [truth]))
    assert found == Score(hits=64, false_alarms=64, misses=32)
    assert found.f == 4 / 7


def outline_score(folder, walkers, seconds, effect=lambda picture, _: picture):
    """F of the masks of figures that cross the empty scene; `effect` gets each picture and time."""
    scene, times = resized(empty_scene(), 240), np.arange(seconds * FPS) / FPS

    def drawn(ground, t):
        picture = ground.copy()
        for walker in walkers:
            draw_figure(picture, walker(t))
        return picture

    black, white = np.zeros_like(scene), np.full_like(scene, 255)
    truth = [
        cv2.compare((drawn(white, t) - drawn(black, t))[..., 0], 128, cv2.CMP_LT) for t in times
    ]
    record(folder / "input.mp4", (effect(drawn(scene, t), t) for t in times), FPS)
    return score(vigil_masks(folder / "input.mp4", []), write_truth(folder / "truth.mkv", truth)).f


def test_a_walker_is_outlined_while_the_light_fades(tmp_path):
    def fade(picture, t):
        return cv2.convertScaleAbs(picture, alpha=1 - t / 15)

    assert outline_score(tmp_path, [walk(2, -0.1, 0.6, 0.4, 0.8)], 6, fade) > 0.85


def test_people_in_the_first_frame_are_outlined_from_the_start(tmp_path):
    crowd = [
        walk(0, 0.15, 0.6, 0.25, 0.4),
        walk(0, 0.6, 0.9, 0.3, -0.3),
        walk(0, 1.1, 0.55, 0.2, -0.5),
        walk(0, 0.9, 0.95, 0.3, 0.3),
    ]
    assert outline_score(tmp_path, crowd, 3) > 0.8


def test_a_pale_walker_is_outlined_under_infrared(tmp_path):
    def haze(picture, _):
        grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        return cv2.convertScaleAbs(grey, alpha=0.25, beta=90)

    assert outline_score(tmp_path, [walk(2, -0.1, 0.6, 0.4, 0.5)], 6, haze) > 0.8


@pytest.mark.parametrize(("lit_s", "kinds"), [(0, []), (3, ["covered"])])
def test_noise_in_a_black_picture_is_no_moved_camera(tmp_path, lit_s, kinds):
    scene, rng = resized(empty_scene(), 120), np.random.default_rng(0)

    def picture(t):
        noise = rng.normal(10, 12, (*scene.shape[:2], 1)).clip(0, 255).astype(np.uint8)
        return scene if t < lit_s else noise.repeat(3, axis=2)

    video = record(tmp_path / "input.mp4", map(picture, np.arange(9 * FPS) / FPS), FPS)
    assert [event["detail"]["kind"] for event in analyze(video).of_type("tamper")] == kinds
