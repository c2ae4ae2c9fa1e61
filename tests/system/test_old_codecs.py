"""Codecs whose size only their decoder knows give clips too."""

import time

import pytest
from rig import clips, evidence

ENCODERS = {
    "mpeg4": "-c:v mpeg4 -q:v 4 -sc_threshold 1000000000",
    "vp8": "-c:v libvpx -deadline realtime -b:v 500k",
}


@pytest.fixture(scope="module")
def daemon(module_start_daemon, module_start_rtsp_server):
    walkers = {
        codec: clips.walker("mjpeg", walk_s=2, options=f"{options} -pix_fmt yuv420p")
        for codec, options in ENCODERS.items()
    }
    server = module_start_rtsp_server(walkers, kind="gstreamer")
    return module_start_daemon(
        {codec: {"url": server.url(codec), "event_hold": "1s"} for codec in walkers}
    )


@pytest.mark.parametrize("codec", ENCODERS)
def test_a_camera_that_sends_it_over_rtsp_has_a_clip(daemon, codec):
    event = daemon.wait_event(ended=True, camera=codec, type="motion")
    assert daemon.camera(codec)["codec"] == codec
    time.sleep(max(0, event["end_time"] + 3 - time.time()))
    clip = daemon.get(f"events/{event['id']}/clip.mp4").body
    assert evidence.size_of_clip(clip) == (320, 240)
    assert sum(evidence.figure_in_clip(clip)) >= 17
