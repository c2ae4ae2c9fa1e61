"""What systemd hears from the daemon, and the files that are installed for it."""

import os
import re
import signal
import socket
import subprocess

import pytest
from rig import clips, host


def test_systemd_hears_readiness_status_reloads_and_the_watchdog(start_daemon, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(host.PATIENCE_S)

        def hear(start):
            while not systemd.recv(4096).decode().startswith(start):
                pass

        (tmp_path / "gate").write_text("secret\n")
        camera = {"url": clips.walker(), "username": "a"}
        camera["password_file"] = "$CREDENTIALS_DIRECTORY/gate"
        daemon = start_daemon({"gate": camera}, running=False)
        daemon.log_file.touch()
        journal = daemon.log_file.stat()
        daemon.launch(
            env={
                "NOTIFY_SOCKET": str(tmp_path / "notify"),
                "WATCHDOG_USEC": "3000000",
                "JOURNAL_STREAM": f"{journal.st_dev}:{journal.st_ino}",
                "CREDENTIALS_DIRECTORY": str(tmp_path),
            }
        )
        hear("READY=1")
        daemon.get("status")
        hear("STATUS=1 of 1 cameras online")
        hear("WATCHDOG=1")
        daemon.process.send_signal(signal.SIGHUP)
        hear("RELOADING=1\nMONOTONIC_USEC=")
        hear("READY=1")
        daemon.process.send_signal(signal.SIGTERM)
        hear("STOPPING=1")
        assert daemon.wait_exit() == 0
    assert "\n<6>gate: online" in daemon.log()


def install(root, prefix):
    command = ["cmake", "--install", host.BUILD, "--prefix", prefix]
    subprocess.run(command, env={**os.environ, "DESTDIR": root}, check=True, capture_output=True)


needs_build = pytest.mark.skipif(
    not (host.BUILD / "cmake_install.cmake").exists(), reason="needs a build folder"
)


def test_the_unit_suits_cuda_and_months_without_an_operator():
    lines = (host.ROOT / "deploy/systemd/vigil.service.in").read_text().splitlines()
    unit = dict(line.split("=", 1) for line in lines if re.match(r"\w+=", line))
    assert (unit["Type"], unit["Restart"]) == ("notify", "always")
    assert "-HUP" in unit["ExecReload"]
    assert unit["StartLimitIntervalSec"] == unit["LimitCORE"] == "0"
    assert int(unit["LimitNOFILE"]) >= 16384
    # DevicePolicy binds every command of a unit, so another unit has to make the device files.
    assert "vigil-nvidia.service" in set(unit["Wants"].split()) & set(unit["After"].split())
    assert not {"PrivateDevices", "ProcSubset", "MemoryDenyWriteExecute"} & set(unit)


@needs_build
def test_the_installed_unit_is_valid_and_hardened(tmp_path):
    install(tmp_path, "/usr")
    unit = tmp_path / "usr/lib/systemd/system/vigil.service"
    assert "\nExecStart=/usr/bin/vigil run\n" in unit.read_text()
    unit.write_text(unit.read_text().replace("=/usr/bin/vigil", f"={tmp_path}/usr/bin/vigil"))

    command = ["systemd-analyze", "verify", "--man=no", unit, unit.with_stem("vigil-nvidia")]
    verify = subprocess.run(command, capture_output=True)
    assert (verify.returncode, verify.stdout + verify.stderr) == (0, b"")
    report = subprocess.check_output(["systemd-analyze", "security", "--offline=yes", unit])
    assert float(re.search(rb"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.5


@needs_build
def test_an_install_has_help_and_keeps_the_configuration(tmp_path):
    install(tmp_path, "/usr/local")
    config, prefix = tmp_path / "etc/vigil/vigil.conf", tmp_path / "usr/local"
    subprocess.run([prefix / "bin/vigil", "check", "--config", config], check=True)
    config.write_text("# mine\n")
    install(tmp_path, "/usr/local")
    assert config.read_text() == "# mine\n"

    page = subprocess.check_output(["zcat", prefix / "share/man/man1/vigil-analyze.1.gz"])
    assert b"masks" in page

    def complete(*words):
        script = (
            '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _vigil "$1"; echo ${COMPREPLY[*]}'
        )
        completion = prefix / "share/bash-completion/completions/vigil"
        command = ["bash", "-c", script, completion, host.VIGIL, *words]
        return subprocess.check_output(command, text=True).split()

    assert complete("an") == ["analyze"]
    assert complete("token", "") == ["add", "list", "remove"]
    assert complete("token", "add", "ann", "--role", "o") == ["operator"]
    assert complete("analyze", "--back") == ["--background", "--backend"]
    assert complete("analyze", "--backend", "c") == ["cuda", "cpu"]
