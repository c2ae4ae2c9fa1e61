"""The web page's live views, and what it shows when the daemon or the link fails."""

import re
import signal

import numpy as np
import pytest
from rig import clips, host
from rig.api import StandIn, metric
from rig.browser import in_both_browsers
from rig.link import Link
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=alert(1)>"
PICTURE = "$('.stage').style.length && $('.stage canvas').toDataURL('image/jpeg')"
POLLED = """[...new Set(performance.getEntriesByType('resource')
    .flatMap(({name}) => name.match(/(?<=cameras.)\\w+(?=.snapshot)/) ?? []))].sort()"""
IN_VIEW = """$$('.tile').filter((tile) => {
    const {top, bottom} = tile.getBoundingClientRect(); return bottom >= 0 && top <= innerHeight
}).map((tile) => tile.dataset.camera).sort()"""


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    camera = {
        "url": clips.walker(before_s=1, walk_s=2.5, after_s=0.5),
        "event_hold": "0.5s",
        "tags": "docks",
        "line gate": {"points": "0.5,0.1 0.5,1"},
    }
    running = module_start_daemon({"yard": camera, "broken": {"url": "x", "sensitivity": "high"}})
    running.wait_frames("yard")
    return running


def test_the_policy_allows_nothing_from_elsewhere(daemon):
    reply = daemon.get("/", role=None)
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and not re.search(r"unsafe|http|\*", policy)
    assert (
        daemon.request("GET", "/", headers={"If-None-Match": reply.headers["ETag"]}).status == 304
    )


@in_both_browsers
def test_sign_in_and_out(page, daemon):
    page.driver.get(daemon.url)
    page.find("[name=token]").send_keys("not-the-right-token", Keys.ENTER)
    page.wait_text("The token is wrong")
    page.allow_errors("401")
    page.find("[name=token]").clear()
    page.find("[name=token]").send_keys(daemon.token(), Keys.ENTER)
    page.click("nav [href='#/']")
    assert page.wait("$$('.tile').length && $$('.tile strong').map((e) => e.textContent)") == [
        "broken",
        "yard",
    ]
    page.click("[data-camera=broken]")
    page.wait_text("broken.conf:3")
    page.click("[aria-label='Sign out']")
    page.find("[name=token]")
    assert page.run("return sessionStorage.length + localStorage.length") == 0


def test_the_mode_is_shown_followed_and_set(page, daemon):
    page.sign_in(daemon, role="viewer")
    page.wait("$('[name=mode]').value == 'away' && $('[name=mode]').disabled")
    daemon.request("PUT", "mode", {"mode": "disarmed"})
    page.wait("$('[name=mode].disarmed')?.value == 'disarmed'")
    page.driver.get("about:blank")
    page.sign_in(daemon)
    page.wait("$('[name=mode]').value == 'disarmed' && !$('[name=mode]').hidden")
    page.click("[name=mode] [value=away]")
    host.wait_until(lambda: daemon.get("mode").json()["mode"] == "away", "the mode")


def test_a_display_name_stays_text_and_a_zone_counts(page, start_daemon):
    name = f"Zoë's {MARKUP}"
    door = {"points": "0.3,0 1,0 1,1 0.3,1", "enter": "on", "motion": "off"}
    walker = clips.walker(before_s=1, walk_s=2.5, after_s=0.5)
    daemon = start_daemon({"gate": {"url": walker, "name": name, "zone door": door}})
    event = daemon.wait_event(type="enter")
    page.sign_in(daemon)
    page.wait_text(name)
    for view in ("#/cameras/gate", f"#/events/{event['id']}", "#/events?camera=gate"):
        page.go(view)
        page.wait("!$('.tile')")
        page.wait_text(name)
    page.wait_text(f"{name} · door")
    page.wait_text("Zone entries")
    assert page.count("[onerror]") == 0
    page.driver.get("about:blank")


@in_both_browsers
def test_a_viewer_sees_live_frames_and_layers_but_no_editing(page, daemon):
    page.sign_in(daemon, "#/cameras/yard", role="viewer")
    assert daemon.token("viewer") not in page.driver.current_url
    first = page.wait(PICTURE)
    host.wait_until(lambda: page.wait(PICTURE) != first, "another frame")
    for layer in ("mask", "points"):
        page.click(f"[name={layer}]")
    page.wait("$('rect.object') && $('path.points')?.getAttribute('d') && $('polygon.line')")
    for picture, file in [
        ("background", "background.jpg"),
        ("heat", "heatmap"),
        ("flow", "flow.png"),
    ]:
        page.run("performance.clearResourceTimings()")
        page.click(f"[value={picture}]")
        page.wait(f"performance.getEntries().some(({{name}}) => name.includes('{file}'))")
    assert "picture=flow" in page.driver.current_url
    assert "Edit" not in page.text() and "Relearn" not in page.text()
    page.go("#/cameras/yard/edit")
    page.wait_text("needs an admin's token")


