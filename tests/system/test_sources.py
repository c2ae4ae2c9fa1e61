"""HTTP-FLV, RTMP, HLS and one JPEG a request, from FFmpeg's and mediamtx's servers and muxers."""

import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import quote

import pytest
from rig import clips, evidence, host, rtp, tls
from rig.digest import Digest
from rig.faulty_camera import FaultyCamera

pytestmark = host.needs_full_ffmpeg

SIZE = (160, 120)
MARK = "SECRETMARK"
PASSWORD = f"{MARK}&#1"
LOGIN = {"username": "admin", "password": PASSWORD}
QUERY = "?user={username}&password={password}"
SEGMENTS = 600
PLAYLISTS = {  # FFmpeg's options
    "hls_ts": "",
    "hls_mp4": "-hls_segment_type fmp4",
    "hls_ranges": "-hls_flags single_file",
    "hls_aes": "-hls_enc 1 -hls_enc_key_url key -hls_enc_key 0123456789abcdef",
}
ESCAPES = ("segment", "file", "key", "key_file", "map", "variant", "redirect", "moved", "hidden")


def walker():
    return clips.walker(size=SIZE, before_s=2, walk_s=2.5, after_s=1.5)


def ffmpeg(*arguments):
    return ["ffmpeg", "-v", "error", "-nostdin", *map(str, arguments)]


