"""Hundreds of cameras hold more descriptors than select() can name."""

import os

from rig import evidence, host
from rig.faulty_camera import FaultyCamera

TAKEN = 1100
TAKE_LOW_DESCRIPTORS = f"""ulimit -Sn hard
for ((number = 3; number < {TAKEN}; number++)); do eval "exec $number</dev/null"; done
exec "$@"
"""


def test_cameras_api_webhook_and_mqtt_work_past_descriptor_1024(
    start_broker, start_daemon, start_receiver, monkeypatch
):
    monkeypatch.setattr(host, "WRAPPER", ["bash", "-c", TAKE_LOW_DESCRIPTORS, "-", *host.WRAPPER])
    broker, receiver, gate = start_broker(), start_receiver(), evidence.busy_camera()
    daemon = start_daemon(
        {"gate": gate | {"url": FaultyCamera(gate["url"]).url()}},
        {
            "mqtt": {"url": broker.url},
            "webhook": {"url": receiver.url},
        },
    )
    assert len(os.listdir(f"/proc/{daemon.process.pid}/fd")) > TAKEN
    daemon.wait_event(type="motion")
    host.wait_until(lambda: receiver.requests and broker.events(), daemon.log)
    broker.stop()
    broker.start()
    broker.wait("vigil/available", "online")
