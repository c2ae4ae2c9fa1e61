"""Drawing zones and lines on the web page."""

import re
import signal

import numpy as np
import pytest
from rig import clips
from rig.browser import in_both_browsers
from rig.link import Link
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys


def walk_over_a_road():
    for frame in clips.walking((320, 240), 10, 1.5, 3, 1):
        road = frame[168:216]
        road[(road[..., 1] > 100)] //= np.array([1, 2, 3], "u1")
        road[16:32, 260:284] = 250  # a manhole cover
        frame[20:60, 200:300] = (200, 60, 20)  # a roof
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


def allow_errors(page, *statuses):
    """A preview may always ask for a frame that has not reached the disk yet."""
    page.allow_errors("|".join([r"recorded\.jpg.*404", *(f"of {status}" for status in statuses)]))


@pytest.fixture(autouse=True)
def check_the_console(page):
    yield
    page.leave()
    allow_errors(page)


def saved_points(daemon, section):
    text = daemon.camera_file("yard").read_text()
    points = re.search(rf"\[{section}\][^[]*points = (.*)", text)[1]
    return np.array([point.split(",") for point in points.split()], float)


def test_draw_a_zone_drag_it_and_meet_a_conflict(page, daemon):
    page.sign_in(daemon, "#/cameras/yard/edit")
    page.find(".rule")
    page.click("[name=zone]")
    for corner in [(0.1, 0.1), (0.4, 0.1), (0.4, 0.3)]:
        page.touch_picture(corner)
    page.touch_picture((0.4, 0.3), (0.4, 0.4))
    page.touch_picture((0.35, 0.15), (0.4, 0.15))
    page.find("[name=name]").send_keys("porch", Keys.ENTER)
    page.wait_text("Saved porch")
    expected = np.array([(0.15, 0.1), (0.45, 0.1), (0.45, 0.4)])
    assert saved_points(daemon, "zone porch") == pytest.approx(expected, abs=0.005)

    page.click(".rule.zone")
    file = daemon.camera_file("yard")
    edited = file.read_text().replace("[zone porch]", "[zone porch]\nloiter = 7s")
    file.write_text(edited)
    page.click("[name=save]")
    page.wait_text("Nothing was overwritten")
    allow_errors(page, "412")
    assert file.read_text() == edited
    page.click("[name=theirs]")
    page.wait("$('[name=loiter]').value == '7s'")
    page.click("[name=cancel]")


def test_choosing_a_class_also_chooses_unknown_and_leaving_it_out_warns(page, daemon):
    def choose(name):
        page.click(f"label:has([name=classes][value={name}])")
        return page.wait("$$('[name=classes]:checked').map((box) => box.value)")

    daemon.request("PUT", "cameras/yard/zones/lawn", {"points": [[0, 0], [0.1, 0], [0, 0.1]]})
    page.sign_in(daemon, "#/cameras/yard/edit")
    page.wait("$$('.rule').find((rule) => rule.textContent.includes('lawn'))").click()
    page.click("summary")
    assert choose("person") == ["person", "unknown"]
    assert "Networks often fail" not in page.text()
    assert choose("unknown") == ["person"]
    page.wait_text("Networks often fail")
    page.click("[name=save]")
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
    page.click("[name=zone]")
    page.click("[value=add]")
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
    page.click(".events > :last-child")
    page.wait("$('video')?.currentTime > 0.3 && $('video').videoWidth == 320")


SQUARE = [[0.1, 0.1], [0.3, 0.1], [0.3, 0.3], [0.1, 0.3]]


@pytest.fixture
def edit(page, daemon):
    """Opens a new shape, or the zone `patch` with these points. The file is restored afterwards."""

    def start(shape, **options):
        if not isinstance(shape, str):
            daemon.request("PUT", "cameras/yard/zones/patch", {"points": shape, **options})
        page.sign_in(daemon, "#/cameras/yard/edit")
        page.wait("$('.rule') && $('.stage').style.length")
        if isinstance(shape, str):
            page.click(f"[name={shape}]")
        else:
            page.wait("$$('.rule').find((rule) => rule.textContent.includes('patch'))").click()

    text = daemon.camera_file("yard").read_text()
    yield start
    page.value("$('[name=cancel]')?.click()")
    daemon.camera_file("yard").write_text(text)
    daemon.reload()


def drawn(page):
    points = page.value("[...($('polygon.draft')?.points ?? [])].map(({x, y}) => [x, y])")
    return [[round(x, 2), round(y, 2)] for x, y in points]


def type_into(page, name, *keys):
    page.run("arguments[0].focus(); arguments[0].select()", page.find(f"[name={name}]"))
    page.press(*keys)


def click_with(page, tool, point):
    """Waits for the outline to change, or for a warning."""
    page.click(f"[value={tool}]")
    before = page.value("$('polygon.draft')?.getAttribute('points') ?? ''")
    page.touch_picture(point)
    page.wait(f"$('form .notice') || $('polygon.draft')?.getAttribute('points') != '{before}'")


