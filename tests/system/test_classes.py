"""Classes, from a model's file to every output, with tiny generated models."""

import json
import os
import re
import subprocess

import pytest
from rig import clips, host, models
from rig.models import needs_runtime

PLAIN_VIGIL = host.BUILD / "driver_plain_vigil"
EVERYWHERE, DOOR = "0,0 1,0 1,1 0,1", "0.5,1 0.5,0"
RULES = {
    "zone all": {"points": EVERYWHERE},
    "zone people": {"points": EVERYWHERE, "classes": "person"},
    "zone careful": {"points": EVERYWHERE, "classes": "Person, unknown"},
    "line door": {"points": DOOR, "classes": "person"},
}
SETS = [
    f"--set={section.replace(' ', '.')}.{key}={value}"
    for section, keys in RULES.items()
    for key, value in keys.items()
]


def run(*arguments, program=host.VIGIL, **environment):
    return subprocess.run(
        [program, *arguments], capture_output=True, text=True, env=os.environ | environment
    )


def analyze(video, *options, **how):
    """The events by their rules, and what it said besides."""
    result = run("analyze", video, "--backend", host.BACKEND, *SETS, *options, **how)
    assert result.returncode == 0, result.stderr
    return {e["rule"]: e for e in map(json.loads, result.stdout.splitlines())}, result.stderr


def camera(kind):
    return {"url": models.clip_of(kind), "event_hold": "0.5s", "clips": "off", **RULES}


def status(daemon):
    return daemon.get("status").json()


def wait_classifier(daemon, **wanted):
    return host.wait_until(
        lambda: wanted.items() <= (now := status(daemon))["classifier"].items() and now,
        lambda: f"{wanted} in {status(daemon)}",
    )


