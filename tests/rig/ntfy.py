"""A real ntfy server on loopback."""

import http.client
import json
import subprocess
from pathlib import Path
from typing import Any

from rig import host


class Ntfy:
    """It keeps its messages across a restart."""

    PROGRAM = host.ROOT / "build/ntfy/bin/ntfy"

    def __init__(self, folder: Path, attachments: bool = True) -> None:
        self.port = host.free_port()
        self.base = f"http://127.0.0.1:{self.port}"
        self.settings = {"url": f"{self.base}/alarms", "format": "ntfy"}
        self.config, self.log_file = folder / "ntfy.yml", folder / "ntfy.log"
        options = {
            "listen-http": f"127.0.0.1:{self.port}",
            "base-url": self.base,
            "cache-file": str(folder / "ntfy.db"),
            "visitor-request-limit-burst": 100000,
        }
        if attachments:
            options["attachment-cache-dir"] = str(folder / "attachments")
        self.config.write_text(json.dumps(options))
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self.log_file.open("ab") as log:
            command = [self.PROGRAM, "serve", "--config", self.config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        host.wait_until(lambda: host.is_listening(self.port), self.log_file.read_text)

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def open(self, path: str) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=host.PATIENCE_S)
        connection.request("GET", path, headers={"Connection": "close"})
        return connection.getresponse()

    def messages(self) -> list[dict[str, Any]]:
        """What a phone that subscribes now gets, oldest first."""
        with self.open("/alarms/json?poll=1&since=all") as reply:
            return [json.loads(line) for line in reply]

    def picture(self, message: dict[str, Any]) -> bytes:
        with self.open(message["attachment"]["url"].removeprefix(self.base)) as reply:
            return reply.read()
