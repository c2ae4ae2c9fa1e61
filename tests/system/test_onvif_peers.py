"""The mock camera speaks ONVIF: zeep, which knows only ONVIF's own WSDL files, logs in to it and
reads its replies strictly."""

import pytest
from rig.lan import PEERS, needs_peers
from rig.onvif_camera import WSDL, OnvifCamera, Profile

zeep = pytest.importorskip("zeep")
wsse = pytest.importorskip("zeep.wsse")
requests = pytest.importorskip("requests")
pytestmark = needs_peers

LOGIN = ("admin", "s3cret")
URI = "rtsp://127.0.0.1/live?channel=1&subtype=0"
FILES = {
    "device": ("ver10/device/wsdl/devicemgmt.wsdl", "DeviceBinding"),
    "media": ("ver10/media/wsdl/media.wsdl", "MediaBinding"),
    "media2": ("ver20/media/wsdl/media.wsdl", "Media2Binding"),
}


class LocalSchemas(zeep.Transport):
    def load(self, url):
        assert "://" not in url
        return super().load(url)


@pytest.fixture
def start_camera(request):
    def start(auth):
        camera = OnvifCamera([Profile(URI, 640, 360, gop_frames=20)], LOGIN, (auth,))
        request.addfinalizer(camera.close)
        return camera

    return start


def connect(camera, name):
    session = requests.Session()
    session.trust_env = False
    session.auth = requests.auth.HTTPDigestAuth(*LOGIN)
    file, binding = FILES[name]
    client = zeep.Client(
        str(PEERS / "onvif/wsdl" / file),
        wsse=wsse.UsernameToken(*LOGIN, use_digest=True),
        transport=LocalSchemas(session=session),
    )
    url = f"http://{camera.address}/onvif/{name}_service"
    return client.create_service(f"{{{WSDL[name]}}}{binding}", url)


def test_the_device_service(start_camera):
    device = connect(start_camera("token"), "device")
    assert device.GetSystemDateAndTime().UTCDateTime.Date.Year > 2000
    assert [service.Namespace for service in device.GetServices(False)] == list(WSDL.values())
    assert device.GetCapabilities("All").Media.XAddr.endswith("/onvif/media_service")


def test_the_media_service(start_camera):
    media = connect(start_camera("token"), "media")
    (profile,) = media.GetProfiles()
    encoder = profile.VideoEncoderConfiguration
    assert (encoder.Resolution.Width, encoder.H264.GovLength) == (640, 20)
    setup = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
    assert media.GetStreamUri(setup, profile.token).Uri == URI


def test_the_media2_service(start_camera):
    media = connect(start_camera("digest"), "media2")
    (profile,) = media.GetProfiles(Type=["All"])
    encoder = profile.Configurations.VideoEncoder
    assert (encoder.Resolution.Width, encoder.GovLength) == (640, 20)
    assert media.GetStreamUri("RTSP", profile.token) == URI
