"""Debian's Firefox under Selenium. Debian has no geckodriver, but that only translates WebDriver's
commands to Marionette's, which Firefox speaks itself and which take the same parameters."""

import json
import os
import socket
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from selenium.webdriver.remote.errorhandler import ErrorHandler

from rig import host

# By Selenium's names.
COMMANDS = {
    "newSession": "NewSession",
    "get": "Navigate",
    "goBack": "Back",
    "refresh": "Refresh",
    "getCurrentUrl": "GetCurrentURL",
    "w3cExecuteScript": "ExecuteScript",
    "clickElement": "ElementClick",
    "clearElement": "ElementClear",
    "sendKeysToElement": "ElementSendKeys",
    "actions": "PerformActions",
    "setWindowRect": "SetWindowRect",
    "screenshot": "TakeScreenshot",
}


def _preferences() -> dict[str, object]:
    """Firefox calls home in many ways. It gets no names, and a proxy that refuses everything;
    loopback addresses never go through a proxy."""
    closed = host.free_port()
    return {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": closed,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": closed,
        "network.proxy.allow_bypass": False,
        "network.proxy.failover_direct": False,
        "network.connectivity-service.enabled": False,
        "network.captive-portal-service.enabled": False,
        "dom.ipc.processPrelaunch.enabled": False,
        "devtools.console.stdout.content": True,
        # The rest saves CPU: one process for all pages, and fewer frames to draw in software.
        "fission.autostart": False,
        "dom.ipc.processCount": 1,
        "dom.ipc.keepProcessesAlive.web": 1,
        "browser.tabs.remote.separatePrivilegedContentProcess": False,
        "browser.newtab.preload": False,
        "layout.frame_rate": 20,
        "ui.prefersReducedMotion": 1,
        "ui.caretBlinkTime": 0,
    }


class Marionette:
    """A `command_executor` for webdriver.Remote, which owns the browser."""

    def __init__(self) -> None:
        self.profile = TemporaryDirectory(prefix="firefox")
        folder = Path(self.profile.name)
        lines = (f'user_pref("{key}", {json.dumps(each)});' for key, each in _preferences().items())
        (folder / "user.js").write_text("\n".join(lines))
        log = folder / "log"
        variables = {
            "HOME": str(folder),
            "TZ": "Asia/Kathmandu",  # 5:45 ahead, so that its hours are not the daemon's
            "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",  # one that would leave the machine ends it
        }
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder],
                env={**os.environ, **variables},
                stdout=output,
                stderr=output,
            )
        self.log = log.open(errors="replace")
        file = folder / "MarionetteActivePort"
        try:
            port = host.wait_until(lambda: file.exists() and file.read_text(), self.log.read)
        except AssertionError:
            self.process.kill()
            raise
        with socket.create_connection(("127.0.0.1", int(port)), host.PATIENCE_S) as connection:
            self.stream = connection.makefile("rwb")
        self._read()

    def _read(self) -> Any:
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def _call(self, name: str, parameters: dict[str, Any]) -> Any:
        message = json.dumps([0, 1, name, parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._read()
        if error:
            ErrorHandler().check_response({"status": error["error"], "value": error["message"]})
        return result

    def execute(self, command: str, parameters: dict[str, Any]) -> dict[str, Any]:
        if command == "quit":
            return self._call("Marionette:Quit", {})
        if command == "newSession":
            return {"value": self._call("WebDriver:NewSession", {})}
        return {"value": None, **(self._call(f"WebDriver:{COMMANDS[command]}", parameters) or {})}

    def close(self) -> None:
        try:
            self.process.wait(host.PATIENCE_S)
        finally:
            self.process.kill()
            self.stream.close()
            self.log.close()
            self.profile.cleanup()