def test_search_by_region_and_count_crossings(page, daemon):
    daemon.wait_event(type="line")
    page.sign_in(daemon, "#/events?camera=yard")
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
    page.sign_in(daemon, f"#/events/{daemon.wait_event(type='motion')['id']}")
    first_s = page.wait("$('video')?.duration")
    assert "&frames=" in page.wait("$('video').src")
    page.wait(f"$('video').duration > {first_s} && $('video').currentTime > {first_s}")
    page.driver.get("about:blank")


def test_a_stereo_camera_shows_depth(start_daemon, page):
    daemon = start_daemon({"pair": {"url": clips.quiet(), "stereo": "side_by_side"}})
    page.sign_in(daemon, "#/cameras/pair")
    page.click(".stereo [value=depth]")
    page.wait("$('.stage canvas').style.filter.startsWith('brightness')")


def test_without_cameras_it_explains_and_it_outlives_a_restart(page, start_daemon):
    daemon = start_daemon()
    page.sign_in(daemon)
    page.wait_text("cameras.d/gate.conf")
    daemon.stop()
    page.wait_text("does not answer")
    daemon.write_camera("late", clips.quiet())
    daemon.start()
    page.wait("$('.tile canvas')?.width && !document.body.innerText.includes('does not answer')")
    page.driver.get("about:blank")
    page.allow_errors("net::ERR_")


def hang(daemon, link):
    daemon.process.send_signal(signal.SIGSTOP)
    return lambda: daemon.process.send_signal(signal.SIGCONT)


def drop(daemon, link):
    link.drop()
    return link.restore


@in_both_browsers
@pytest.mark.parametrize("fail", [hang, drop])
def test_silence_is_noticed_within_5_s_and_the_picture_comes_back(page, daemon, fail):
    with Link(daemon.port) as link:
        page.sign_in(daemon, "#/cameras/yard", url=link.url)
        page.wait(f"{PICTURE} && $('.badge.good')")
        # The page's own timers measure it, so that a busy machine slows both alike.
        mend = fail(daemon, link)
        try:
            page.run("setTimeout(() => window.shown = document.body.innerText, 5000)")
            shown = page.wait("window.shown")
            assert "does not answer" in shown and "Online" not in shown
            assert float(page.value("getComputedStyle($('.stage canvas')).opacity")) < 0.2
        finally:
            mend()
        frozen = page.wait(PICTURE)
        host.wait_until(lambda: page.wait(PICTURE) != frozen, "a new picture")
        page.wait("getComputedStyle($('.stage canvas')).opacity == 1")
        page.wait_text("Online")
        page.wait("!document.body.innerText.includes('does not answer')")
        page.leave()
    page.allow_errors("net::ERR_|503")


def test_no_view_holds_a_connection_open(page, daemon):
    """Six held connections would leave none for a browser's other windows."""
    page.sign_in(daemon, "#/cameras/yard")
    page.wait(f"{PICTURE} && $('.event')")
    assert metric(daemon, "http_streams") == 0


def test_a_camera_view_follows_its_file_and_offers_no_empty_relearning(page, daemon):
    away = f"rtsp://127.0.0.1:{host.free_port()}/stream"
    daemon.write_camera("shed", away)
    daemon.request("POST", "reload")
    page.sign_in(daemon, "#/cameras/shed")
    page.wait("$('.stage .cover').innerText == 'Offline.'")
    assert "Relearn" not in page.text()
    with Link(daemon.port) as link:
        page.sign_in(daemon, "#/cameras/shed", url=link.url)
        link.cut_at = b"GET /api"
        page.wait("$('.stage .cover').innerText.includes('does not answer')")
        page.open("#/")
        page.find("[name=name]").send_keys("y")
        assert "No cameras yet" not in page.text()
        page.open("#/cameras/shed/edit")
        page.wait("$('main .notice')?.innerText.includes('does not answer')")
        assert "None yet" not in page.text()
        page.open("#/cameras/shed")
        link.cut_at = None
        page.wait("$('.stage .cover').innerText == 'Offline.'")
        page.leave()

    record_url = {"url": clips.quiet(), "record_url": away}
    daemon.write_camera("shed", clips.quiet())
    page.sign_in(daemon, "#/?name=shed")
    page.wait("$('.tile .badge')?.textContent == 'Online'")
    daemon.write_camera("shed", {**record_url, "sensitivity": "high"})
    page.wait("$('.tile .badge').textContent == 'Settings refused'")
    page.wait_text("Its file has a mistake")
    page.open("#/cameras/shed")
    page.wait_text("Relearn")
    daemon.camera_file("shed").unlink()
    page.wait("$('.heading .badge')?.textContent == 'No such camera'")
    assert "Online" not in page.text() and "Relearn" not in page.text()
    page.allow_errors("net::ERR_|404|503")