def live_playlist(folder, options, download_s=0, stall=range(0)):
    """Serves FFmpeg's segments as one a second appears, behind a master playlist and a redirect."""
    subprocess.run(
        ffmpeg("-stream_loop", -1, "-i", walker(), "-t", SEGMENTS, "-c", "copy")
        + f"-hls_time 1 -hls_list_size 0 {options} all.m3u8".split(),
        cwd=folder,
        check=True,
    )
    (folder / "key").write_text("0123456789abcdef")
    head, *segments = (folder / "all.m3u8").read_text().split("#EXTINF")
    started, lags = [], {}

    def answer(request):
        if request.target == "/live.m3u8":
            return request.reply(body=b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nvideo.m3u8\n")
        if request.target == "/video.m3u8":
            return request.reply("302 Found", "Location: /files/list\r\n")
        if request.target == "/files/list":
            started.append(time.monotonic())
            newest = int(started[-1] - started[0])
            shown = segments[: min(1 + (stall[0] if newest in stall else newest), SEGMENTS - 1)]
            return request.reply(body="#EXTINF".join([head, *shown]).encode())
        if number := re.search(r"all(\d+)", request.target):
            lags[int(number[1])] = time.monotonic() - started[0] - int(number[1])
            time.sleep(download_s)
        body = (folder / request.target.removeprefix("/files/")).read_bytes()
        if part := re.fullmatch(r"bytes=(\d+)-(\d+)", request.header("Range")):
            return request.reply("206 Partial", body=body[int(part[1]) : int(part[2]) + 1])
        return request.reply(body=body)

    camera = FaultyCamera(answer=Digest(PASSWORD, then=answer))
    camera.lags = lags  # seconds from a segment's appearing to its being asked for
    return camera


def escaping_playlist(way, away, file):
    def media(line="", segment="0.ts"):
        return f"#EXT-X-TARGETDURATION:1\n{line}\n#EXTINF:1,\n{segment}\n"

    playlist = {
        "segment": media(segment=away),
        "file": media(segment=file.as_uri()),
        "key": media(f'#EXT-X-KEY:METHOD=AES-128,URI="{away}"'),
        "key_file": media(f'#EXT-X-KEY:METHOD=AES-128,URI="{file.as_uri()}"'),
        "map": media(f'#EXT-X-MAP:URI="{away.removeprefix("http:")}"'),
        "variant": f"#EXT-X-STREAM-INF:BANDWIDTH=1\n{away}\n",
        "redirect": media(),
        # A segment that is itself a list, for another of FFmpeg's demuxers.
        "hidden": media(segment="list.ffconcat") + "#EXT-X-ENDLIST\n",
    }.get(way)

    def answer(request):
        if playlist and request.target == "/live.m3u8":
            return request.reply(body=f"#EXTM3U\n{playlist}".encode())
        if way == "hidden":
            return request.reply(body=f"ffconcat version 1.0\nfile {away}\n".encode())
        return request.reply("302 Found", f"Location: {away}\r\n")

    return FaultyCamera(answer=answer)


def snapshots():
    pictures, times = rtp.pictures(clips.quiet("mjpeg", SIZE)), []

    def answer(request):
        times.append(time.monotonic())
        return request.reply(body=pictures[len(times) % len(pictures)].units[0])

    return answer, times


def login_in_query(then, refusal):
    right = f"?user=admin&password={quote(PASSWORD)}"
    return FaultyCamera(answer=lambda r: then(r) if r.target.endswith(right) else refusal(r))


def hang_up_on_all(listener, greetings):
    with suppress(OSError):
        while True:
            with listener.accept()[0] as connection:
                greetings.append(connection.recv(1537, socket.MSG_WAITALL))


class Site:
    def __init__(self, start_daemon, make_folder, stack):
        self.elsewhere = FaultyCamera()  # which must be sent nothing
        away = self.elsewhere.url("/0.ts", scheme="http")
        answer, self.snapshot_times = snapshots()
        failure = b'[{"code": 1, "error": {"detail": "login failed", "rspCode": -7}}]'
        self.dropped_login_times = []

        def drop(request):
            if MARK in request.text:
                self.dropped_login_times.append(time.monotonic())
            return b"HTTP/"

        self.cameras = {
            **{name: live_playlist(make_folder(name), way) for name, way in PLAYLISTS.items()},
            "hls_slow": live_playlist(make_folder("slow"), "", download_s=0.7),
            "hls_stalled": live_playlist(make_folder("stalled"), "", stall=range(2, 9)),
            **{way: escaping_playlist(way, away, walker()) for way in ESCAPES},
            "jpeg": FaultyCamera(answer=Digest(PASSWORD, then=answer, uses=7)),
            "query": login_in_query(snapshots()[0], lambda request: request.reply("403 No")),
            "query_refused": FaultyCamera(answer=lambda request: request.reply(body=failure)),
            "query_dropped": FaultyCamera(answer=drop),
            "query_moved": FaultyCamera(
                answer=lambda r: r.reply("302 Found", f"Location: {away}{r.target}\r\n")
            ),
        }
        urls = {
            name: camera.url("/snap" + QUERY if "query" in name else "/live.m3u8", scheme="http")
            for name, camera in self.cameras.items()
        }
        for name, scheme in (("flv", "http"), ("rtmp", "rtmp")):
            url = f"{scheme}://127.0.0.1:{host.free_port()}/bcs/main"
            command = ffmpeg("-re", "-stream_loop", -1, "-i", walker(), "-f", "lavfi")
            command += f"-i anullsrc=r=8000 -c:v copy -c:a aac -f flv -listen 1 {url}".split()
            server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(server.kill)
            urls[name] = url + QUERY
        listener, self.greetings = stack.enter_context(socket.create_server(("127.0.0.1", 0))), []
        threading.Thread(
            target=hang_up_on_all, args=(listener, self.greetings), daemon=True
        ).start()
        urls["rtmp_starting"] = f"rtmp://127.0.0.1:{listener.getsockname()[1]}/bcs/main{QUERY}"
        files = {name: {"url": url, **LOGIN, "event_hold": "0.3s"} for name, url in urls.items()}
        self.daemon = start_daemon(files, {"daemon": {"log_level": "debug"}})


@pytest.fixture(scope="module")
def site(module_start_daemon, tmp_path_factory):
    with ExitStack() as stack:
        yield Site(module_start_daemon, tmp_path_factory.mktemp, stack)


def check_event_and_clip(daemon, name):
    seen = set()

    def has_clip_of_walker():
        """The first event may be the end of a walk that was joined late."""
        for event in daemon.events(camera=name, type="motion"):
            if event["end_time"] and event["has_clip"] and event["id"] not in seen:
                seen.add(event["id"])
                if any(evidence.figure_in_clip(daemon.get(f"events/{event['id']}/clip.mp4").body)):
                    return True
        return False

    host.wait_until(has_clip_of_walker, lambda: f"a clip of the walker: {daemon.camera(name)}")
    camera = host.wait_until(
        lambda: (now := daemon.camera(name))["fps"] == pytest.approx(10, rel=0.3) and now,
        lambda: f"10 frames a second: {daemon.camera(name)}",
    )
    assert (camera["codec"], camera["width"], camera["reconnects"]) == ("h264", SIZE[0], 0)


@pytest.mark.parametrize("name", ["flv", "rtmp", *PLAYLISTS])
def test_a_walker_gives_an_event_and_a_clip(site, name):
    check_event_and_clip(site.daemon, name)


@pytest.mark.parametrize("name", ["hls_slow", "hls_stalled"])
def test_slow_downloads_and_stalls_leave_no_delay(site, name):
    lags = site.cameras[name].lags
    host.wait_until(
        lambda: any(number >= 10 and lag < 3.5 for number, lag in lags.copy().items()),
        lambda: f"a late segment to be fetched in time: {lags}",
    )


@pytest.mark.parametrize("name", ["jpeg", "query"])
def test_pictures_are_asked_for_one_by_one(site, name):
    camera = site.daemon.wait_frames(name, 3)
    assert (camera["codec"], camera["width"], camera["reconnects"]) == ("mjpeg", SIZE[0], 0)
    gaps = sorted(later - earlier for earlier, later in pairwise(site.snapshot_times))
    assert gaps[len(gaps) // 2] > 0.15


@pytest.mark.parametrize("way", ESCAPES)
def test_a_playlist_reaches_neither_files_nor_other_servers(site, way):
    camera = site.daemon.wait_state(way, "offline")
    error = {"moved": "redirects to another server", "hidden": "playlist without video"}
    assert error.get(way, "leads to a file or to another server") in camera["error"]
    assert (camera["frames_analyzed"], site.elsewhere.connections) == (0, 0)


def test_cookies_and_the_connection_outlast_a_request(start_daemon):
    pictures, asked = rtp.pictures(clips.quiet("mjpeg", SIZE)), []

    class Snapshots(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            asked.append((self.client_address, self.headers["Cookie"]))
            jpeg = pictures[len(asked) % len(pictures)].units[0]
            self.send_response_only(200)
            if len(asked) == 1:
                self.send_header("Set-Cookie", "session=7")
            self.send_header("Content-Length", str(len(jpeg)))
            self.end_headers()
            self.wfile.write(jpeg)

    with ThreadingHTTPServer(("127.0.0.1", 0), Snapshots) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        daemon = start_daemon({"gate": f"http://127.0.0.1:{server.server_port}/picture.jpg"})
        daemon.wait_frames("gate", 4)
        daemon.stop()
        server.shutdown()
    peers, cookies = zip(*asked[:4], strict=True)
    assert (len(set(peers)), cookies) == (1, (None, *["session=7"] * 3))


def test_a_login_in_the_query_is_guarded_like_any_other(site):
    daemon = site.daemon
    for name, error in (("query_refused", "refused the username"), ("query_dropped", "may have")):
        assert error in daemon.wait_state(name, "auth_failed")["error"]
    assert site.cameras["query_refused"].connections == 1
    # Its one early attempt may have come by now.
    times = site.dropped_login_times
    assert len(times) == 1 or (len(times) == 2 and times[1] - times[0] > 39)
    requests = site.cameras["query_dropped"].requests
    ping = host.wait_until(lambda: next((r for r in requests if r.target == "/"), None), "a ping")
    assert MARK not in ping.text and not ping.header("Authorization")
    assert "redirects to another server" in daemon.wait_state("query_moved", "offline")["error"]
    assert site.elsewhere.connections == 0
    assert MARK not in daemon.log() + repr(daemon.cameras())


def test_an_rtmp_camera_that_hangs_up_is_pinged_again_and_again(site):
    host.wait_until(lambda: site.greetings.count(b"\3" + bytes(1536)) >= 2, "two pings")


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="mediamtx is not installed")
def test_mediamtx_serves_video_with_sound_in_every_way(
    site, start_daemon, start_rtsp_server, tmp_path
):
    site.daemon.stop()  # it would only cost CPU time from here on
    clip, certificate = tmp_path / "sound.mkv", tls.make_certificate(tmp_path)
    sound = ["-f", "lavfi", "-t", 6, "-i", "anullsrc=r=48000:cl=mono", "-c:a", "aac"]
    subprocess.run(ffmpeg("-i", walker(), *sound, "-c:v", "copy", clip), check=True)
    at = {name: f"127.0.0.1:{host.free_port()}" for name in ("rtmp", "rtmps", "rtsps", "hls")}
    settings = {"rtmp": True, "hls": True, **{f"{name}Address": at[name] for name in at}}
    for name in ("rtsp", "rtmp", "hls"):
        settings[f"{name}Encryption"] = True if name == "hls" else "optional"
        settings[f"{name}ServerCert"] = str(certificate.path)
        settings[f"{name}ServerKey"] = str(certificate.key_path)
    secure_port = host.free_port() & ~1
    settings["srtpAddress"] = f"127.0.0.1:{secure_port}"
    settings["srtcpAddress"] = f"127.0.0.1:{secure_port + 1}"
    server = start_rtsp_server(
        {"gate": clip}, login=("admin", MARK), kind="mediamtx", auth="basic", settings=settings
    )
    urls = {
        "rtsp": server.url("gate"),
        "rtsps": f"rtsps://{at['rtsps']}/gate",
        "hls": f"https://{at['hls']}/gate/index.m3u8",
        **{
            scheme: f"{scheme}://{at[scheme]}/gate?user={{username}}&pass={{password}}"
            for scheme in ("rtmp", "rtmps")
        },
    }
    common = {**LOGIN, "password": MARK, "event_hold": "0.3s"}
    files = {}
    for name, url in urls.items():
        files[name] = {**common, "url": url, "ca_file": certificate.path}
        files[f"{name}_wrong"] = {**files[name], "password": "guess"}
        files[f"{name}_untrusted"] = {**common, "url": url}
    del files["rtsp_untrusted"], files["rtmp_untrusted"]
    daemon = start_daemon(files)
    for name in files:
        if name.endswith("_wrong"):
            daemon.wait_state(name, "auth_failed")
        elif name.endswith("_untrusted"):
            assert "not trusted" in daemon.wait_state(name, "offline")["error"]
        else:
            check_event_and_clip(daemon, name)
