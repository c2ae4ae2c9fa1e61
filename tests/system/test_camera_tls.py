"""A password goes to a camera over TLS only when its certificate is trusted, or on request."""

import subprocess
from itertools import product

import pytest
from rig import clips, tls
from rig.faulty_camera import FaultyCamera

CLIPS = {"rtsps": "h264", "https": "mjpeg"}
CASES = ("trusted", "unknown_issuer", "other_name", "unchecked")
PROXY_VARIABLES = ("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy")

pytestmark = pytest.mark.skipif(
    b" tls\n" not in subprocess.run(["ffmpeg", "-protocols"], capture_output=True).stdout,
    reason="this FFmpeg has no TLS",
)


@pytest.fixture(scope="module")
def site(module_start_daemon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    own, other = tls.make_certificate(folder), tls.make_certificate(folder, "other.invalid")
    cameras, files = {}, {}
    for scheme, case in product(CLIPS, CASES):
        name = f"{scheme}-{case}"
        certificate = other if case == "other_name" else own
        cameras[name] = FaultyCamera(clips.quiet(CLIPS[scheme]), tls=certificate.server_context())
        files[name] = {"url": cameras[name].url(), "username": "admin", "password": "secret"}
        if case in ("trusted", "other_name"):
            files[name]["ca_file"] = certificate.path
        if case == "other_name":  # FFmpeg with OpenSSL compares host names, but not addresses
            files[name]["url"] = files[name]["url"].replace("127.0.0.1", "localhost")
        if case == "unchecked":
            files[name]["tls_verify"] = "off"
    cameras["proxy"] = FaultyCamera()
    proxies = dict.fromkeys(PROXY_VARIABLES, cameras["proxy"].url("", scheme="http"))
    return module_start_daemon(files, env={**proxies, "no_proxy": "", "NO_PROXY": ""}), cameras


@pytest.mark.parametrize("scheme", CLIPS)
def test_no_proxy_variable_is_obeyed(site, scheme):
    daemon, cameras = site
    assert daemon.wait_frames(f"{scheme}-unchecked")["error"] is None
    assert cameras["proxy"].received == b""


@pytest.mark.parametrize(("scheme", "case"), list(product(CLIPS, CASES)))
def test_only_a_trusted_camera_hears_a_request(site, scheme, case):
    daemon, cameras = site
    name = f"{scheme}-{case}"
    if case in ("unchecked", "trusted"):
        assert daemon.wait_frames(name)["error"] is None
        return
    error = daemon.wait_state(name, "offline")["error"]
    assert "not trusted" in error
    assert "tls_verify = off" in error
    assert cameras[name].received == b""
