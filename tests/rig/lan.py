"""Network namespaces joined by virtual cables, so that multicast reaches no real network."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from rig import host

# Programs from PyPI, which tests/run installs where it can.
PEERS = host.ROOT / "build/onvif-peers"
needs_peers = pytest.mark.skipif(
    not (PEERS / "ipycam").exists(), reason="needs ONVIF peers, which tests/run installs with pip"
)


class Machine:
    """A namespace with loopback alone. `cleanup` ends it and all that was started in it."""

    def __init__(self, cleanup: ExitStack, beside: "Machine | None" = None) -> None:
        self.cleanup, self.cables = cleanup, 0
        self.enter = beside.enter if beside else []
        flags = "--net" if beside else "-rn"
        holder = self.start("unshare", flags, "sh", "-c", "echo made && exec cat")
        if holder.stdout.readline() != "made\n":
            pytest.skip("needs network namespaces")
        self.pid = holder.pid
        assert os.readlink(f"/proc/{self.pid}/ns/net") != os.readlink("/proc/self/ns/net")
        self.enter = ["nsenter", f"--target={self.pid}", "-U", "-n", "--preserve-credentials"]
        self.ip("link set lo up")

    def start(self, *command: object) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [*self.enter, *map(str, command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": f"{host.ROOT / 'tests'}:{PEERS}"},
        )
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def start_device(self, *arguments: object) -> None:
        """One of onvif_devices.py."""
        device = self.start(sys.executable, "-m", "rig.onvif_devices", *arguments)
        assert device.stdout.readline() == "ready\n"

    def run(self, *command: object, typed: str = "") -> subprocess.CompletedProcess[str]:
        words = [*self.enter, *map(str, command)]
        return subprocess.run(words, input=typed, capture_output=True, text=True, check=False)

    def ip(self, *commands: str) -> None:
        result = self.run("ip", "-batch", "-", typed="\n".join(commands))
        assert result.returncode == 0, result.stderr

    def attach(self, own_address: str, its_address: str) -> "Machine":
        """Another machine at the end of a new interface: eth1, then eth2, ..."""
        other = Machine(self.cleanup, self)
        self.cables += 1
        name = f"eth{self.cables}"
        self.ip(f"link add {name} type veth peer name eth0 netns {other.pid}")
        for machine, device, address in ((self, name, own_address), (other, "eth0", its_address)):
            at_once = "nodad" if ":" in address else ""
            machine.ip(
                f"link set {device} addrgenmode none",
                f"address add {address} dev {device} {at_once}",
                f"link set {device} up",
            )
        host.wait_until(lambda: "state UP" in self.run("ip", "link", "show", name).stdout, name)
        return other
