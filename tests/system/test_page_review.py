"""Reviewing and searching a generated day on the web page."""

import hashlib
import json
import re
import subprocess
import time
from datetime import datetime, timedelta, timezone

import pytest
from rig import day, evidence, host
from rig.browser import in_both_browsers
from rig.link import Link
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

NOW = int(time.time())
DAY = [NOW - 1200 * age for age in range(60, 0, -1)]
LONG_NAME = "Loading dock 7, north side, beside the second weighbridge"
OPEN = "Number(new URLSearchParams(location.hash.split('?')[1]).get('incident'))"
TOTAL = "$('.total').textContent"
# The middle of the red figure in the frame that the player shows, as a share of its width.
WALKER_IN_VIDEO = """((context) => {
    context.drawImage($('video'), 0, 0, 100, 100);
    const {data} = context.getImageData(0, 62, 100, 1);
    const red = [...Array(100).keys()].filter((x) => data[4 * x] > data[4 * x + 1] + 30);
    return (red[0] + red.at(-1) + 1) / 200;
})(new OffscreenCanvas(100, 100).getContext('2d', {willReadFrequently: true}))"""


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    """`gate` and `bush` are switched off and `old` is removed, so their history stays as it is."""
    gate = {**evidence.busy_camera(), "enabled": "off", "name": LONG_NAME, "tags": "docks"}
    bush = {"url": gate["url"], "enabled": "off"}
    running = module_start_daemon({"gate": gate, "bush": bush}, running=False)
    earlier = [NOW - 2 * 86400 + 600 * index for index in range(4)]
    day.write_walks(running, {"gate": DAY, "bush": earlier, "old": [NOW - 900, NOW - 800]}, "bush")
    for file, words in [("operator", ["olga"]), ("limited", ["dora", "--cameras", "tag:docks"])]:
        command = [host.VIGIL, "token", "add", *words, "--role", "operator"]
        token = subprocess.check_output([*command, "--config", running.config], text=True)
        (running.storage / f"{file}.token").write_text(token)
    running.start()
    return running


def listed(daemon, query="camera=gate"):
    return daemon.get(f"incidents?order=oldest&{query}").json()["incidents"]


def wait_verdicts(daemon, expected):
    def verdicts():
        return [incident["verdict"] for incident in listed(daemon)]

    host.wait_until(lambda: verdicts() == expected, lambda: f"{expected}; there are {verdicts()}")


@pytest.fixture
def ids(daemon):
    """Of the day's incidents, all unreviewed."""
    ids = [incident["id"] for incident in listed(daemon)]
    assert len(ids) == 60
    assert daemon.request("PUT", "incidents", {"incidents": ids, "verdict": None}).status == 200
    return ids


@in_both_browsers
def test_a_day_of_60_incidents_takes_one_key_press_each(page, daemon, ids):
    page.driver.get(f"{daemon.url}/#token={daemon.token('operator')}")
    page.wait(f"$('h1')?.textContent == 'Review' && {OPEN} == {ids[0]}")
    page.wait_text("Older incidents are unreviewed too")
    page.click("summary")
    page.click("[name=camera] [value='tag:docks']")
    page.click("summary")
    page.wait(f"{TOTAL} == '60 of 60 incidents to review' && $('video').currentTime > 0")
    assert page.count(".verdict-none a") == 60

    keys = ["r" if index % 7 == 0 else "f" for index in range(60)]
    page.press(*keys)
    page.wait_text("Nothing left to review")
    wait_verdicts(daemon, [{"r": "real", "f": "false"}[key] for key in keys])
    page.wait(f"{TOTAL} == '0 of 60 incidents to review' && $$('.verdict-real a').length == 9")


def test_skipping_undoing_marking_many_and_playing_fast(page, daemon, ids):
    page.sign_in(daemon, "#/review?camera=gate", role="operator")
    page.wait(f"{OPEN} == {ids[0]}")
    page.press(Keys.RIGHT, Keys.RIGHT, Keys.LEFT, "r", "f", "u", "ss")
    page.wait(f"{OPEN} == {ids[2]} && $('video').playbackRate == 4")
    wait_verdicts(daemon, [None, "real"] + [None] * 58)

    page.wait("$$('.incident').length == 59")
    page.click(".incident:nth-child(2) input")
    last = page.find(".incident:nth-child(4) input")
    ActionChains(page.driver, duration=0).key_down(Keys.SHIFT).click(last).key_up(
        Keys.SHIFT
    ).perform()
    page.press("f")
    some = [None, "real"] + ["false"] * 3 + [None] * 55
    wait_verdicts(daemon, some)
    page.wait(f"{OPEN} == {ids[5]} && $('video').playbackRate == 4")

    page.click("[value=all]")
    page.wait("$$('.incident').length == 60")
    page.click("[name=select-all]")
    page.click("[name=all-real]")
    wait_verdicts(daemon, ["real"] * 60)
    page.press("u")
    wait_verdicts(daemon, some)


