"""Video files and stills, as the commands read them."""

import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from rig import clips, host

GREY, RGB, GREY16, RGB16 = range(4)


def read_still(path, layout):
    return subprocess.run([host.BUILD / "driver_still", path, str(layout)], capture_output=True)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_a_png_is_read_exactly(tmp_path, kind):
    colour = np.random.default_rng(1).integers(0, np.iinfo(kind).max, (33, 47, 3), kind, True)
    grey = colour[..., 0]
    cv2.imwrite(str(tmp_path / "colour 100%d.png"), colour)
    cv2.imwrite(str(tmp_path / "grey:.png"), grey)
    as_grey, as_rgb = (GREY, RGB) if kind is np.uint8 else (GREY16, RGB16)

    def samples(name, layout):
        return np.frombuffer(read_still(tmp_path / name, layout).stdout, kind).astype(int)

    assert np.array_equal(samples("colour 100%d.png", as_rgb), colour[..., ::-1].ravel())
    assert np.array_equal(samples("grey:.png", as_grey), grey.ravel())
    assert np.array_equal(samples("grey:.png", as_rgb), grey.repeat(3))
    weighted = colour.reshape(-1, 3) @ [0.114, 0.587, 0.299]
    assert abs(samples("colour 100%d.png", as_grey) - weighted).max() < 0.51


def test_a_jpeg_keeps_its_full_range(tmp_path):
    ramp = np.linspace((0, 0, 0), (255, 200, 255), 128).astype(np.uint8)[None].repeat(32, 0)
    cv2.imwrite(str(tmp_path / "ramp.jpg"), ramp)
    samples = np.frombuffer(read_still(tmp_path / "ramp.jpg", RGB).stdout, np.uint8)
    assert abs(samples.astype(int) - ramp[..., ::-1].ravel()).max() <= 4


