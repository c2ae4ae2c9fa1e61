"""A small RTSP and HTTP MJPEG camera on loopback that misbehaves on demand.

def play(viewer):            # once per connection; returning hangs up
    viewer.stream(count=20)
    viewer.pause(60)
camera = FaultyCamera(clips.quiet(), play)
"""

import itertools
import re
import select
import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rig import host, rtp


@dataclass
class Request:
    method: str
    target: str
    text: str

    def header(self, name: str) -> str:
        found = re.search(rf"^{name}: *(.*?)\r$", self.text, re.I | re.M)
        return found[1] if found else ""

    def reply(self, status: str = "200 OK", headers: str = "", body: bytes = b"") -> bytes:
        """`headers` are whole lines."""
        start = f"RTSP/1.0 {status}\r\nCSeq: {self.header('CSeq')}"
        if self.method == "GET":
            start = f"HTTP/1.0 {status}"
        length = f"Content-Length: {len(body)}\r\n" if body else ""
        return f"{start}\r\n{headers}{length}\r\n".encode() + body


class Viewer:
    """One connection. Its methods raise OSError once the client has gone."""

    def __init__(self, camera: "FaultyCamera", connection: socket.socket, number: int) -> None:
        self.camera, self.connection = camera, connection
        self.number = number  # of the connection, from 0
        self.pictures = camera.pictures
        self.index = 0  # of the next picture
        self.sequence = 0
        self.http = False
        self.client_port = 0  # with UDP
        self.due = time.monotonic()
        self.unread = b""

    def send(self, data: bytes) -> None:
        self.connection.sendall(data)

    def send_rtp(
        self, payload: bytes, timestamp: int, last: bool = True, lose: bool = False
    ) -> None:
        self.sequence = (self.sequence + 1) % 2**16
        head = struct.pack("!BBHII", 0x80, last << 7 | 96, self.sequence, timestamp % 2**32, 7)
        if not lose:
            self._send_on_channel(0, head + payload)

    def send_report(self, goodbye: bool = False) -> None:
        """An RTCP sender report."""
        report = struct.pack("!BBHI", 0x80, 200, 6, 7) + bytes(20)
        self._send_on_channel(1, report + goodbye * struct.pack("!BBHI", 0x81, 203, 1, 7))

    def _send_on_channel(self, channel: int, packet: bytes) -> None:
        if not self.client_port:
            self.send(struct.pack("!cBH", b"$", channel, len(packet)) + packet)
            return
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.bind(("127.0.0.1", 0))
            sender.sendto(packet, ("127.0.0.1", self.client_port + channel))

    def send_part(self, body: bytes) -> None:
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(body)}\r\n\r\n"
        self.send(head.encode() + body + b"\r\n")

    def send_picture(
        self, seconds: float | None = None, parameter_sets: bool = True, lose: Iterable[int] = ()
    ) -> None:
        """The next picture, stamped with `seconds`, and without the RTP packets in `lose`."""
        lap, place = divmod(self.index, len(self.pictures))
        picture = self.pictures[place]
        self.index += 1
        if picture.key:
            self.camera.keyframe_times.append(time.monotonic())
        if self.http:
            self.send_part(picture.units[0])
            return
        if seconds is None:
            seconds = (lap * len(self.pictures) + picture.order) / self.camera.fps
        units = (picture.parameter_sets if parameter_sets else ()) + picture.units
        parts = [part for unit in units for part in rtp.payloads(picture.codec, unit)]
        for index, part in enumerate(parts):
            self.send_rtp(part, round(seconds * 90000), index == len(parts) - 1, index in lose)

    def stream(
        self,
        count: int | None = None,
        clock: Callable[[int], float] | None = None,
        **faults: object,
    ) -> None:
        """Pictures at the camera's rate. `clock` gives the timestamp for a picture's index."""
        for _ in itertools.count() if count is None else range(count):
            self.send_picture(clock(self.index) if clock else None, **faults)
            self.pause(1 / self.camera.fps)

    def pause(self, seconds: float) -> None:
        """Answers requests until `seconds` after the end of the last pause."""
        self.due += seconds
        while (left := self.due - time.monotonic()) > 0:
            if select.select([self.connection], [], [], left)[0]:
                for request in self._receive():
                    with suppress(OSError):
                        self.send(self.camera.answer_in_play(request) or request.reply())

    def _receive(self) -> list[Request]:
        data = self.connection.recv(65536)
        if not data:
            raise ConnectionError
        self.camera.received += data
        self.unread += data
        requests = []
        while self.unread:
            if self.unread[0] == ord("$"):
                end = 4 + int.from_bytes(self.unread[2:4], "big")
                if len(self.unread) < end:
                    break
            elif (end := self.unread.find(b"\r\n\r\n") + 4) >= 4:
                text = self.unread[:end].decode("latin-1")
                requests.append(Request(*text.split(" ")[:2], text))
            else:
                break
            self.unread = self.unread[end:]
        self.camera.requests += requests
        return requests

    def _answer(self, request: Request) -> bytes:
        if request.method == "GET":
            self.http = True
            return request.reply(
                headers="Content-Type: multipart/x-mixed-replace;boundary=frame\r\n"
            )
        if request.method == "DESCRIBE":
            media = self.camera.media or rtp.video_section(self.pictures[0])
            body = f"v=0\r\no=- 1 1 IN IP4 127.0.0.1\r\ns=test\r\nt=0 0\r\n{media}"
            return request.reply(headers="Content-Type: application/sdp\r\n", body=body.encode())
        if request.method == "SETUP":
            transport = request.header("Transport")
            if ports := re.search(r"client_port=(\d+)", transport):
                self.client_port = int(ports[1])
            return request.reply(headers=f"Transport: {transport}\r\nSession: 1\r\n")
        return request.reply()

    def run(self) -> None:
        while True:
            for request in self._receive():
                answer = self.camera.answer(request)
                self.send(self._answer(request) if answer is None else answer)
                if answer and answer.startswith(b"HTTP/"):
                    return
                if request.method in ("PLAY", "GET") and answer is None:
                    self.due = time.monotonic()
                    self._play()
                    return

    def _play(self) -> None:
        try:
            self.camera.play(self)
        except OSError:
            self._receive()  # a send fails as soon as the client closes, with its goodbye unread


