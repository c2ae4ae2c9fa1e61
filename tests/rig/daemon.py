"""`vigil run` with its own folder and port, and a client for its API."""

import http.client
import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import cv2
import numpy as np

from rig import host

Sections = Mapping[str, Mapping[str, object]]
# A URL or a file; or the keys of [camera], among which a mapping is a section of its own:
# {"url": url, "zone door": {"points": "0,0 1,0 1,1"}}
Camera = str | Path | Mapping[str, object]

SANITIZER_REPORT = re.compile(r"Sanitizer[: ]|runtime error:|ERROR SUMMARY: [1-9]")


def ini(sections: Sections) -> str:
    return "".join(
        f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
        for name, keys in sections.items()
    )


def unwrapped(process: subprocess.Popen[bytes]) -> int:
    """The daemon's own process, under a wrapper that does not pass signals on."""
    command = b"".join(os.fsencode(word) + b"\0" for word in process.args[len(host.WRAPPER) :])
    for path in Path("/proc").glob("[0-9]*/cmdline") if host.WRAPPER else ():
        with suppress(OSError):
            if path.read_bytes() == command:
                return int(path.parent.name)
    return process.pid


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def image(self) -> np.ndarray:
        """Grey, or blue, green and red."""
        image = cv2.imdecode(np.frombuffer(self.body, np.uint8), cv2.IMREAD_UNCHANGED)
        assert image is not None, f"not a picture: {self.status} {self.body[:200]!r}"
        return image


