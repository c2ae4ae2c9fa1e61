"""The wall clock jumps under a running daemon, through libfaketime."""

import os
import re
import sysconfig
import time

import pytest
from rig import api, evidence, host

LIBRARY = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/faketime/libfaketimeMT.so.1"
YEAR_S = 365 * 86400


@pytest.fixture
def clock(tmp_path):
    """The daemon's environment, and a function that sets its clock."""
    offset_file = tmp_path / "offset"

    def step_to(offset_s):
        (tmp_path / "next").write_text(f"{offset_s:+}")
        (tmp_path / "next").rename(offset_file)

    step_to(0)
    # libfaketime and jemalloc call each other as they start, and hang. So the heap is glibc's here,
    # unless it is a sanitizer's.
    heap = "" if re.search(rb"__[at]san_init", host.VIGIL.read_bytes()) else "libc.so.6"
    fake = {
        "LD_PRELOAD": f"{LIBRARY} {heap}",
        "FAKETIME_TIMESTAMP_FILE": str(offset_file),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
    return fake, step_to


@pytest.mark.parametrize(
    ("ending", "step_s"), [("stop", YEAR_S), ("stop", -YEAR_S), ("crash", YEAR_S)]
)
def test_an_outage_keeps_its_length_and_says_how_it_ended(start_daemon, clock, ending, step_s):
    fake, step_to = clock
    began = time.monotonic()
    daemon = start_daemon({"dead": f"rtsp://127.0.0.1:{host.free_port()}/none"}, env=fake)
    outage = daemon.wait_event(type="offline")
    assert outage["detail"] == {"cause": daemon.camera("dead")["error"]}
    step_to(step_s)
    # Another event makes the store write after the step.
    time.sleep(0.2)
    daemon.write_camera("later", f"rtsp://127.0.0.1:{host.free_port()}/none")
    daemon.wait_event(camera="later")
    {"stop": daemon.stop, "crash": daemon.kill}[ending]()
    longest_s = time.monotonic() - began

    daemon.start(env=fake)
    ended = daemon.get(f"events/{outage['id']}").json()
    assert ended["detail"] == {**outage["detail"], "ended_by": ending}
    assert 0.1 < ended["end_time"] - ended["start_time"] < longest_s
    with daemon.send("GET", "events/stream", headers={"Last-Event-ID": "0"}) as stream:
        start = next(m["data"] for m in api.messages(stream) if m.get("event") == "start")
    assert start["detail"] == outage["detail"]


def test_steps_in_both_directions_lose_and_disturb_nothing(start_daemon, clock):
    fake, step_to = clock
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"storage": {"keep": "1d"}}, env=fake)
    stream = daemon.send("GET", "events/stream", headers={"Last-Event-ID": "0"})

    for offset_s in (10 * YEAR_S, -3600, -30 * YEAR_S):
        cut_across = daemon.wait_event(ended=False, type="motion")
        media = daemon.get("session").json()["media_token"]
        step_to(offset_s)
        now = time.time() + offset_s
        assert daemon.get("status").json()["time"] == pytest.approx(now, abs=30)
        assert daemon.request("GET", f"events/1/clip.mp4?token={media}", role=None).status == 401

        daemon.wait_frames("gate", 2)
        newest = daemon.events()[0]["id"]
        crossing = daemon.wait_event(type="line", ended=True, after_id=newest)
        assert crossing["start_time"] == pytest.approx(now, abs=60)
        assert crossing["id"] in [event["id"] for event in daemon.events(since="-2min")]
        assert daemon.get("cameras/gate/counts?since=-2min&step=1min").json()["lines"]
        ended = host.wait_until(
            lambda e=cut_across: (
                (seen := daemon.get(f"events/{e['id']}").json())["end_time"] and seen
            ),
            "the end of the event that was open",
        )
        assert 0 <= ended["end_time"] - ended["start_time"] < 60
        clip = daemon.get(f"events/{ended['id']}/clip.mp4").body
        assert any(figures := evidence.figure_in_clip(clip))
        assert len(figures) < 150

    camera, events = daemon.camera("gate"), daemon.events(after_id=0)
    assert (camera["state"], camera["reconnects"]) == ("online", 0)
    assert camera["fps"] == pytest.approx(10, abs=2)
    assert {event["type"] for event in events} == {"motion", "line"}
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    assert daemon.get("status").json()["problems"] == []
    with stream:
        starts = (m["data"]["id"] for m in api.messages(stream) if m.get("event") == "start")
        assert [next(starts) for _ in events] == [event["id"] for event in events]
