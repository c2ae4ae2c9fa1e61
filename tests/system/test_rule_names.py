"""Renaming a rule, and naming a line's directions."""

import csv
import io

import pytest
from rig import clips, host
from rig.api import refusal

NAME = '=in; "Süd" #1'


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    camera = {
        "url": clips.walker(size=(160, 120), before_s=1, walk_s=2.5, after_s=0.5),
        "event_hold": "0.5s",
        "line down": {"points": "0.5,0.1 0.5,1"},
        "zone lawn": {"points": "0,0 1,0 1,1 0,1"},
    }
    return module_start_daemon({"yard": camera})


def sheet(daemon, path):
    return list(csv.DictReader(io.StringIO(daemon.get(f"{path}&format=csv").body.decode())))


def test_a_direction_has_its_name_in_events_counts_and_sheets(daemon):
    def newest():
        return daemon.events(rule="down")[0]["detail"]

    daemon.wait_event(rule="down")
    assert newest() == {"direction": "right_to_left", "direction_name": "rightwards"}
    named = daemon.request("PUT", "cameras/yard/lines/down", {"right_to_left_name": NAME})
    assert named.json() == daemon.get("cameras/yard/lines/down").json()
    assert (named.json()["left_to_right_name"], named.json()["right_to_left_name"]) == (None, NAME)

    host.wait_until(lambda: newest()["direction_name"] == NAME, newest)
    names = daemon.get("cameras/yard/counts").json()["lines"]["down"]["names"]
    assert names == {"left_to_right": "leftwards", "right_to_left": NAME}
    assert [row["direction_name"] for row in daemon.get("counts?type=line").json()["rows"]] == [
        NAME
    ]
    for path in "counts?type=line", "events?type=line":
        assert sheet(daemon, path)[0]["direction_name"] == f"'{NAME}"
    twice = daemon.request("PUT", "cameras/yard/lines/down", {"left_to_right_name": NAME})
    refusal(twice, 400)


def test_history_follows_a_rename_also_of_an_open_event(daemon):
    def rename(old, new):
        return daemon.request("PUT", f"cameras/yard/zones/{old}", {"name": new})

    daemon.wait_event(rule="lawn", ended=True)
    daemon.wait_event(rule="lawn", ended=False)
    before = {event["id"] for event in daemon.events(rule="lawn")}
    assert rename("lawn", "garden").json()["name"] == "garden"
    assert before <= {event["id"] for event in daemon.events(rule="garden")}
    daemon.wait_frames("yard", 10)
    assert daemon.events(rule="lawn") == []
    assert list(daemon.get("cameras/yard/counts").json()["zones"]) == ["garden"]
    logged = [(entry["action"], entry["subject"], entry["via"]) for entry in daemon.audit()[:2]]
    assert logged == [("rule.add", "zone garden", "token"), ("rule.remove", "zone lawn", "token")]

    text = daemon.camera_file("yard").read_text()
    refusal(rename("lawn", "other"), 404)
    refusal(rename("garden", "down"), 409)
    refusal(rename("garden", "a]\n[camera"), 400)
    assert daemon.camera_file("yard").read_text() == text


def test_a_rename_does_not_silence_an_alert(start_daemon, start_receiver):
    def limit(**filters):
        daemon.write_settings({"webhook phone": {"url": url, **filters}})
        daemon.reload()

    def rename(old, new):
        return daemon.request("PUT", f"cameras/yard/lines/{old}", {"name": new})

    url = start_receiver().url
    daemon = start_daemon({"yard": {"url": clips.quiet(), "line door": {"points": "0,0 1,1"}}})
    limit(rules="door*")
    refused = rename("door", "gate")
    assert (refused.status, b"[webhook phone]" in refused.body) == (409, True)
    assert rename("door", "door2").status == 200
    limit(rules="door*", cameras="other")
    assert rename("door2", "gate").status == 200