def test_a_verdict_that_is_not_saved_comes_back(page, daemon, ids):
    with Link(daemon.port) as link:
        page.sign_in(daemon, "#/review?camera=gate", url=link.url)
        page.wait(f"{OPEN} == {ids[0]}")
        link.cut_at = b"PUT /api"
        # A tab asks before it is closed while a verdict is on its way.
        asks = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        assert page.value(f"($('[name=false]').click(), {asks})")
        page.wait_text("Could not save the verdict")
        assert not page.value(asks)
        page.wait("$$('.incident').length == 60")
        page.leave()
    page.allow_errors("net::ERR_")


def test_a_note_a_lock_an_export_a_deletion_and_their_audit(page, daemon, tmp_path):
    incident = listed(daemon, "camera=old")[-1]["id"]
    path = f"incidents/{incident}"
    page.sign_in(daemon, f"#/review?camera=old&incident={incident}", role="operator")
    page.wait_text("5 events")
    page.press("n", "<b>fox</b> for real", Keys.ENTER, "l")
    page.wait_text("Unlock")
    stored = daemon.get(path).json()
    assert (stored["note"], stored["locked"]) == ("<b>fox</b> for real", True)
    assert stored["verdict"] is None
    assert page.count("[name=delete]") == 0 and "Audit" not in page.text()
    assert not page.value("$('[name=mode]').disabled")

    page.open(f"#/review?camera=gate&incident={listed(daemon)[0]['id']}")
    page.download_to(tmp_path)
    page.click("[href*=export]")
    for name in ("prepare", "video", "manifest"):
        page.click(f"[name={name}]")
    host.wait_until(lambda: {f.suffix for f in tmp_path.iterdir()} == {".mp4", ".json"}, "files")
    manifest = json.loads(next(tmp_path.glob("*.json")).read_text())
    video = (tmp_path / manifest["file"]).read_bytes()
    assert hashlib.sha256(video).hexdigest() == manifest["sha256"]
    assert manifest["sha256"] in page.text() and any(evidence.figure_in_clip(video))

    page.sign_in(daemon, f"#/review?camera=old&incident={incident}")
    page.wait("$('[name=delete]')?.disabled && $('[name=note]').value == '<b>fox</b> for real'")
    page.click("[name=lock]")
    page.click("[name=delete]:enabled")
    page.driver.switch_to.alert.accept()
    page.wait(f"{OPEN} != {incident} && $$('.incident').length == 1")
    assert daemon.request("GET", path).status == 404

    page.click("[href='#/audit']")
    page.wait_text("incident.delete")
    page.find("[name=user]").send_keys("olga", Keys.ENTER)
    page.wait("$('.entry') && $$('.entry').every((entry) => entry.innerText.includes('olga'))")
    assert "<b>fox</b>" in page.text() and "camera.export" in page.text()
    assert "none → none" not in page.text()


def test_every_view_reads_the_times_that_the_api_takes(page, daemon):
    for view, name in (("why", "time"), ("export", "since")):
        page.sign_in(daemon, f"#/cameras/gate/{view}?{name}=2020-02-03T04:05:06Z")
        page.wait(f"Date.parse($('[name={name}]').value) === 1580702706000")
        page.open(f"#/cameras/gate/{view}?{name}=noonish")
        page.wait("$('.notice.bad')")
        assert page.value(f"$('[name={name}]').value") == ""
        page.leave()
    assert all("400" in str(error) for error in page.console_errors())


def test_an_export_goes_on_after_a_cut_link(page, daemon, tmp_path):
    period = f"since={DAY[0] - 10}&until={DAY[2] + 10}"
    manifest = daemon.get(f"cameras/gate/export.json?{period}").json()
    with Link(daemon.port) as link:
        page.sign_in(daemon, f"#/cameras/gate/export?{period}", url=link.url)
        page.download_to(tmp_path)
        page.click("[name=prepare]")
        save = page.find("[name=video]")
        link.cut_after = manifest["bytes"] // 2
        save.click()
        page.wait_text("You may leave this page")
        page.open("#/audit")
        host.wait_until((tmp_path / manifest["file"]).exists, "the video")
        page.leave()
    downloads = [
        each for each in link.sent.split(b"\r\n\r\n") if re.match(rb"GET \S+export.mp4", each)
    ]
    assert re.search(rb"Range: bytes=[1-9]\d*-\r", downloads[-1])
    assert not any(daemon.token().encode() in each or b"token=" in each for each in downloads)
    video = (tmp_path / manifest["file"]).read_bytes()
    assert hashlib.sha256(video).hexdigest() == manifest["sha256"]


