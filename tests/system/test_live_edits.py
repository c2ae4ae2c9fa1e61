"""Edits apply by themselves, to one camera, however the editor saves."""

import shutil
import signal
import time

import pytest
from rig import clips, host
from rig.faulty_camera import FaultyCamera

ZONE = "0,0 {0},0 {0},1"


def with_zone(url, x):
    return f"[camera]\nurl = {url}\n[zone z]\npoints = {ZONE.format(x)}\n"


def wait_zone(daemon, name, x):
    def applied():
        reply = daemon.request("GET", f"cameras/{name}/rules")
        return reply.status == 200 and [z["points"][1][0] for z in reply.json()["rules"]] == [x]

    host.wait_until(applied, lambda: f"the zone at {x}:\n{daemon.log()}")


def problems(daemon):
    return daemon.get("status").json()["problems"]


def in_place(path, text):
    path.write_text(text)


def by_rename(path, text):
    path.with_name(".new").write_text(text)
    path.with_name(".new").rename(path)


def with_backup(path, text):
    path.rename(f"{path}~")
    time.sleep(0.2)
    path.write_text(text)


def slowly(path, text):
    """The first part is a valid file that names another source."""
    cut = text.index("\n[zone") - 1
    with path.open("w") as file:
        file.write(text[:cut])
        file.flush()
        time.sleep(1)
        file.write(text[cut:])


def test_a_hundred_edits_disturb_no_camera(start_daemon, start_rtsp_server):
    url = start_rtsp_server({"walk": clips.walker()}).url("walk")
    # Small, since a machine that cannot keep up drops frames too.
    daemon = start_daemon({f"cam{i}": url for i in range(8)}, {"camera": {"analysis_height": 60}})
    before = {f"cam{i}": daemon.wait_frames(f"cam{i}", 2) for i in range(8)}
    path = daemon.camera_file("cam3")

    for edit in range(1, 101):
        broken = edit % 3 == 0
        x = edit / 100
        text = with_zone(url, x) + ("loiter = soon\n" if broken else "")
        (by_rename if edit % 2 else in_place)(path, text)
        assert daemon.request("POST", "reload").status == (400 if broken else 200)
        assert bool(daemon.camera("cam3")["config_error"]) == broken
        wait_zone(daemon, "cam3", (edit - 1) / 100 if broken else x)
        time.sleep(0.03)

    for name, camera in daemon.cameras().items():
        assert (camera["state"], camera["reconnects"]) == ("online", 0)
        assert camera["frames_dropped"] == before[name]["frames_dropped"]
        assert camera["frames_analyzed"] > before[name]["frames_analyzed"]
    assert daemon.log().count(": online") == 8


def test_every_way_of_saving_applies_without_a_restart(start_daemon):
    clip = clips.walker()
    daemon = start_daemon({"gate": clip})
    daemon.wait_frames("gate")
    for step, save in enumerate([in_place, by_rename, with_backup, slowly], 1):
        save(daemon.camera_file("gate"), with_zone(clip, step / 10))
        wait_zone(daemon, "gate", step / 10)
    assert list(daemon.cameras()) == ["gate"]
    assert daemon.log().count("gate: online") == 1
    assert "error" not in daemon.log()


def test_a_kubernetes_volume_and_a_link_to_elsewhere_are_followed(start_daemon, tmp_path):
    clip = clips.walker()
    daemon = start_daemon(running=False)
    folder = daemon.folder / "cameras.d"

    def publish(version, x):
        (folder / version).mkdir()
        (folder / version / "gate.conf").write_text(with_zone(clip, x))
        (folder / "..data_tmp").symlink_to(version)
        (folder / "..data_tmp").rename(folder / "..data")

    publish("..first", 0.1)
    (folder / "gate.conf").symlink_to("..data/gate.conf")
    (tmp_path / "yard").write_text(with_zone(clip, 0.1))
    (folder / "yard.conf").symlink_to(tmp_path / "yard")
    daemon.start()
    wait_zone(daemon, "gate", 0.1)

    publish("..second", 0.2)
    wait_zone(daemon, "gate", 0.2)
    for x, save in [(0.3, by_rename), (0.4, in_place), (0.5, with_backup), (0.6, slowly)]:
        save(tmp_path / "yard", with_zone(clip, x))
        wait_zone(daemon, "yard", x)
    assert daemon.log().count("yard: online") == 1


def test_a_link_to_the_whole_folder_may_be_swapped(start_daemon, tmp_path):
    daemon = start_daemon({"gate": clips.quiet()}, running=False)
    shutil.copytree(daemon.folder, tmp_path / "next")
    (tmp_path / "next/cameras.d/gate.conf").write_text(with_zone(clips.quiet(), 0.5))
    (tmp_path / "current").symlink_to(daemon.folder)
    daemon.config = tmp_path / "current/vigil.conf"
    daemon.start()
    daemon.wait_frames("gate")

    (tmp_path / "current").unlink()
    assert "No such file" in host.wait_until(lambda: problems(daemon), "a problem")[0]
    (tmp_path / "current").symlink_to("next")
    wait_zone(daemon, "gate", 0.5)
    assert problems(daemon) == []
    assert daemon.log().count("gate: online") == 1


