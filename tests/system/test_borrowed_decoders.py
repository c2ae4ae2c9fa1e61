"""A bright camera uses a decoder, and then a dark one whose video lacks part of a picture."""

import re
import subprocess
from collections import namedtuple

import numpy as np
import pytest
from rig import clips, host

BRIGHT, DARK, SIDE, FRAMES = 225, 30, 256, 12
TWO_SLICES = {
    "h264": "-slices 2",
    "hevc": "-x265-params log-level=error:bframes=0:open-gop=0:scenecut=0:slices=2:ctu=16:pools=1",
    "mjpeg": "",
}
# Which slice is cut, counted through the clip, and the share of it that is left. Slices 0 and 1 are
# the first keyframe's. A JPEG picture counts as one slice.
CUTS = [(1, 0), (0, 0), (1, 0.3), (0, 0.3), (2, 0), (3, 0), (3, 0.5)]
Played = namedtuple("Played", "frames brightest on_nvdec sessions")


def flickering(level):
    random = np.random.default_rng(0)
    for _ in range(FRAMES):
        yield random.integers(level, level + 16, (SIDE, SIDE, 1), np.uint8).repeat(3, axis=2)


def units_of(codec, level):
    """The clip in pieces that each begin with a start code, and the places of its slices."""
    clip = clips.encoded(flickering, level, codec=codec, keyframe_s=0.6, options=TWO_SLICES[codec])
    form = "rawvideo" if codec == "mjpeg" else codec
    stream = subprocess.check_output(
        ["ffmpeg", "-v", "error", "-i", clip, "-c", "copy", "-f", form, "-"]
    )
    units = re.split(rb"(?=\xff\xd8\xff)" if codec == "mjpeg" else rb"(?=\0\0\x01)", stream)
    is_slice = {
        "h264": lambda unit: unit[3] & 31 <= 5,
        "hevc": lambda unit: unit[3] >> 1 <= 21,
        "mjpeg": lambda _: True,
    }[codec]
    return units, [at for at, unit in enumerate(units) if len(unit) > 3 and is_slice(unit)]


@pytest.mark.parametrize("closed", [False, True], ids=["idle", "closed"])
@pytest.mark.parametrize("codec", TWO_SLICES)
def test_a_missing_slice_shows_nothing_of_the_last_camera(tmp_path, codec, closed):
    bright = tmp_path / f"bright.{codec}"
    bright.write_bytes(b"".join(units_of(codec, BRIGHT)[0]))
    units, slices = units_of(codec, DARK)
    words = []
    for number, (index, share) in enumerate(CUTS):
        at, dark = slices[index], tmp_path / f"dark{number}.{codec}"
        rest = units[at][: int(share * len(units[at]))]
        ending = b"\xff\xd9" if codec == "mjpeg" and rest else b""
        dark.write_bytes(b"".join([*units[:at], rest, ending, *units[at + 1 :]]))
        words += [bright, *["close"] * closed, dark]

    output = subprocess.check_output([host.BUILD / "driver_borrowers", host.BACKEND, *words])
    played = [Played(*map(int, line.split())) for line in output.splitlines()]
    assert len(played) == 2 * len(CUTS)
    for before, after in zip(played[::2], played[1::2], strict=True):
        assert before.frames == FRAMES
        assert before.brightest >= BRIGHT
        assert after.frames >= FRAMES // 2
        assert after.brightest < 160, played  # a gap may be painted grey
        assert after.on_nvdec == (after.frames if host.DECODER == "nvdec" else 0)
    if host.DECODER == "nvdec" and codec == "h264":
        assert {each.sessions for each in played} == {1}  # they did share
