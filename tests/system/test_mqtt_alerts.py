"""Arming, pictures and honest delivery over MQTT, against a real Mosquitto."""

import json
import select
import signal
import socket
import socketserver
import threading

import pytest
from rig import clips, evidence, host

NAME = 'Zoë\'s <b>"gate"</b> \\n {{ 7 * 7 }}\u2028東'


def problems(daemon):
    return " ".join(daemon.get("status").json()["problems"])


def started(broker):
    return {event["id"]: event for event in broker.events() if event["phase"] == "start"}


def set_mode(broker, mode):
    count = len(broker.heard("vigil/mode/state"))
    broker.publish("vigil/mode/set", mode)
    host.wait_until(lambda: mode in broker.heard("vigil/mode/state")[count:], f"the mode {mode}")


def next_event(daemon):
    """One that starts from now on."""
    daemon.wait_frames("gate", 2)
    return daemon.wait_event(after_id=max((event["id"] for event in daemon.events()), default=0))


def test_a_walker_comes_with_a_picture_and_a_name(start_broker, start_daemon):
    broker = start_broker()
    camera = {"url": clips.walker(before_s=1, walk_s=2.5, after_s=10), "event_hold": "0.3s"}
    daemon = start_daemon({"gate": {**camera, "name": NAME}}, {"mqtt": {"url": broker.url}})
    host.wait_until(lambda: len(broker.events()) == 2, "a start and an end")
    topics = ("vigil/gate/snapshot", "vigil/gate/event", "vigil/events")
    heard = [message for message in broker.messages() if message[0] in topics]
    assert tuple(topic for topic, _ in heard[:3]) == topics
    assert heard[0][1].startswith(b"\xff\xd8")
    start = broker.events()[0]
    assert [json.loads(text) for text in broker.heard("vigil/gate/event")] == [
        {**start, "event_type": "motion", "mode": "away", "has_snapshot": True}
    ]
    assert dict(heard)["vigil/gate/snapshot"] == daemon.get("events/1/snapshot.jpg").body

    config = "homeassistant/image/vigil/gate_snapshot/config"
    assert json.loads(broker.retained()[config])["device"]["name"] == NAME
    assert daemon.camera("gate")["display_name"] == NAME
    daemon.write_camera("gate", {**camera, "motion": "off"})
    daemon.reload()
    broker.wait("vigil/gate/motion", "OFF", "")
    assert json.loads(broker.retained()[config])["device"]["name"] == "gate"

    # A broker that lost the picture gets it again, and the option takes it away.
    broker.stop()
    broker.start()
    host.wait_until(lambda: "vigil/gate/snapshot" in broker.retained(), "the picture")
    daemon.write_settings({"mqtt": {"url": broker.url, "pictures": "off"}})
    daemon.reload()
    host.wait_until(
        lambda: not {config, "vigil/gate/snapshot"} & set(broker.retained()), "no picture"
    )


def test_events_keep_to_their_mode_across_an_outage_and_a_kill(start_broker, start_daemon):
    broker = start_broker()
    broker.publish("vigil/mode/set", "night", retain=True)
    settings = {"mqtt": {"url": broker.url}}
    daemon = start_daemon(settings=settings)
    broker.wait("vigil/mode/state", "away")
    broker.publish("vigil/mode/set", "asleep")
    daemon.wait_log("expected disarmed, home, away or night")
    set_mode(broker, "disarmed")
    daemon.kill()
    daemon.write_camera("gate", evidence.busy_camera())
    daemon.start()
    assert daemon.get("mode").json()["mode"] == "disarmed"
    broker.wait("vigil/gate/motion", "ON", "OFF")
    assert [topic for topic, _ in broker.messages() if "event" in topic.split("/")[-1]] == []
    assert "vigil/gate/snapshot" not in broker.retained()

    broker.stop()
    daemon.write_settings({"mqtt": {"url": f"mqtt://127.0.0.1:{host.free_port()}"}})
    unarmed = {event["id"] for event in daemon.events()}
    daemon.request("PUT", "mode", {"mode": "away"})
    armed = next_event(daemon)
    daemon.request("PUT", "mode", {"mode": "disarmed"})
    unarmed.add(next_event(daemon)["id"])
    daemon.kill()
    broker.start()
    daemon.write_settings(settings)
    daemon.start()
    broker.wait("vigil/mode/state", "disarmed")
    set_mode(broker, "home")
    last = next_event(daemon)
    host.wait_until(lambda: last["id"] in started(broker), "the newest event")
    assert started(broker)[armed["id"]]["mode"] == "away"
    assert not unarmed & {event["id"] for event in broker.events()}