def test_signing_out_ends_an_exports_pass(page, daemon, tmp_path):
    period = f"since={DAY[0] - 10}&until={DAY[2] + 10}"
    manifest = daemon.get(f"cameras/gate/export.json?{period}").json()
    page.sign_in(daemon, f"#/cameras/gate/export?{period}")
    page.download_to(tmp_path)
    page.click("[name=prepare]")
    page.click("[name=video]")
    host.wait_until((tmp_path / manifest["file"]).exists, "the video")

    def status():
        cookies = page.driver.execute_cdp_cmd("Network.getAllCookies", {})["cookies"]
        headers = {"Cookie": "; ".join(f"{each['name']}={each['value']}" for each in cookies)}
        return daemon.request("GET", manifest["video"], role=None, headers=headers).status

    assert status() == 200
    page.click("[aria-label='Sign out']")
    assert status() == 401


def test_false_alarms_in_one_place_lead_to_an_ignored_area(page, daemon):
    page.sign_in(daemon, "#/review?camera=bush")
    page.wait_text("Nothing left to review")
    page.click(".notice a")
    page.wait("$$('.incident').length == 4")
    page.press("fffr")
    page.click("[href$=suggestions]")
    page.wait_text("would have silenced")
    assert "3 false alarms here" in page.text() and "1 incident marked real" in page.text()
    page.find(".examples rect.object")
    page.click("[name=save]")
    page.wait_text("Saved false-alarms-1")
    points = daemon.get("cameras/bush/ignores/false-alarms-1").json()["points"]
    assert 0.2 < max(x for x, _ in points) < 0.3


def test_a_viewer_opens_on_the_wall_and_marks_nothing(page, daemon, ids):
    page.driver.get(f"{daemon.url}/#token={daemon.token('viewer')}")
    page.find(".tile")
    page.open("#/review?camera=gate")
    page.wait(f"{OPEN} == {ids[0]}")
    page.press("f", "l", Keys.RIGHT)
    page.wait(f"{OPEN} == {ids[1]}")
    assert not {"Undo", "Lock", "Export", "Delete", "Select", "Audit"} & set(page.text().split())
    assert page.count(".incident") == 60


def test_an_operator_of_some_cameras_reviews_those_and_does_not_arm(page, daemon, ids):
    page.sign_in(daemon, "#/review?since=-7d", role="limited")
    page.wait(f"{TOTAL} == '60 of 60 incidents to review' && $('[name=mode]').disabled")
    offered = page.value("$$('[name=camera] option').map((option) => option.value)")
    assert offered == ["", "tag:docks", "gate"] and "dora · Operator" in page.text()
    page.press("r")
    wait_verdicts(daemon, ["real"] + [None] * 59)


@in_both_browsers
@pytest.mark.parametrize(
    ("search", "shape", "place"),
    [
        ("rule=x7", "polygon.line", 0.7),
        ("type=motion&region=0.86,0.6,0.02,0.1", "rect.region", 0.82),
    ],
)
def test_a_hit_opens_where_it_happened(page, daemon, search, shape, place):
    hit = daemon.get(f"events?camera=gate&{search}").json()["events"][0]
    first_frame = daemon.get(f"events/{hit['id']}").json()["clip_spans"][0]["time"]
    page.sign_in(daemon, f"#/events?camera=gate&{search}")
    page.run("addEventListener('seeking', (e) => window.opened ??= e.target.currentTime, true)")
    page.click(".event")
    page.wait(f"$('.playing {shape}') && window.opened > 0 && $('video').ended")
    expected = hit["moment"]["time"] - first_frame - 1.5
    assert page.value("window.opened") == pytest.approx(expected, abs=0.01)
    page.value("$('video').currentTime = window.opened + 1.5")
    middle = "(({x, width}) => x + width / 2)($('rect.object')?.getBBox() ?? {})"
    page.wait(f"!$('video').seeking && Math.abs({middle} - {place}) < 0.07")
    page.wait(f"Math.abs({middle} - {WALKER_IN_VIDEO}) < 0.02")


def test_a_cut_link_is_not_blamed_on_the_format(page, daemon):
    with Link(daemon.port) as link:
        link.cut_at = b"clip.mp4?token"
        page.sign_in(daemon, f"#/events/{daemon.events(camera='gate')[0]['id']}", url=link.url)
        page.wait("$('video').error")
        link.cut_at = b"clip.mp4"
        page.wait_text("The clip could not be fetched")
        assert "H.265" not in page.text() and "1 (#1)" in page.text()
        link.cut_at = None
        page.wait("$('video').currentTime > 0.3")
        page.leave()
    page.allow_errors("net::ERR_")


