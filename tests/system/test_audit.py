"""The audit log, against the real daemon."""

import json
import sqlite3
from contextlib import closing

from rig import clips, host
from rig.api import bearer, refusal

FENCE = {"points": "0.5,0 0.5,1"}


def gate(**changes):
    return {"url": clips.quiet(), "enabled": "off", "line fence": FENCE} | changes


def told(daemon, **query):
    """Oldest first."""
    keys = ("user", "action", "camera", "subject", "before", "after")
    return [tuple(entry[key] for key in keys) for entry in reversed(daemon.audit(**query))]


def test_requests_are_entries_that_survive_a_kill(start_daemon):
    daemon = start_daemon({"gate": gate(enabled="on")}, running=False)
    ann = bearer(daemon.add_token("ann", "admin"))
    daemon.start()
    daemon.wait_frames("gate")
    assert daemon.audit() == []
    for method, path, body, status in [
        ("PUT", "cameras/gate/lines/fence", {"direction": "left_to_right"}, 200),
        ("PUT", "cameras/gate/lines/fence", {"direction": "left_to_right"}, 200),
        ("PUT", "cameras/gate/lines/fence", {"direction": "up"}, 400),
        ("PUT", "cameras/gate/ignores/tree", {"points": [[0, 0], [1, 0], [0, 0.5]]}, 201),
        ("DELETE", "cameras/gate/lines/fence", None, 204),
        ("POST", "cameras/gate/reset", None, 200),
        ("PUT", "mode", {"mode": "disarmed"}, 200),
    ]:
        assert daemon.request(method, path, body, **ann).status == status
    daemon.kill()
    daemon.start()
    changed, added, removed, reset, armed = told(daemon)
    turned = {"direction": "both"}, {"direction": "left_to_right"}
    assert changed == ("ann", "rule.change", "gate", "line fence", *turned)
    assert added == ("ann", "rule.add", "gate", "ignore tree", None, {"points": "0,0 1,0 0,0.5"})
    assert removed[:4] + removed[5:] == ("ann", "rule.remove", "gate", "line fence", None)
    assert removed[4].items() >= (FENCE | turned[1]).items()
    assert reset == ("ann", "camera.reset", "gate", None, None, None)
    assert armed == ("ann", "mode.set", None, None, {"mode": "away"}, {"mode": "disarmed"})

    assert told(daemon, action="rule") == [changed, added, removed]
    assert told(daemon, action="rule.add", user="ann", camera="g*", since="-1h") == [added]
    assert told(daemon, action="rul") == told(daemon, user="bo") == told(daemon, until="-1h") == []
    page = daemon.get("audit?limit=4").json()
    assert page["more"] and told(daemon, before_id=page["entries"][-1]["id"]) == [changed]
    for method in ("PUT", "POST", "DELETE"):
        refusal(daemon.request(method, "audit"), 405)


def test_edits_to_files_are_entries_also_across_a_stop(start_daemon):
    daemon = start_daemon({"gate": gate(), "yard": gate()})
    assert daemon.audit() == []
    daemon.write_camera("gate", gate(sensitivity=7, tags="docks north"))
    # Before the daemon has noticed: the file's edit must not be taken for the admin's.
    daemon.write_camera("yard", gate(**{"line fence": FENCE | {"min_size": "1%"}}))
    daemon.request("PUT", "cameras/yard/lines/fence", {"max_size": 0.5})
    assert told(daemon) == [
        (
            None,
            "camera.change",
            "gate",
            None,
            {"tags": None, "sensitivity": "5"},
            {"tags": "docks, north", "sensitivity": "7"},
        ),
        (None, "rule.change", "yard", "line fence", {"min_size": "0"}, {"min_size": "0.01"}),
        (
            "admin.token",
            "rule.change",
            "yard",
            "line fence",
            {"max_size": "1"},
            {"max_size": "0.5"},
        ),
    ]
    daemon.add_token("bo", "viewer")
    host.wait_until(lambda: told(daemon, action="token.add"), "an entry for the token")
    daemon.camera_file("gate").write_text("[camera]\nurl\n")
    daemon.request("POST", "reload")
    daemon.stop()

    daemon.camera_file("yard").unlink()
    daemon.write_settings({"storage": {"keep": "7d"}})
    daemon.token_command("remove", "bo")
    daemon.start()
    later = told(daemon)[4:]
    assert [entry[1:4] for entry in later] == [
        ("settings.change", None, "storage"),
        ("token.remove", None, "bo"),
        ("camera.remove", "yard", None),
        ("rule.remove", "yard", "line fence"),
    ]
    assert later[0][4:] == ({"keep": "30d"}, {"keep": "7d"})


def test_a_secret_is_never_in_an_entry_or_on_disk(start_daemon):
    def write(word):
        url = f"127.0.0.1:{port}/{word}?key={word}"
        camera = {"url": f"rtsp://{url}", "record_url": f"rtsp://{url}2", "enabled": "off"}
        daemon.write_camera("gate", camera | {"username": word, "password": word})
        hook = {"url": f"http://{url}", "header": f"X-Key: {word}", "secret": word}
        daemon.write_settings({"webhook": hook})

    daemon, port = start_daemon(), host.free_port()
    for word in ("hush-one", "hush-two"):
        write(word)
        daemon.reload()
    hidden = dict.fromkeys(("url", "record_url", "username", "password"), "(hidden)")
    assert told(daemon, action="camera.change") == [
        (None, "camera.change", "gate", None, hidden, hidden)
    ]
    entries = daemon.audit()
    assert len(entries) == 4 and "hush" not in json.dumps(entries)
    daemon.stop()
    daemon.start()
    assert daemon.audit() == entries
    daemon.stop()
    assert "hush" not in daemon.log()
    assert all(b"hush" not in path.read_bytes() for path in daemon.storage.glob("vigil.db*"))
    with closing(sqlite3.connect(daemon.storage / "vigil.db")) as database:
        (kept,) = database.execute(
            "SELECT settings FROM audited_files WHERE file = 'gate'"
        ).fetchone()
    assert json.loads(kept)["camera"]["password"] == []


def test_a_flood_of_one_action_pushes_out_no_other(start_daemon):
    daemon = start_daemon({"gate": gate()})
    daemon.request("DELETE", "cameras/gate/lines/fence")
    for mode in ("home", "night", "away"):
        daemon.set_mode(mode)
    daemon.stop()
    with closing(sqlite3.connect(daemon.storage / "vigil.db")) as database, database:
        database.execute("UPDATE audit SET number = 100000 WHERE number = 3")
    daemon.start()
    daemon.set_mode("disarmed")
    kept = [entry[5] and entry[5]["mode"] for entry in told(daemon)]
    assert kept == [None, "night", "away", "disarmed"]


def test_commands_over_mqtt_are_entries(start_broker, start_daemon):
    broker = start_broker()
    daemon = start_daemon({"gate": clips.quiet()}, {"mqtt": {"url": broker.url}})
    broker.wait("vigil/gate/enabled/state", "ON")
    broker.publish("vigil/gate/enabled/set", "OFF")
    broker.publish("vigil/mode/set", "home")
    broker.wait("vigil/mode/state", "away", "home")
    assert {entry["via"] for entry in daemon.audit()} == {"mqtt"}
    assert told(daemon) == [
        (None, "camera.switch", "gate", None, None, {"on": False}),
        (None, "mode.set", None, None, {"mode": "away"}, {"mode": "home"}),
    ]
