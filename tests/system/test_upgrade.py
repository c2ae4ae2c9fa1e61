"""Stores that released versions wrote open whole. tests/stores/make.py adds one for each format."""

import json
import re
import shutil
import subprocess
from collections import Counter

import pytest
from rig import evidence, host

SCHEMA = "SELECT name, sql FROM sqlite_master ORDER BY name"


@pytest.fixture(params=host.OLD_STORES, ids=lambda path: path.name)
def daemon(request, start_daemon):
    """Configured on an old store, with its camera off; not started."""
    camera = {**evidence.busy_camera(), "enabled": "off"}
    daemon = start_daemon({"gate": camera}, running=False)
    subprocess.run(["tar", "-xf", request.param, "--no-same-owner"], cwd=daemon.folder, check=True)
    return daemon


def test_an_old_store_opens_whole(daemon, start_daemon):
    then = json.loads((daemon.folder / "answers.json").read_text())
    assert sum("figure" in event and "snapshot" in event for event in then["events"]) >= 5
    kept = [
        "SELECT sequence, event, ended FROM log",
        "SELECT camera, time, object, samples FROM trails",
    ]
    kept += ["SELECT camera, name, bytes FROM segments"]
    rows = [evidence.query(daemon.storage, query) for query in kept]

    daemon.start()
    now = evidence.describe_history(daemon, "gate")
    for old, new in zip(then["events"], now["events"], strict=True):
        new["paths"] = [{key: path[key] for key in ("object", "points")} for path in new["paths"]]
        assert {key: new[key] for key in old} == old
    assert (now["in_region"], now["crossings"]) == (then["in_region"], then["crossings"])
    incidents = daemon.get("incidents").json()["incidents"]
    assert Counter(event["incident"] for event in now["events"]) == {
        incident["id"]: incident["event_count"] for incident in incidents
    }
    assert len(incidents) == 1 and incidents[0]["has_clip"] and incidents[0]["has_snapshot"]
    assert daemon.get("status").json()["problems"] == []
    daemon.stop()
    assert [evidence.query(daemon.storage, query) for query in kept] == rows
    assert evidence.query(daemon.storage, "PRAGMA integrity_check") == [("ok",)]
    counted = """SELECT (SELECT sum(bytes) FROM cameras) - (SELECT sum(bytes) FROM segments)
                 - (SELECT sum(length(jpeg)) FROM snapshots)"""
    assert evidence.query(daemon.storage, counted) == [(0,)]

    fresh = start_daemon({})
    fresh.stop()
    assert evidence.query(daemon.storage, SCHEMA) == evidence.query(fresh.storage, SCHEMA)

    newest = then["events"][0]["id"]
    daemon.write_camera("gate", evidence.busy_camera())
    daemon.start()
    assert daemon.wait_event(after_id=newest)["id"] > newest


def test_a_camera_that_is_off_has_its_own_keep(daemon):
    daemon.write_settings({"storage": {"keep": "1s"}})
    daemon.write_camera("gate", {**evidence.busy_camera(), "enabled": "off", "keep": "30d"})
    stored = evidence.query(daemon.storage, "SELECT count(*) FROM events")[0][0]
    daemon.start()
    host.wait_until(lambda: daemon.get("status").json()["uptime"] > 2.5, "the general keep to pass")
    assert len(daemon.events()) == stored
    daemon.write_camera("gate", {**evidence.busy_camera(), "enabled": "off"})
    host.wait_until(lambda: not daemon.events(), "the events to expire")
    host.wait_until(lambda: not list(daemon.storage.rglob("*.mp4")), "the video to expire")


def follow_the_manual(daemon, block):
    """Runs one block of its commands as written, but on this daemon and its folders."""
    section = (host.ROOT / "docs/storage.md").read_text().split("## Backing up and restoring")[1]
    folders = {"/var/lib/vigil": daemon.storage, "/backup": daemon.folder / "backup"}
    service = {"systemctl stop vigil": daemon.stop, "systemctl start vigil": daemon.start}
    for line in re.findall(r"(?:^    .*\n)+", section, re.M)[block].splitlines():
        if line.strip() in service:
            service[line.strip()]()
            continue
        # Any other absolute path is a KeyError, and never reaches the shell.
        command = re.sub(r'(?<=[ ="])/(var/lib/vigil|\w*)', lambda m: str(folders[m[0]]), line)
        subprocess.run(["sh", "-euc", command], cwd=daemon.folder, check=True)


def test_a_backup_is_restored_as_the_manual_says(daemon):
    daemon.write_camera("gate", evidence.busy_camera())
    daemon.start()
    (daemon.folder / "backup").mkdir()
    follow_the_manual(daemon, 0)
    forgotten = daemon.wait_event(after_id=daemon.events()[0]["id"])
    daemon.stop()
    [(last,)] = evidence.query(daemon.storage, "SELECT max(sequence) FROM log")
    shutil.rmtree(daemon.storage / "clips")
    daemon.start()

    follow_the_manual(daemon, 1)
    assert daemon.request("GET", f"events/{forgotten['id']}").status == 404
    assert daemon.wait_event(after_id=forgotten["id"] - 1)["id"] > last
    assert daemon.get("events/1").json()["has_clip"]
