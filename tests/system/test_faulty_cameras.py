"""One daemon, logging all it can, among cameras that fail in every way at once.

Each camera has a marked secret in its password, its path and its query.
"""

import base64
import random
import re
import subprocess
import threading
import time
from dataclasses import dataclass, field
from itertools import pairwise

import pytest
from rig import clips, host, rtp
from rig.daemon import Daemon
from rig.faulty_camera import FaultyCamera

MARK = "SECRETMARK"
PASSWORD = f"{MARK}#1"
BASIC_LOGIN = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
PATH = f"/pw={MARK}2/live?token={MARK}3"
NOISE = random.Random(1).randbytes(3000)

FAILURES = {
    "refused": "refused the connection; check the port",
    "mute": "did not answer within 8 s",
    "not_rtsp": "hung up or speaks another protocol",
    "no_such_path": "has no stream at this path",
    "busy": "reports a fault of its own",
    "no_tcp": "does not offer this transport; try transport = udp",
    "audio_only": "offers no video",
    "unknown_codec": "uses a video format that cannot be decoded",
    "udp_blocked": "a firewall may be blocking UDP",
    "says_goodbye": "closed the connection",
    "no_parameter_sets": "without parameter sets",
    "encrypted": "cannot be decoded as h264",
    "redirects_away": "redirects to another server",
    "redirects_for_ever": "redirects in a circle",
    "web_page": "sends neither MJPEG",
    "playlist": "leads to a file or to another server",
    "not_jpeg": "are not JPEG pictures",
    "cut_jpeg": "cannot be decoded as mjpeg",
    "endless_picture": "without ending a picture",
    "huge_picture": "the picture is 30000x30000",
    "missing_file": "No such file",
}
OUTAGES = ["stalls", "stalls_http", "only_rtcp", "hangs_up", "hangs_up_http"]


def only_first(fault):
    """A second of video and then the fault; later connections are healthy."""

    def play(viewer):
        viewer.stream(10 if viewer.number == 0 else None)
        viewer.camera.failed_at = time.monotonic()
        fault(viewer)

    return play


def repeat(action):
    def play(viewer):
        while True:
            action(viewer)
            viewer.pause(0.2)

    return play


def answer(status, headers="", body=b"", method=None):
    """The reason phrase repeats the secrets, as a careless camera might."""

    def reply(request):
        if method in (None, request.method):
            return request.reply(f"{status} {request.target} {PASSWORD}", headers, body)
        return None

    return reply


def login_then(then=lambda request: None, expected=BASIC_LOGIN):
    def reply(request):
        if request.header("Authorization") == f"Basic {expected}":
            return then(request)
        return request.reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n')

    return reply


def encrypted(viewer):
    viewer.pictures = [
        rtp.Picture("h264", (p.units[0][:1] + b"\x81" + NOISE[:200],), p.parameter_sets, p.order)
        for p in viewer.pictures
    ]
    viewer.stream()


def says_goodbye(viewer):
    viewer.stream(1)
    viewer.send_report(goodbye=True)
    viewer.pause(3600)


