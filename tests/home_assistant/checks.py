"""What vigil, the blueprint and the manual's recipes do in a real Home Assistant. The script `run`
beside this starts it. Each check ends by looking for errors in Home Assistant's log."""

import json
import re
import shutil
import time

import pytest
import yaml
from rig import clips, host, models
from rig.broker import Broker
from rig.receiver import Receiver
from server import URL, HomeAssistant

NAME = 'Gate <b>"Zoë\'s"</b> {{ 7 * 7 }}'
GATE = "gate_b_zoe_s_b_7_7"  # what Home Assistant makes of it in ids
MODE = "alarm_control_panel.vigil_mode"
DOOR = {"points": "0.4,0.3 0.8,0.3 0.8,1 0.4,1", "enter": "on"}
RECIPES = re.findall(r"```yaml\n(.*?)```", (host.ROOT / "docs/home-assistant.md").read_text(), re.S)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    running = Broker(tmp_path_factory.mktemp("broker"))
    running.start()
    yield running
    running.stop()


@pytest.fixture(scope="module")
def daemon(module_start_daemon, broker):
    settings = {"mqtt": {"url": broker.url}, "http": {"public_url": "https://vigil.example"}}
    running = module_start_daemon(settings=settings, running=False)
    show(running, clips.quiet())
    running.start()
    return running


@pytest.fixture(scope="module")
def push_service():
    receiver = Receiver()
    receiver.status, receiver.reply = 200, b"{}"
    yield receiver
    receiver.stop()


@pytest.fixture(scope="module")
def server(tmp_path_factory, broker, daemon, push_service):
    running = HomeAssistant(tmp_path_factory.mktemp("home-assistant"))
    blueprints = running.folder / "blueprints/automation/vigil"
    shutil.copytree(host.ROOT / "deploy/home-assistant", blueprints)
    try:
        running.start()
        running.add_broker(broker.port)
        running.phone = running.add_phone(push_service.url)
        running.wait_state(f"sensor.{GATE}_status", "online")
        yield running
    finally:
        running.stop()


@pytest.fixture
def home(server, push_service):
    server.load("automation", [])
    push_service.requests.clear()
    start = len(server.log())
    yield server
    assert re.findall(r"^.* (?:ERROR|WARNING) .*", server.log()[start:], re.M) == []


def show(daemon, clip, **door):
    daemon.write_camera(
        "gate", {"url": clip, "name": NAME, "event_hold": "0.5s", "zone door": DOOR | door}
    )


def walk_once(daemon):
    """Returns the events of one walk through the picture, oldest first."""
    after_id = max((event["id"] for event in daemon.events()), default=0)
    show(daemon, clips.walker(before_s=2, walk_s=2.5, after_s=10))
    daemon.wait_event(ended=True, type="motion", rule="door", after_id=after_id)
    show(daemon, clips.quiet())
    host.wait_until(lambda: all(event["end_time"] for event in daemon.events()), "the ends")
    return daemon.events(after_id=after_id)


def wait_pushes(push_service, count):
    def pushes():
        return [json.loads(body) for _, _, body in push_service.requests]

    host.wait_until(lambda: len(pushes()) >= count, lambda: f"{count} of {pushes()}")
    return pushes()


def use_blueprint(home, **inputs):
    inputs = {"cameras": [f"event.{GATE}_event"], "phone": home.phone, **inputs}
    use = {"path": "vigil/phone.yaml", "input": inputs}
    home.load("automation", [{"alias": "Alert", "use_blueprint": use}])
    home.wait_state("automation.alert", "on")


def message(**fields):
    """As vigil would send it for an event that is hard to stage."""
    event = {"id": 1, "camera": "gate", "type": "tamper", "rule": None, "objects": [], "detail": {}}
    entry = {"phase": "start", "mode": "away", "logged_time": time.time(), "link": None}
    merged = {**event, "start_time": time.time(), "has_snapshot": False, **entry, **fields}
    return json.dumps({**merged, "event_type": merged["type"]})


def test_every_entity_is_discovered(home, broker):
    announced = [topic for topic in broker.retained() if topic.endswith("/config")]
    entities = home.render("integration_entities('mqtt')")
    assert len(entities) == len(announced)
    assert {
        MODE,
        *(f"binary_sensor.{GATE}_{name}" for name in ("motion", "tamper", "door")),
        f"sensor.{GATE}_status",
        f"switch.{GATE}_enabled",
        f"image.{GATE}_last_picture",
        f"event.{GATE}_event",
    } <= set(entities)
    assert "unavailable" not in home.render("integration_entities('mqtt') | map('states') | list")
    assert home.render(f"device_attr('event.{GATE}_event', 'name')") == NAME
    assert re.findall(r"^.* (?:ERROR .*|WARNING .*mqtt.*)", home.log(), re.M) == []


def test_it_sets_and_follows_the_mode(home, daemon):
    for mode in ("home", "night", "disarmed"):
        action, state = ("disarm", mode) if mode == "disarmed" else (f"arm_{mode}", f"armed_{mode}")
        home.call(f"alarm_control_panel.alarm_{action}", entity_id=MODE)
        home.wait_state(MODE, state)
        assert daemon.get("mode").json()["mode"] == mode
    daemon.request("PUT", "mode", {"mode": "away"})
    home.wait_state(MODE, "armed_away")


def test_it_switches_a_camera(home, daemon):
    home.call("switch.turn_off", entity_id=f"switch.{GATE}_enabled")
    home.wait_state(f"binary_sensor.{GATE}_motion", "unavailable")
    assert daemon.camera("gate")["state"] == "disabled"
    home.call("switch.turn_on", entity_id=f"switch.{GATE}_enabled")
    home.wait_state(f"binary_sensor.{GATE}_motion", "off")


