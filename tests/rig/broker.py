"""A real Mosquitto on loopback, and its command-line clients."""

import getpass
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from rig import host

MOSQUITTO = shutil.which("mosquitto") or "/usr/sbin/mosquitto"


class Broker:
    """It keeps nothing across a restart. `extra` lines go to the end of its configuration."""

    def __init__(self, folder: Path, extra: str = "") -> None:
        self.port = host.free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.address = ["-h", "127.0.0.1", "-p", str(self.port)]
        self.config = folder / "mosquitto.conf"
        self.config.write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n{extra}\n"
        )
        self.log_file = folder / "mosquitto.log"
        self.transcript = folder / "messages.txt"
        self.processes: list[subprocess.Popen[bytes]] = []

    def start(self) -> None:
        """Returns once a subscriber is writing down every message."""
        with self.log_file.open("ab") as log, self.transcript.open("wb") as transcript:
            self.processes = [subprocess.Popen([MOSQUITTO, "-c", self.config], stderr=log)]
            host.wait_until(lambda: host.is_listening(self.port), self.log_file.read_text)
            command = ["mosquitto_sub", *self.address, "-t", "#", "-F", "%t %x"]
            self.processes.append(subprocess.Popen(command, stdout=transcript))
        self.publish("test/ready", "yes", retain=True)
        self.wait("test/ready", "yes")

    def stop(self) -> None:
        while self.processes:
            process = self.processes.pop()
            process.kill()
            process.wait()

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        command = ["mosquitto_pub", *self.address, "-q", "1", "-t", topic, "-m", payload]
        subprocess.run(command + ["-r"] * retain, check=True)

    def publish_lines(self, topic: str, payloads: list[str]) -> None:
        """All at once."""
        command = ["mosquitto_pub", *self.address, "-q", "1", "-t", topic, "-l"]
        subprocess.run(command, input="\n".join(payloads), text=True, check=True)

    def messages(self) -> list[tuple[str, bytes]]:
        """The topics and payloads since the broker started, oldest first."""
        lines = [line.partition(" ") for line in self.transcript.read_text().split("\n")[:-1]]
        return [(topic, bytes.fromhex(payload)) for topic, _, payload in lines]

    def heard(self, topic: str) -> list[str]:
        return [payload.decode() for name, payload in self.messages() if name == topic]

    def events(self) -> list[dict[str, Any]]:
        return [json.loads(payload) for payload in self.heard("vigil/events")]

    def wait(self, topic: str, *payloads: str) -> None:
        """Waits until the topic has carried these, one right after the other."""

        def found() -> bool:
            heard = self.heard(topic)
            return any(tuple(heard[i : i + len(payloads)]) == payloads for i in range(len(heard)))

        host.wait_until(found, lambda: f"{payloads} on {topic}, which had {self.heard(topic)}")

    def retained(self) -> dict[str, str]:
        """What a new subscriber gets. The marker's filter is last, and so is its message."""
        command = ["mosquitto_sub", *self.address, "-F", "%r %t %x"]
        command += ["-t", "vigil/#", "-t", "homeassistant/#", "-t", "test/ready"]
        found = {}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as subscriber:
            for line in iter(subscriber.stdout.readline, f"1 test/ready {b'yes'.hex()}\n"):
                flag, topic, payload = line.rstrip("\n").split(" ", 2)
                if flag == "1":
                    found[topic] = bytes.fromhex(payload).decode(errors="replace")
            subscriber.kill()
        return found
