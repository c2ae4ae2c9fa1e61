"""MQTT against a real Mosquitto."""

import json
import socket
import subprocess
import time

from rig import clips, evidence, host, tls

CONFIG = "homeassistant/{}/vigil/{}/config".format
STATE_TOPICS = {
    CONFIG("binary_sensor", "gate_motion"): "vigil/gate/motion",
    CONFIG("binary_sensor", "gate_tamper"): "vigil/gate/tamper",
    CONFIG("binary_sensor", "gate_zone_door"): "vigil/gate/zone/door",
    CONFIG("sensor", "gate_status"): "vigil/gate/status",
    CONFIG("switch", "gate_enabled_state"): "vigil/gate/enabled/state",
}
ZONE = {"points": "0,0 1,0 1,1"}
PICTURE, EVENT = CONFIG("image", "gate_snapshot"), CONFIG("event", "gate_event")
MODE = CONFIG("alarm_control_panel", "mode")
ANNOUNCED = {
    "vigil/available",
    "vigil/mode/state",
    MODE,
    PICTURE,
    EVENT,
    *STATE_TOPICS,
    *STATE_TOPICS.values(),
}


def problems(daemon):
    return " ".join(daemon.get("status").json()["problems"])


def assert_announced(broker):
    broker.wait("vigil/available", "online")
    broker.wait("vigil/gate/status", "online")
    host.wait_until(lambda: "vigil/gate/snapshot" in broker.retained(), "a picture")
    retained = broker.retained()
    assert set(retained) == {*ANNOUNCED, "vigil/gate/snapshot"}
    configs = [json.loads(retained[topic]) for topic in STATE_TOPICS]
    assert [config["state_topic"] for config in configs] == list(STATE_TOPICS.values())
    assert len({config["unique_id"] for config in configs}) == len(configs)
    for config in configs:
        assert config["device"]["name"] == "gate"
        assert {retained[entry["topic"]] for entry in config["availability"]} == {"online"}
    assert configs[-1]["command_topic"] == "vigil/gate/enabled/set"
    assert retained["vigil/gate/enabled/state"] == "ON"
    broker.wait("vigil/gate/motion", "ON", "OFF")
    broker.wait("vigil/gate/zone/door", "ON", "OFF")


def test_discovery_state_and_last_will_also_after_a_broker_restart(start_broker, start_daemon):
    broker = start_broker()
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"mqtt": {"url": broker.url}})
    assert_announced(broker)
    first = host.wait_until(broker.events, "an event")[0]
    assert (first["sequence"], first["phase"], first["shard"]) == (1, "start", None)
    assert (first["id"], first["camera"], first["end_time"]) == (1, "gate", None)

    broker.publish("homeassistant/status", "online")
    topic = next(iter(STATE_TOPICS))
    broker.wait(topic, *broker.heard(topic)[:1] * 2)

    broker.stop()
    host.wait_until(lambda: "mqtt: " in problems(daemon), "the outage to show")
    broker.start()
    assert_announced(broker)
    assert problems(daemon) == ""

    daemon.kill()
    broker.wait("vigil/available", "online", "offline")
    assert broker.retained()["vigil/available"] == "offline"


def test_a_stop_says_goodbye_and_the_next_start_sends_what_was_missed(start_broker, start_daemon):
    broker = start_broker()
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"mqtt": {"url": broker.url}})
    broker.wait("vigil/gate/motion", "ON")
    daemon.stop()
    broker.wait("vigil/available", "online", "offline")
    retained = broker.retained()
    assert (retained["vigil/gate/motion"], retained["vigil/gate/enabled/state"]) == ("OFF", "ON")

    heard = broker.events()
    daemon.write_settings({"mqtt": {"url": f"mqtt://127.0.0.1:{host.free_port()}"}})
    daemon.start()
    missed = daemon.wait_event(ended=True, after_id=daemon.events()[0]["id"])
    daemon.stop()
    daemon.write_settings({"mqtt": {"url": broker.url}})
    daemon.start()
    host.wait_until(lambda: missed["id"] in [e["id"] for e in broker.events()], "the replay")
    sequences = {event["sequence"] for event in broker.events()}
    assert sequences == set(range(1, max(sequences) + 1))
    assert len(sequences) > len(heard)


