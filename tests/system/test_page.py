"""The web page in Chromium. Any console message that a test does not expect fails it."""

import re

import numpy as np
import pytest
from rig import clips, host
from rig.api import StandIn
from rig.browser import Browser
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=alert(1)>"
PICTURE = "$('.stage').style.length && $('.stage canvas').toDataURL('image/jpeg')"
POLLED = """[...new Set(performance.getEntriesByType('resource')
    .flatMap(({name}) => name.match(/(?<=cameras.)\\w+(?=.snapshot)/) ?? []))].sort()"""
IN_VIEW = """$$('.tile').filter((tile) => {
    const {top, bottom} = tile.getBoundingClientRect(); return bottom >= 0 && top <= innerHeight
}).map((tile) => tile.dataset.camera).sort()"""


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
    running = module_start_daemon({"yard": camera, "broken": {"url": "x", "sensitivity": "high"}})
    running.wait_frames("yard")
    return running


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    errors = chromium.console_errors()
    chromium.driver.get("about:blank")
    chromium.console_errors()
    assert errors == []


def sign_in(page, server, view="#/", role="admin"):
    page.driver.get(f"{server.url}/#token={server.token(role)}")
    page.wait("$('h1')?.textContent == 'Cameras'")
    page.go(view)


def expect_errors(page, pattern):
    errors = page.console_errors()
    assert errors and all(re.search(pattern, error) for error in errors), errors


def saved_points(daemon, section):
    text = daemon.camera_file("yard").read_text()
    points = re.search(rf"\[{section}\][^[]*points = (.*)", text)[1]
    return np.array([point.split(",") for point in points.split()], float)


def test_the_policy_allows_nothing_from_elsewhere(daemon):
    reply = daemon.get("/", role=None)
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and not re.search(r"unsafe|http|\*", policy)
    assert (
        daemon.request("GET", "/", headers={"If-None-Match": reply.headers["ETag"]}).status == 304
    )


def test_sign_in_and_out(page, daemon):
    page.driver.get(daemon.url)
    page.find("[name=token]").send_keys("not-the-right-token", Keys.ENTER)
    page.wait_text("The token is wrong")
    expect_errors(page, "401")
    page.find("[name=token]").clear()
    page.find("[name=token]").send_keys(daemon.token(), Keys.ENTER)
    assert page.wait("$$('.tile').length && $$('.tile strong').map((e) => e.textContent)") == [
        "broken",
        "yard",
    ]
    page.find("[data-camera=broken]").click()
    page.wait_text("broken.conf:3")
    page.find("[aria-label='Sign out']").click()
    page.find("[name=token]")
    assert page.run("return sessionStorage.length + localStorage.length") == 0


def test_the_mode_is_shown_followed_and_set(page, daemon):
    sign_in(page, daemon, role="viewer")
    page.wait("$('[name=mode]').value == 'away' && $('[name=mode]').disabled")
    daemon.request("PUT", "mode", {"mode": "disarmed"})
    page.wait("$('[name=mode].disarmed')?.value == 'disarmed'")
    page.driver.get("about:blank")
    sign_in(page, daemon)
    page.wait("$('[name=mode]').value == 'disarmed' && !$('[name=mode]').hidden")
    page.find("[name=mode] [value=away]").click()
    host.wait_until(lambda: daemon.get("mode").json()["mode"] == "away", "the mode")
    page.resize(360, 700)
    fits = page.run("return document.querySelector('.bar').scrollWidth <= 360")
    page.resize(1440, 900)
    assert fits


def test_a_display_name_stays_text_and_a_zone_counts(page, start_daemon):
    name = f"Zoë's {MARKUP}"
    door = {"points": "0.3,0 1,0 1,1 0.3,1", "enter": "on", "motion": "off"}
    walker = clips.walker(before_s=1, walk_s=2.5, after_s=0.5)
    daemon = start_daemon({"gate": {"url": walker, "name": name, "zone door": door}})
    event = daemon.wait_event(type="enter")
    sign_in(page, daemon)
    page.wait_text(name)
    for view in ("#/cameras/gate", f"#/events/{event['id']}", "#/events?camera=gate"):
        page.go(view)
        page.wait("!$('.tile')")
        page.wait_text(name)
    page.wait_text(f"{name} · door")
    page.wait_text("Zone entries")
    assert page.count("[onerror]") == 0
    page.driver.get("about:blank")


def test_a_viewer_sees_live_frames_and_layers_but_no_editing(page, daemon):
    sign_in(page, daemon, "#/cameras/yard", role="viewer")
    assert daemon.token("viewer") not in page.driver.current_url
    first = page.wait(PICTURE)
    host.wait_until(lambda: page.wait(PICTURE) != first, "another frame")
    for layer in ("mask", "points"):
        page.find(f"[name={layer}]").click()
    page.wait("$('rect.object') && $('path.points')?.getAttribute('d') && $('polygon.line')")
    for picture, file in [
        ("background", "background.jpg"),
        ("heat", "heatmap"),
        ("flow", "flow.png"),
    ]:
        page.run("performance.clearResourceTimings()")
        page.find(f"[value={picture}]").click()
        page.wait(f"performance.getEntries().some(({{name}}) => name.includes('{file}'))")
    assert "picture=flow" in page.driver.current_url
    assert "Edit" not in page.text() and "Relearn" not in page.text()
    page.go("#/cameras/yard/edit")
    page.wait_text("needs the admin token")


