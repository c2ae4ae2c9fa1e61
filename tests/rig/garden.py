"""A scene with a neighbour's garden in it, and ways to look for that in whatever vigil gives out.

The garden is magenta, which nothing else in the scene is, and somebody walks about in it.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from rig import clips

SIZE = (320, 240)
LEFT, TOP, RIGHT, BOTTOM = 0.55, 0.05, 0.95, 0.4
POINTS = [[LEFT, TOP], [RIGHT, TOP], [RIGHT, BOTTOM], [LEFT, BOTTOM]]
SECTION = {"privacy garden": {"points": " ".join(f"{x},{y}" for x, y in POINTS)}}
STRIPS = {"hat": "0,0.43 1,0.43 1,0.5 0,0.5", "shadow": "0,0.85 1,0.85 1,0.91 0,0.91"}
STEREO_SHIFT = 12  # pixels


def area(picture: np.ndarray, inset: float = 0) -> np.ndarray:
    height, width = picture.shape[:2]
    top, bottom = round((TOP + inset) * height), round((BOTTOM - inset) * height)
    return picture[top:bottom, round((LEFT + inset) * width) : round((RIGHT - inset) * width)]


def scene(layout: str) -> Iterator[np.ndarray]:
    for index, frame in enumerate(clips.walking(SIZE, 10, 1, 2.5, 0.5)):
        garden = area(frame)
        garden[..., 0], garden[..., 2] = garden[..., 1] + 50, garden[..., 1] + 50
        garden[..., 1] = 20
        if index >= 10:
            garden[10:70, 3 * index - 25 :][:, :20] = (150, 0, 150)
        if layout == "stereo":
            yield np.hstack([frame, np.roll(frame, -STEREO_SHIFT, axis=1)])
        elif layout == "sideways":
            yield np.rot90(frame)
        elif layout == "wide":  # the same, with more to see on either side
            yield np.pad(frame, ((0, 0), (54, 54), (0, 0)), "edge")
        elif layout == "inverted":
            yield np.rot90(frame, 2)
        elif layout == "wide as plain":  # so its shape does not tell that it shows more
            yield cv2.resize(np.pad(frame, ((0, 0), (54, 54), (0, 0)), "edge"), SIZE)
        elif layout == "squeezed":
            yield frame[::2]
        else:
            yield frame


def clip(layout: str = "plain", codec: str = "h264", options: str = "") -> Path:
    """Four seconds that loop. A `sideways` one needs a quarter turn clockwise."""
    return clips.encoded(scene, layout, codec=codec, options=options)


def hat_and_shadow(size: tuple[int, int]) -> Iterator[np.ndarray]:
    """The walker, who is red only within the two STRIPS."""
    body, shadow = size[1] // 2, round(0.86 * size[1])
    for frame in clips.walking(size, 10, 2, 4, 0.5):
        hat = frame[body - size[1] // 27 : body]
        frame[body:] = frame[body:][..., (1, 1, 1)]
        frame[shadow : shadow + len(hat)] = hat
        yield frame


def shows(pictures: np.ndarray) -> bool:
    """Whether any pixel, in BGR, has the garden's colour. The pink of an object's box is redder."""
    blue, green, red = np.moveaxis(pictures, -1, 0).astype(np.int16)
    return bool(((np.minimum(blue, red) > green + 70) & (red < blue + 40)).any())


def is_black(picture: np.ndarray) -> bool:
    """But for the rim, where compression rings."""
    return area(picture, 0.04).max() <= 12


def pictures_of(video: Path) -> np.ndarray:
    """Every frame in BGR, as it is coded."""
    capture = cv2.VideoCapture(str(video))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
    frames = []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    assert frames, f"{video} has no picture"
    return np.array(frames)


def checkpoint_planes(saved: bytes) -> list[np.ndarray]:
    """The Y, U and V of its background."""
    start = saved.index(b"vigil-bg")
    width, height = struct.unpack_from("<II", saved, start + 12)
    pixels = np.frombuffer(saved, np.uint8, width * height * 3 // 2, start + 28)
    luma, chroma = np.split(pixels, [width * height])
    return [luma.reshape(height, width), *chroma.reshape(2, height // 2, width // 2)]
