"""GStreamer's RTSP server, run as a program so that a test can kill it.

Its one argument is JSON: {"port": ..., "clips": {name: path}, "login": [user, password] or null,
"auth": "basic" or "digest"}. Each viewer gets a clip from its start, looping.
"""

import itertools
import json
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

PAYLOADERS = {
    "video/x-h264": "rtph264pay",
    "video/x-h265": "rtph265pay",
    "video/mpeg": "rtpmp4vpay",
    "video/x-vp8": "rtpvp8pay",
    "image/jpeg": "rtpjpegpay",
}


def read_samples(path: str) -> list[Gst.Sample]:
    pipeline = Gst.parse_launch("filesrc name=file ! matroskademux ! appsink name=sink sync=false")
    pipeline.get_by_name("file").set_property("location", path)
    pipeline.set_state(Gst.State.PLAYING)
    samples = list(iter(lambda: pipeline.get_by_name("sink").emit("pull-sample"), None))
    pipeline.set_state(Gst.State.NULL)
    return samples


def make_factory(path: str) -> GstRtspServer.RTSPMediaFactory:
    samples = read_samples(path)
    caps = samples[0].get_caps()
    buffers = [sample.get_buffer() for sample in samples]
    interval = buffers[0].duration

    def configure(_factory: object, media: GstRtspServer.RTSPMedia) -> None:
        count = itertools.count()

        def push(source: Gst.Element, _length: int) -> None:
            index = next(count)
            buffer = buffers[index % len(buffers)].copy_deep()
            buffer.pts = buffer.dts = index * interval
            source.emit("push-buffer", buffer)

        source = media.get_element().get_by_name("source")
        source.set_property("caps", caps)
        source.connect("need-data", push)

    factory = GstRtspServer.RTSPMediaFactory()
    payloader = PAYLOADERS[caps.get_structure(0).get_name()]
    factory.set_launch(f"( appsrc name=source format=time ! {payloader} name=pay0 )")
    factory.connect("media-configure", configure)
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role("viewer", permission, True)
    factory.set_permissions(permissions)
    return factory


def make_auth(method: str, user: str, password: str) -> GstRtspServer.RTSPAuth:
    auth = GstRtspServer.RTSPAuth()
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    auth.set_supported_methods(getattr(GstRtsp.RTSPAuthMethod, method.upper()))
    auth.add_basic(GstRtspServer.RTSPAuth.make_basic(user, password), token)
    auth.add_digest(user, password, token)
    return auth


def main() -> None:
    settings = json.loads(sys.argv[1])
    Gst.init(None)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=str(settings["port"]))
    if settings["login"]:
        server.set_auth(make_auth(settings["auth"], *settings["login"]))
    for name, path in settings["clips"].items():
        server.get_mount_points().add_factory(f"/{name}", make_factory(path))
    server.attach(None)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
