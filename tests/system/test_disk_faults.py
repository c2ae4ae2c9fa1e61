"""A real full or read-only disk: a small tmpfs in a mount namespace of the test's own."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from rig import evidence, host


@pytest.fixture
def daemon(start_daemon, monkeypatch):
    """Configured, not started. Its `storage` leads into the namespace."""
    daemon = start_daemon({"gate": evidence.busy_camera()}, running=False)
    daemon.storage.mkdir()
    script = 'mount -t tmpfs -o size=8m none "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, daemon.storage]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("mount namespaces are not allowed here")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        monkeypatch.setattr(host, "WRAPPER", enter + host.WRAPPER)
        daemon.storage = Path(f"/proc/{holder.pid}/root{daemon.storage}")
        yield daemon


def remount(daemon, mode):
    command = ["mount", "-o", f"remount,bind,{mode}", daemon.folder / "storage"]
    subprocess.run([*host.WRAPPER[:5], *command], check=True)


def wait_problem(daemon, words):
    def problems():
        return " ".join(daemon.get("status").json()["problems"])

    host.wait_until(
        lambda: words in problems() if words else not problems(),
        lambda: f"{words!r} in {problems()!r}",
    )


def assert_live_results_go_on(daemon):
    assert daemon.get("status").json()["status"] == "degraded"
    daemon.wait_frames("gate")
    host.wait_until(lambda: daemon.get("cameras/gate/tracks").json()["objects"], "an object")
    assert daemon.get("cameras/gate/snapshot.jpg").image().shape == (240, 320, 3)


def test_a_full_disk_delays_events_and_loses_none(daemon):
    daemon.start()
    first = daemon.wait_event(ended=True)
    # Or retention evicts some of it, if it runs while the disk is only nearly full.
    assert daemon.request("PUT", f"incidents/{first['incident']}", {"locked": True}).status == 200

    def fill():
        with suppress(OSError), (daemon.storage / "filler").open("ab", buffering=0) as file:
            while True:
                file.write(bytes(4096))
        return "cannot be written (database or disk is full" in daemon.log()

    host.wait_until(fill, daemon.log)
    wait_problem(daemon, "the disk is full")
    assert_live_results_go_on(daemon)
    assert daemon.get(f"events/{first['id']}").json()["has_snapshot"]

    (daemon.storage / "filler").unlink()
    wait_problem(daemon, "")
    newest = daemon.events()[0]["id"]
    host.wait_until(lambda: any(e["has_clip"] for e in daemon.events(after_id=newest)), "a clip")
    daemon.stop()
    assert evidence.query(daemon.storage, "PRAGMA integrity_check") == [("ok",)]
    # Each walk crosses all three lines, so a lost event would show in their counts.
    rows = evidence.query(daemon.storage, "SELECT rule FROM events WHERE type = 'line' ORDER BY id")
    assert [rule for (rule,) in rows] == (["x5", "x6", "x7"] * len(rows))[: len(rows)]


def test_a_read_only_disk_serves_live_results_and_history(daemon):
    daemon.start()
    first = daemon.wait_event(ended=True)
    daemon.stop()
    remount(daemon, "ro")
    daemon.start()
    wait_problem(daemon, "the database cannot be written")
    assert_live_results_go_on(daemon)
    stored = daemon.events()
    assert first["id"] in [event["id"] for event in stored]
    remount(daemon, "rw")
    daemon.wait_event(after_id=stored[0]["id"])
    wait_problem(daemon, "")