@in_both_browsers
def test_every_step_is_undone_and_redone(page, edit):
    edit(SQUARE)
    page.touch_picture((0.3, 0.3), (0.4, 0.4))
    page.touch_picture((0.15, 0.05))
    page.touch_picture((0.15, 0.2), (0.25, 0.2))
    page.click("[name=clear]")
    type_into(page, "name", "other")
    dragged = [[0.1, 0.1], [0.3, 0.1], [0.4, 0.4], [0.1, 0.3]]
    added = [dragged[0], [0.15, 0.05], *dragged[1:]]
    for expected in [], [[round(x + 0.1, 2), y] for x, y in added], added, dragged, SQUARE:
        page.click("[name=undo]")
        assert (drawn(page), page.value("$('[name=name]').value")) == (expected, "patch")
    assert page.value("$('[name=undo]').disabled")
    page.click("[name=redo]")
    page.click("[name=cancel]")
    page.click("[name=restore]")
    assert drawn(page) == dragged
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    assert drawn(page) == SQUARE


def test_a_click_to_select_or_remove_never_loses_the_outline(page, edit):
    upright = [[0.1, 0.4], [0.3, 0.4], [0.3, 0.8], [0.1, 0.8]]
    edit(upright)
    click_with(page, "add", (0.8, 0.15))
    assert "does not touch" in page.text() and drawn(page) == upright
    page.click("[name=undo]")
    click_with(page, "remove", (0.8, 0.15))
    assert "outside the outline" in page.text() and drawn(page) == upright

    click_with(page, "add", (0.5, 0.8))
    joined = drawn(page)
    assert [*np.min(joined, 0), *np.max(joined, 0)] == pytest.approx([0, 0.4, 1, 0.9], abs=0.03)
    click_with(page, "remove", (0.85, 0.8))
    assert "cannot have a hole" in page.text() and drawn(page) == joined
    page.click("[name=undo]")
    click_with(page, "remove", (0.2, 0.75))
    assert np.max(drawn(page), 0) == pytest.approx([0.3, 0.7], abs=0.03)

    page.click("[name=clear]")
    page.click("[value=draw]")
    roof = [[0.7, 0.12], [0.9, 0.12], [0.9, 0.22]]
    for corner in roof:
        page.touch_picture(corner)
    click_with(page, "remove", (0.85, 0.15))
    assert "nearly the whole outline" in page.text() and drawn(page) == roof


def test_a_renamed_line_keeps_its_events_and_shows_its_directions(page, edit, daemon):
    def arrows():
        """Their names, and whether each stands on the right of the line."""
        return page.value(
            "$$('.arrow.draft').map((arrow) => [arrow.textContent, [...arrow.children].every("
            "(part) => part.getBoundingClientRect().left > arrow.getBoundingClientRect().x - 1)])"
        )

    first = daemon.wait_event(rule="gate")["id"]
    edit("line")
    page.click("[name=cancel]")
    page.wait("$$('.rule').find((rule) => rule.textContent.includes('gate'))").click()
    assert arrows() == [["leftwards", False], ["rightwards", True]]
    assert "Name for rightwards" in page.value("$('label:has([name^=right_to_left])').innerText")
    type_into(page, "right_to_left_name", "in")
    page.find("[name=direction]").send_keys("Only in")
    assert arrows() == [["in", True]]
    type_into(page, "name", "door", Keys.ENTER)
    page.wait_text("Saved door")
    assert daemon.get(f"events/{first}").json()["rule"] == "door"
    page.go("#/events?camera=yard&rule=door")
    page.wait_text("Line crossed, in")
    assert page.wait("$('.key.right_to_left')?.textContent").startswith("in ")
    daemon.request("PUT", "cameras/yard/lines/door", {"name": "gate"})


@in_both_browsers
def test_a_rule_is_tried_on_the_history_before_it_is_saved(page, edit, daemon):
    daemon.wait_event(type="motion", ended=True)
    edit("line")
    page.touch_picture((0.4, 0.2))
    page.touch_picture((0.4, 0.95))
    page.wait("/would have fired [1-9]/.test($('.trial').innerText) && $('.examples rect.object')")
    page.touch_picture((0.4, 0.95), (0.4, 0.3))
    page.wait_text("would have fired 0 times")
    assert page.count(".examples a") == 0


def test_a_trial_that_gets_no_answer_is_repeated(page, daemon):
    with Link(daemon.port) as link:
        page.sign_in(daemon, "#/cameras/yard/edit", url=link.url)
        link.cut_at = b"POST /api"
        page.click(".rule.line")
        page.wait("$('.trial').innerText.includes('does not answer')")
        link.cut_at = None
        page.wait_text("would have fired")
        page.leave()
    page.allow_errors(r"net::ERR_|recorded\.jpg.*404")


