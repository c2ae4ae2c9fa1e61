"""A turned or squeezed picture is analysed, shown and recorded as the upright one would be."""

import json
import struct
import subprocess

import cv2
import numpy as np
import pytest
from rig import clips, host

SIZE = (160, 120)
LINE = {"points": "0.5,1 0.5,0"}
LOSSLESS = "-crf 0"
# What turns an upright picture into one that needs so many degrees clockwise.
LAYOUTS = {0: lambda frame: frame, **{90 * n: lambda f, n=n: np.rot90(f, n) for n in (1, 2, 3)}}
LAYOUTS["narrow"] = lambda frame: frame[:, ::2]
LAYOUTS["low"] = lambda frame: frame[::2]
LAYOUTS["narrow 90"] = lambda frame: np.rot90(frame[:, ::2])


def lying(layout):
    return (LAYOUTS[layout](frame) for frame in clips.walking(SIZE, 10, 1, 2.5, 0.5))


def clip(layout, options=""):
    return clips.encoded(lying, layout, options=options)


def remuxed(source, target, *options):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", "-i", source, "-c", "copy", *options, target], check=True
    )
    return target


def matrix_offset(mp4):
    start = mp4.index(b"tkhd") + 4
    return start + (52 if mp4[start] else 40)


def matrix_of(degrees):
    cos, sin = (round(f(np.radians(degrees))) << 16 for f in (np.cos, np.sin))
    return struct.pack(">5i", cos, sin, 0, -sin, cos)


def as_a_phone_saves(source, folder, degrees):
    """FFmpeg's versions differ in how they are told to write this."""
    file = remuxed(source, folder / f"phone{degrees}.mp4")
    mp4 = bytearray(file.read_bytes())
    mp4[matrix_offset(mp4) : matrix_offset(mp4) + 20] = matrix_of(degrees)
    file.write_bytes(mp4)
    return file


def analyze(video, folder, *settings):
    tracks = folder / "tracks.jsonl"
    command = [host.VIGIL, "analyze", video, "--backend", host.BACKEND, "--tracks", tracks]
    for setting in (f"line.door.points={LINE['points']}", *settings):
        command += ["--set", setting]
    events = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    documents = [json.loads(line) for line in tracks.read_text().splitlines()]
    for record in events + documents:
        del record["camera"]
    return events, documents


def assert_upright(events, documents):
    [crossing] = [event for event in events if event["type"] == "line"]
    assert crossing["detail"]["direction"] == "left_to_right"
    assert crossing["start_time"] == pytest.approx(2.3, abs=0.3)
    assert (documents[22]["width"], documents[22]["height"]) == SIZE
    assert documents[22]["objects"][0]["box"] == pytest.approx([0.43, 0.45, 0.1, 0.35], abs=0.04)