@pytest.mark.parametrize("suffix", [".jpg", ".bmp", ".ppm", ".tiff", ".webp"])
@host.needs_full_ffmpeg
def test_half_a_picture_is_refused(tmp_path, suffix):
    whole = cv2.imencode(suffix, clips.backdrop())[1].tobytes()
    for content, status in ((whole, 0), (whole[: len(whole) // 2], 1)):
        (path := tmp_path / f"picture{suffix}").write_bytes(content)
        assert read_still(path, RGB).returncode == status


def test_a_bad_still_is_refused_by_name(tmp_path):
    whole = cv2.imencode(".png", clips.backdrop())[1].tobytes()
    tiny = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes()
    for name, content in {
        "cut": whole[:3000],
        "empty": b"",
        "text": b"hello",
        "tiny": tiny,
    }.items():
        (tmp_path / f"{name}.png").write_bytes(content)
        result = read_still(tmp_path / f"{name}.png", RGB)
        assert (result.returncode, result.stdout) == (1, b"")
        assert f"{name}.png" in result.stderr.decode()


def analyze(video, tmp_path, *options):
    tracks = tmp_path / "tracks.jsonl"
    command = [host.VIGIL, "analyze", video, "--backend", host.BACKEND, "--tracks", tracks]
    result = subprocess.run([*command, *options], capture_output=True, text=True)
    lines = tracks.read_text().splitlines() if tracks.exists() else []
    return result, [json.loads(line)["time"] for line in lines]


@pytest.mark.parametrize("container", ["mkv", "mp4", "h264"])
def test_every_frame_of_a_file_comes_at_its_time(tmp_path, container):
    video = tmp_path / f"video.{container}"
    clip = clips.quiet(options="-bf 3 -b_strategy 0")
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, "-c", "copy", video], check=True)
    assert analyze(video, tmp_path)[1] == pytest.approx(np.arange(20) / 10, abs=0.002)


def test_b_frames_of_a_time_lapse_come_at_their_times(tmp_path):
    video = tmp_path / "slow.mp4"
    ffmpeg("-r", 1, "-i", clips.quiet(), "-c:v", "mpeg4", "-bf", 3, video)
    assert analyze(video, tmp_path)[1] == pytest.approx(np.arange(20), abs=0.002)


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


@pytest.mark.parametrize("decode", ["always", "on_activity"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cut.mkv", ""),
        ("cut.mkv", "-live 1"),
        ("cut.mp4", "-movflags faststart"),
        ("cut.mp4", "-movflags frag_keyframe+empty_moov"),
        pytest.param("cut.avi", "-bsf h264_mp4toannexb", marks=host.needs_full_ffmpeg),
    ],
)
def test_a_recording_that_was_cut_off_gives_what_it_has_and_fails(tmp_path, name, options, decode):
    video, background = tmp_path / name, tmp_path / "background.png"
    ffmpeg("-i", clips.walker(), "-c", "copy", *options.split(), video)
    assert analyze(video, tmp_path, "--set", f"decode={decode}")[0].returncode == 0
    cut(video, video.stat().st_size // 2)
    result, times = analyze(
        video, tmp_path, "--set", f"decode={decode}", "--background", background
    )
    assert result.returncode == 1
    assert f"{name} is cut short" in result.stderr
    assert f"ends at {times[-1]:.1f} s" in result.stderr
    assert 25 < len(times) < 55
    assert json.loads(result.stdout)["type"] == "motion"
    assert cv2.imread(str(background)).shape == (240, 320, 3)


@pytest.mark.parametrize(
    "name", ["cut.mkv", "cut.mp4", pytest.param("cut.avi", marks=host.needs_full_ffmpeg)]
)
def test_a_cut_between_two_frames_is_noticed(tmp_path, name):
    video = tmp_path / name
    ffmpeg("-i", clips.quiet("mjpeg"), "-c", "copy", "-movflags", "faststart", video)
    whole = video.read_bytes()
    cut(video, whole.index(b"\xff\xd9", len(whole) // 2) + 2)
    for command in ("analyze", "bench"):
        result = subprocess.run([host.VIGIL, command, video], capture_output=True, text=True)
        assert (result.returncode, "is cut short" in result.stderr) == (1, True)


def test_an_mp4_that_lost_its_index_says_so(tmp_path):
    ffmpeg("-i", clips.quiet(), "-c", "copy", video := tmp_path / "cut.mp4")
    cut(video, video.stat().st_size // 2)
    result, _ = analyze(video, tmp_path)
    assert (result.returncode, "it may be cut short" in result.stderr) == (2, True)


def test_a_camera_plays_a_file_that_is_cut_short_and_says_so_once(start_daemon, tmp_path):
    video = shutil.copy(clips.quiet(length_s=1), tmp_path / "cut.mkv")
    cut(video, video.stat().st_size * 9 // 10)
    daemon = start_daemon({"gate": video})
    host.wait_until(lambda: daemon.cameras()["gate"]["frames_analyzed"] > 20, "three laps")
    assert daemon.log().count("cut.mkv is cut short") == 1


@host.needs_full_ffmpeg
@pytest.mark.parametrize("name", ["song.mp3", "song.m4a", "notes.txt"])
def test_cover_art_and_text_are_no_video_to_any_command(tmp_path, name):
    file, out = tmp_path / name, tmp_path / "out.png"
    cv2.imwrite(str(cover := tmp_path / "cover.jpg"), clips.backdrop())
    if name == "notes.txt":
        file.write_text("not a film\n" * 1000)
    else:
        as_cover = ["-map", "0", "-map", "1", "-c:v", "copy", "-disposition:v", "attached_pic"]
        ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-i", cover, *as_cover, file)
    for words in (
        ["analyze", file],
        ["bench", file],
        ["flow", file, file, "-o", out],
        ["stereo", file, file, "--disparities", "8", "-o", out],
        ["segment", file, "--object", "0.5,0.5", "-o", out],
    ):
        result = subprocess.run([host.VIGIL, *words], capture_output=True, text=True)
        assert (result.returncode, f"{name} holds no video" in result.stderr) == (2, True), words


def test_a_single_picture_is_no_video(tmp_path):
    cv2.imwrite(str(tmp_path / "still.jpg"), clips.backdrop())
    result, _ = analyze(tmp_path / "still.jpg", tmp_path)
    assert (result.returncode, "a single picture" in result.stderr) == (2, True)


def test_a_file_without_video_is_refused_by_name(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a film\n" * 100)
    result, _ = analyze(tmp_path / "notes.mp4", tmp_path)
    assert result.returncode != 0
    assert "notes.mp4 holds no video" in result.stderr
