"""Tags, and cameras that name their shard."""

import json

from rig import clips, host
from rig.api import bearer, messages, refusal


def dead(**keys):
    """It costs nothing, and raises an event at once."""
    return {"url": f"rtsp://127.0.0.1:{host.free_port()}/none", **keys}


def test_a_tag_chooses_cameras_in_filters_streams_and_targets(start_daemon, start_receiver):
    receiver = start_receiver()
    cameras = {"a": dead(tags="Docks, north  # by the water"), "b": dead(tags="north"), "c": dead()}
    daemon = start_daemon(cameras, {"webhook": {"url": receiver.url, "cameras": "tag:docks, c"}})
    assert daemon.camera("a")["tags"] == ["Docks", "north"]
    for name in cameras:
        daemon.wait_event(camera=name)
    for choice, names in [
        ("tag:docks", "a"),
        ("tag:north", "ab"),
        ("c,tag:d*", "ac"),
        ("tag:no", ""),
    ]:
        assert sorted(event["camera"] for event in daemon.events(camera=choice)) == list(names)
        listed = daemon.get(f"cameras?camera={choice}").json()["cameras"]
        assert [camera["name"] for camera in listed] == list(names)
    assert "tag:NAME" in refusal(daemon.request("GET", "events?camera=tag:"), 400)

    with daemon.send("GET", "events/stream?camera=tag:docks") as stream:
        daemon.camera_file("b").unlink()
        daemon.write_camera("d", dead(tags="docks"))
        daemon.reload()
        assert next(each["data"] for each in messages(stream) if "data" in each)["camera"] == "d"
    daemon.camera_file("a").unlink()

    def heard():
        events = [json.loads(body) for _, _, body in receiver.requests]
        return sorted((event["camera"], event["phase"]) for event in events)

    host.wait_until(lambda: ("a", "end") in heard(), "the end of a removed camera's outage")
    assert heard() == [("a", "end"), ("a", "start"), ("c", "start"), ("d", "start")]


def test_check_names_a_bad_tag_and_one_that_no_camera_has(start_daemon):
    hook = {"url": "http://127.0.0.1:9/", "cameras": "tag:dokcs tag:docks"}
    cameras = {"a": dead(tags="docks"), "b": dead(tags="tag:docks")}
    report = start_daemon(cameras, {"webhook": hook}, running=False).check().stderr
    assert "b.conf:3: tags: expected words" in report
    assert report.count("matches") == 1 and "matches 'tag:dokcs'" in report


def assert_every_route_names_shard_1(daemon, docks):
    document = daemon.get("openapi.json").json()
    for template, methods in document["paths"].items():
        for method, operation in methods.items():
            path = template.format(camera=docks[0], rule="any", id=1, file="")
            if operation["x-scope"] == "camera":
                body = {"object": [[0, 0]]} if "segment" in path else {"points": "0,0 1,0 1,1"}
                query = "?time=-1min" if "recorded" in path else ""
                reply = daemon.request(method.upper(), path + query, body)
                assert refusal(reply, 404) == f"camera {docks[0]} is on shard 1", (method, path)
            elif {"$ref": "#/components/parameters/camera"} in operation["parameters"]:
                with daemon.send("GET", f"{path}?camera=tag:docks") as reply:
                    assert reply.headers.get_all("X-Other-Shard") == ["1"], path
                    if "stream" not in path:
                        assert json.load(reply)["elsewhere"] == dict.fromkeys(docks, 1), path
                        schema = operation["responses"]["200"]["$ref"].split("/")[-1]
                        assert (
                            "elsewhere" in document["components"]["schemas"][schema]["properties"]
                        )


def test_a_camera_stays_on_the_shard_that_it_names(start_daemon, start_broker):
    broker = start_broker()
    docks = {
        f"dock{i}": {"url": clips.quiet(), "enabled": "off", "tags": "docks", "shard": 1}
        for i in range(6)
    }
    shards = [start_daemon(docks, {"mqtt": {"url": broker.url}}, running=False) for _ in range(2)]
    files = shards[1]
    for index, shard in enumerate(shards):
        shard.config = files.config
        shard.start(
            "--shard",
            f"{index}/2",
            "--listen",
            f"127.0.0.1:{shard.port}",
            "--storage",
            str(shard.storage),
        )
    assert [len(shard.cameras()) for shard in shards] == [0, 6]
    assert_every_route_names_shard_1(shards[0], list(docks))
    assert "elsewhere" not in shards[1].get("events?camera=tag:docks").json()
    guard = bearer(files.add_token("guard", "viewer", "--cameras", "tag:docks"))
    other = bearer(files.add_token("other", "viewer", "--cameras", "tag:north"))
    shards[1].get("cameras/dock0", **guard)
    assert "shard 1" in refusal(shards[0].request("GET", "cameras/dock0", **guard), 404)
    assert "shard" not in refusal(shards[0].request("GET", "cameras/dock0", **other), 404)
    assert len(shards[0].get("events", **guard).json()["elsewhere"]) == 6
    hidden = shards[0].get("events?camera=dock0", **other)
    assert hidden.json() == {"events": [], "more": False} and "X-Other-Shard" not in hidden.headers

    # It moves while both run, and Home Assistant must not lose it. There is no shard 4.
    config = "homeassistant/binary_sensor/vigil/dock0_motion/config"
    broker.wait("vigil/dock0/status", "disabled")
    files.write_camera("dock0", docks["dock0"] | {"shard": 4})
    files.camera_file("dock1").unlink()
    for shard in shards:
        shard.reload()
    assert [len(shard.cameras()) for shard in shards] == [1, 4]
    assert "shards are 0 to 1; shard 0 runs it" in shards[0].get("status").json()["problems"][0]
    broker.wait("vigil/dock1/status", "disabled", "")
    host.wait_until(lambda: "shard-0" in broker.heard(config)[-1], "the new shard to announce it")
    assert "" not in broker.heard(config) + broker.heard("vigil/dock0/status")

    files.camera_file("dock2").write_text("[camera]\nurl\n")
    for shard in shards:
        shard.request("POST", "reload")
    assert shards[1].get("cameras/dock2", **guard).json()["config_error"]
    assert list(shards[0].cameras()) == ["dock0"]
