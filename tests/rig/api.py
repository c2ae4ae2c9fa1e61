"""Tools for testing the API: the stand-in server, and readers for its formats."""

import http.client
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rig import host
from rig.daemon import Daemon, Reply


class StandIn(Daemon):
    """tests/drivers/api_server.c, as a context manager."""

    def __init__(self, folder: Path, extra_cameras: int = 1) -> None:
        super().__init__(folder)
        self.extra_cameras = extra_cameras
        self.storage.mkdir(exist_ok=True)

    def launch(self, *arguments: str, **popen: Any) -> None:
        command = [host.BUILD / "driver_api_server", self.storage, self.port, self.extra_cameras]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen([*map(str, command)], stdout=log, stderr=log)

    def __enter__(self) -> "StandIn":
        self.start()
        return self

    def __exit__(self, *failure: object) -> None:
        self.stop()


def bearer(token: str) -> dict[str, Any]:
    """Options for a request that sends this token."""
    return {"role": None, "headers": {"Authorization": f"Bearer {token}"}}


def refusal(reply: Reply, status: int) -> str:
    """The message of an error reply, having checked its status and form."""
    assert reply.status == status, reply.body
    assert reply.headers["Content-Type"] == "application/json"
    error = reply.json()["error"]
    assert set(error) == {"code", "message"}
    return error["message"]


def cpu_s(daemon: Daemon) -> float:
    assert daemon.process
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / 100


def metric(daemon: Daemon, sample: str) -> float:
    lines = daemon.get("/metrics").body.decode().splitlines()
    return float(dict(line.rsplit(" ", 1) for line in lines)[f"vigil_{sample}"])


def messages(stream: http.client.HTTPResponse) -> Iterator[dict[str, Any]]:
    """Server-sent events, with `data` parsed. A comment is under the key ''."""
    message: dict[str, Any] = {}
    for line in stream:
        if line == b"\n":
            yield message
            message = {}
        else:
            key, _, value = line.decode().rstrip("\n").partition(": ")
            message[key] = json.loads(value) if key == "data" else value


def pictures(stream: http.client.HTTPResponse) -> Iterator[Reply]:
    """The parts of an MJPEG stream."""
    boundary = f"--{stream.headers.get_param('boundary')}\r\n".encode()
    assert stream.readline() == boundary
    while headers := http.client.parse_headers(stream):
        body = stream.read(int(headers["Content-Length"]))
        assert stream.readline() + stream.readline() == b"\r\n" + boundary
        yield Reply(200, headers, body)