def test_a_half_written_file_is_not_used_and_holds_up_no_other(start_daemon):
    clip = clips.quiet()
    daemon = start_daemon({"gate": clip, "yard": clip}, {"storage": {"keep": "1y"}})
    daemon.wait_frames("gate")
    keep_s, settings = daemon.get("status").json()["storage"]["keep"], daemon.config.read_text()

    with daemon.camera_file("gate").open("w") as gate, daemon.config.open("w") as main:
        print("[camera]\nurl = half", end="", file=gate, flush=True)
        print("[camera]\nenabled = off", file=main, flush=True)
        by_rename(daemon.camera_file("yard"), with_zone(clip, 0.5))
        wait_zone(daemon, "yard", 0.5)
        assert daemon.request("DELETE", "cameras/yard/zones/z").status == 204
        assert daemon.get("cameras/yard/rules").json()["rules"] == []
        assert daemon.request("POST", "reload").status == 409
        assert daemon.get("status").json()["storage"]["keep"] == keep_s
        for file, text in [(gate, with_zone(clip, 0.7)), (main, settings)]:
            file.seek(0)
            file.write(text)
    wait_zone(daemon, "gate", 0.7)
    assert daemon.log().count(": online") == 2


@pytest.mark.parametrize("spoiled", ["[camera]\nanalysis_height = 60\nmodes = many\n", ""])
def test_cameras_are_edited_over_the_last_good_main_file(start_daemon, spoiled):
    settings = {"camera": {"analysis_height": 120}, "storage": {"keep": "2d"}}
    daemon = start_daemon({"gate": clips.quiet()}, settings)
    daemon.wait_frames("gate")
    daemon.config.write_text(spoiled)
    assert "vigil.conf:" in host.wait_until(lambda: problems(daemon), "a problem")[0]

    daemon.write_camera("yard", clips.quiet())
    in_place(daemon.camera_file("gate"), with_zone(clips.quiet(), 0.5))
    wait_zone(daemon, "gate", 0.5)
    assert [daemon.wait_frames(name)["height"] for name in ("gate", "yard")] == [120, 120]
    assert daemon.get("status").json()["storage"]["keep"] == 2 * 86400


def test_the_limits_of_another_storage_folder_wait_with_it(start_daemon, tmp_path):
    daemon = start_daemon(settings={"storage": {"keep": "2d"}})
    daemon.write_settings({"storage": {"directory": tmp_path, "keep": "1s"}})
    assert "restart" in host.wait_until(lambda: problems(daemon), "a problem")[0]
    assert daemon.get("status").json()["storage"]["keep"] == 2 * 86400


@pytest.mark.parametrize(
    ("name", "problem"), [("front door", "this file is not read"), ("cam1", "names both")]
)
def test_a_misnamed_file_shows_in_the_status_and_blocks_nothing(start_daemon, name, problem):
    daemon = start_daemon({"gate": clips.quiet()}, running=False)
    daemon.start(clips.quiet())
    daemon.wait_frames("cam1")
    daemon.write_camera(name, clips.walker())
    assert problem in host.wait_until(lambda: problems(daemon), "a problem")[0]
    in_place(daemon.camera_file("gate"), with_zone(clips.quiet(), 0.5))
    wait_zone(daemon, "gate", 0.5)
    assert list(daemon.cameras()) == ["cam1", "gate"]
    assert daemon.log().count("cam1: online") == 1


@pytest.mark.parametrize("mistake", ["loiter = soon\n", "[camera\n"])
def test_the_rules_in_force_are_served_while_their_file_has_a_mistake(start_daemon, mistake):
    rules = {f"{kind} {kind}1": {"points": ZONE.format(0.5)} for kind in ("ignore", "zone")}
    daemon = start_daemon(
        {"gate": {"url": clips.quiet(), "line l": {"points": "0,0 1,1"}, **rules}}
    )

    def served():
        paths = ["rules", "zones/zone1", "lines/l", "ignores/ignore1"]
        replies = [daemon.get(f"cameras/gate/{path}") for path in paths]
        return [(reply.json(), reply.headers["ETag"]) for reply in replies]

    good, file = served(), daemon.camera_file("gate")
    by_rename(file, file.read_text().replace("0.5,0", "0.6,0") + "[zone new]\n" + mistake)
    assert "gate.conf:" in host.wait_until(lambda: problems(daemon), "a problem")[0]
    assert served() == good
    for absent in ("zones/new", "lines/zone1"):
        assert daemon.request("GET", f"cameras/gate/{absent}").status == 404


