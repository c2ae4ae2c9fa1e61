"""`vigil discover`, and `vigil add` on what it finds, in network namespaces. The peers from PyPI
are ONVIF and WS-Discovery servers that share no code or author with vigil's mock."""

import csv
import re
from contextlib import ExitStack

import pytest
from rig import clips, host
from rig.lan import Machine, needs_peers
from rig.onvif_devices import match

SCOPE = "onvif://www.onvif.org"


@pytest.fixture
def machine():
    with ExitStack() as cleanup:
        yield Machine(cleanup)


def service(address):
    return f"http://{address}/onvif/device_service"


def discover(machine, *options, wait_s=1):
    result = machine.run(host.VIGIL, "discover", "--wait", wait_s, *options)
    assert result.returncode == 0, result.stderr
    return [re.split(r"  +", line) for line in result.stdout.splitlines()[1:]]


def add(machine, folder, *arguments, typed=""):
    (folder / "vigil.conf").touch()
    result = machine.run(
        host.VIGIL, "add", "--config", folder / "vigil.conf", *arguments, typed=typed
    )
    assert result.returncode == 0, result.stderr
    return result


def test_every_interface_is_asked_and_each_camera_listed_once(machine):
    near = machine.attach("192.0.2.1/24", "192.0.2.10/24")
    machine.ip("address add fe80::1/64 dev eth1 nodad")
    near.ip("address add fe80::10/64 dev eth0 nodad")
    addresses = f"{service('[fe80::10]')} https://192.0.2.10/x {service('192.0.2.10')}"
    near.start_device(
        "answer_probes",
        "no XML",
        match("1", addresses, f"{SCOPE}/name/Front%20door {SCOPE}/hardware/C 200 {SCOPE}/type/ptz"),
        match("2", "http://192.0.2.10:5357/printer", "", types="wsdp:Device"),
    )
    # It has the first one's id, is wrong about its address, and has an escape in its name.
    clone = match("1", service("192.168.1.64:8000"), f"{SCOPE}/name/=A1%1B[2J%C2%9B%FF")
    machine.attach("198.51.100.1/24", "198.51.100.9/24").start_device("answer_probes", clone)
    six = match("3", "http://[fe80::3]/onvif/services", f"{SCOPE}/hardware/M6")
    machine.attach("fe80::2/64", "fe80::3/64").start_device("answer_probes", six)

    assert discover(machine) == [
        ["192.0.2.10", "Front door", "C 200"],
        ["198.51.100.9:8000", "=A1?[2J??", "-", "(calls itself 192.168.1.64)"],
        ["http://[fe80::3%eth3]/onvif/services", "-", "M6"],
    ]
    listed = machine.run(host.VIGIL, "discover", "--wait", 1, "--csv", "--interface", "eth2")
    assert list(csv.reader(listed.stdout.splitlines())) == [
        ["address", "name", "username", "password", "description"],
        ["198.51.100.9:8000", "", "", "", "'=A1?[2J??"],
    ]


def test_finding_nothing_is_explained(machine):
    alone = machine.run(host.VIGIL, "discover")
    assert (alone.returncode, "no network interface is up" in alone.stderr) == (1, True)
    machine.attach("192.0.2.1/24", "192.0.2.10/24")
    silent = machine.run(host.VIGIL, "discover", "--wait", 0.1)
    assert (silent.returncode, silent.stdout) == (0, "")
    assert silent.stderr.startswith("No camera answered on eth1.")


def test_a_host_without_a_port_is_tried_on_the_usual_ones(machine, tmp_path):
    machine.start_device("mock", 2020, clips.quiet(keyframe_s=0.5))
    assert "127-0-0-1: url: h264, 320x240" in add(machine, tmp_path, "127.0.0.1").stdout


@needs_peers
def test_ipycam_is_found_and_added_from_the_list(machine, tmp_path):
    machine.attach("192.0.2.1/24", "192.0.2.10/24").start_device("ipycam", "192.0.2.10", "pa#s&s")
    listing = tmp_path / "cameras.csv"
    listing.write_text(machine.run(host.VIGIL, "discover", "--csv", "--wait", 1).stdout)
    assert listing.read_text().splitlines()[1:] == ['"192.0.2.10:8080",,,,"Virtual Camera"']
    result = add(machine, tmp_path, listing, typed="pa#s&s\n")
    assert "192-0-2-10: url: h264, 640x480" in result.stdout
    assert (tmp_path / "cameras.d/192-0-2-10.conf").read_text() == (
        "[camera]\nurl = rtsp://192.0.2.10:8554/video_main\nusername = admin\npassword = pa#s&s\n"
    )


@needs_peers
def test_a_service_that_wsdiscovery_publishes_is_found(machine):
    device = machine.attach("192.0.2.1/24", "192.0.2.20/24")
    device.ip("route add default dev eth0")
    device.start_device("wsdiscovery", "192.0.2.20")
    assert discover(machine, wait_s=2) == [["192.0.2.20", "Porch", "P-7"]]
