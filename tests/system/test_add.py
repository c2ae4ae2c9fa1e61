"""`vigil add`, against a mock ONVIF camera and RTSP streams on loopback."""

import base64
import grp
import os
import pty
import select
import signal
import stat
import subprocess
import termios
from pathlib import Path

import pytest
from rig import clips, host
from rig.faulty_camera import FaultyCamera
from rig.onvif_camera import OnvifCamera, Profile, envelope, fault
from rig.tls import make_certificate

LOGIN = ("admin", "s3cret")
SMALL, LARGE = (640, 360), (1280, 720)  # as the profiles state them; the video is smaller


class Site:
    """A folder with vigil.conf, and the cameras around it."""

    def __init__(self, folder, request):
        self.folder, self.cameras, self.request = folder, folder / "cameras.d", request
        self.config = folder / "vigil.conf"
        self.config.touch()

    def command(self, *arguments):
        return [host.VIGIL, "add", "--config", self.config, *map(str, arguments)]

    def add(self, *arguments, typed="", status=0):
        result = subprocess.run(
            self.command(*arguments), input=typed, capture_output=True, text=True, check=False
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def file(self, name):
        lines = (self.cameras / f"{name}.conf").read_text().splitlines()
        return dict(line.split(" = ", 1) for line in lines[1:])

    def names(self):
        return sorted(path.name for path in self.cameras.iterdir())

    def stream(self, size=(160, 90), login=None, **options):
        """It counts `wrong_logins`, and has nothing at the path /missing."""

        def answer(request):
            if request.target.endswith("/missing"):
                return request.reply("404 Not Found")
            given = request.header("Authorization")
            if not login or given == "Basic " + base64.b64encode(":".join(login).encode()).decode():
                return None
            camera.wrong_logins += bool(given)
            return request.reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n')

        clip = clips.quiet(size=size, **{"keyframe_s": 0.5} | options)
        camera = FaultyCamera(clip, answer=answer)
        camera.wrong_logins = 0
        self.request.addfinalizer(camera.close)
        return camera

    def onvif(self, *profiles, **options):
        camera = OnvifCamera(list(profiles), **options)
        self.request.addfinalizer(camera.close)
        return camera


@pytest.fixture
def site(tmp_path, request):
    return Site(tmp_path, request)


def test_a_camera_is_added_with_two_streams_and_comes_online(site, start_daemon, start_rtsp_server):
    login = ("the <owner>", "p#s/s:@ &%41ü")
    videos = {"sub": clips.quiet(size=(160, 90)), "main": clips.quiet("hevc", size=(320, 180))}
    server = start_rtsp_server(videos, login=login)
    camera = site.onvif(
        Profile(server.url("photo"), 3840, 2160, encoding="JPEG"),
        Profile(server.url("main"), *LARGE, encoding="H265"),
        Profile(server.url("sub"), *SMALL),
        Profile(server.url("tiny"), 320, 180),
        login=login,
    )
    daemon = start_daemon()
    site.config, site.cameras = daemon.folder / "vigil.conf", daemon.folder / "cameras.d"
    result = site.add(camera.address, "--name", "Tür #2", "--user", login[0], typed=login[1])
    assert site.file("tur-2") == {
        "url": server.url("sub"),
        "record_url": server.url("main"),
        "username": login[0],
        "password": login[1],
        "name": '"Tür #2"',
    }
    assert "tur-2: url: h264, 160x90" in result.stdout
    assert "tur-2: record_url: hevc, 320x180" in result.stdout
    assert login[1].encode() not in camera.received + (result.stdout + result.stderr).encode()

    def listed():
        return [(c["display_name"], c["state"]) for c in daemon.cameras().values()]

    host.wait_until(lambda: listed() == [("Tür #2", "online")], listed)


def refusing(*operations, status=400):
    reply = (status, {}, fault("ActionNotSupported", "Not implemented"))
    return lambda operation: reply if operation in operations else None


KINDS = {
    "token": {"clock_offset_s": -20 * 365 * 86400},
    "digest": {"auth": ("digest",)},
    "both": {"auth": ("token", "digest"), "clock_offset_s": 7200},
    "clock in the header": {
        "clock_offset_s": 7200,
        "answer": refusing("GetSystemDateAndTime", status=401),
    },
    "media alone": {"services": ("media",)},
    "before GetServices": {"answer": refusing("GetServices")},
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_camera_takes_the_right_login_and_gets_a_wrong_one_once(site, kind):
    stream = site.stream(login=LOGIN)
    camera = site.onvif(Profile(stream.url(), *SMALL), login=LOGIN, **KINDS[kind])
    refused = site.add(camera.address, typed="wrong\n", status=1)
    assert "refused the username or password" in refused.stderr
    assert (camera.wrong_logins, stream.connections, site.names()) == (1, 0, [])

    result = site.add(camera.address, typed="s3cret\r\n")
    assert site.file("127-0-0-1") == {
        "url": stream.url(),
        "username": "admin",
        "password": "s3cret",
    }
    assert camera.wrong_logins == 1
    assert ("its clock is" in result.stderr) == ("clock_offset_s" in KINDS[kind])


def test_media_stands_in_for_an_empty_media2(site):
    replies = iter([(200, {}, envelope("<GetProfilesResponse/>"))])
    camera = site.onvif(
        Profile(site.stream().url(), *SMALL),
        answer=lambda operation: next(replies, None) if operation == "GetProfiles" else None,
    )
    site.add(camera.address)
    assert camera.calls[-2:] == ["media.GetProfiles", "media.GetStreamUri"]


def test_a_recorders_channels_become_cameras(site):
    small, large = site.stream(), site.stream((320, 180))
    recorder = site.onvif(
        Profile(large.url("/a?channel=1&subtype=0"), *LARGE, source="a"),
        Profile(large.url("/missing"), *LARGE, source="b"),
        Profile(large.url("/c"), *LARGE, source="c"),
        Profile(small.url("/a?channel=1&subtype=1"), *SMALL, source="a"),
        Profile(small.url("/b"), *SMALL, source="b"),
        Profile(small.url("/missing"), *SMALL, source="c"),
    )
    site.add(recorder.address, "--channel", 2, "--name", "hall")
    assert site.file("hall") == {"url": small.url("/b")}
    result = site.add(recorder.address, "--name", "Back yard")
    assert [site.file(f"back-yard-{channel}") for channel in (1, 2, 3)] == [
        {
            "url": small.url("/a?channel=1&subtype=1"),
            "record_url": large.url("/a?channel=1&subtype=0"),
            "name": "Back yard 1",
        },
        {"url": small.url("/b"), "name": "Back yard 2"},
        {"url": large.url("/c"), "name": "Back yard 3"},
    ]
    assert "back-yard-2: warning: the large stream is left out" in result.stderr
    assert "back-yard-3: warning: the small stream is left out" in result.stderr
    assert "the device has 3" in site.add(recorder.address, "--channel", 4, status=1).stderr


def watched_stream(site, most_viewers):
    """It turns away viewers beyond the limit, and keeps the count at each PLAY in `crowds`."""
    stream, viewers = site.stream(), []

    def count_viewers():
        """By the sockets, as a viewer's thread may be slow to notice that it has left."""
        watch, sockets = select.poll(), {viewer.connection.fileno() for viewer in viewers} - {-1}
        for socket in sockets:
            watch.register(socket, select.POLLRDHUP)
        return len(sockets) - len(watch.poll(0))

    def play(viewer):
        viewers.append(viewer)
        stream.crowds.append(count_viewers())
        viewer.stream()

    def answer(request):
        if count_viewers() < most_viewers:
            return None
        stream.turned_away += 1
        return request.reply("453 Not Enough Bandwidth")

    stream.play, stream.answer, stream.crowds, stream.turned_away = play, answer, [], 0
    return stream


@pytest.mark.parametrize(("channels", "most_viewers"), [(6, 99), (2, 1)])
def test_a_recorder_is_probed_a_few_streams_at_a_time_and_loses_none(site, channels, most_viewers):
    stream = watched_stream(site, most_viewers)
    profiles = [
        Profile(stream.url(f"/{n}"), *(SMALL, LARGE)[n % 2], str(n // 2))
        for n in range(2 * channels)
    ]
    site.add(site.onvif(*profiles).address, "--name", "nvr")
    assert [site.file(f"nvr-{n + 1}") for n in range(channels)] == [
        {"url": stream.url(f"/{2 * n}"), "record_url": stream.url(f"/{2 * n + 1}")}
        for n in range(channels)
    ]
    assert stream.turned_away if most_viewers == 1 else 2 < max(stream.crowds) <= 8


def test_a_login_that_the_stream_refuses_ends_the_whole_recorder(site):
    stream = site.stream(login=("other", "login"))
    profiles = [Profile(stream.url(f"/{n}"), *(SMALL, LARGE)[n % 2], str(n // 2)) for n in range(6)]
    result = site.add(site.onvif(*profiles, login=LOGIN).address, typed="s3cret", status=1)
    assert result.stderr.endswith("refused the username or password\n")
    assert (stream.wrong_logins, site.names()) == (1, [])


def test_only_the_named_host_is_contacted(site):
    stream, other = site.stream(), site.onvif(bound_host="127.0.0.2")
    camera = site.onvif(
        Profile(f"rtsp://x:y@127.0.0.2:{stream.port}/live", *SMALL),
        login=LOGIN,
        calls_itself=other.address,
    )
    site.add(camera.address, typed="s3cret")
    assert site.file("127-0-0-1")["url"] == stream.url("/live")

    camera.answer = lambda _: (
        307,
        {"Location": f"http://{other.address}/onvif/device_service"},
        b"",
    )
    assert "redirects" in site.add(camera.address, "--user", "admin", typed="s", status=1).stderr
    assert other.received == b""


def test_behind_a_router_the_streams_port_is_asked_for(site):
    stream = site.stream()
    camera = site.onvif(Profile("rtsp://127.0.0.2/live", *SMALL), calls_itself="127.0.0.2")
    assert "--rtsp-port" in site.add(camera.address, status=1).stderr
    site.add(camera.address, "--rtsp-port", stream.port)
    assert site.file("127-0-0-1") == {"url": stream.url("/live")}


def test_a_recorder_that_names_its_cameras_own_hosts_gives_no_copies(site):
    port = site.stream().port
    profiles = [Profile(f"rtsp://127.0.0.{n}:{port}/live", *SMALL, str(n)) for n in (2, 3)]
    result = site.add(site.onvif(*profiles).address, "--name", "nvr", status=1)
    assert "nvr-2: not added: the recorder has no stream of its own" in result.stderr
    assert site.names() == ["nvr-1.conf"]


def test_a_certificate_is_checked(site, tmp_path):
    certificate = make_certificate(tmp_path)
    camera = site.onvif(Profile(site.stream().url(), *SMALL), tls=certificate.server_context())
    url = f"https://{camera.address}/onvif/device_service"
    assert "not trusted" in site.add(url, status=1).stderr
    site.add(url, "--set", f"ca_file={os.path.relpath(certificate.path)}")
    assert site.file("127-0-0-1")["ca_file"] == str(certificate.path)


ENTITY = '<!DOCTYPE s:Envelope [<!ENTITY uri "rtsp://127.0.0.1:1/entity">]>'
URI_REPLY = "<GetStreamUriResponse><Uri>{}</Uri></GetStreamUriResponse>"
BAD_REPLIES = {
    "no well-formed SOAP": envelope(URI_REPLY.format("&uri;"), ENTITY),
    "over 4 MiB": envelope(" " * (5 << 20)),
    "names no RTSP or HTTP address": envelope(URI_REPLY.format("file://127.0.0.1/clip.mp4")),
    "names no RTSP": envelope(URI_REPLY.format("rtsp://127.0.0.1:1/a\nenabled=off")),
    "with a fault: a?[2Jb": fault("Action", "a&#x9B;[2Jb"),
}


@pytest.mark.parametrize("message", BAD_REPLIES)
def test_a_bad_reply_adds_nothing(site, message):
    camera = site.onvif(
        Profile("", *SMALL),
        answer=lambda call: (200, {}, BAD_REPLIES[message]) if call == "GetStreamUri" else None,
    )
    assert message in site.add(camera.address, status=1).stderr
    assert site.names() == []


def test_a_url_loses_its_login_and_nothing_is_overwritten(site):
    stream = site.stream(login=("admin", "a#b"))
    url = stream.url(login="admin:a%23b@")
    site.add(url, "--name", "gate", "--set", "sensitivity = 7")
    written = {"url": stream.url(), "username": "admin", "password": "a#b", "sensitivity": "7"}
    assert site.file("gate") == written
    # Where the package is installed, root gives the file to the service's group.
    for_service = os.geteuid() == 0 and any(group.gr_name == "vigil" for group in grp.getgrall())
    mode = stat.S_IMODE((site.cameras / "gate.conf").stat().st_mode)
    assert mode == (0o640 if for_service else 0o600)

    assert "gate.conf exists with this stream" in site.add(url, status=1).stdout
    assert "left as it is" in site.add(f"{url}2", "--name", "gate", status=1).stderr
    assert (site.file("gate"), site.names(), stream.connections) == (written, ["gate.conf"], 1)


def test_a_login_in_the_query_is_asked_for_before_it_is_sent(site):
    stream = site.stream()
    site.add(stream.url("/live?user={username}&key={password}"), "--name", "gate", typed="a&b\n")
    assert stream.requests[0].target.endswith("/live?user=admin&key=a%26b")
    assert site.file("gate")["password"] == "a&b"


def test_a_file_that_appears_meanwhile_is_not_overwritten(site):
    stream = site.stream()
    stream.answer = lambda request: (site.cameras / "gate.conf").write_text("mine") and None
    assert "File exists" in site.add(stream.url(), "--name", "gate", status=1).stderr
    assert ((site.cameras / "gate.conf").read_text(), site.names()) == ("mine", ["gate.conf"])


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give files away")
def test_the_services_group_can_read_the_file(site):
    site.cameras.mkdir()
    os.chown(site.cameras, 0, 847)
    site.cameras.chmod(0o2770)
    site.add(site.stream().url())
    file = (site.cameras / "127-0-0-1.conf").stat()
    assert (file.st_uid, file.st_gid, stat.S_IMODE(file.st_mode)) == (0, 847, 0o640)


def test_the_login_in_the_main_file_is_used_and_not_copied(site):
    site.config.write_text("[camera]\nusername = admin\npassword = s3cret\n")
    stream = site.stream(login=LOGIN)
    assert "needs a login" in site.add(stream.url(), "--user", "guest", status=1).stderr
    site.add(stream.url())
    assert (site.file("127-0-0-1"), stream.wrong_logins) == ({"url": stream.url()}, 0)


def test_rare_keyframes_are_warned_of(site):
    measured = site.stream(length_s=8, keyframe_s=8)
    stated = site.onvif(Profile(site.stream().url(), *SMALL, gop_frames=300))
    listing = site.folder / "cameras.csv"
    late = site.stream(length_s=8, keyframe_s=8)
    late.pictures = late.pictures[1:]
    rows = ["name,address", f"a,{measured.url()}", f"b,{stated.address}", f"c,{late.url()}"]
    listing.write_text("\n".join(rows))
    warnings = site.add(listing).stderr
    assert "a: warning: url has keyframes 5 s or more apart" in warnings
    assert "b: warning: url has keyframes 30 s or more apart" in warnings
    assert "c: warning: url has keyframes" in warnings


def read_until(terminal, ending):
    seen = b""
    while ending not in seen:
        assert select.select([terminal], [], [], host.PATIENCE_S)[0], seen
        seen += os.read(terminal, 4096)
    return seen


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_password_is_not_shown(site, interrupted):
    stream = site.stream(login=LOGIN)
    keyboard, terminal = pty.openpty()
    command = site.command(stream.url("/hidden"))
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        read_until(keyboard, b"Username for 127.0.0.1 [admin]: ")
        assert b"hidden" not in Path(f"/proc/{process.pid}/cmdline").read_bytes()
        os.write(keyboard, b"\n")
        read_until(keyboard, b"Password for 127.0.0.1: ")
        if interrupted:
            process.send_signal(signal.SIGINT)
        else:
            os.write(keyboard, b"s3cret\n")
            assert b"s3cret" not in read_until(keyboard, b"added as")
    assert process.returncode == (-signal.SIGINT if interrupted else 0)
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    os.close(keyboard)
    os.close(terminal)


def test_a_list_keeps_every_character_and_can_be_given_again(site):
    passwords = ['"quoted"', " padded ", "a # b", "#;=[camera]\\$x'", "пароль;€"]
    streams = [site.stream(login=("a ;b", password)) for password in passwords]
    names = ["Hof Süd", "门", "../up", "=1+1 ; 'x' \"y\"", "[zone a]"]

    def cell(text):
        return '"' + text.replace('"', '""') + '"'

    rows = [
        f"{cell(password)};{stream.url()};{cell(name)};hall"
        for password, stream, name in zip(passwords, streams, names, strict=True)
    ]
    listing = site.folder / "Cameras.CSV"
    lines = ["Our cameras;;;", "PASSWORD;RTSP URL;Camera name;Place", *rows, ";;;", ""]
    listing.write_bytes("\r\n".join(lines).encode("utf-16"))
    result = site.add(listing, "--user", "a ;b")
    assert result.stdout.endswith("5 added, 0 there already, 0 failed\n")
    assert "these columns are not used: Place" in result.stderr
    files = ["1-1-x-y.conf", "127-0-0-1.conf", "hof-sud.conf", "up.conf", "zone-a.conf"]
    assert [name for name in site.names() if name.endswith(".conf")] == files

    command = [host.VIGIL, "check", "--config", site.config, "--probe"]
    check = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (check.returncode, check.stderr) == (0, "")
    again = site.add(listing, "--user", "a ;b")
    assert again.stdout.endswith("0 added, 5 there already, 0 failed\n")


def test_a_list_sends_a_device_one_wrong_login_and_goes_on_with_the_others(site):
    recorder, other = site.stream(login=LOGIN), site.stream(login=("admin", "süß"))
    rows = [f"{recorder.url(f'/{n}')},r{n},wrong{n}" for n in range(4)]
    listing = site.folder / "cameras.csv"
    text = "\n".join(["url,name,password", *rows, f"{other.url()},Süd,"])
    listing.write_bytes(text.encode("windows-1252"))
    assert "--encoding windows-1252" in site.add(listing, status=2).stderr
    result = site.add(listing, "--encoding", "windows-1252", typed="süß", status=1)
    assert (recorder.wrong_logins, site.names()) == (1, ["sud.conf"])
    assert "r3 (row 5): not added: not tried" in result.stderr
    assert result.stdout.endswith("1 added, 0 there already, 4 failed\n")
