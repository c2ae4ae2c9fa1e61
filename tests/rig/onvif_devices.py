"""Devices to run on a Machine of lan.py, as `python3 -m rig.onvif_devices KIND ARGUMENT...`.

Each prints "ready", and runs until its standard input ends.
"""

import socket
import struct
import sys
import threading
from pathlib import Path

from rig.onvif_camera import OnvifCamera, Profile, envelope


def match(uuid: str, addresses: str, scopes: str, types: str = "dn:NetworkVideoTransmitter") -> str:
    """A reply for answer_probes(). Like many cameras, it leaves a prefix undeclared."""
    body = (
        '<ProbeMatches xmlns="http://schemas.xmlsoap.org/ws/2005/04/discovery"><ProbeMatch>'
        f"<a:EndpointReference><a:Address>urn:uuid:{uuid}</a:Address></a:EndpointReference>"
        f"<Types>{types}</Types><Scopes>{scopes}</Scopes><XAddrs>{addresses}</XAddrs>"
        "</ProbeMatch></ProbeMatches>"
    )
    return envelope(body).decode()


def answer_probes(*replies: str) -> None:
    """Over IPv4 and IPv6, with each of the replies."""

    def serve(listener: socket.socket) -> None:
        while True:
            sender = listener.recvfrom(65536)[1]
            for reply in replies:
                listener.sendto(reply.encode(), sender)

    index = struct.pack("I", socket.if_nametoindex("eth0"))
    four, six = (
        socket.socket(kind, socket.SOCK_DGRAM) for kind in (socket.AF_INET, socket.AF_INET6)
    )
    group = socket.inet_aton("239.255.255.250") + bytes(4) + index
    four.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
    group = socket.inet_pton(socket.AF_INET6, "ff02::c") + index
    six.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, group)
    six.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    for listener in four, six:
        listener.bind(("", 3702))
        threading.Thread(target=serve, args=(listener,), daemon=True).start()


def mock(port: str, clip: str) -> None:
    """On loopback, behind a web page on port 80 that also asks for a login."""
    from rig.faulty_camera import FaultyCamera

    OnvifCamera([], answer=lambda operation: (401, {}, b"<html>"), port=80)
    OnvifCamera([Profile(FaultyCamera(Path(clip)).url(), 320, 240)], port=int(port))


def ipycam(address: str, password: str) -> None:
    import ipycam
    import numpy as np

    sizes = {"main_width": 640, "main_height": 480, "sub_width": 320, "sub_height": 240}
    login = {"username": "admin", "password": password}
    config = ipycam.CameraConfig(local_ip=address, main_fps=10, sub_fps=10, **sizes, **login)
    camera = ipycam.IPCamera(config)
    camera.start()

    def film() -> None:
        while True:
            camera.stream(np.full((480, 640, 3), 90, np.uint8))  # waits for the frame's time

    threading.Thread(target=film, daemon=True).start()


def wsdiscovery(address: str) -> None:
    from wsdiscovery import QName, Scope
    from wsdiscovery.publishing import ThreadedWSPublishing

    publisher = ThreadedWSPublishing()
    publisher.start()
    publisher.publishService(
        [QName("http://www.onvif.org/ver10/network/wsdl", "NetworkVideoTransmitter")],
        [Scope("onvif://www.onvif.org/name/Porch"), Scope("onvif://www.onvif.org/hardware/P-7")],
        [f"http://{address}/onvif/device_service"],
    )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
    print("ready", flush=True)
    sys.stdin.read()