@needs_runtime
@pytest.mark.parametrize(
    ("layout", "side", "looked_at"),
    [
        ("yolox", 256, 192),
        ("yolox", "side", 192),
        ("yolox", 128, 128),
        ("ultralytics", 256, 256),
        ("ultralytics_end_to_end", 256, 192),
    ],
)
def test_each_layout_names_a_walker_in_a_few_looks(tmp_path, layout, side, looked_at):
    model = models.detector(tmp_path / "m.onnx", layout, side)
    events, said = analyze(models.clip_of("person"), "--model", model, "--tracks", tmp_path / "t")
    assert {rule: event["classes"] for rule, event in events.items()} == {
        rule: ["person"] for rule in (None, "all", "people", "careful", "door")
    }
    looks = re.search(rf"^(\d+) looks at {looked_at}x{looked_at} ", said, re.M)
    assert 1 <= int(looks[1]) <= 15, "of 40 frames with the walker"
    documents = map(json.loads, (tmp_path / "t").read_text().splitlines())
    objects = [each for document in documents for each in document["objects"]]
    middle = objects[len(objects) // 2]
    assert (middle["class"], middle["label"]) == ("person", "person")
    assert 0.8 <= middle["confidence"] <= 1


@needs_runtime
def test_filters_choose_by_class_and_keep_the_true_start(tmp_path):
    model = models.detector(tmp_path / "m.onnx")
    for kind, rules in [
        ("person", {None, "all", "people", "careful", "door"}),
        ("animal", {None, "all"}),
        ("unknown", {None, "all", "careful"}),
    ]:
        events, _ = analyze(models.clip_of(kind), "--model", model)
        assert set(events) == rules
        assert all(event["classes"] == [kind] for event in events.values())
        starts = {event["start_time"] for event in events.values() if event["type"] == "motion"}
        assert len(starts) == 1
        assert events == analyze(models.clip_of(kind), "--model", model)[0]
        assert min(starts) <= analyze(models.clip_of(kind))[0][None]["start_time"]


@needs_runtime
def test_an_empty_scene_costs_no_look(tmp_path):
    events, said = analyze(clips.quiet(), "--model", models.detector(tmp_path / "m.onnx"))
    assert not events
    assert said.startswith("0 looks")


@needs_runtime
def test_a_wrong_or_broken_file_is_refused_with_the_cause(tmp_path):
    good = models.detector(tmp_path / "good.onnx").read_bytes()
    for name, data in {"empty": b"", "page": b"<!doctype html>", "cut": good[:-500]}.items():
        (tmp_path / name).write_bytes(data)
    models.detector(tmp_path / "three", classes=3)
    models.detector(tmp_path / "damaged", nan_from=0)
    graph = models.Graph()
    graph.write(tmp_path / "filter", 64, graph("Relu", "x"), [1, 3, 64, 64])
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(1 << 30)
    for name, cause in {
        "missing": "No such file",
        ".": "a folder",
        "huge": "limit of 512 MiB",
        "empty": "it is empty",
        "page": "not an ONNX file",
        "cut": "protobuf",
        "three": "its output is 1344 x 8; with COCO's 80 classes",
        "damaged": "its output holds NaN",
        "filter": "its output is not 1 x rows x columns",
    }.items():
        result = run("analyze", clips.quiet(), "--model", tmp_path / name)
        assert (result.returncode, result.stdout) == (2, ""), name
        assert f"cannot use the model {tmp_path / name}: " in result.stderr
        assert cause in result.stderr
    (tmp_path / "vigil.conf").write_text("[classifier]\nmodel = three\n")
    checked = run("check", "--config", tmp_path / "vigil.conf")
    assert checked.returncode == 2
    assert "COCO's 80 classes" in checked.stderr


@needs_runtime
def test_classes_reach_the_api_the_metrics_and_mqtt(tmp_path, start_daemon, start_broker):
    broker = start_broker()
    daemon = start_daemon(
        {"gate": camera("person"), "yard": camera("animal")},
        {
            "classifier": {"model": models.detector(tmp_path / "m.onnx")},
            "mqtt": {"url": broker.url},
        },
    )
    daemon.wait_event(ended=True, camera="gate", rule="door", **{"class": "person"})
    daemon.wait_event(ended=True, camera="yard", **{"class": "animal"})
    assert {e["camera"] for e in daemon.events(**{"class": "person,vehicle"})} == {"gate"}
    assert not daemon.events(camera="gate", **{"class": "animal"})
    assert daemon.request("GET", "events?class=cat").status == 400

    door = daemon.get("cameras/gate/counts").json()["lines"]["door"]
    assert door["classes"]["person"] >= 1
    assert daemon.get("cameras/gate/counts?class=animal").json()["lines"]["door"]["total"] == 0
    assert daemon.get("cameras/gate/zones/careful").json()["classes"] == "unknown, person"

    broker.wait("vigil/gate/person", "ON")
    broker.wait("vigil/yard/animal", "ON")
    assert set(broker.heard("vigil/yard/person")) == {"OFF"}
    sensor = json.loads(broker.retained()["homeassistant/binary_sensor/vigil/gate_person/config"])
    assert (sensor["state_topic"], sensor["device_class"]) == ("vigil/gate/person", "occupancy")

    metrics = daemon.get("/metrics").body.decode()
    assert 'vigil_camera_class{camera="yard",class="person"} 0' in metrics
    for name in ("looks_total", "first_look_seconds_count"):
        assert int(re.search(rf"^vigil_classifier_{name} (\d+)", metrics, re.M)[1]) >= 2


@needs_runtime
def test_the_model_changes_live_and_a_broken_one_changes_nothing(tmp_path, start_daemon):
    path = tmp_path / "m.onnx"
    daemon = start_daemon({"gate": camera("person")}, {"classifier": {"model": path}})
    assert "No such file" in " ".join(wait_classifier(daemon, state="down")["problems"])

    models.detector(path)
    daemon.reload()
    wait_classifier(daemon, state="ok", layout="yolox", error=None)
    daemon.wait_event(**{"class": "person"})

    cars = models.detector(tmp_path / "cars.onnx", "ultralytics", person=2)
    daemon.write_settings({"classifier": {"model": cars}})
    wait_classifier(daemon, layout="ultralytics")
    cars.write_bytes(cars.read_bytes()[:-500])
    daemon.wait_log("the last good model stays in use")
    assert status(daemon)["status"] == "degraded"
    daemon.wait_event(**{"class": "vehicle"})

    daemon.write_settings({})
    assert "has no model" in " ".join(wait_classifier(daemon, state="off")["problems"])
    assert daemon.camera("gate")["reconnects"] == 0


@needs_runtime
def test_filtered_rules_fire_while_the_model_fails(tmp_path, start_daemon):
    model = models.detector(tmp_path / "m.onnx", fails=True)
    daemon = start_daemon({"gate": camera("person")}, {"classifier": {"model": model}})
    assert daemon.wait_event(rule="door")["classes"] == []
    filtered, plain = (daemon.wait_event(rule=rule, order="oldest") for rule in ("people", "all"))
    assert filtered["start_time"] == pytest.approx(plain["start_time"], abs=0.01)
    assert "the model fails" in " ".join(wait_classifier(daemon, state="down")["problems"])

    result = run("analyze", models.clip_of("person"), "--model", model)
    assert result.returncode == 1
    assert "the model fails" in result.stderr


@needs_runtime
def test_nan_for_a_person_is_a_failure_and_not_an_empty_picture(tmp_path):
    model = models.detector(tmp_path / "m.onnx", nan_from=0.5)
    result = run("analyze", models.clip_of("person"), "--model", model)
    assert result.returncode == 1
    assert "the model fails: its output holds NaN" in result.stderr


def test_without_a_model_filtered_rules_fire_and_nothing_has_a_class(tmp_path):
    events, said = analyze(models.clip_of("animal"), "--tracks", tmp_path / "t")
    assert set(events) == {None, "all", "people", "careful", "door"}
    assert all(event["classes"] == [] for event in events.values())
    assert events["people"]["start_time"] == events["all"]["start_time"]
    assert "there is no --model" in said
    assert '"class":null,"label":null,"confidence":null' in (tmp_path / "t").read_text()


@pytest.mark.parametrize("lack", ["build", pytest.param("library", marks=needs_runtime)])
def test_without_the_runtime_all_else_works(tmp_path, start_daemon, monkeypatch, lack):
    if lack == "build":
        monkeypatch.setattr(host, "VIGIL", PLAIN_VIGIL)
    monkeypatch.setenv("VIGIL_ONNXRUNTIME_LIBRARY", str(tmp_path / "missing.so"))
    model = models.detector(tmp_path / "m.onnx")
    refused = run("analyze", clips.quiet(), "--model", model, program=host.VIGIL)
    assert refused.returncode == 1
    assert re.fullmatch(r".*ONNX Runtime.*docs/classes.md says how.*\n", refused.stderr)

    daemon = start_daemon({"gate": camera("animal")}, {"classifier": {"model": model}})
    daemon.wait_event(rule="people")
    assert "ONNX Runtime" in " ".join(wait_classifier(daemon, state="down")["problems"])
    assert daemon.log().count("ONNX Runtime") == 1
