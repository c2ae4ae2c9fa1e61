"""Cameras that bend their protocols, as real ones do, and must work all the same."""

import subprocess
import time
from dataclasses import replace
from itertools import pairwise

import pytest
from rig import clips, evidence, host, rtp
from rig.digest import Digest
from rig.faulty_camera import FaultyCamera

PASSWORD = 'p"ä:s s#'
SIZE = (160, 120)
SLOW_S = 40
START_CODE = b"\0\0\0\1"
BOUNDARY = b"\r\n--frame\r\n"
DIGESTS = {
    "sha256": ("SHA-256",),
    "md5_then_sha256": ("MD5", "SHA-256"),
    "unknown_then_sha512": ("SM3", "SHA-512-256"),
    "session": ("SHA-256-sess",),
}
# What goes before and after a picture.
PARTS = {
    "esp32": (b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n", BOUNDARY),
    "other_type": (b"--frame\r\nContent-Type: image/jpg\r\nContent-Length: %d\r\n\r\n", b"\r\n"),
    "no_length": (b"--frame\r\nContent-Type: image/jpeg\r\nX-Size: %d\r\n\r\n", b"\r\n"),
    "wrong_length": (b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: 1%d\r\n\r\n", b""),
}


def quiet(codec="h264"):
    return clips.quiet(codec, SIZE)


def parts(before, after):
    def play(viewer):
        jpeg = viewer.pictures[0].units[0]
        comment = BOUNDARY + b"\xff\xd8\xff\xd9"  # as a thumbnail has
        jpeg = jpeg[:2] + b"\xff\xfe" + (len(comment) + 2).to_bytes(2, "big") + comment + jpeg[2:]
        while True:
            viewer.send(before % len(jpeg) + jpeg + after)
            viewer.pause(0.2)

    return play


def with_start_codes(viewer):
    """Before a whole unit or, taken for its header, in the first fragment; and after each."""

    def coded(units):
        return tuple(START_CODE + unit + START_CODE for unit in units)

    viewer.pictures = [
        replace(picture, units=coded(picture.units), parameter_sets=coded(picture.parameter_sets))
        for picture in viewer.pictures
    ]
    viewer.stream()


def slow_to_answer(request):
    time.sleep(SLOW_S if request.method in ("DESCRIBE", "GET") else 0)


def slow_to_play(viewer):
    viewer.pause(SLOW_S)
    viewer.stream()


def restarts(clip, status):
    """It hangs up after some video, and then refuses the next login."""
    guard = Digest(PASSWORD)

    def answer(request):
        if camera.keyframe_times and not guard.refused and request.header("Authorization"):
            guard.refused += 1
            return request.reply(status, 'WWW-Authenticate: Digest realm="a", nonce="b"\r\n')
        return guard(request)

    def play(viewer):
        viewer.stream(None if guard.refused else 10)

    camera = FaultyCamera(clip, play, answer)
    return camera


def replies_to(method, headers):
    return lambda request: request.reply(headers=headers) if request.method == method else None


def noisy(viewer):
    while True:
        viewer.stream(3)
        viewer.send(b"\x80rest of a packet\n\n")
        viewer.stream(1)
        viewer.send(b"OPTIONS * RTSP/1.0\nCSeq: 77\n\n")


def times_out_soon(request):
    """It names the session before it states the timeout."""
    if request.method == "OPTIONS":
        return request.reply(headers="Session: 7\r\n")
    brief = "Transport: RTP/AVP/TCP;interleaved=0-1\r\nSession: 7;timeout=1\r\n"
    return replies_to("SETUP", brief)(request)


def joined_in_an_upper_layer(viewer):
    viewer.send_rtp(b"\x08\x02slice", 0)  # H.265's STSA_N, or else H.264's PPS
    viewer.stream()


def refuses(answer, algorithms):
    guard = Digest(PASSWORD, algorithms)
    return lambda request: (
        request.reply("401 Unauthorized") if answer in request.text else guard(request)
    )


def rejects_keepalives():
    def answer(request):
        if request.method == "OPTIONS" and request.header("Session"):
            return request.reply("451 Parameter Not Understood")
        return times_out_soon(request)

    guard = Digest(PASSWORD, then=answer, uses=2)
    return FaultyCamera(quiet(), answer=guard, answer_in_play=guard)


def moves_at_home(request):
    if request.target == "/new%20place%2B?a=%26":
        return None
    return request.reply("302 Found", "Location: new place%2B?a=%26\r\n")


def moves_to(location):
    return lambda request: (
        request.reply("302 Found", f"Location: {location}\r\n")
        if request.target.endswith("/stream")
        else None
    )


def has_other_tracks(video):
    """It names itself by an address that it has behind a router."""
    base = "rtsp://camera.invalid/live?channel=1/"
    tracks = f"{rtp.AUDIO_SECTION}m=application 0 RTP/AVP 107\n{video}m=video 0 RTP/AVP 26\n"

    def answer(request):
        if request.method == "DESCRIBE":
            body = f"v=0\na=control:*\n{tracks}a=control:second\n\0".encode()
            return request.reply(headers=f"content-base: {base}\r\n", body=body)
        right = {"SETUP": f"{base}video", "PLAY": base}.get(request.method, request.target)
        return None if request.target == right else request.reply("404 Not Found")

    return answer


def rtsp_cameras():
    def section(codec):
        return rtp.video_section(rtp.pictures(quiet(codec))[0])

    return {
        "says_h264": FaultyCamera(quiet("hevc"), media=section("h264")),
        "says_hevc": FaultyCamera(quiet(), media=section("hevc")),
        "says_jpeg": FaultyCamera(quiet(), media="m=video 0 RTP/AVP 26\r\n"),
        "says_udp": FaultyCamera(
            quiet(), answer=replies_to("SETUP", "Transport: RTP/AVP;interleaved=0-1\r\n")
        ),
        "other_tracks": FaultyCamera(quiet(), answer=has_other_tracks(section("h264"))),
        "moves_to_a_path": FaultyCamera(quiet(), answer=moves_to("/other")),
        "noisy": FaultyCamera(quiet(), noisy),
        "brief_session": FaultyCamera(quiet(), answer=times_out_soon),
        "upper_layer": FaultyCamera(quiet("hevc"), joined_in_an_upper_layer),
        "broken_sha256": FaultyCamera(quiet(), answer=refuses("SHA-256", ("SHA-256", "MD5"))),
        "quoted_sha256": FaultyCamera(quiet(), answer=refuses("=SHA-256", ('"SHA-256"',))),
        "rejects_keepalives": rejects_keepalives(),
        "expiring_nonce": FaultyCamera(quiet(), answer=Digest(PASSWORD, uses=2)),
        **{
            f"rtsp_{n}": FaultyCamera(quiet(), answer=Digest(PASSWORD, a))
            for n, a in DIGESTS.items()
        },
    }


def http_cameras():
    mjpeg = quiet("mjpeg")
    return {
        "moves": FaultyCamera(mjpeg, answer=Digest(PASSWORD, then=moves_at_home), fps=5),
        "http_sha256": FaultyCamera(mjpeg, answer=Digest(PASSWORD), fps=5),
        **{name: FaultyCamera(mjpeg, parts(*around)) for name, around in PARTS.items()},
    }


def files_of(cameras):
    return {
        name: {"url": camera.url(), "username": "admin", "password": PASSWORD, "event_hold": "0.3s"}
        for name, camera in cameras.items()
    }


@pytest.fixture(scope="module", autouse=True)
def slow_site(module_start_daemon):
    """Its cameras take their time while the other tests run."""
    cameras = {
        "slow_answer": FaultyCamera(quiet(), answer=slow_to_answer),
        "slow_picture": FaultyCamera(quiet(), slow_to_play),
        "slow_http": FaultyCamera(quiet("mjpeg"), answer=slow_to_answer),
        "rtsp_401": restarts(quiet(), "401 Unauthorized"),
        "rtsp_403": restarts(quiet(), "403 Forbidden"),
        "http_401": restarts(quiet("mjpeg"), "401 Unauthorized"),
    }
    return module_start_daemon(files_of(cameras)), cameras


@pytest.fixture(scope="module")
def site(module_start_daemon):
    udp = "Transport: RTP/AVP;unicast;client_port=2-3;server_port=4-5\r\n"
    working = rtsp_cameras() | http_cameras()
    for codec in ("h264", "hevc"):
        walker = clips.walker(codec, before_s=1, walk_s=2.5, after_s=1.5)
        working[f"start_codes_{codec}"] = FaultyCamera(walker, with_start_codes)
    failing = {
        "unknown_digest": FaultyCamera(quiet(), answer=Digest(PASSWORD, ("SM3",))),
        "wrong_password": FaultyCamera(quiet(), answer=Digest("another", ("MD5", "SHA-256"))),
        "moves_nowhere": FaultyCamera(quiet(), answer=moves_to("")),
        "only_udp": FaultyCamera(quiet(), answer=replies_to("SETUP", udp)),
        "says_vp8": FaultyCamera(
            quiet(), media="m=video 0 RTP/AVP 96\r\na=rtpmap:96 VP8/90000\r\n"
        ),
    }
    working["respelt"] = FaultyCamera(quiet("mjpeg"), fps=5)
    files = files_of(working | failing)
    files["respelt"]["url"] = working["respelt"].url().replace("127.0.0.1", "127.1")
    return module_start_daemon(files), working, failing


def test_each_plays_whole_pictures_on_its_first_connection(site):
    daemon, working, _ = site
    for name in working:
        camera = daemon.wait_frames(name, 0)
        assert (camera["error"], camera["reconnects"], camera["frames_damaged"]) == (None, 0, 0), (
            name
        )
        if camera["width"] == SIZE[0]:
            snapshot = daemon.get(f"cameras/{name}/snapshot.jpg").image()
            assert abs(snapshot.astype(int) - clips.backdrop(SIZE)).mean() < 6, name


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_clips_play_despite_start_codes_in_payloads(site, codec):
    daemon = site[0]
    event = daemon.wait_event(ended=True, camera=f"start_codes_{codec}", type="motion")
    host.wait_until(lambda: daemon.get(f"events/{event['id']}").json()["has_clip"], "the clip")
    assert sum(evidence.figure_in_clip(daemon.get(f"events/{event['id']}/clip.mp4").body)) > 15


def test_the_session_is_kept_alive_and_the_camera_is_answered(site):
    working = site[1]
    requests = working["brief_session"].requests
    host.wait_until(lambda: [r.header("Session") for r in requests].count("7") > 3, "keepalives")
    guard = working["rejects_keepalives"].answer
    host.wait_until(lambda: guard.accepted > 10, "logins under each new nonce")
    host.wait_until(lambda: b"200 OK\r\nCSeq: 77\r\n" in working["noisy"].received, "an answer")


def test_no_login_is_refused_and_curl_agrees_with_the_camera(site):
    daemon, working, _ = site
    for name in ("moves", "http_sha256", *(f"rtsp_{name}" for name in DIGESTS)):
        daemon.wait_state(name, "online")
        assert working[name].answer.refused == 0
    guard = Digest(PASSWORD, then=lambda request: request.reply(body=b"in"))
    url = FaultyCamera(answer=guard).url(scheme="http")
    command = ["curl", "-s", "--noproxy", "*", "--digest", "-u", f"admin:{PASSWORD}", url]
    assert subprocess.check_output(command) == b"in"


@pytest.mark.parametrize(
    ("name", "state", "error"),
    [
        ("unknown_digest", "offline", "(SM3); in the camera, set authentication to digest"),
        ("wrong_password", "auth_failed", "refused the username or password"),
        ("moves_nowhere", "offline", "an address that is not valid"),
        ("only_udp", "offline", "offers UDP when it is asked for TCP; set transport = udp"),
        ("says_vp8", "offline", "something other than the video that it announces; set its codec"),
    ],
)
def test_what_cannot_work_names_the_cause_and_the_cure(site, name, state, error):
    daemon, _, failing = site
    assert error in daemon.wait_state(name, state)["error"]
    logins = [request for request in failing[name].requests if request.header("Authorization")]
    assert len(logins) == (name == "wrong_password")


@pytest.mark.parametrize("name", ["slow_answer", "slow_picture", "slow_http"])
def test_a_slow_camera_is_reported_and_waited_for(site, slow_site, name):
    site[0].stop()  # it would only cost CPU time from here on
    daemon, cameras = slow_site
    daemon.wait_state(name, "online")
    assert cameras[name].connections == 1
    report = next(line for line in daemon.log().splitlines() if f"{name}: offline: " in line)
    assert "slow to wake" in report


@pytest.mark.parametrize("name", ["rtsp_401", "rtsp_403", "http_401"])
def test_a_passing_refusal_is_outwaited_once(slow_site, name):
    daemon, cameras = slow_site
    daemon.wait_log(f"{name}: auth_failed: ")
    daemon.wait_state(name, "online")
    times = cameras[name].keyframe_times
    assert 39 < max(later - earlier for earlier, later in pairwise(times)) < 60
