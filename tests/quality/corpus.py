"""The clips that the tracker's score is fitted on, with what is known of each.

Each is analysed once by driver_record_scene, and then replayed to the tracker at will.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import masks
import numpy as np
import subjects
from alarms import Timing
from analysis import Analysis, labelled_folders
from events import Label, Span
from rig import host
from stage import empty_scene
from tracking import Boxes, read_truth, video_of, video_size

SMALL = "scale=-2:'2*trunc(min(ih*0.75,{})/2)'"
# Real footage as other cameras would give it: FFmpeg's filters, and x264's quality.
VARIANTS = {
    "reversed": (f"fps='min(source_fps,10)',{SMALL.format(288)},hflip,reverse", 26),
    "dark": (
        f"fps='min(source_fps,15)',{SMALL.format(360)},hue=s=0,lutyuv=y=val*0.6,noise=c0s=6:c0f=t",
        29,
    ),
    "sparse": (f"fps=2,{SMALL.format(480)},hflip", 23),
}


@dataclass(frozen=True)
class Clip:
    name: str
    camera: str  # clips of one camera are left out together
    kind: str  # real, variant, mot, change or generated
    video: Path
    label: Label | None = None
    truth: Path | None = None  # boxes for mot, masks for change


def video_length_s(video: Path) -> float:
    capture = cv2.VideoCapture(str(video))
    return capture.get(cv2.CAP_PROP_FRAME_COUNT) / capture.get(cv2.CAP_PROP_FPS)


def variants_of(clip: Clip, work: Path) -> Iterator[Clip]:
    videos = {name: work / f"{clip.name}-{name}.mp4" for name in VARIANTS}
    outputs = []
    for name, (filters, quality) in VARIANTS.items():
        if not videos[name].exists():
            encoder = f"-an -c:v libx264 -threads 1 -preset superfast -bf 0 -g 30 -crf {quality}"
            outputs += ["-vf", filters, *encoder.split(), "-pix_fmt", "yuv420p", videos[name]]
    if outputs:
        subprocess.run(
            ["ffmpeg", "-v", "error", "-threads", "1", "-i", clip.video, *outputs], check=True
        )
    for name, video in videos.items():
        label = replace(clip.label, tamper=None, subjects=None)
        if name == "reversed":
            end_s = video_length_s(video)

            def turned(spans: list[Span], end_s: float = end_s) -> list[Span]:
                return [(max(end_s - last, 0), end_s - first) for first, last in spans]

            label = replace(label, motion=turned(label.motion), unsure=turned(label.unsure))
        yield Clip(video.stem, clip.camera, "variant", video, label)


def real_clips(data: Path, work: Path, cameras: Mapping[str, str]) -> Iterator[Clip]:
    def camera(folder: Path) -> str:
        return cameras.get(folder.name, folder.name)

    for folder in labelled_folders(data / "real", "meta.json"):
        clip = Clip(folder.name, camera(folder), "real", folder / "input.mp4", Label.read(folder))
        yield clip
        yield from variants_of(clip, work)
    for kind, truth in (("mot", "gt.txt"), ("change", "truth.mkv")):
        for folder in labelled_folders(data / kind, truth):
            yield Clip(folder.name, camera(folder), kind, video_of(folder), truth=folder / truth)


def nuisance_clips(folder: Path) -> Iterator[Clip]:
    """As nuisances.py makes them. One effect counts as one camera."""
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        motion = [(Timing().onset, Timing().covered_to + 1)] * (expected == "motion")
        effect = Path(name).stem.removesuffix("-empty").removesuffix("-busy")
        label = Label(motion, tamper=expected not in ("nothing", "motion"))
        yield Clip(f"{folder.name}-{Path(name).stem}", effect, "generated", folder / name, label)


def subject_clips(work: Path) -> Iterator[Clip]:
    for name, subject in subjects.SUBJECTS.items():
        for fps in () if subject.options else subjects.RATES:
            for height in (288, 432):
                video = work / f"{name}-{fps}-{height}.mp4"
                if not video.exists():
                    subjects.film(subject, empty_scene(), height, fps, video)
                label = Label([(subjects.START_S, subjects.START_S + 1)], delay_s=0.65)
                yield Clip(video.stem, name, "generated", video, label)


def true_boxes(clip: Clip) -> Boxes:
    """In fractions of the picture. A mask's are those of its blobs, numbered anew in each frame."""
    if clip.kind == "mot":
        scale = np.array(video_size(clip.video) * 2)
        return {
            frame: {number: (box / scale).tolist() for number, box in boxes.items()}
            for frame, boxes in read_truth(clip.truth).items()
        }
    found: Boxes = {}
    for frame, picture in enumerate(masks.frames(clip.truth), 1):
        unknown_or_moving = (picture[..., 0] > masks.SHADOW).astype(np.uint8)
        blobs = cv2.connectedComponentsWithStats(unknown_or_moving)[2][1:, :4]
        found[frame] = dict(enumerate((blobs / (picture.shape[1::-1] * 2)).tolist()))
    return found


def record(clip: Clip, work: Path) -> None:
    path = work / f"{clip.name}.scene"
    if not path.exists():
        command = [host.BUILD / "driver_record_scene", "analyze", clip.video]
        environment = os.environ | {"VIGIL_RECORDING": f"{path}.part"}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        Path(f"{path}.part").rename(path)


def replay(clip: Clip, work: Path, tuning: Mapping[str, float]) -> tuple[Analysis, np.ndarray]:
    """The events, and the rows that driver_replay_scene describes."""
    with tempfile.NamedTemporaryFile() as rows:
        command = [host.BUILD / "driver_replay_scene", work / f"{clip.name}.scene", rows.name]
        command += [f"{name}={value}" for name, value in tuning.items()]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        columns = [(name, np.float32) for name in rows.readline().decode().split()]
        table = np.frombuffer(rows.read(), columns)
    return Analysis(list(map(json.loads, printed.splitlines())), []), table
