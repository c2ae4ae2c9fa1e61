"""A real Home Assistant, set up through the API as its page would do it."""

import json
import os
import subprocess
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from rig import host

PROGRAM = Path(os.environ["VIGIL_HOME_ASSISTANT"]) / "venv/bin/hass"
URL = "http://127.0.0.1:8123"
CONFIGURATION = """
mobile_app:
automation: !include automations.yaml
script: !include scripts.yaml
"""


class HomeAssistant:
    def __init__(self, folder: Path) -> None:
        self.folder, self.token = folder, ""
        (folder / "configuration.yaml").write_text(CONFIGURATION)
        (folder / "automations.yaml").write_text("[]")
        (folder / "scripts.yaml").write_text("{}")
        # The Marketplace would look for its catalogue on the internet.
        entry = {"entry_id": "1", "version": 1, "domain": "marketplace", "title": "", "data": {}}
        entries = [{**entry, "source": "system", "disabled_by": "user"}]
        stored = {"version": 1, "key": "core.config_entries", "data": {"entries": entries}}
        (folder / ".storage").mkdir()
        (folder / ".storage/core.config_entries").write_text(json.dumps(stored))

    def start(self) -> None:
        with (self.folder / "output.log").open("ab") as log:
            command = [PROGRAM, "--config", self.folder, "--skip-pip", "--log-no-color"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        host.wait_until(lambda: host.is_listening(8123), self.log, 10 * host.PATIENCE_S)
        self.token = self.token or self.create_owner()
        host.wait_until(
            lambda: self.api("config")["state"] == "RUNNING", self.log, 10 * host.PATIENCE_S
        )

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(host.PATIENCE_S)

    def log(self) -> str:
        return (self.folder / "output.log").read_text()

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            with urllib.request.urlopen(urllib.request.Request(URL + path, body, headers)) as reply:
                return reply.read()
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{path}: {error} {error.read()!r}\n{self.log()}") from None

    def api(self, path: str, body: object = None) -> Any:
        """A POST if there is a body."""
        encoded = None if body is None else json.dumps(body).encode()
        return json.loads(self.fetch(f"/api/{path}", encoded))

    def create_owner(self) -> str:
        owner = {"name": "Owner", "username": "owner", "password": "a-test", "language": "en"}
        code = self.api("onboarding/users", {**owner, "client_id": URL})["auth_code"]
        grant = urlencode({"grant_type": "authorization_code", "code": code, "client_id": URL})
        return json.loads(self.fetch("/auth/token", grant.encode()))["access_token"]

    def add_broker(self, port: int) -> None:
        flow = self.api("config/config_entries/flow", {"handler": "mqtt"})
        plain = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        settings = {"broker": "127.0.0.1", "port": port, "other_settings": plain}
        done = self.api(f"config/config_entries/flow/{flow['flow_id']}", settings)
        assert done["type"] == "create_entry", done

    def add_phone(self, push_url: str) -> str:
        """Registers as the app does, and returns the device's id."""
        app = {"app_id": "test", "app_name": "Test", "app_version": "1", "os_name": "Android"}
        device = {"device_id": "1", "device_name": "Phone", "manufacturer": "Test", "model": "1"}
        push = {"push_url": push_url, "push_token": "1"}
        self.api("mobile_app/registrations", {**app, **device, "os_version": "1", "app_data": push})
        return host.wait_until(lambda: self.render("device_id('Phone')"), self.log)

    def render(self, expression: str) -> Any:
        return self.api("template", {"template": f"{{{{ ({expression}) | tojson }}}}"})

    def call(self, action: str, **data: object) -> None:
        self.api(f"services/{action.replace('.', '/')}", data)

    def load(self, domain: str, definitions: object) -> None:
        """Replaces the automations or the scripts."""
        (self.folder / f"{domain}s.yaml").write_text(json.dumps(definitions))
        self.call(f"{domain}.reload")

    def wait_state(self, entity: str, state: str) -> None:
        def now() -> str:
            return self.render(f"states('{entity}')")

        host.wait_until(lambda: now() == state, lambda: f"{entity} to be {state}, not {now()}")
