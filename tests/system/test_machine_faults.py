"""A GPU that fills up, hangs or is lost, and a host that runs out: tests/drivers/faulty_vigil.c."""

import http.client
import os
import re
import select
import socket
import time
from collections import Counter
from contextlib import suppress

import pytest
from rig import api, clips, evidence, host
from rig.faulty_camera import FaultyCamera

FAULTS = ["device_full", "no_stream", "device_lost", "driver_mismatch", "no_memory", "no_thread"]
FAULTS += ["device_hangs"]
ROUNDS = int(os.environ.get("VIGIL_STARVED_ROUNDS", "1"))
VIEWS = ["", "/tracks", "/frame", "/snapshot.jpg?overlay=all", "/mask.png", "/background.jpg"]
VIEWS += ["/heatmap.png", "/counts", "/rules", "/zones/door", "/flow.png"]
PATHS = [f"cameras/gate{view}" for view in VIEWS]
PATHS += ["status", "/metrics", "cameras", "session", "events", "events?region=0,0,1,1"]
PATHS += ["events/1", "events/1/snapshot.jpg", "events/1/clip.mp4"]


@pytest.fixture
def inject(tmp_path, monkeypatch):
    """inject(no_memory=5) fails 5% of those calls from now on; inject() ends every fault."""
    file = tmp_path / "faults"
    file.write_bytes(bytes(len(FAULTS)))
    monkeypatch.setenv("VIGIL_FAULTS", str(file))
    monkeypatch.setattr(host, "VIGIL", host.BUILD / "driver_faulty_vigil")
    monkeypatch.setattr(host, "BACKEND", "cpu")

    def change(**percentages):
        with file.open("r+b") as opened:
            opened.write(bytes(percentages.get(fault, 0) for fault in FAULTS))

    return change


def problems(daemon):
    return " ".join(daemon.get("status").json()["problems"])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("device_full", "the GPU is out of memory"),
        ("no_stream", "the GPU is out of memory"),
        ("no_thread", "cannot start a thread"),
    ],
)
def test_only_the_new_camera_fails_and_it_recovers_by_itself(inject, start_daemon, fault, cause):
    daemon = start_daemon({"old": clips.quiet()})
    daemon.wait_frames("old", 3)
    inject(**{fault: 100})
    daemon.write_camera("new", clips.quiet())
    daemon.reload()
    assert cause in daemon.wait_state("new", "offline")["error"]
    assert "new: " in problems(daemon)
    assert cause in problems(daemon)
    assert api.metric(daemon, "degraded") == 1
    assert cause in api.refusal(daemon.request("GET", "cameras/new/tracks"), 503)
    daemon.wait_frames("old", 25)  # long enough for a second attempt
    assert daemon.log().count(cause) == 1
    outage = daemon.wait_event(ended=False, camera="new", type="offline")
    assert cause in outage["detail"]["cause"]

    inject()
    assert daemon.wait_frames("new")["error"] is None
    assert "new: " not in problems(daemon)
    assert daemon.wait_event(ended=True, camera="new")["detail"]["ended_by"] == "recovery"
    assert [event["id"] for event in daemon.events()] == [outage["id"]]


def test_a_camera_that_never_started_has_not_recovered(inject, start_daemon):
    inject(no_stream=100)
    daemon = start_daemon({"gate": clips.quiet(), "yard": clips.quiet()})
    daemon.wait_event(ended=False, camera="gate", type="offline")
    daemon.camera_file("gate").unlink()
    daemon.wait_event(ended=True, camera="gate", type="offline")
    daemon.stop()
    rows = evidence.query(daemon.storage, "SELECT camera, open, ended_by FROM events ORDER BY 1")
    assert rows == [("gate", 0, "stop"), ("yard", 0, "stop")]


def test_a_poisoned_context_closes_events_and_exits_with_1(inject, start_daemon):
    daemon = start_daemon({"gate": {"url": clips.walker(), "event_hold": "10min"}})
    event = daemon.wait_event(ended=False, type="motion")
    inject(device_lost=100)
    assert daemon.wait_exit() == 1
    assert "an illegal memory access" in daemon.log()
    assert "the GPU no longer works for this process" in daemon.log()
    rows = dict(evidence.query(daemon.storage, "SELECT id, open FROM events"))
    assert event["id"] in rows
    assert not any(rows.values())


def test_a_poisoned_context_is_noticed_when_no_frame_comes(inject, start_daemon):
    """As when NVDEC fails first."""
    daemon = start_daemon({"gate": (camera := FaultyCamera(clips.quiet())).url()}, running=False)
    camera.play = lambda viewer: viewer.pause(3600)
    daemon.start()
    host.wait_until(lambda: camera.requests, "a connection")
    inject(device_lost=100)
    assert daemon.wait_exit() == 1