def test_a_slow_save_is_sent_once_and_wipes_no_other_drawing(page, edit, daemon):
    edit("zone")
    for corner in SQUARE:
        page.touch_picture(corner)
    type_into(page, "name", "slow")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        ActionChains(page.driver).double_click(page.find("[name=save]")).perform()
        page.wait_text("Saving…")
        page.touch_picture((0.6, 0.6))
        page.open("#/cameras/yard/edit")
        assert drawn(page) == SQUARE and page.value("$('[name=cancel]').matches(':disabled')")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    page.wait_text("Saved slow")
    assert saved_points(daemon, "zone slow") == pytest.approx(np.array(SQUARE), abs=0.005)


def test_a_save_whose_answer_is_lost_can_be_repeated(page, edit, daemon):
    edit(SQUARE)
    type_into(page, "name", "again")
    page.run(
        "const real = fetch; fetch = async (...call) => { const reply = await real(...call);"
        "if (call[1].method != 'PUT') return reply; fetch = real; throw new TypeError(); }"
    )
    page.click("[name=save]")
    page.wait_text("may not have been done")
    page.click("[name=save]")
    page.wait_text("Saved again")
    assert "[zone patch]" not in daemon.camera_file("yard").read_text()


def test_a_drawing_outlives_its_rules_change_and_deletion(page, edit, daemon):
    edit(SQUARE, loiter="9s")
    page.touch_picture((0.3, 0.3), (0.4, 0.4))
    daemon.request("PUT", "cameras/yard/zones/patch", {"enter": True})
    page.click("[name=save]")
    page.click("[name=theirs]")
    page.click("[name=undo]")
    daemon.request("DELETE", "cameras/yard/zones/patch")
    page.click("[name=save]")
    page.wait_text("Your drawing is kept")
    allow_errors(page, "412")
    page.click("[name=save]")
    page.wait_text("Saved patch")
    saved = daemon.get("cameras/yard/zones/patch").json()
    assert (saved["loiter"], saved["enter"]) == (9, True)
    assert saved["points"][2] == pytest.approx([0.4, 0.4], abs=0.005)


def test_sizes_are_percentages_and_errors_use_the_labels(page, edit, daemon):
    edit(SQUARE)
    page.click("summary")
    type_into(page, "min_size", "0.5")
    type_into(page, "max_size", "0,2")
    page.click("summary")
    page.click("[name=save]")
    page.wait_text("Smallest object must be less than Largest object")
    page.wait("document.activeElement.matches('[name=min_size][aria-invalid]')")
    type_into(page, "max_size", "20")
    type_into(page, "loiter", "soon", Keys.ENTER)
    page.wait("$('form .notice')?.innerText.startsWith('Loitering after: ')")
    type_into(page, "loiter", "off", Keys.ENTER)
    page.wait_text("Saved patch")
    allow_errors(page, "400")
    saved = daemon.get("cameras/yard/zones/patch").json()
    assert (saved["min_size"], saved["max_size"]) == (0.005, 0.2)


def test_many_corners_have_edge_handles_and_a_crossing_is_shown(page, edit):
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = (0.5 + 0.4 * np.stack([np.cos(turns), np.sin(turns)], 1)).round(3)
    edit(ring.tolist())
    page.touch_picture((ring[0] + ring[1]) / 2, (0.02, 0.54))
    assert (len(drawn(page)), page.count(".handle.middle")) == (41, 41)
    page.click("[value=add]")
    page.click("[name=save]")
    named = re.findall(r"point \d+", page.wait("$('form .notice')?.innerText"))
    assert page.value("$$('.label.fault').map((label) => label.innerText.toLowerCase())") == named
    assert len(named) == page.count("polyline.fault") == 2
    page.find(".trial .notice")
    allow_errors(page, "400")


def test_a_double_click_ends_a_drawing_and_removes_only_an_earlier_corner(page, edit):
    def double_click(x, y):
        stage = page.find(".stage")
        offset = (x - 0.5) * stage.size["width"], (y - 0.5) * stage.size["height"]
        ActionChains(page.driver, 0).move_to_element_with_offset(
            stage, *offset
        ).double_click().perform()

    edit("zone")
    for corner in SQUARE[:3]:
        page.touch_picture(corner)
    double_click(*SQUARE[3])
    double_click(*SQUARE[3])
    assert drawn(page) == SQUARE
    double_click(*SQUARE[1])
    assert drawn(page) == [SQUARE[0], *SQUARE[2:]]


def test_a_narrow_zone_is_drawn_with_a_finger(page, edit):
    page.resize(390, 844)
    edit("zone")
    narrow = [[0.5, 0.2], [0.53, 0.2], [0.53, 0.6], [0.5, 0.6]]
    for corner in narrow:
        page.swipe_picture(corner, corner)
    assert drawn(page) == narrow
    page.swipe_picture((0.47, 0.62), (0.3, 0.7))
    assert drawn(page) == [*narrow[:3], [0.3, 0.7]]
