"""The clips that the tracker's score is fitted on, with what is known of each.

Each is analysed once by driver_record_scene, and then replayed to the tracker at will.
"""

import functools
import itertools
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import masks
import numpy as np
import stage
import subjects
from alarms import Timing
from analysis import Analysis, labelled_folders
from events import Label, Span
from rig import host
from tracking import Boxes, read_truth, video_of, video_size

SMALL = "scale=-2:'2*trunc(min(ih*0.75,{})/2)'"


@dataclass(frozen=True)
class Variant:
    """Real footage as another camera would give it."""

    name: str
    filters: str  # FFmpeg's
    quality: int = 23  # x264's
    start_s: float = 0
    length_s: float = math.inf
    speed: float = 1  # under 0: backwards

    def spans(self, spans: list[Span], end_s: float) -> list[Span]:
        """Where those of a clip that ends at `end_s` are in the variant."""
        first_s, last_s = self.start_s, min(self.start_s + self.length_s, end_s)
        origin_s = first_s if self.speed > 0 else last_s
        shown = np.clip([s for s in spans if s[1] > first_s and s[0] < last_s], first_s, last_s)
        return [tuple(sorted(span)) for span in ((shown - origin_s) / self.speed).tolist()]


@dataclass(frozen=True)
class Clip:
    name: str
    camera: str  # clips of one camera are left out together
    kind: str  # real, variant, visit, mot, change or generated
    video: Path
    label: Label | None = None
    truth: Path | None = None  # boxes for mot, masks for change


def video_length_s(video: Path) -> float:
    capture = cv2.VideoCapture(str(video))
    return capture.get(cv2.CAP_PROP_FRAME_COUNT) / capture.get(cv2.CAP_PROP_FPS)


def variants_for(label: Label, end_s: float) -> Iterator[Variant]:
    def rate(fps: int, height: int) -> str:
        return f"fps='min(source_fps,{fps})',{SMALL.format(height)}"

    yield Variant("reversed", f"{rate(10, 288)},hflip,reverse", 26, speed=-1)
    yield Variant("dark", f"{rate(15, 360)},hue=s=0,lutyuv=y=val*0.6,noise=c0s=6:c0f=t", 29)
    yield Variant("sparse", f"fps=2,{SMALL.format(480)},hflip")
    if label.tamper:
        return  # the labels do not say when, so a part may begin in the middle of it
    slow = f"setpts=PTS*1.6,fps='min(source_fps/1.6,12)',{SMALL.format(360)},hflip"
    yield Variant("slow", slow, length_s=16, speed=1 / 1.6)
    # Restarts, with whatever is in view by then.
    for third in range(min(int(end_s // 7), 2)):
        start_s = round(end_s * (third + 1) / 3)
        yield Variant(f"late{third}", rate(15, 480), start_s=start_s, length_s=10)
    # Only an empty clip keeps its label in any part, and on its side.
    for corner in range(0 if label.motion else 4):
        crop = f"crop=iw*0.6:ih*0.6:iw*0.4*{corner % 2}:ih*0.4*{corner // 2}"
        zoom = f"fps='min(source_fps,12)',{crop},scale=-2:'2*trunc(min(ih*1.3,360)/2)'"
        yield Variant(f"zoom{corner}", zoom + ",transpose" * (corner % 3 == 0), length_s=20)


def variants_of(clip: Clip, work: Path) -> Iterator[Clip]:
    end_s = video_length_s(clip.video)
    for variant in variants_for(clip.label, end_s):
        video = work / f"{clip.name}-{variant.name}.mp4"
        if not video.exists():
            part = f"-ss {variant.start_s} -t {min(variant.length_s, end_s)}"
            encoder = "-an -c:v libx264 -threads 1 -preset superfast -bf 0 -g 30 -pix_fmt yuv420p"
            command = ["ffmpeg", "-v", "error", "-threads", "1", *part.split(), "-i", clip.video]
            command += ["-vf", variant.filters, *encoder.split(), "-crf", str(variant.quality)]
            subprocess.run([*command, video], check=True)
        motion, unsure = (variant.spans(s, end_s) for s in (clip.label.motion, clip.label.unsure))
        yield Clip(video.stem, clip.camera, "variant", video, Label(motion, unsure, tamper=None))


def visits_to(clip: Clip, work: Path) -> Iterator[Clip]:
    """Drawn figures in a real clip of wind, water or weather: few such clips have people."""
    start_s, end_s, fps = 6, 10, 10

    @functools.cache
    def backdrop() -> list[np.ndarray]:
        with tempfile.TemporaryDirectory() as folder:
            part = ["-t", str(end_s), "-vf", f"fps={fps},scale=384:288", "-c:v", "ffv1"]
            small = Path(folder, "small.mkv")
            subprocess.run(["ffmpeg", "-v", "error", "-i", clip.video, *part, small], check=True)
            pictures = list(masks.frames(small))
        return pictures + pictures[::-1]

    for name in ("slow walker", "approaching", "runner"):
        video = work / f"{clip.name}-{name}.mp4"
        if not video.exists():
            pose = subjects.SUBJECTS[name].pose
            times = np.arange(end_s * fps) / fps - start_s + subjects.START_S
            pairs = zip(itertools.cycle(backdrop()), times)
            stage.record(video, (stage.draw_figure(p.copy(), pose(t)) for p, t in pairs), fps)
        label = Label([(start_s, start_s + 1)], unsure=[(start_s, end_s)], tamper=None, delay_s=1.5)
        yield Clip(video.stem, clip.camera, "visit", video, label)


def real_clips(data: Path, work: Path, cameras: Mapping[str, str]) -> Iterator[Clip]:
    def camera(folder: Path) -> str:
        return cameras.get(folder.name, folder.name)

    for folder in labelled_folders(data / "real", "meta.json"):
        clip = Clip(folder.name, camera(folder), "real", folder / "input.mp4", Label.read(folder))
        yield clip
        yield from variants_of(clip, work)
        if not clip.label.motion and not clip.label.tamper:
            yield from visits_to(clip, work)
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
                    subjects.film(subject, stage.empty_scene(), height, fps, video)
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
