"""A real RTSP server on loopback: GStreamer's, or mediamtx where that is chosen."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from rig import host


class RtspServer:
    """Loops each clip in real time. With mediamtx a viewer joins anywhere in the loop."""

    def __init__(
        self,
        folder: Path,
        clips: Mapping[str, Path],
        login: tuple[str, str] | None = None,
        auth: str = "digest",
        kind: str = host.RTSP_SERVER,
        stagger_s: float = 0,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.folder, self.clips, self.login, self.auth, self.kind = folder, clips, login, auth, kind
        self.stagger_s = stagger_s  # between the starts of the clips, with mediamtx
        self.settings = settings or {}  # more of mediamtx's
        self.port = host.free_port()
        self.log_file = folder / f"rtsp-{self.port}.log"
        self.processes: list[subprocess.Popen[bytes]] = []

    def url(self, name: str) -> str:
        return f"rtsp://127.0.0.1:{self.port}/{name}"

    def start(self) -> None:
        """Also after kill(), on the same port."""
        self.log_file.write_text("")
        {"gstreamer": self._start_gstreamer, "mediamtx": self._start_mediamtx}[self.kind]()

    def kill(self) -> None:
        while self.processes:
            process = self.processes.pop(0)
            process.kill()
            process.wait()

    def _spawn(self, *command: object) -> None:
        with self.log_file.open("ab") as log:
            self.processes.append(
                subprocess.Popen(
                    list(map(str, command)),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=self.folder,
                )
            )

    def _wait(self, streams: int = 0) -> None:
        def ready() -> bool:
            log = self.log_file.read_text()
            assert all(process.poll() is None for process in self.processes), log
            return log.count("is publishing") >= streams and host.is_listening(self.port)

        host.wait_until(ready, lambda: f"{self.kind} to start:\n{self.log_file.read_text()}")

    def _start_gstreamer(self) -> None:
        clips = {name: str(path) for name, path in self.clips.items()}
        settings = {"port": self.port, "clips": clips, "login": self.login, "auth": self.auth}
        self._spawn(
            sys.executable, Path(__file__).with_name("gstreamer_server.py"), json.dumps(settings)
        )
        self._wait()

    def _start_mediamtx(self) -> None:
        user, password = self.login or ("any", "")
        rtp_port = host.free_port() & ~1
        config = {
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp", "udp"],
            "rtpAddress": f"127.0.0.1:{rtp_port}",
            "rtcpAddress": f"127.0.0.1:{rtp_port + 1}",
            "rtspAuthMethods": [self.auth],
            "writeQueueSize": 4096,
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": user, "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {name: {} for name in self.clips},
            **self.settings,
        }
        path = self.folder / f"mediamtx-{self.port}.yml"
        path.write_text(json.dumps(config))
        self._spawn("mediamtx", path)
        self._wait()
        for name, clip in self.clips.items():
            self._spawn(
                *("ffmpeg", "-v", "error", "-re", "-stream_loop", -1, "-i", clip, "-c", "copy"),
                *("-f", "rtsp", "-rtsp_transport", "tcp", self.url(name)),
            )
            time.sleep(self.stagger_s)
        self._wait(len(self.clips))
