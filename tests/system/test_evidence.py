"""What a live event leaves behind: its clip, snapshot and path, and the history made of them."""

import time
from contextlib import suppress

import pytest
from rig import clips, evidence, host

TAGS = {"h264": b"avc1", "hevc": b"hvc1", "mjpeg": b"avc1"}
PRE_ROLL_S = POST_ROLL_S = 2


@pytest.fixture(scope="module")
def daemon(module_start_daemon, module_start_rtsp_server):
    walkers = {codec: clips.walker(codec, before_s=5, walk_s=3, after_s=4) for codec in TAGS}
    server = module_start_rtsp_server(walkers)
    rules = {
        "event_hold": "1s",
        "pre_roll": f"{PRE_ROLL_S}s",
        "line middle": {"points": "0.5,0 0.5,1"},
        "zone right": {"points": "0.6,0 1,0 1,1 0.6,1"},
    }
    return module_start_daemon({name: {"url": server.url(name), **rules} for name in walkers})


def walk(daemon, camera):
    """A finished walk that the camera saw coming, with all its video stored."""
    seen_since = time.time() - (status := daemon.wait_frames(camera))["frames_analyzed"] / 10
    event = host.wait_until(
        lambda: next(
            (
                event
                for event in reversed(daemon.events(camera=camera, type="motion"))
                if event["end_time"] and not event["rule"]
                if event["start_time"] > seen_since + PRE_ROLL_S + 1
            ),
            None,
        ),
        lambda: f"a walk: {status} {daemon.events(camera=camera)}",
    )
    time.sleep(max(0, event["end_time"] + 5 - time.time()))
    return event


@pytest.mark.parametrize("codec", TAGS)
def test_a_clip_starts_before_its_event_and_decodes(daemon, codec):
    event = walk(daemon, codec)
    reply = daemon.get(f"events/{event['id']}/clip.mp4")
    assert reply.headers["Content-Type"] == "video/mp4"
    assert TAGS[codec] in reply.body[:1000]
    figure = evidence.figure_in_clip(reply.body)
    lead_s = figure.index(True) / 10
    print(f"{codec}: the figure enters {lead_s} s into a clip of {len(figure) / 10} s")
    # The event cannot start before the figure, and the clip starts at most a keyframe early.
    assert 0 < lead_s <= PRE_ROLL_S + 1.2
    event_s = event["end_time"] - event["start_time"]
    assert len(figure) / 10 >= PRE_ROLL_S + event_s + POST_ROLL_S - 0.2
    assert sum(figure) >= 26
    assert not figure[-1]


def test_ranges_make_up_the_clip(daemon):
    path = f"events/{walk(daemon, 'h264')['id']}/clip.mp4"
    whole = daemon.get(path).body
    parts = [
        daemon.request("GET", path, headers={"Range": f"bytes={start}-{start + 9999}"})
        for start in range(0, len(whole), 10000)
    ]
    assert {part.status for part in parts} == {206}
    assert b"".join(part.body for part in parts) == whole


def test_a_growing_clip_can_be_held_at_one_size(start_daemon):
    daemon = start_daemon({"gate": {**evidence.busy_camera(), "event_hold": "1m"}})
    path = f"events/{daemon.wait_event(rule='door')['id']}"
    host.wait_until(lambda: daemon.get(path).json()["has_clip"], "a clip")
    first = daemon.get(f"{path}/clip.mp4")
    host.wait_until(lambda: daemon.get(f"{path}/clip.mp4").body != first.body, "the clip to grow")
    frames = int(first.headers["X-Frames"])
    assert len(evidence.figure_in_clip(first.body)) == frames
    assert daemon.get(f"{path}/clip.mp4?frames={frames}").body == first.body


def test_the_history_knows_where_the_walker_went(daemon):
    event = walk(daemon, "h264")
    assert daemon.get(f"events/{event['id']}/snapshot.jpg").image().shape == (240, 320, 3)
    points = max(
        (p["points"] for p in daemon.get(f"events/{event['id']}").json()["paths"]), key=len
    )
    assert points[0][0] < 0.35
    assert points[-1][0] > 0.85
    assert all(abs(y - clips.WALKER_Y[1]) < 0.06 for _, y in points)

    assert event["id"] in [e["id"] for e in daemon.events(region="0.5,0.6,0.02,0.02")]
    assert daemon.events(region="0,0,1,0.3") == []

    period = f"since={event['start_time'] - 1}&until={event['end_time'] + 1}"
    counts = daemon.get(f"cameras/h264/counts?{period}").json()
    assert counts["lines"]["middle"]["total"] == counts["zones"]["right"]["total"] == 1

    hot = daemon.get(f"cameras/h264/heatmap.png?{period}").image().astype(int)
    cold = daemon.get("cameras/h264/heatmap.png?since=1000&until=2000").image()
    change = abs(hot - cold).mean(axis=2)
    assert change[120:180, 120:280].mean() > 20 > 4 * change[:80].mean()


def test_the_folder_stays_within_max_size(start_daemon):
    limit = 2_500_000  # under two events, and over the newest, which is never evicted
    camera = {**evidence.busy_camera(), "url": clips.walker("h264", options="-crf 12", walk_s=2.5)}
    daemon = start_daemon({"gate": camera}, {"storage": {"max_size": f"{limit // 1000}kB"}})
    first = daemon.wait_event(ended=True)
    path = f"events/{first['id']}"
    host.wait_until(
        lambda: daemon.get("status").json()["storage"]["clip_hours"] is not None, "a rate"
    )
    # Just after an event ends, a missing clip may be one that is not written yet.
    later = first["end_time"] + 4
    host.wait_until(lambda: any(e["start_time"] > later for e in daemon.events()), "a later event")
    host.wait_until(lambda: not daemon.get(path).json()["has_clip"], "the clip to be evicted")
    assert daemon.request("GET", f"{path}/clip.mp4").status == 404

    def size():
        with suppress(FileNotFoundError):
            files = [file for file in daemon.storage.rglob("*") if file.is_file()]
            return sum(file.stat().st_size for file in files if file.suffix != ".db-shm")
        return limit + 1

    host.wait_until(lambda: size() <= limit, lambda: f"{size()} bytes to shrink")