def test_a_hang_fails_healthz_and_starves_the_watchdog_while_it_lasts(
    inject, start_daemon, tmp_path
):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))

        def fed():
            heard = []
            while select.select([systemd], [], [], 0)[0]:
                heard.append(systemd.recv(4096))
            return b"WATCHDOG=1" in heard

        watchdog = {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "600000"}
        daemon = start_daemon({"gate": clips.quiet()}, env=watchdog)
        host.wait_until(lambda: fed() and daemon.camera("gate")["frames_analyzed"], "a frame")
        inject(device_hangs=100)
        # A full socket would block the daemon, so it is emptied meanwhile.
        host.wait_until(
            lambda: not fed() and "gate: its analysis has been stuck" in daemon.log(), "the hang"
        )
        fed()
        reason = api.refusal(daemon.request("GET", "/healthz", role=None), 503)
        assert "stuck" in reason
        assert "gate" not in reason
        daemon.reload()
        time.sleep(0.6)
        assert not fed()

        inject()
        host.wait_until(fed, "the watchdog to be fed again")
        assert daemon.get("/healthz", role=None).json() == {"status": "ok"}


def test_a_driver_problem_is_named(inject, start_daemon):
    cause = "the NVIDIA driver was upgraded while loaded; reboot (CUDA error 803)"
    inject(driver_mismatch=100)
    daemon = start_daemon({"gate": clips.quiet()}, {"daemon": {"backend": "auto"}})
    assert daemon.wait_frames("gate")["backend"] == "cpu"
    assert cause in daemon.log()
    assert cause in problems(daemon)
    assert api.metric(daemon, "backend_fallback") == api.metric(daemon, "degraded") == 1
    daemon.stop()

    daemon.launch("--backend", "cuda")
    assert daemon.wait_exit() == 1
    assert daemon.log().count(cause) == 2


def assert_whole(path, reply):
    assert reply.headers["Content-Type"] and reply.headers["X-Content-Type-Options"]
    if path == "cameras/gate":
        assert {"name", "state", "latency", "rejections"} <= set(reply.json())
    elif path == "/metrics":
        assert re.search(rb'\nvigil_http_replies_total{status="5xx"} \d+\n\Z', reply.body)
    elif path == "cameras/gate/frame":
        assert re.search(rb"\xff\xd9\r\n--\S+--\r\n\Z", reply.body)


def ask_everything(daemon, outcomes):
    """Each reply is whole or is an error, unless there was no memory even for that."""
    triangle = {"points": [[0, 0], [0.3, 0], [0, 0.3]]}
    writes = [("PUT", "cameras/gate/zones/corner", triangle), ("POST", "reload", None)]
    writes += [("POST", "cameras/gate/segment", {"object": [[0.5, 0.5]]})]
    for method, path, body in [("GET", path, None) for path in PATHS] + writes:
        with suppress(ConnectionError, http.client.IncompleteRead):
            reply = daemon.request(method, path, body)
            outcomes[reply.status] += 1
            if reply.status == 409:  # the last reload could not read the camera's file
                assert b"gate.conf: out of memory" in reply.body
            else:
                assert reply.status < 300 or reply.status >= 500, (path, reply.body)
            if reply.status == 200:
                assert_whole(path, reply)


def test_failed_allocations_crash_nothing_and_leave_no_event_open(inject, start_daemon):
    gate = evidence.busy_camera()
    daemon = start_daemon({"gate": gate | {"url": FaultyCamera(gate["url"]).url()}, "yard": gate})
    daemon.wait_event(ended=True, type="motion")
    outcomes = Counter()
    for percentage in (1, 4, 25, 100) * ROUNDS:
        inject(no_memory=percentage, device_full=percentage)
        for _ in range(3):
            ask_everything(daemon, outcomes)
    assert outcomes[200] and outcomes[503], outcomes

    inject()
    daemon.reload()
    daemon.wait_frames("yard")
    cut_short = daemon.wait_event(ended=False, camera="yard", type="motion")
    inject(no_memory=100)
    logged = len(daemon.log())
    daemon.write_camera("added", clips.quiet())
    daemon.wait_log("yard: offline: out of memory", logged)
    daemon.wait_log("edits wait to be read: out of memory", logged)
    time.sleep(1)  # for the camera to end its events, which nothing can report now
    inject()
    host.wait_until(lambda: "added" in daemon.cameras(), "the edit to be applied after all")
    host.wait_until(lambda: daemon.get(f"events/{cut_short['id']}").json()["end_time"], "its end")
    for name in ("gate", "yard"):
        daemon.wait_event(camera=name, type="line", after_id=daemon.events()[0]["id"])
    assert "memory" not in problems(daemon)
    daemon.stop()
    assert evidence.query(daemon.storage, "SELECT id FROM events WHERE open") == []