def test_a_failed_record_url_is_shown(page, daemon, start_rtsp_server):
    server = start_rtsp_server({"small": clips.quiet()})
    away = f"rtsp://127.0.0.1:{host.free_port()}/large"
    daemon.write_camera("porch", {"url": server.url("small"), "record_url": away})
    daemon.request("POST", "reload")
    page.sign_in(daemon, "#/?name=porch")
    page.wait("$('.tile .badge')?.textContent == 'No record stream'")
    page.open("#/cameras/porch")
    page.wait_text("Clips come from url, because record_url fails")
    page.leave()
    daemon.camera_file("porch").unlink()
    daemon.request("POST", "reload")


def swaying():
    """A dark bush that swings about the middle of the picture."""
    leaves = np.random.RandomState(1).randint(20, 90, (10, 10, 1), "u1").repeat(5, 0).repeat(5, 1)
    for index, frame in enumerate(clips.walking((320, 240), 10, 2, 0, 0)):
        left = 135 + round(5 * np.sin(index * np.pi / 5))
        frame[95:145, left : left + 50] = leaves
        yield frame


def test_why_there_was_no_alarm(page, daemon):
    daemon.write_camera("lawn", clips.encoded(swaying))
    daemon.request("POST", "reload")
    daemon.wait_frames("lawn")
    host.wait_until(lambda: daemon.get("cameras/lawn/rejected").json()["rejected"], "a candidate")
    # Larger ones would replace it.
    daemon.write_camera("lawn", {"url": clips.encoded(swaying), "enabled": "off"})
    daemon.wait_state("lawn", "disabled")
    page.sign_in(daemon, "#/cameras/lawn", role="viewer")
    page.click("[href$=why]")

    def chosen_box():
        """The camera's last candidates may be stored only after the page has listed the others."""
        page.click(".candidates button")
        page.wait_text("No video was kept of that instant")
        boxes = [each["box"] for each in daemon.get("cameras/lawn/rejected").json()["rejected"]]
        box = page.wait("$('.stage:not(.dark) rect.region')?.getBBox()")
        return pytest.approx([box[key] for key in ("x", "y", "width", "height")]) in boxes and box

    box = host.wait_until(chosen_box, "the box of a stored candidate")
    assert abs(box["x"] - 0.5) < 0.15 and "No events." in page.text()
    page.allow_errors("recorded.jpg.*404")
    page.leave()
    daemon.camera_file("lawn").unlink()
    daemon.request("POST", "reload")


def test_a_bad_link_keeps_the_sign_in_and_signing_out_reaches_every_tab(page, daemon):
    page.driver.get(daemon.url)
    page.click("[type=checkbox]")
    page.find("[name=token]").send_keys(daemon.token(), Keys.ENTER)
    page.find("nav a")
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window()
    try:
        page.driver.get(f"{daemon.url}/#token=not-the-right-token")
        page.wait_text("signed in as before")
        page.driver.refresh()
        page.click("[aria-label='Sign out']")
    finally:
        page.driver.close()
        page.driver.switch_to.window(first)
    page.find("[name=token]")
    page.driver.refresh()
    page.find("[name=token]")
    page.allow_errors("401")


def test_the_wall_filters_by_tag(page, daemon):
    page.sign_in(daemon, "#/?name=tag:docks")
    assert page.wait("$('.tile') && $$('.tile').map((tile) => tile.dataset.camera)") == ["yard"]
    assert page.value("$$('#tags option').map((option) => option.value)") == ["tag:docks"]
    page.find("[name=name]").send_keys("ide")
    page.wait_text("No camera has the tag “dockside”")


def test_a_shard_says_that_it_lacks_some_of_the_chosen_cameras(page, start_daemon):
    dock = {"url": clips.quiet(), "enabled": "off", "tags": "docks"}
    shard = start_daemon({f"dock{i}": {**dock, "shard": i} for i in (0, 1)}, running=False)
    shard.start("--shard", "0/2")
    page.sign_in(shard, "#/review?camera=tag:docks")
    page.wait_text("This leaves out 1 chosen camera on shard 1.")
    page.leave()


def test_a_large_wall_polls_only_what_is_in_view_and_markup_stays_text(page, tmp_path):
    with StandIn(tmp_path, extra_cameras=300) as server:
        page.sign_in(server, role="viewer")  # the stand-in has no incidents to open on
        page.wait("$$('.tile').length == 303")
        in_view = page.wait(IN_VIEW)
        assert len(in_view) < 30
        page.wait(f"{POLLED}.length >= {len(in_view)}")
        assert page.wait(POLLED) == in_view

        page.run("scrollTo(0, 2000)")
        page.value("document.elementFromPoint(200, 400).closest('.tile').click()")
        page.find(".stage")
        page.driver.back()
        page.wait("$$('.tile').length == 303 && scrollY == 2000")
        page.run("document.body.classList.add('stale')")
        assert 0 < page.value("$('.outage').getBoundingClientRect().bottom") < 200
        page.run("document.body.classList.remove('stale')")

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