def endless(viewer):
    viewer.send(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: 2000000000\r\n\r\n")
    while viewer.number == 0:
        viewer.send(bytes(1 << 20))
    viewer.pause(3600)


def huge(viewer):
    jpeg = viewer.pictures[0].units[0]
    at = jpeg.index(b"\xff\xc0") + 5
    viewer.send_part(jpeg[:at] + (30000).to_bytes(2, "big") * 2 + jpeg[at + 4 :])
    viewer.pause(3600)


def rare_keyframes(viewer):
    """Joined 10 s before a keyframe: longer than a silent camera is given."""
    viewer.pictures = viewer.pictures[1:10]
    viewer.stream(100)
    viewer.pictures = viewer.camera.pictures
    viewer.stream()


def lossy(viewer):
    """The figure is lost with the packets that bring it in, which leaves smears."""
    while True:
        viewer.stream(11)
        viewer.stream(1, lose=range(99))
        viewer.index += 20  # to the same place after a later keyframe
        viewer.stream(8)
        viewer.index = 0


def sick_cameras(elsewhere):
    h264, mjpeg = clips.quiet(), clips.quiet("mjpeg")
    bare = rtp.video_section(rtp.pictures(h264)[0], with_parameter_sets=False)
    jpeg_head = rtp.pictures(mjpeg)[0].units[0].split(b"\xff\xda")[0]
    away = f"Location: {elsewhere.url('/moved', scheme='rtsp')}\r\n"
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{elsewhere.url(scheme='http')}\n"
    cameras = {
        "refused": FaultyCamera(),
        "mute": FaultyCamera(answer=lambda request: b""),
        "not_rtsp": FaultyCamera(answer=lambda request: b"HTTP/1.1 400 Bad Request\r\n\r\n"),
        "no_such_path": FaultyCamera(answer=answer(404, method="DESCRIBE")),
        "busy": FaultyCamera(answer=answer(503)),
        "no_tcp": FaultyCamera(h264, answer=answer(461, method="SETUP")),
        "audio_only": FaultyCamera(h264, lambda v: v.pause(3600), media=rtp.AUDIO_SECTION),
        "unknown_codec": FaultyCamera(h264, media=bare.replace("H264", "X-PRIVATE")),
        "udp_blocked": FaultyCamera(h264, lambda viewer: viewer.pause(3600)),
        "says_goodbye": FaultyCamera(h264, says_goodbye),
        "no_parameter_sets": FaultyCamera(
            h264, lambda v: v.stream(parameter_sets=False), media=bare
        ),
        "encrypted": FaultyCamera(h264, encrypted),
        "redirects_away": FaultyCamera(answer=login_then(answer(302, away, method="DESCRIBE"))),
        "redirects_for_ever": FaultyCamera(
            answer=lambda request: request.reply("302 Moved", f"Location: {request.target}\r\n")
        ),
        "web_page": FaultyCamera(mjpeg, answer=answer(200, body=b"<html>\n" * 50)),
        "playlist": FaultyCamera(mjpeg, answer=answer(200, body=playlist.encode())),
        "not_jpeg": FaultyCamera(mjpeg, repeat(lambda viewer: viewer.send_part(b"<html>"))),
        "cut_jpeg": FaultyCamera(mjpeg, repeat(lambda viewer: viewer.send_part(jpeg_head))),
        "endless_picture": FaultyCamera(mjpeg, endless),
        "huge_picture": FaultyCamera(mjpeg, huge),
        "stalls": FaultyCamera(h264, only_first(lambda viewer: viewer.pause(3600))),
        "stalls_http": FaultyCamera(mjpeg, only_first(lambda viewer: viewer.pause(3600))),
        "only_rtcp": FaultyCamera(h264, only_first(repeat(lambda viewer: viewer.send_report()))),
        "hangs_up": FaultyCamera(h264, only_first(lambda viewer: None)),
        "hangs_up_http": FaultyCamera(mjpeg, only_first(lambda viewer: None)),
        "locked": FaultyCamera(answer=login_then(expected="another")),
        "locked_http": FaultyCamera(mjpeg, answer=login_then(expected="another")),
        "forbidden": FaultyCamera(answer=answer(403)),
    }
    cameras["refused"].close()
    return cameras


def odd_cameras(moved_http):
    h264, mjpeg = clips.quiet(), clips.quiet("mjpeg")

    def to_own_path(request):
        if request.method == "DESCRIBE" and "/moved" not in request.target:
            return request.reply("302 Moved", f"Location: {moves.url('/moved')}\r\n")
        return None

    def changes_codec(viewer):
        changer.pictures = rtp.pictures(clips.quiet("hevc", (400, 304)))
        viewer.stream(10 if viewer.number == 0 else None)

    moves = FaultyCamera(h264, answer=login_then(to_own_path))
    changer = FaultyCamera(h264, changes_codec)
    starved = clips.quiet(length_s=6, options="-crf 40")
    away = answer(302, f"Location: {moved_http.url('/moved')}\r\n")
    return {
        "healthy": FaultyCamera(h264, answer=login_then()),
        "healthy_http": FaultyCamera(mjpeg, answer=login_then()),
        "moves_at_home": moves,
        "moves_http": FaultyCamera(mjpeg, answer=login_then(away)),
        "changes_codec": changer,
        "rare_keyframes": FaultyCamera(h264, rare_keyframes),
        "lossy": FaultyCamera(clips.walker(), lossy),
        "starved": FaultyCamera(starved),
    }


@dataclass
class Field:
    daemon: Daemon
    cameras: dict[str, FaultyCamera]
    elsewhere: FaultyCamera  # which must be sent nothing, though it is also the proxy
    moved_http: FaultyCamera
    history: list[tuple[float, dict]] = field(default_factory=list)
    done: threading.Event = field(default_factory=threading.Event)

    def record(self):
        while not self.done.wait(0.15):
            cameras = self.daemon.cameras()
            self.history.append((time.monotonic(), cameras))

    def first(self, name, condition, after=0):
        """When the camera's status first met the condition, and that status."""
        return host.wait_until(
            lambda: next(
                (
                    (moment, cameras[name])
                    for moment, cameras in self.history
                    if moment > after and name in cameras and condition(cameras[name])
                ),
                None,
            ),
            lambda: f"a change in {self.daemon.camera(name)}",
        )


@pytest.fixture(scope="module")
def site(module_start_daemon):
    elsewhere, moved_http = FaultyCamera(), FaultyCamera(clips.quiet("mjpeg"))
    cameras = sick_cameras(elsewhere) | odd_cameras(moved_http)
    files = {
        name: {"url": camera.url(PATH), "username": "admin", "password": PASSWORD}
        for name, camera in cameras.items()
    }
    # Small where the picture does not matter, since a machine that cannot keep up drops frames too.
    for name in files.keys() - {"changes_codec", "lossy", "starved"}:
        files[name]["analysis_height"] = 60
    files["udp_blocked"]["transport"] = "udp"
    files["busy"] = cameras["busy"].url(PATH, login=f"admin:{MARK}%231@")
    files["missing_file"] = "missing.mp4"
    proxy = {"http_proxy": elsewhere.url("", scheme="http"), "no_proxy": ""}
    daemon = module_start_daemon(files, {"daemon": {"log_level": "debug"}}, env=proxy)
    result = Field(daemon, cameras, elsewhere, moved_http)
    result.recorder = threading.Thread(target=result.record)
    result.recorder.start()
    yield result
    result.done.set()
    result.recorder.join()


def is_in(state):
    return lambda camera: camera["state"] == state


@pytest.mark.parametrize("name", FAILURES)
def test_the_error_says_what_is_wrong(site, name):
    _, camera = site.first(name, is_in("offline"))
    assert FAILURES[name] in camera["error"]


@pytest.mark.parametrize("name", OUTAGES)
def test_offline_within_ten_seconds_and_back_within_five(site, name):
    offline_at, _ = site.first(
        name, lambda camera: camera["state"] == "offline" or camera["reconnects"]
    )
    online_at, camera = site.first(name, is_in("online"), after=offline_at)
    faulty = site.cameras[name]
    keyframe_at = min(moment for moment in faulty.keyframe_times if moment > faulty.failed_at)
    print(f"offline {offline_at - faulty.failed_at:.1f} s, back {online_at - keyframe_at:.1f} s")
    assert offline_at - faulty.failed_at < 10
    assert online_at - keyframe_at < 5
    assert (camera["reconnects"], camera["error"]) == (1, None)
    assert f"{name}: offline: " in site.daemon.log()


def test_a_rare_keyframe_is_waited_for(site):
    site.first("rare_keyframes", is_in("waiting_keyframe"))
    site.first("rare_keyframes", is_in("online"))
    assert site.cameras["rare_keyframes"].connections == 1


def test_a_camera_may_come_back_with_another_codec_and_size(site):
    _, camera = site.first("changes_codec", lambda camera: camera["width"] == 400)
    assert camera["codec"] == "hevc"
    assert site.daemon.get("cameras/changes_codec/mask.png").image().shape == (304, 400)


@pytest.mark.parametrize("name", ["lossy", "starved"])
def test_smears_and_keyframe_pulses_are_no_alarm(site, name):
    _, camera = site.first(name, lambda camera: camera["frames_analyzed"] > 90)
    assert (camera["frames_damaged"] > 0) == (name == "lossy")
    assert [e for e in site.daemon.events(camera=name) if e["type"] != "scene_change"] == []


@pytest.mark.parametrize("name", ["healthy", "healthy_http", "moves_at_home", "moves_http"])
def test_the_sick_do_not_delay_the_healthy(site, name):
    _, camera = site.first(name, lambda camera: camera["frames_analyzed"] > 90)
    assert (camera["state"], camera["frames_dropped"], camera["reconnects"]) == ("online", 0, 0)
    assert max(later[0] - earlier[0] for earlier, later in pairwise(site.history)) < 5


@pytest.mark.parametrize("name", ["locked", "locked_http", "forbidden"])
def test_a_refused_login_is_not_repeated(site, name):
    refused_at, _ = site.first(name, is_in("auth_failed"))
    site.first(name, is_in("auth_failed"), after=refused_at + 5)
    requests = site.cameras[name].requests
    assert sum(bool(request.header("Authorization")) for request in requests) <= 1
    assert len(requests) <= 2


def test_a_fault_that_lasts_is_logged_once(site):
    host.wait_until(lambda: site.cameras["busy"].connections > 3, "several attempts")
    assert site.daemon.log().count("busy: offline") == 1


def test_the_probe_gives_the_same_verdicts(site, start_daemon):
    trial = start_daemon(running=False)
    names = ["healthy", "refused", "no_such_path", "web_page", "huge_picture"]
    for name in names:
        trial.camera_file(name).write_text(site.daemon.camera_file(name).read_text())
    command = [host.VIGIL, "check", "--probe", "--config", trial.config]
    probe = subprocess.run(command, capture_output=True, text=True)
    assert probe.returncode == 1
    assert "healthy: h264, 320x240, " in probe.stdout
    for name in names[1:]:
        assert re.search(f"{name}: .*{FAILURES[name]}", probe.stderr)
    assert MARK not in probe.stdout + probe.stderr


def test_in_the_end_cameras_are_told_goodbye_and_no_secret_got_out(site):
    daemon = site.daemon
    for name in FAILURES:
        site.first(name, is_in("offline"))
    daemon.wait_frames("moves_http")
    paths = ["/metrics", "/healthz", "status", "events"]
    paths += [f"cameras/{name}/snapshot.jpg" for name in FAILURES]
    replies = [daemon.request("GET", path).body for path in paths]
    site.done.set()
    site.recorder.join()
    assert daemon.stop() < 2 or host.WRAPPER

    for name in ("lossy", "starved"):
        requests = site.cameras[name].requests
        host.wait_until(lambda seen=requests: seen[-1].method == "TEARDOWN", f"{name}'s TEARDOWN")
    assert site.elsewhere.received == b""
    assert "FFmpeg: " in daemon.log()
    stored = [path.read_bytes() for path in daemon.storage.rglob("*") if path.is_file()]
    seen = [daemon.log().encode(), repr(site.history).encode(), site.moved_http.received]
    for text in (*seen, *replies, *stored):
        assert MARK.encode() not in text
        assert BASIC_LOGIN.encode() not in text
