"""What a live source hands to the analysis, frame by frame, when the camera is odd.

Every case runs at once, in driver_source.
"""

import json
import subprocess
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median

import cv2
import pytest
from rig import clips, host, rtp
from rig.faulty_camera import FaultyCamera

B_FRAMES = "-bf 3 -b_strategy 0"
JPEG_CAMERAS = 24 if host.DECODER == "nvdec" else 2
BAD_CLOCKS = {
    "constant": lambda index: 7,
    "backwards": lambda index: 1000 - index / 10,
    "wraps": lambda index: 2**32 / 90000 - 2 + index / 10,
    "jumps": lambda index: index / 10 + 3600 * (index // 15 % 2),
}
LAYOUTS = {
    "h264": ("h264", (320, 240), ""),
    "hevc": ("hevc", (320, 240), ""),
    "mjpeg": ("mjpeg", (320, 240), ""),
    "full_range": ("h264", (320, 240), "-pix_fmt yuvj420p"),
    "422": ("mjpeg", (320, 240), "-pix_fmt yuvj422p"),
    "444": ("h264", (320, 240), "-pix_fmt yuv444p"),
    "10_bit": ("hevc", (320, 240), "-pix_fmt yuv420p10le"),
    "grey": ("hevc", (320, 240), "-pix_fmt gray -color_range pc"),
    "odd_size": ("mjpeg", (323, 241), ""),
    "cropped": ("h264", (322, 242), ""),
}


@dataclass
class Case:
    camera: FaultyCamera | Path
    frames: int = 12
    work_s: float = 0
    setting: str = "transport=tcp"
    decoder: str = "auto"  # which lets software stand in while so many start


@dataclass
class Outcome:
    frames: list[dict]
    packets: list[dict]
    status: dict

    def steps(self):
        return [later["time"] - frame["time"] for frame, later in pairwise(self.frames)]

    def marked(self, flag):
        return [index for index, frame in enumerate(self.frames) if frame[flag]]


def joins_late(viewer):
    viewer.index = 3
    viewer.stream()


def loses(parts):
    def play(viewer):
        viewer.stream(13)
        viewer.stream(1, lose=parts)
        viewer.stream()

    return play


def bursts(viewer):
    viewer.stream(10)
    viewer.pause(3)
    for _ in range(30):
        viewer.send_picture()
    viewer.stream()


def changes_to(clip):
    def play(viewer):
        viewer.stream(10)
        viewer.pictures = rtp.pictures(clip)
        viewer.stream()

    return play


def make_cases():
    h264, hevc, mjpeg = (clips.quiet(codec) for codec in ("h264", "hevc", "mjpeg"))
    bare_sdp = rtp.video_section(rtp.pictures(h264)[0], with_parameter_sets=False)
    busy = clips.quiet(options="-crf 12")  # several packets to a picture
    cases = {
        "b_frames": Case(FaultyCamera(clips.quiet(options=B_FRAMES)), 40),
        "decoding_order": Case(
            FaultyCamera(clips.quiet(options=B_FRAMES), lambda v: v.stream(clock=lambda i: i / 10)),
            40,
        ),
        "file": Case(clips.quiet(options=B_FRAMES), 45),
        "late_h264": Case(FaultyCamera(h264, joins_late)),
        "late_hevc": Case(FaultyCamera(hevc, joins_late)),
        "sets_in_stream": Case(FaultyCamera(h264, media=bare_sdp)),
        "sets_in_sdp": Case(FaultyCamera(h264, lambda v: v.stream(parameter_sets=False))),
        "audio_first": Case(FaultyCamera(h264, media=rtp.AUDIO_SECTION + bare_sdp)),
        "lost_h264": Case(FaultyCamera(h264, loses(range(99))), 28),
        "lost_hevc": Case(FaultyCamera(hevc, loses(range(99))), 28),
        "lost_udp": Case(FaultyCamera(busy, loses([1])), 28, setting="transport=udp"),
        "burst": Case(FaultyCamera(h264, bursts), 50, work_s=0.03),
        "slow_analysis": Case(FaultyCamera(h264), 30, work_s=0.3),
        "hangs_up": Case(FaultyCamera(h264, lambda viewer: viewer.stream(8)), 20),
        "mjpeg_rate": Case(FaultyCamera(mjpeg), 50),
    }
    for codec, clip in (("h264", h264), ("hevc", hevc), ("mjpeg", mjpeg)):
        larger = clips.quiet(codec, (400, 304))
        cases[f"resized_{codec}"] = Case(FaultyCamera(clip, changes_to(larger)), 20)
    for name, clock in BAD_CLOCKS.items():
        cases[name] = Case(FaultyCamera(h264, lambda v, clock=clock: v.stream(clock=clock)), 50)
    for name, (codec, size, options) in LAYOUTS.items():
        cases[f"layout_{name}"] = Case(FaultyCamera(clips.quiet(codec, size, options=options)), 3)
    for index in range(JPEG_CAMERAS):
        clip = clips.quiet("mjpeg", (1280, 720), length_s=0.3, options=LAYOUTS["422"][2])
        decode = "on_activity" if index % 2 else "always"  # the first copies each picture again
        cases[f"jpeg_{index}"] = Case(FaultyCamera(clip), 3, setting=f"decode={decode}")
    for name, case in cases.items():
        is_plain = name.removeprefix("layout_") in clips.ENCODERS
        if is_plain or name.startswith("jpeg_") or name in ("b_frames", "decoding_order", "file"):
            case.decoder = host.DECODER
    return cases


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    cases = make_cases()
    command = [host.BUILD / "driver_source", host.BACKEND]
    for name, case in cases.items():
        url = case.camera if isinstance(case.camera, Path) else case.camera.url()
        command += [folder / name, str(case.frames), str(case.work_s), url, case.setting]
        command += [f"decoder={case.decoder}"]
    subprocess.run(command, check=True)

    def outcome(name):
        lines = [json.loads(line) for line in (folder / name).read_text().splitlines()]
        frames, packets, status = (
            [line[kind] for line in lines if kind in line] for kind in ("frame", "packet", "status")
        )
        result = Outcome(frames, packets, status[0])
        assert len(frames) == cases[name].frames
        assert min(result.steps()) > 0
        assert all(first["dts"] < second["dts"] for first, second in pairwise(packets))
        assert all(packet["dts"] <= packet["pts"] for packet in packets)
        return result

    return outcome


def assert_shows_the_backdrop(frame, grey=False):
    luma, red, blue = cv2.mean(cv2.cvtColor(clips.backdrop(), cv2.COLOR_BGR2YCrCb))[:3]
    noise = 2.5
    expected = [luma + noise, 128, 128] if grey else [luma + noise, blue, red]
    assert frame["yuv"] == pytest.approx(expected, abs=2.5)


def test_jpeg_pictures_are_whole_while_many_are_being_decoded(outcomes):
    for index in range(JPEG_CAMERAS):
        for frame in outcomes(f"jpeg_{index}").frames:
            assert_shows_the_backdrop(frame)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_shows_the_same_scene(outcomes, name):
    for frame in outcomes(f"layout_{name}").frames:
        assert tuple(frame["size"]) == LAYOUTS[name][1]
        assert_shows_the_backdrop(frame, grey=name == "grey")
        if name in clips.ENCODERS:
            assert frame["on_device"] == (host.DECODER == "nvdec")


@pytest.mark.parametrize(
    "name", ["late_h264", "late_hevc", "sets_in_stream", "sets_in_sdp", "audio_first"]
)
def test_video_starts_clean_at_a_keyframe_that_a_recorder_can_use(outcomes, name):
    outcome = outcomes(name)
    assert outcome.marked("key") == [0, 10]
    assert outcome.marked("damaged") == []
    assert outcome.status["dropped"] == 0
    assert_shows_the_backdrop(outcome.frames[0])
    first = outcome.packets[0]
    assert (first["first"], first["key"], first["width"]) == (1, 1, 320)
    assert first["parameter_bytes"] > 20


@pytest.mark.parametrize("name", ["b_frames", "decoding_order", "file"])
def test_reordered_frames_keep_their_spacing_and_the_times_of_their_packets(outcomes, name):
    outcome = outcomes(name)
    assert outcome.steps()[10:] == pytest.approx([0.1] * (len(outcome.frames) - 11), abs=0.045)
    tapped = {packet["pts"] for packet in outcome.packets}
    assert all(round(frame["time"] * 1e6) in tapped for frame in outcome.frames[10:])
    assert outcome.marked("damaged") == outcome.marked("reconnected") == []


@pytest.mark.parametrize("name", ["lost_h264", "lost_hevc", "lost_udp"])
def test_loss_marks_frames_as_damaged_until_the_next_keyframe(outcomes, name):
    outcome = outcomes(name)
    damaged, healed = outcome.marked("damaged"), outcome.marked("key")[2]
    assert damaged[0] in (12, 13)
    assert damaged == list(range(damaged[0], healed))


@pytest.mark.parametrize("name", [*BAD_CLOCKS, "mjpeg_rate"])
def test_time_follows_the_clock_when_timestamps_do_not(outcomes, name):
    outcome = outcomes(name)
    assert median(outcome.steps()[-15:]) == pytest.approx(0.1, abs=0.03)
    assert abs(outcome.frames[-1]["time"] - outcome.frames[-1]["arrival"]) < 1
    assert outcome.status["reconnects"] == 0
    assert outcome.status["fps"] == pytest.approx(10, rel=0.3)


def test_a_burst_drops_nothing_and_keeps_its_spacing(outcomes):
    outcome = outcomes("burst")
    assert outcome.status["dropped"] == 0
    assert outcome.steps()[1:] == pytest.approx([0.1] * 48, abs=0.02)


def test_slow_analysis_gets_the_newest_frame_and_every_drop_is_counted(outcomes):
    outcome = outcomes("slow_analysis")
    last = outcome.frames[-1]
    offered = sum(packet["pts"] <= round(last["time"] * 1e6) for packet in outcome.packets)
    assert outcome.status["dropped"] == offered - len(outcome.frames) > 0
    assert median(frame["now"] - frame["arrival"] for frame in outcome.frames[-9:]) < 0.5
    assert outcome.marked("damaged") == []


def test_the_first_frame_after_a_reconnect_says_so(outcomes):
    outcome = outcomes("hangs_up")
    assert outcome.marked("reconnected") == outcome.marked("key")[1:] == [8, 16]
    assert outcome.status["reconnects"] == sum(p["first"] for p in outcome.packets) - 1 >= 2


@pytest.mark.parametrize("codec", clips.ENCODERS)
def test_the_size_may_change_in_mid_stream(outcomes, codec):
    outcome = outcomes(f"resized_{codec}")
    assert [frame["size"] for frame in outcome.frames] == [[320, 240]] * 10 + [[400, 304]] * 10
    assert outcome.packets[10]["width"] == 400
    assert outcome.status["reconnects"] == 0
    assert_shows_the_backdrop(outcome.frames[-1])