def test_the_switch_survives_a_kill_and_claims_nothing_false(start_broker, start_daemon):
    broker = start_broker()
    off = {"url": clips.quiet(), "enabled": "off"}
    cameras = {"gate": clips.quiet(), "shed": off, "broken": {"url": "x", "modes": "many"}}
    daemon = start_daemon(cameras, {"mqtt": {"url": broker.url}})
    broker.wait("vigil/available", "online")
    broker.publish("vigil/shed/enabled/set", "ON")
    daemon.wait_log("cannot switch shed: its settings say enabled = off")
    broker.publish("vigil/broken/enabled/set", "ON")
    daemon.wait_log("cannot switch broken: ")
    assert "was switched" not in daemon.log()

    def switch_and_kill(word):
        count = len(broker.heard("vigil/gate/enabled/state"))
        broker.publish("vigil/gate/enabled/set", word)
        host.wait_until(lambda: word in broker.heard("vigil/gate/enabled/state")[count:], word)
        daemon.kill()
        count = broker.heard("vigil/available").count("online")
        daemon.start()
        host.wait_until(lambda: broker.heard("vigil/available").count("online") > count, "vigil")

    switch_and_kill("OFF")
    gate = daemon.camera("gate")
    assert (gate["state"], gate["frames_analyzed"]) == ("disabled", 0)
    switch_and_kill("ON")
    daemon.wait_state("gate", "online")

    # The way back without a broker.
    daemon.camera_file("broken").unlink()
    switch_and_kill("OFF")
    for camera in (off, clips.quiet()):
        daemon.write_camera("gate", camera)
        daemon.reload()
    daemon.stop()
    daemon.start()
    daemon.wait_state("gate", "online")


def test_events_that_an_access_list_denies_wait(start_broker, start_daemon, tmp_path):
    port, access = host.free_port(), tmp_path / "access"
    access.write_text("topic readwrite #\ntopic deny vigil/events\ntopic deny vigil/+/snapshot\n")
    broker = start_broker(f"listener {port} 127.0.0.1\nallow_anonymous true\nacl_file {access}")
    settings = {"mqtt": {"url": f"mqtt://127.0.0.1:{port}"}}
    daemon = start_daemon({"gate": evidence.busy_camera()}, settings)
    daemon.wait_log("the broker refuses vigil/events (Not authorized)")
    daemon.wait_log("does not take all of vigil's topics")
    daemon.wait_event(type="line")
    assert "vigil/events" in problems(daemon) and broker.events() == []

    access.write_text("topic readwrite #\n")
    broker.processes[0].send_signal(signal.SIGHUP)
    host.wait_until(lambda: len(broker.events()) > 4 and not problems(daemon), "the events")
    sequences = [event["sequence"] for event in broker.events()]
    assert sequences == list(range(1, len(sequences) + 1))
    shown = [json.loads(text)["id"] for text in broker.heard("vigil/gate/event")]
    assert len(shown) == len(set(shown))


@pytest.mark.parametrize("limit", ["max_packet_size", "message_size_limit"])
def test_a_picture_that_is_too_large_holds_up_no_event(start_broker, start_daemon, limit):
    broker = start_broker(f"{limit} 2000")
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"mqtt": {"url": broker.url}})
    host.wait_until(lambda: len(broker.events()) > 2, daemon.log)
    daemon.wait_log("does not take all of vigil's topics")
    # Newer libmosquitto drops the connection at the answer to the first picture, but only then.
    seen = len(broker.events())
    host.wait_until(lambda: len(broker.events()) > seen + 2, daemon.log)
    assert daemon.log().count("lost the broker") <= (limit == "message_size_limit")
    assert broker.heard("vigil/available")[-1] == "online"


class OldBroker(socketserver.BaseRequestHandler):
    """Turns MQTT 5 away, and passes 3.1.1 on to a Mosquitto."""

    def handle(self):
        connect = self.request.recv(4096)
        if b"MQTT\x05" in connect:
            self.request.sendall(self.server.refusal)
            return
        with socket.create_connection(("127.0.0.1", self.server.broker_port)) as broker:
            other = {self.request: broker, broker: self.request}
            source, data = self.request, connect
            while data:
                other[source].sendall(data)
                source = select.select(other, [], [])[0][0]
                data = source.recv(65536)


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""], ids=["says so", "hangs up"])
def test_a_broker_without_mqtt_5_still_works(start_broker, start_daemon, refusal):
    broker = start_broker()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), OldBroker) as old:
        old.refusal, old.broker_port, old.daemon_threads = refusal, broker.port, True
        threading.Thread(target=old.serve_forever, args=(0.05,), daemon=True).start()
        url = f"mqtt://127.0.0.1:{old.server_address[1]}"
        daemon = start_daemon({"gate": evidence.busy_camera()}, {"mqtt": {"url": url}})
        host.wait_until(broker.events, daemon.log)
        assert "connected with MQTT 3.1.1" in daemon.log() and problems(daemon) == ""
        daemon.stop()
        old.shutdown()
