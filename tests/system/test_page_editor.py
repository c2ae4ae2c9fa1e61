"""Drawing zones and lines on the web page."""

import re

import numpy as np
import pytest
from rig import clips
from selenium.webdriver.common.keys import Keys


def walk_over_a_road():
    for frame in clips.walking((320, 240), 10, 1.5, 3, 1):
        road = frame[168:216]
        road[(road[..., 1] > 100)] //= np.array([1, 2, 3], "u1")
        yield frame


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    camera = {
        "url": clips.encoded(walk_over_a_road),
        "event_hold": "0.5s",
        "line gate": {"points": "0.5,0.1 0.5,1"},
    }
    running = module_start_daemon({"yard": camera})
    running.wait_frames("yard")
    return running


def saved_points(daemon, section):
    text = daemon.camera_file("yard").read_text()
    points = re.search(rf"\[{section}\][^[]*points = (.*)", text)[1]
    return np.array([point.split(",") for point in points.split()], float)


def test_draw_a_zone_drag_it_and_meet_a_conflict(page, daemon):
    page.sign_in(daemon, "#/cameras/yard/edit")
    page.find(".rule")
    page.find("[name=zone]").click()
    for corner in [(0.1, 0.1), (0.4, 0.1), (0.4, 0.3)]:
        page.touch_picture(corner)
    page.touch_picture((0.4, 0.3), (0.4, 0.4))
    page.touch_picture((0.35, 0.15), (0.4, 0.15))
    page.find("[name=name]").send_keys("porch", Keys.ENTER)
    page.wait_text("Saved porch")
    expected = np.array([(0.15, 0.1), (0.45, 0.1), (0.45, 0.4)])
    assert saved_points(daemon, "zone porch") == pytest.approx(expected, abs=0.005)

    page.find(".rule.zone").click()
    file = daemon.camera_file("yard")
    edited = file.read_text().replace("[zone porch]", "[zone porch]\nloiter = 7s")
    file.write_text(edited)
    page.find("[name=save]").click()
    page.wait_text("Nothing was overwritten")
    page.allow_errors("412")
    assert file.read_text() == edited
    page.find("[name=theirs]").click()
    page.wait("$('[name=loiter]').value == '7s'")
    page.find("[name=cancel]").click()


def test_choosing_a_class_also_chooses_unknown_and_leaving_it_out_warns(page, daemon):
    def choose(name):
        page.find(f"label:has([name=classes][value={name}])").click()
        return page.wait("$$('[name=classes]:checked').map((box) => box.value)")

    daemon.request("PUT", "cameras/yard/zones/lawn", {"points": [[0, 0], [0.1, 0], [0, 0.1]]})
    page.sign_in(daemon, "#/cameras/yard/edit")
    page.wait("$$('.rule').find((rule) => rule.textContent.includes('lawn'))").click()
    page.find("summary").click()
    assert choose("person") == ["person", "unknown"]
    assert "Networks often fail" not in page.text()
    assert choose("unknown") == ["person"]
    page.wait_text("Networks often fail")
    page.find("[name=save]").click()
    page.wait_text("Saved lawn")
    assert daemon.get("cameras/yard/zones/lawn").json()["classes"] == "person"
    daemon.request("DELETE", "cameras/yard/zones/lawn")


def test_draw_a_line_with_the_keyboard_alone(page, daemon):
    page.sign_in(daemon, "#/cameras/yard/edit")
    page.find(".rule")
    page.find("[name=line]").send_keys(Keys.ENTER)
    page.press(Keys.ENTER, Keys.UP * 20, Keys.ENTER, Keys.TAB, Keys.LEFT * 10, Keys.TAB * 2)
    page.press("typed", Keys.ENTER)
    page.wait_text("Saved typed")
    assert saved_points(daemon, "line typed").tolist() == [[0.4, 0.5], [0.5, 0.3]]


def test_a_clicked_zone_raises_an_event_whose_clip_plays(page, daemon):
    page.sign_in(daemon, "#/cameras/yard/edit")
    page.find(".rule")
    page.find("[name=zone]").click()
    page.find("[value=add]").click()
    page.touch_picture((0.5, 0.8))
    page.find("polygon.draft")
    page.find("[name=name]").send_keys("road", Keys.ENTER)
    page.wait_text("Saved road")
    heights = saved_points(daemon, "zone road")[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((0.7, 0.9), abs=0.03)

    page.go("#/events?camera=yard&rule=road")
    page.wait("$('.event img')?.naturalWidth && $('.lane.motion a')")
    shown = page.count(".event")
    page.wait(f"$$('.event').length > {shown}")
    page.find(".events > :last-child").click()
    page.wait("$('video')?.currentTime > 0.3 && $('video').videoWidth == 320")