def test_commands_and_edits(start_broker, start_daemon):
    broker = start_broker()
    broker.publish("vigil/gate/enabled/set", "OFF", retain=True)
    gate = {"url": clips.quiet(), "zone door": ZONE, "zone b_motion": ZONE}
    daemon = start_daemon({"gate": gate, "gate_zone_b": clips.quiet()})
    settings = {"mqtt": {"url": broker.url}}
    daemon.write_settings(settings)
    daemon.reload()
    broker.wait("vigil/gate/status", "online")
    configs = [topic for topic in broker.retained() if topic.endswith("/config")]
    assert len(configs) == 1 + (6 + 2) + 6

    broker.publish("vigil/gate/enabled/set", "maybe")
    broker.publish("vigil/gate/enabled/set", " off\n")
    broker.wait("vigil/gate/enabled/state", "ON", "OFF")
    assert daemon.camera("gate")["state"] == "disabled"
    assert daemon.log().count("was switched off") == 1
    broker.publish("vigil/gate/enabled/set", "ON")
    broker.wait("vigil/gate/enabled/state", "ON", "OFF", "ON")

    # One zone goes while the daemon runs, and a camera while it does not.
    del gate["zone b_motion"]
    daemon.write_camera("gate", gate)
    daemon.reload()
    broker.wait("vigil/gate/zone/b_motion", "OFF", "")
    daemon.stop()
    daemon.camera_file("gate_zone_b").unlink()
    broker.publish("vigil/gate_zone_b/snapshot", "its last picture", retain=True)
    daemon.start()
    expected = {*ANNOUNCED, "vigil/gate/enabled/set"}
    host.wait_until(lambda: set(broker.retained()) == expected, lambda: str(broker.retained()))


def test_tls_and_login(start_broker, start_daemon, tmp_path):
    password, port = "marked#pass word", host.free_port()
    certificate, stranger = (
        tls.make_certificate(tmp_path, name) for name in ("127.0.0.1", "stranger")
    )
    command = ["mosquitto_passwd", "-c", "-b", tmp_path / "logins", "vigil", password]
    subprocess.run(command, check=True)
    broker = start_broker(
        f"listener {port} 127.0.0.1\npassword_file {tmp_path / 'logins'}\n"
        f"certfile {certificate.path}\nkeyfile {certificate.key_path}"
    )
    daemon = start_daemon()

    def connect(expected, url=f"mqtts://127.0.0.1:{port}", **keys):
        daemon.write_settings({"mqtt": {"url": url, **keys}})
        daemon.reload()
        host.wait_until(lambda: expected in problems(daemon), lambda: problems(daemon))

    login = {"username": "vigil", "password": password}
    connect("certificate", **login)
    connect("certificate", **login, ca_file=stranger.path)
    connect("certificate", f"mqtts://localhost:{port}", **login, ca_file=certificate.path)
    connect("Not authorized", username="vigil", password="marked-wrong", ca_file=certificate.path)
    assert broker.heard("vigil/available") == []
    connect("", **login, ca_file=certificate.path)
    broker.wait("vigil/available", "online")
    connect("", f"mqtts://vigil:marked%23pass%20word@127.0.0.1:{port}", ca_file=certificate.path)
    broker.wait("vigil/available", "online", "offline", "online")
    assert "marked" not in daemon.log()


def test_a_silent_tls_broker_is_awaited_without_spinning(start_daemon):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(host.PATIENCE_S)
        url = f"mqtts://127.0.0.1:{server.getsockname()[1]}"
        daemon = start_daemon(settings={"mqtt": {"url": url}})
        with server.accept()[0] as client:
            assert client.recv(1)
            before_s = host.cpu_s(daemon.process.pid)
            time.sleep(1)
            assert host.cpu_s(daemon.process.pid) - before_s < 0.1


def test_shards_meet_on_one_broker(start_broker, start_daemon):
    broker = start_broker()
    walker = clips.walker(size=(160, 120), before_s=1, walk_s=2.5, after_s=0.5)
    alone = start_daemon(settings={"mqtt": {"url": broker.url}})
    broker.wait("vigil/mode/state", "away")
    alone.stop()
    cameras = {f"cam{i}": {"url": walker, "clips": "off"} for i in range(12)}
    shards = [start_daemon(cameras, {"mqtt": {"url": broker.url}}, running=False) for _ in range(3)]
    for index, shard in enumerate(shards):
        shard.start("--shard", f"{index}/3")
    expected = {(name, index) for index, shard in enumerate(shards) for name in shard.cameras()}
    assert sorted(name for name, _ in expected) == sorted(cameras)
    host.wait_until(
        lambda: {(event["camera"], event["shard"]) for event in broker.events()} == expected,
        "events of every camera",
    )
    broker.publish("vigil/mode/set", "night")
    for index in range(3):
        broker.wait(f"vigil/shard-{index}/mode/state", "away", "night")
    panels = {topic for topic in broker.retained() if "alarm_control_panel" in topic}
    assert panels == {CONFIG("alarm_control_panel", f"mode-{index}") for index in range(3)}
    # As if shard 1 still ran with an older share, and had the last word on a camera of shard 0.
    status = f"vigil/{next(iter(shards[0].cameras()))}/status"
    broker.publish(status, "stale", retain=True)
    shards[1].kill()
    broker.wait(status, "stale", "online")
    broker.wait("vigil/shard-1/available", "online", "offline")
    retained = broker.retained()
    assert set(broker.heard("vigil/shard-0/available")) == {"online"}
    for name, index in expected:
        config = json.loads(retained[CONFIG("binary_sensor", f"{name}_motion")])
        assert config["availability"][0]["topic"] == f"vigil/shard-{index}/available"