@host.needs_full_ffmpeg
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_file_gives_exactly_what_the_upright_one_does(tmp_path, degrees):
    upright = analyze(clip(0, LOSSLESS), tmp_path)
    # Turned as 4:2:0, so that both have the same samples.
    turned = clip(0, f"{LOSSLESS} -vf format=yuv420p" + ",transpose=cclock" * (degrees // 90))
    assert_upright(*upright)
    assert analyze(turned, tmp_path, f"rotate={degrees}") == upright
    assert analyze(as_a_phone_saves(turned, tmp_path, degrees), tmp_path) == upright
    # In the stream, where only the first frame has it. FFmpeg counts anticlockwise.
    message = f"h264_metadata=display_orientation=insert:rotate={-degrees}"
    assert analyze(remuxed(turned, tmp_path / "sei.mkv", "-bsf:v", message), tmp_path) == upright
    assert_upright(*analyze(tmp_path / "sei.mkv", tmp_path, "decode=on_activity"))
    wrong = as_a_phone_saves(clip(0, LOSSLESS), tmp_path, degrees)
    assert analyze(wrong, tmp_path, "rotate=0") == upright


def test_squeezed_pixels_are_stretched(tmp_path):
    signalled = clip("narrow", "-vf setsar=2")
    assert_upright(*analyze(signalled, tmp_path))
    assert_upright(*analyze(signalled, tmp_path, "decode=on_activity"))
    assert_upright(
        *analyze(remuxed(clip("narrow"), tmp_path / "a.mp4", "-aspect", "4:3"), tmp_path)
    )
    assert_upright(*analyze(clip("narrow"), tmp_path, "aspect=4:3"))
    assert_upright(*analyze(clip("low", "-vf setsar=3"), tmp_path, "aspect=640x480"))
    assert_upright(*analyze(clip("narrow 90"), tmp_path, "aspect=3/4", "rotate=90"))
    assert analyze(clip("narrow"), tmp_path)[1][0]["width"] == 80


def test_pictures_and_clips_agree_with_the_analysis(start_daemon, start_rtsp_server, tmp_path):
    server = start_rtsp_server({"narrow": clip("narrow", "-vf setsar=2")})
    # The camera, and the turn and the coded size of its clips.
    cameras = {
        "phone": ({"url": as_a_phone_saves(clip(90), tmp_path, 90)}, 90, (120, 160)),
        "ceiling": ({"url": clip(180), "rotate": 180}, 180, SIZE),
        "recorder": ({"url": clip("narrow"), "aspect": "4:3"}, 0, (80, 120)),
        "signals": ({"url": server.url("narrow")}, 0, (80, 120)),
        "two": ({"url": clip(270), "record_url": clip(270), "rotate": 270}, 270, (120, 160)),
        "jpeg": ({"url": clips.encoded(lying, 90, codec="mjpeg"), "rotate": 90}, 0, SIZE),
    }
    daemon = start_daemon(
        {name: keys | {"line door": LINE} for name, (keys, _, _) in cameras.items()}
    )
    for name, (_, degrees, coded_size) in cameras.items():
        event = daemon.wait_event(camera=name, type="line")
        assert event["detail"]["direction"] == "left_to_right"
        path = f"events/{event['id']}"
        host.wait_until(
            lambda path=path: all(map(daemon.get(path).json().get, ("has_clip", "has_snapshot"))),
            "the evidence",
        )
        recorded = f"cameras/{name}/recorded.jpg?time={event['start_time']}"
        host.wait_until(lambda url=recorded: daemon.request("GET", url).status == 200, "its video")
        for route in (f"{path}/snapshot.jpg?overlay=off", f"cameras/{name}/snapshot.jpg", recorded):
            picture = daemon.get(route).image().astype(int)
            assert np.abs(picture - clips.backdrop(SIZE))[:40].mean() < 8, route

        mp4 = daemon.get(f"{path}/clip.mp4").body
        assert mp4[matrix_offset(mp4) :][:20] == matrix_of(degrees), name
        (tmp_path / "clip.mp4").write_bytes(mp4)
        probe = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", tmp_path / "clip.mp4"]
        [stream] = json.loads(subprocess.check_output(probe))["streams"]
        assert (stream["width"], stream["height"]) == coded_size
        assert stream.get("sample_aspect_ratio", "1:1") == ("2:1" if coded_size[0] == 80 else "1:1")


@host.needs_full_ffmpeg
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_lies_as_its_exif_says(tmp_path, orientation):
    picture = np.full((48, 64, 3), 200, np.uint8)
    picture[:16, :32] = (0, 0, 200)
    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    photograph, mask = tmp_path / "photograph.jpg", tmp_path / "mask.png"
    photograph.write_bytes(
        jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    )
    red = cv2.imread(str(photograph))[..., 1] < 100
    y, x = np.argwhere(red).mean(axis=0) / red.shape
    command = [host.VIGIL, "segment", photograph, "--object", f"{x},{y}", "-o", mask]
    subprocess.run(command, check=True)
    assert ((cv2.imread(str(mask), 0) > 0) == red).mean() > 0.95