@dataclass
class FaultyCamera:
    clip: Path | None = None
    play: Callable[[Viewer], None] = Viewer.stream
    # The bytes to send in place of the proper reply, or None. It hangs up after one in HTTP.
    answer: Callable[[Request], bytes | None] = lambda request: None
    media: str = ""  # replaces the media sections of the session description
    fps: float = 10
    tls: ssl.SSLContext | None = None
    answer_in_play: Callable[[Request], bytes | None] = lambda request: None

    # What it has seen and done.
    connections: int = 0
    received: bytes = b""
    requests: list[Request] = field(default_factory=list)
    keyframe_times: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.pictures = rtp.pictures(self.clip) if self.clip else []
        self.port = host.free_port()
        self.listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self, path: str = "/stream", login: str = "", scheme: str = "") -> str:
        scheme = scheme or ("http" if self.clip and self.pictures[0].codec == "mjpeg" else "rtsp")
        return f"{scheme}{'s' if self.tls else ''}://{login}127.0.0.1:{self.port}{path}"

    def close(self) -> None:
        """Stops listening. A connection ends when its client leaves."""
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                arguments = (self.listener.accept()[0], self.connections)
                self.connections += 1
                threading.Thread(target=self._serve, args=arguments, daemon=True).start()

    def _serve(self, connection: socket.socket, number: int) -> None:
        with suppress(OSError), connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                connection = self.tls.wrap_socket(connection, server_side=True)
            with connection:
                Viewer(self, connection, number).run()