@in_both_browsers
def test_counts_and_totals_are_those_of_a_period_that_starts_inside_a_bucket(page, daemon):
    # Just after a walk, which any rounding down would take in.
    since = DAY[20] + 5
    written = datetime.fromtimestamp(since, timezone(timedelta(hours=5.75))).isoformat()
    for text, walks in [(since, 39), (written, 39), (f"-{int(time.time()) - DAY[50] + 600}s", 10)]:
        page.sign_in(daemon, f"#/events?camera=gate&since={text}")
        counts = page.wait("$('.key') && $$('.key strong').map((each) => Number(each.textContent))")
        lines = daemon.get(f"cameras/gate/counts?since={DAY[-walks] - 1}").json()["lines"]
        assert sum(counts) == sum(line["total"] for line in lines.values()) == 3 * walks
        assert page.value(TOTAL) == f"{day.EVENTS_A_WALK * walks} events"


def test_a_list_forgets_what_leaves_its_period_and_a_refused_search_shows_no_total(page, daemon):
    page.sign_in(daemon)
    # A walk leaves the period soon after the list is shown; a busy machine needs longer for that.
    for margin_s in (3, 10, 30):
        page.open(f"#/events?camera=gate&since=-{int(time.time()) - DAY[-2] + margin_s}s")
        if (shown := page.wait("$$('.event').length")) == 10:
            break
    assert shown == 10
    page.wait(f"$$('.event').length == 5 && {TOTAL} == '5 events'")
    page.find("[name=region]").send_keys("left", Keys.ENTER)
    page.wait_text("Region: ")
    assert page.value(TOTAL) == "" and page.count(".event") == 0
    page.open(f"#/events?since={NOW}&until={NOW - 5}")
    page.wait_text("From is later than To.")
    page.allow_errors("400")


def test_back_and_the_crumb_return_to_the_same_place(page, daemon):
    page.sign_in(daemon, "#/events?type=line")
    page.wait("$$('.event').length == 24")
    page.click(".search > .stack > .stack > .button")
    page.wait("$$('.event').length == 48")
    for back in (page.driver.back, lambda: page.click(".crumb")):
        top = page.value("($('.event:nth-child(40)').scrollIntoView(), scrollY)")
        page.value("$('.event:nth-child(40)').click()")
        page.wait_text("Details")
        back()
        page.wait(f"$$('.event').length == 48 && $('.lane a') && scrollY == {top}")
        assert top > 1000 and page.value("$('[name=type]').value") == "line"


def test_a_removed_camera_is_searched_by_region_and_a_finger_scrolls(page, daemon):
    page.sign_in(daemon, "#/events")
    option = page.find("[name=camera] [value=old]")
    assert option.text == "old (removed)"
    option.click()
    page.wait("$('.stage:not(.dark)') && $('.stage canvas').width > 100 && $('.event')")
    page.touch_picture((0.6, 0.05), (0.9, 0.2))
    page.wait_text("No events.")

    page.resize(390, 600)
    page.open("#/events?camera=old")
    page.find(".event")
    top = page.value("($('.stage').scrollIntoView(), scrollY)")
    page.swipe_picture((0.5, 0.8), (0.6, 0.1))
    page.wait(f"scrollY > {top}")
    assert page.value("$('[name=region]').value") == ""
    page.value("$('[name=draw]').scrollIntoView()")  # from under the bar
    page.click("[name=draw]")
    page.swipe_picture((0.5, 0.8), (0.6, 0.1))
    page.wait("$('[name=region]').value")


# An element whose text does not fit, unless it scrolls, and whatever sticks out of the window.
CUT_OFF = """$$('header *, main *').filter((each) => each instanceof HTMLElement
    && each.checkVisibility() && !each.closest('.stage, select') && each.textContent
    && (each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
        || (each.clientWidth && each.scrollWidth > each.clientWidth + 1))
).map((each) => each.className || each.tagName)"""


@pytest.mark.parametrize("width", [320, 1280])
def test_no_text_is_cut_off(page, daemon, ids, width):
    page.resize(width, 800)
    page.sign_in(daemon)
    for view, ready in [
        ("#/", ".tile"),
        ("#/review", ".moments .chip"),
        (f"#/events?camera=gate&since={DAY[-3]}&until={NOW}", ".key"),
        ("#/cameras/gate", ".event"),
        ("#/audit", ".entry"),
    ]:
        page.open(view)
        page.find(ready)
        assert page.value(CUT_OFF) == [], view
        times = "$$('[type=datetime-local]').map((input) => input.offsetWidth).filter(Boolean)"
        assert all(each >= 240 for each in page.value(times))