def test_a_file_that_could_not_be_read_is_tried_again(start_daemon, tmp_path):
    daemon = start_daemon({"gate": {"url": clips.quiet(), "password_file": tmp_path / "late"}})
    assert "cannot read the file" in daemon.wait_state("gate", "disabled")["error"]
    (tmp_path / "late").write_text("secret\n")
    assert daemon.wait_frames("gate")["config_error"] is None


def test_a_reload_tries_a_refused_login_again_and_a_rule_edit_does_not(start_daemon):
    locked = FaultyCamera(answer=lambda request: b"RTSP/1.0 401 Unauthorized\r\nCSeq: 1\r\n\r\n")
    daemon = start_daemon({"gate": locked.url(), "yard": clips.quiet()})
    daemon.wait_state("gate", "auth_failed")
    asked = len(locked.requests)
    line = {"points": [[0, 0], [1, 1]]}
    assert daemon.request("PUT", "cameras/yard/lines/door", line).status == 201
    daemon.wait_frames("yard", 5)
    assert len(locked.requests) == asked
    daemon.reload()
    host.wait_until(lambda: len(locked.requests) > asked, "another attempt")


def test_a_calibrated_camera_takes_a_distance_range_over_http(start_daemon):
    pair = {"url": clips.quiet(), "stereo": "side_by_side", "focal_length": 1, "baseline": 0.1}
    daemon = start_daemon({"pair": pair, "gate": clips.quiet()})
    daemon.wait_frames("pair")
    zone = {"points": [[0, 0], [1, 0], [1, 1]], "max_distance": 3}
    assert daemon.request("PUT", "cameras/gate/zones/near", zone).status == 400
    assert daemon.request("PUT", "cameras/pair/zones/near", zone).status == 201
    assert daemon.get("cameras/pair/rules").json()["rules"][0]["max_distance"] == 3


def test_files_add_and_remove_cameras(start_daemon):
    daemon = start_daemon()
    daemon.write_camera("gate", clips.walker())
    host.wait_until(lambda: "gate" in daemon.cameras(), "the new camera")
    event = daemon.wait_event(type="motion", ended=False)
    daemon.camera_file("gate").unlink()
    host.wait_until(lambda: not daemon.cameras(), "the camera to go")
    host.wait_until(lambda: daemon.get(f"events/{event['id']}").json()["end_time"], "its event")


def test_a_new_size_keeps_the_connection_and_a_new_source_does_not(start_daemon):
    daemon = start_daemon({"gate": clips.walker()})
    daemon.wait_frames("gate")
    daemon.write_camera("gate", {"url": clips.walker(), "analysis_height": 120})
    host.wait_until(lambda: daemon.camera("gate")["height"] == 120, "the new size")
    assert daemon.get("cameras/gate/mask.png").image().shape == (120, 160)
    assert daemon.log().count("gate: online") == 1

    daemon.write_camera("gate", clips.walker("mjpeg"))
    host.wait_until(lambda: daemon.camera("gate")["codec"] == "mjpeg", "the new source")

    daemon.write_camera("gate", {"url": clips.walker("mjpeg"), "enabled": "off"})
    daemon.wait_state("gate", "disabled")
    assert daemon.request("GET", "cameras/gate/tracks").status == 503


def test_a_broken_file_at_the_start_stops_only_its_camera(start_daemon):
    clip = clips.walker()
    daemon = start_daemon({"good": clip, "bad": {"url": clip, "sensitivty": 5}})
    daemon.wait_frames("good")
    camera = daemon.camera("bad")
    assert camera["state"] == "disabled"
    assert "bad.conf:3: " in camera["config_error"]
    assert "bad.conf:3: " in daemon.log()
    reply = daemon.request("PUT", "cameras/bad/lines/door", {"points": [[0, 0], [1, 1]]})
    assert (reply.status, b"bad.conf:3: " in reply.body) == (409, True)
    assert "door" not in daemon.camera_file("bad").read_text()

    daemon.write_camera("bad", clip)
    assert daemon.wait_frames("bad")["config_error"] is None


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"storage": {"keep": "30"}}, "vigil.conf:"),
        ({"http": {"listen": "127.0.0.1:0"}}, "restart"),
    ],
)
def test_what_cannot_be_applied_shows_in_the_status(start_daemon, settings, problem):
    daemon = start_daemon({"gate": clips.walker()})
    daemon.write_settings(settings)
    daemon.process.send_signal(signal.SIGHUP)
    assert problem in host.wait_until(lambda: problems(daemon), "a problem")[0]
    daemon.wait_frames("gate")
    daemon.write_settings({})
    host.wait_until(lambda: not problems(daemon), "the problem to go")
