"""A checkpoint lets a restarted camera tell a person from the background at once."""

import shutil
import struct
import tarfile
import time
import zlib

import pytest
from rig import clips, host


def person_in_view():
    """Starts with the figure a third of the way across."""
    return clips.walker(before_s=0, walk_s=6, after_s=30, options="-ss 2")


@pytest.fixture(scope="module")
def checkpoint(module_start_daemon, tmp_path_factory):
    """A camera's file name, and the checkpoint of it showing the empty scene."""
    video = tmp_path_factory.mktemp("video") / "camera.mkv"
    shutil.copy(clips.quiet(), video)
    daemon = module_start_daemon({"gate": video})
    daemon.wait_frames("gate", 30)
    daemon.stop()
    return video, (daemon.storage / "checkpoints/gate.checkpoint").read_bytes()


def start_from(start_daemon, camera, saved):
    daemon = start_daemon({"gate": camera}, running=False)
    (daemon.storage / "checkpoints").mkdir(parents=True)
    (daemon.storage / "checkpoints/gate.checkpoint").write_bytes(saved)
    daemon.start()
    return daemon


def test_a_person_already_in_view_is_seen_whole_and_leaves_no_ghost(start_daemon, checkpoint):
    video, saved = checkpoint
    shutil.copy(person_in_view(), video)
    daemon = start_from(start_daemon, video, saved)
    event = daemon.wait_event(type="motion")
    tracks = daemon.get("cameras/gate/tracks").json()
    assert "gate: starts from its checkpoint" in daemon.log()
    first_frame_time = tracks["time"] - (tracks["frame"] - 1) / 10
    assert event["start_time"] <= first_frame_time + 1
    [figure] = tracks["objects"]
    assert figure["box"][1:] == pytest.approx([0.45, 0.1, 0.35], abs=0.04)

    host.wait_until(lambda: daemon.camera("gate")["frames_analyzed"] > 55, "the figure to leave")
    assert not daemon.get("cameras/gate/mask.png").image().any()
    assert [(e["type"], e["objects"]) for e in daemon.events()] == [("motion", [figure["id"]])]


def test_a_person_who_left_during_the_restart_leaves_no_ghost(start_daemon, tmp_path):
    video = tmp_path / "camera.mkv"
    shutil.copy(
        clips.walker(before_s=0, walk_s=6, options="-vf select=eq(n\\,30),loop=19:1"), video
    )
    daemon = start_daemon({"gate": video})
    daemon.wait_frames("gate", 10)
    assert daemon.get("cameras/gate/background.jpg").image()[150, 160, 1] < 100
    daemon.stop()
    shutil.copy(clips.quiet(), video)
    daemon.start()
    daemon.wait_frames("gate", 25)
    assert "gate: starts from its checkpoint" in daemon.log()
    assert daemon.events() == []


def resealed(saved, offset, field):
    body = saved[:offset] + field + saved[offset + len(field) : -4]
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize("store", host.OLD_STORES, ids=lambda path: path.name)
def test_a_released_version_s_checkpoint_is_used(start_daemon, store):
    with tarfile.open(store) as archive:
        saved = archive.extractfile("storage/checkpoints/gate.checkpoint").read()
    assert resealed(saved, 0, b"") == saved
    # As if it had been written just now, and for this path.
    source = ~zlib.crc32(str(clips.quiet()).encode()) & 0xFFFF
    saved = resealed(saved, 10, struct.pack("<HQ", source, int(time.time())))
    daemon = start_from(start_daemon, {"url": clips.quiet(), "analysis_height": 120}, saved)
    daemon.wait_frames("gate", 15)
    assert "gate: starts from its checkpoint" in daemon.log()
    assert daemon.events() == []


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda saved: saved[: len(saved) // 2], "damaged"),
        (lambda saved: saved[:99] + bytes([saved[99] ^ 1]) + saved[100:], "damaged"),
        (lambda saved: resealed(saved, 8, struct.pack("<H", 2)), "from a newer vigil"),
        (lambda saved: resealed(saved, 10, bytes([saved[10] ^ 1])), "of another source"),
        (lambda saved: resealed(saved, 12, struct.pack("<Q", 1_700_000_000)), "stale"),
    ],
)
def test_an_unfit_checkpoint_is_set_aside(start_daemon, checkpoint, spoil, fault):
    video, saved = checkpoint
    daemon = start_from(start_daemon, video, spoil(saved))
    daemon.wait_frames("gate")
    assert f"its checkpoint is {fault}" in daemon.log()
    assert (daemon.storage / "checkpoints/gate.checkpoint.unused").read_bytes() == spoil(saved)


def test_a_checkpoint_of_another_size_means_a_cold_start(start_daemon, checkpoint):
    video, saved = checkpoint
    daemon = start_from(start_daemon, {"url": video, "analysis_height": 120}, saved)
    assert daemon.wait_frames("gate")["height"] == 120
    assert "learns its background afresh" in daemon.log()
