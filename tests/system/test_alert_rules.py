"""Entries, a camera without whole-picture motion, and schedules by the sun, in a running daemon."""

import time

from rig import clips

AREA = {"points": "0.3,0 1,0 1,1 0.3,1", "motion": "off", "enter": "on"}


def test_only_entries_are_raised_and_counted_and_only_at_night(start_daemon):
    # Near the equator, at the longitude where it is midnight now.
    midnight = (180 - time.time() / 240) % 360 - 180
    camera = {
        "url": clips.walker(before_s=1, walk_s=2.5, after_s=10),
        "motion": "off",
        "zone night": {**AREA, "schedule": "sunset-sunrise"},
        "zone day": {**AREA, "schedule": "sunrise-sunset"},
    }
    daemon = start_daemon({"gate": camera}, {"daemon": {"location": f"1, {midnight:.2f}"}})
    daemon.wait_event(type="enter")
    daemon.wait_frames("gate", 20)
    events = daemon.events()
    assert [(event["type"], event["rule"]) for event in events] == [("enter", "night")]
    assert events[0]["has_snapshot"] and len(events[0]["objects"]) == 1
    night = daemon.get("cameras/gate/counts").json()["zones"]["night"]
    assert (night["total"], night["total_entries"], sum(night["entries"])) == (0, 1, 1)


def test_a_schedule_by_the_sun_waits_for_a_location(start_daemon):
    daemon = start_daemon({"gate": clips.quiet()})
    zone = {"points": [[0, 0], [1, 0], [1, 1]], "schedule": "sunset-sunrise"}
    refused = daemon.request("PUT", "cameras/gate/zones/yard", zone)
    assert refused.status == 400 and b"need a location" in refused.body
    daemon.write_settings({"daemon": {"location": "52.52 N, 13.40 E"}})
    daemon.reload()
    saved = daemon.request("PUT", "cameras/gate/zones/yard", zone)
    assert (saved.status, saved.json()["schedule"]) == (201, "mon-sun sunset-sunrise")
    assert daemon.get("status").json()["problems"] == []