class Daemon:
    """Writes the configuration; `settings` adds to vigil.conf, as {"mqtt": {"url": ...}}."""

    def __init__(
        self,
        folder: Path,
        cameras: Mapping[str, Camera] | None = None,
        settings: Sections | None = None,
    ) -> None:
        self.folder = folder
        self.config = folder / "vigil.conf"
        self.storage = folder / "storage"
        self.log_file = folder / "vigil.log"
        self.port = host.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None
        (folder / "cameras.d").mkdir(parents=True, exist_ok=True)
        self.write_settings(settings or {})
        for name, camera in (cameras or {}).items():
            self.write_camera(name, camera)

    def write_settings(self, settings: Sections) -> None:
        sections: dict[str, dict[str, object]] = {
            "daemon": {"backend": host.BACKEND},
            "http": {"listen": f"127.0.0.1:{self.port}"},
            "storage": {"directory": self.storage},
        }
        for name, keys in settings.items():
            sections.setdefault(name, {}).update(keys)
        self.config.write_text(ini(sections))

    def camera_file(self, name: str) -> Path:
        return self.folder / "cameras.d" / f"{name}.conf"

    def write_camera(self, name: str, camera: Camera) -> None:
        keys = camera if isinstance(camera, Mapping) else {"url": camera}
        rules = {key: value for key, value in keys.items() if isinstance(value, Mapping)}
        plain = {key: value for key, value in keys.items() if key not in rules}
        self.camera_file(name).write_text(ini({"camera": plain, **rules}))

    def launch(self, *arguments: str, env: Mapping[str, str] | None = None, **popen: Any) -> None:
        """Starts the process without waiting for it. The log carries on across restarts."""
        assert self.process is None, "already running"
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [*host.WRAPPER, host.VIGIL, "run", "--config", self.config, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **(env or {})},
                **popen,
            )

    def start(self, *arguments: str, env: Mapping[str, str] | None = None, **popen: Any) -> None:
        """Returns once the port is open and the tokens are written."""
        self.launch(*arguments, env=env, **popen)

        def ready() -> bool:
            assert self.process.poll() is None, f"vigil ended at its start:\n{self.log()}"
            return host.is_listening(self.port) and (self.storage / "viewer.token").exists()

        host.wait_until(ready, lambda: f"vigil to start:\n{self.log()}")

    def wait_exit(self) -> int:
        """Returns the exit status, having checked that no sanitizer complained."""
        try:
            status = self.process.wait(host.PATIENCE_S)
        finally:
            self.process.kill()
            self.process = None
        assert not SANITIZER_REPORT.search(self.log()), self.log()
        return status

    def stop(self) -> float:
        """SIGTERM, which must end it cleanly. Returns the seconds that took; 0 if not running."""
        if self.process is None:
            return 0
        started = time.monotonic()
        if self.process.poll() is None:
            os.kill(unwrapped(self.process), signal.SIGTERM)
        status = self.wait_exit()
        assert status == 0, f"exit status {status}:\n{self.log()}"
        return time.monotonic() - started

    def kill(self) -> None:
        self.process.kill()
        self.wait_exit()

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def token(self, role: str = "admin") -> str:
        return (self.storage / f"{role}.token").read_text().strip()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=host.PATIENCE_S)

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        role: str | None = "admin",
        headers: Mapping[str, str] | None = None,
    ) -> http.client.HTTPResponse:
        """Leaves the body unread, for streams; close the result.

        A `path` without a leading slash is under /api/v1. A `body` that is not bytes goes as JSON.
        """
        sent = {"Connection": "close"}
        if role:
            sent["Authorization"] = f"Bearer {self.token(role)}"
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
            sent["Content-Type"] = "application/json"
        connection = self.connect()
        path = path if path.startswith("/") else f"/api/v1/{path}"
        connection.request(method, path, body, {**sent, **(headers or {})})
        return connection.getresponse()

    def request(self, method: str, path: str, body: object = None, **options: Any) -> Reply:
        """send(), read to the end. Any status is returned."""
        with self.send(method, path, body, **options) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, path: str, **options: Any) -> Reply:
        """A GET that must succeed."""
        reply = self.request("GET", path, **options)
        assert reply.status == 200, f"{path}: {reply.status} {reply.body[:500]!r}"
        return reply

    def reload(self) -> None:
        reply = self.request("POST", "reload")
        assert reply.status < 300, reply.body

    def set_mode(self, mode: str) -> None:
        reply = self.request("PUT", "mode", {"mode": mode})
        assert (reply.status, reply.json()) == (200, {"mode": mode})

    def check(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """`vigil check` on its files."""
        command = [host.VIGIL, "check", "--config", self.config, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def token_command(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [host.VIGIL, "token", *arguments, "--config", self.config]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def add_token(self, name: str, role: str, *arguments: str) -> str:
        result = self.token_command("add", name, "--role", role, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def audit(self, **query: object) -> list[dict[str, Any]]:
        return self.get(f"audit?{urlencode(query)}").json()["entries"]

    def camera(self, name: str) -> dict[str, Any]:
        return self.get(f"cameras/{name}").json()

    def cameras(self) -> dict[str, dict[str, Any]]:
        return {camera["name"]: camera for camera in self.get("cameras").json()["cameras"]}

    def events(self, **query: object) -> list[dict[str, Any]]:
        return self.get(f"events?{urlencode(query)}").json()["events"]

    def wait_log(self, words: str, start: int = 0) -> None:
        host.wait_until(lambda: words in self.log()[start:], lambda: f"{words!r} in\n{self.log()}")

    def wait_state(self, name: str, state: str) -> dict[str, Any]:
        return host.wait_until(
            lambda: (camera := self.camera(name))["state"] == state and camera,
            lambda: f"{name} to be {state}: {self.camera(name)}\n{self.log()[-4000:]}",
        )

    def wait_frames(self, name: str, count: int = 1) -> dict[str, Any]:
        """Waits until the camera is online and has analysed `count` more frames."""
        goal = self.wait_state(name, "online")["frames_analyzed"] + count
        return host.wait_until(
            lambda: (camera := self.camera(name))["frames_analyzed"] >= goal and camera,
            lambda: f"{count} more frames: {self.camera(name)}",
        )

    def wait_event(self, ended: bool | None = None, **query: object) -> dict[str, Any]:
        """An event that matches the query and, unless `ended` is None, has ended or is open."""

        def find() -> dict[str, Any] | None:
            events = self.events(**query)
            return next((e for e in events if ended in (None, e["end_time"] is not None)), None)

        return host.wait_until(find, lambda: f"an event with {query}; there are {self.events()}")