def test_the_blueprint_sends_a_walker_once_with_the_picture(home, daemon, broker, push_service):
    use_blueprint(home, types=["motion", "enter", "tamper"])
    daemon.request("PUT", "mode", {"mode": "disarmed"})
    walk_once(daemon)
    daemon.request("PUT", "mode", {"mode": "away"})
    events = walk_once(daemon)
    assert sorted(event["type"] for event in events) == ["enter", "motion", "motion"]
    broker.publish("vigil/gate/event", message(detail={"kind": "frozen"}))
    pushes = wait_pushes(push_service, 3)
    assert [push["message"] for push in pushes] == [
        "Motion",
        "Zone entered: door",
        "Tampering: frozen",
    ]
    assert {push["title"] for push in pushes} == {NAME}
    assert pushes[0]["data"]["url"] == f"https://vigil.example/#/events/{events[0]['id']}"
    snapshots = [daemon.get(f"events/{event['id']}/snapshot.jpg").body for event in events]
    host.wait_until(lambda: home.fetch(pushes[0]["data"]["image"]) in snapshots, "the picture")
    assert "image" not in pushes[2]["data"]


def test_the_blueprint_filters_and_says_when_it_is_late(home, daemon, broker, push_service):
    use_blueprint(home, modes=["away"], rules=["door"])
    for fields in (
        {"type": "motion", "objects": [90]},
        {"type": "motion", "objects": [90], "rule": "door", "classes": ["person", "unknown"]},
        {"type": "loiter", "objects": [90], "rule": "door", "mode": "home"},
        {"type": "scene_change"},
        {"type": "offline", "logged_time": time.time() - 600},
    ):
        broker.publish("vigil/gate/event", message(**fields))
    first, late = wait_pushes(push_service, 2)
    assert first["message"] == "Motion: door (person)"
    assert late["message"].startswith("Offline. Sent late; it happened on ")

    # The entity comes back from `unavailable` with its last event, which is no news.
    daemon.stop()
    home.wait_state(f"event.{GATE}_event", "unavailable")
    daemon.start()
    home.wait_state(MODE, "armed_away")
    broker.publish("vigil/gate/event", message(detail={"kind": "moved"}))
    assert wait_pushes(push_service, 3)[2]["message"] == "Tampering: moved"


def test_the_blueprint_tells_two_events_of_one_millisecond_apart(home, push_service):
    """A current Home Assistant keeps their states apart, so they are set as an older one would."""
    use_blueprint(home)
    for fields in (
        {"sequence": 1, "type": "line"},
        {"sequence": 1, "type": "line", "friendly_name": "Renamed"},
        {"sequence": 2, "type": "loiter"},
    ):
        state = {"state": "2026-01-01T00:00:00.000+00:00"}
        home.api(
            f"states/event.{GATE}_event", state | {"attributes": json.loads(message(**fields))}
        )
    pushes = wait_pushes(push_service, 2)
    assert [push["message"] for push in pushes] == ["Line crossed", "Loitering"]


def test_the_manuals_automation_takes_a_burst_and_a_frozen_camera(home, broker, push_service):
    home.load("automation", yaml.safe_load(RECIPES[0])["automation"])
    host.wait_until(lambda: home.render("states.automation | map(attribute='state') | list"), "it")
    time.sleep(1)  # Home Assistant subscribes a moment after it loads a trigger
    frozen = message(camera="yard", detail={"kind": "frozen"}, start_time=time.time() - 61)
    stale = message(camera="stale", logged_time=time.time() - 3600)
    burst = [message(camera=f"cam{i}", type="loiter") for i in range(20)]
    broker.publish_lines("vigil/events", [stale, *burst, frozen])
    cameras = [push["message"].split()[-1] for push in wait_pushes(push_service, 21)]
    assert cameras == [*(f"cam{i}" for i in range(20)), "yard"]


def test_a_script_confirms_delivery_and_a_webhook_does_not(home, start_daemon, push_service):
    assert home.fetch("/api/webhook/unknown", b"{}") == b""  # with status 200
    target = {
        "url": f"{URL}/api/services/script/vigil_alarm",
        "header": f"Authorization: Bearer {home.token}",
    }
    camera = {"url": clips.walker(before_s=1, walk_s=2.5, after_s=10), "event_hold": "0.5s"}
    daemon = start_daemon({"shed": camera}, {"webhook home": target})
    daemon.wait_log("400")
    home.load("script", yaml.safe_load(RECIPES[1])["script"])
    assert wait_pushes(push_service, 1)[0]["message"] == "motion at shed"


@models.needs_runtime
def test_sensors_by_class_come_with_a_model(home, daemon, broker, push_service, tmp_path):
    use_blueprint(home, types=["enter"], rules=["door"])
    classifier = {"model": models.detector(tmp_path / "model.onnx")}
    daemon.write_settings({"mqtt": {"url": broker.url}, "classifier": classifier})
    home.wait_state(f"binary_sensor.{GATE}_person", "off")
    show(daemon, models.clip_of("person"), classes="person")
    home.wait_state(f"binary_sensor.{GATE}_person", "on")
    for name in ("vehicle", "animal"):
        home.wait_state(f"binary_sensor.{GATE}_{name}", "off")
    assert wait_pushes(push_service, 1)[0]["message"] == "Zone entered: door (person)"


def test_a_removed_camera_takes_its_entities_along(home, daemon):
    daemon.camera_file("gate").unlink()
    host.wait_until(lambda: home.render("integration_entities('mqtt')") == [MODE], "the removal")