def test_draw_a_zone_drag_it_and_meet_a_conflict(page, daemon):
    sign_in(page, daemon, "#/cameras/yard/edit")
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
    expect_errors(page, "412")
    assert file.read_text() == edited
    page.find("[name=theirs]").click()
    page.wait("$('[name=loiter]').value == '7s'")
    page.find("[name=cancel]").click()


def test_choosing_a_class_also_chooses_unknown_and_leaving_it_out_warns(page, daemon):
    def choose(name):
        page.find(f"label:has([name=classes][value={name}])").click()
        return page.wait("$$('[name=classes]:checked').map((box) => box.value)")

    daemon.request("PUT", "cameras/yard/zones/lawn", {"points": [[0, 0], [0.1, 0], [0, 0.1]]})
    sign_in(page, daemon, "#/cameras/yard/edit")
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
    sign_in(page, daemon, "#/cameras/yard/edit")
    page.find(".rule")
    page.find("[name=line]").send_keys(Keys.ENTER)
    page.press(Keys.ENTER, Keys.UP * 20, Keys.ENTER, Keys.TAB, Keys.LEFT * 10, Keys.TAB * 2)
    page.press("typed", Keys.ENTER)
    page.wait_text("Saved typed")
    assert saved_points(daemon, "line typed").tolist() == [[0.4, 0.5], [0.5, 0.3]]


def test_a_clicked_zone_raises_an_event_whose_clip_plays(page, daemon):
    sign_in(page, daemon, "#/cameras/yard/edit")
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
    page.find(".event:last-child").click()
    page.wait("$('video')?.currentTime > 0.3 && $('video').videoWidth == 320")


def test_search_by_region_and_count_crossings(page, daemon):
    daemon.wait_event(type="line")
    sign_in(page, daemon, "#/events?camera=yard")
    page.wait("$('.event') && $('.key strong') && $$('.key strong').some((e) => e.textContent > 0)")
    page.touch_picture((0.6, 0.05), (0.9, 0.2))
    page.wait_text("No events.")
    page.touch_picture((0.7, 0.9), (0.3, 0.7))
    page.find(".event")
    page.driver.refresh()
    region = page.wait("$('.event') && $('rect.region') && $('[name=region]').value")
    assert np.array(region.split(","), float) == pytest.approx([0.3, 0.7, 0.4, 0.2], abs=0.01)


def test_the_clip_of_an_open_event_plays_on_as_it_grows(start_daemon, page):
    url = clips.walker(before_s=1, walk_s=2.5, after_s=0.5)
    daemon = start_daemon({"gate": {"url": url, "event_hold": "1m", "pre_roll": "1s"}})
    sign_in(page, daemon, f"#/events/{daemon.wait_event(type='motion')['id']}")
    first_s = page.wait("$('video')?.duration")
    assert "&frames=" in page.wait("$('video').src")
    page.wait(f"$('video').duration > {first_s} && $('video').currentTime > {first_s}")
    page.driver.get("about:blank")


def test_a_stereo_camera_shows_depth(start_daemon, page):
    daemon = start_daemon({"pair": {"url": clips.quiet(), "stereo": "side_by_side"}})
    sign_in(page, daemon, "#/cameras/pair")
    page.find(".stereo [value=depth]").click()
    page.wait("$('.stage canvas').style.filter.startsWith('brightness')")


def test_without_cameras_it_explains_and_it_outlives_a_restart(page, start_daemon):
    daemon = start_daemon()
    sign_in(page, daemon)
    page.wait_text("cameras.d/gate.conf")
    daemon.stop()
    page.wait_text("does not answer")
    daemon.write_camera("late", clips.quiet())
    daemon.start()
    page.wait("$('.tile canvas')?.width && !document.body.innerText.includes('does not answer')")
    page.driver.get("about:blank")
    expect_errors(page, "net::ERR_")


def test_a_large_wall_polls_only_what_is_in_view_and_markup_stays_text(page, tmp_path):
    with StandIn(tmp_path, extra_cameras=300) as server:
        sign_in(page, server)
        page.wait("$$('.tile').length == 303")
        in_view = page.wait(IN_VIEW)
        assert len(in_view) < 30
        page.wait(f"{POLLED}.length >= {len(in_view)}")
        assert page.wait(POLLED) == in_view

        page.find("[name=name]").send_keys("cam29")
        page.wait("$$('.tile').length == 10 && $$('.tile canvas').every((each) => each.width)")
        page.run("performance.clearResourceTimings()")
        page.wait(f"{POLLED}.includes('cam299')")
        assert all(name.startswith("cam29") for name in page.wait(POLLED))

        page.go(f"#/?name={MARKUP}")
        page.wait_text(MARKUP)
        page.go("#/cameras/odd?layers=none")
        page.wait_text(f"mistake: {MARKUP} café")
        assert page.count("main img") == 0
        errors = page.console_errors()
        page.driver.get("about:blank")
        page.console_errors()
        assert errors == []
