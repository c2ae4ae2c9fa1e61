"""Saves every view of the web page, wide and narrow, light and dark, for a person to look over.

usage: /usr/bin/python3 tests/screenshots.py FOLDER [VIEW...]

FOLDER/page.jpg is the picture for docs/.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from rig import clips, courtyard, day, host
from rig.browser import Browser
from rig.daemon import Daemon

SIZES = [(1440, 900), (390, 844), (320, 640)]


def capture(page: Browser, stem: Path) -> None:
    if sys.argv[2:] and stem.name not in sys.argv[2:]:
        return
    for width, height in SIZES:
        page.resize(width, height)
        time.sleep(1.2)
        if width < 600:
            page.resize(width, min(page.value("document.documentElement.scrollHeight"), 1500))
            time.sleep(0.5)
        for theme in ("dark", "light"):
            page.run("document.documentElement.dataset.theme = arguments[0]", theme)
            page.driver.save_screenshot(f"{stem}-{width}-{theme}.png")
    page.resize(*SIZES[0])


def add_cameras(daemon: Daemon) -> None:
    for name, title in [("front", "Front of the house"), ("side", "Side gate")]:
        camera = {
            "url": clips.encoded(courtyard.courtyard, fps=courtyard.FPS),
            "name": title,
            "tags": "outside",
            "event_hold": "1s",
            "zone drive": {"points": " ".join(f"{x},{y}" for x, y in courtyard.DRIVE)},
            "line pavement": {"points": "0.25,0.55 0.2,0.85"},
            "ignore tree": {"points": "0.75,0 0.93,0 0.93,0.28 0.75,0.28"},
        }
        daemon.write_camera(name, camera)
    pair = clips.encoded(courtyard.stereo_pair, fps=courtyard.FPS)
    daemon.write_camera("pair", {"url": pair, "stereo": "side_by_side"})
    daemon.write_camera("garage", f"rtsp://127.0.0.1:{host.free_port()}/stream")
    daemon.write_camera("spare", {"url": clips.quiet(), "enabled": "off"})
    daemon.reload()


def tour(page: Browser, daemon: Daemon, folder: Path) -> None:
    page.driver.get(daemon.url)
    capture(page, folder / "sign-in")
    page.sign_in(daemon)
    capture(page, folder / "no-cameras")

    add_cameras(daemon)
    event = daemon.wait_event(ended=True, camera="front", rule="pavement")
    earlier = daemon.get("incidents?camera=spare&order=oldest").json()["incidents"]
    for index, incident in enumerate(earlier[:-5]):
        verdict = "false" if index % 6 else "real"
        daemon.request("PUT", f"incidents/{incident['id']}", {"verdict": verdict})
    review = f"/review?incident={event['incident']}"
    for name, address in [
        ("wall", "/"),
        ("offline", "/cameras/garage"),
        ("heat", "/cameras/front?picture=heat"),
        ("flow", "/cameras/front?picture=flow"),
        ("depth", "/cameras/pair?picture=depth"),
        ("layers", "/cameras/front?layers=objects,mask,points,rejected"),
        ("camera", "/cameras/front"),
        ("events", f"/events?camera=front&since={int(time.time()) - 99}&region=0.4,0.5,0.3,0.35"),
        ("event", f"/events/{event['id']}"),
        ("review", review),
        ("reviewed", "/review?camera=spare&type=loiter"),
        ("why", "/cameras/front/why"),
        ("suggestions", "/cameras/spare/suggestions"),
        ("audit", "/audit"),
        ("shapes", "/cameras/front/edit"),
    ]:
        page.go(address)
        capture(page, folder / name)
    page.find(".rule").click()
    page.find("summary").click()
    capture(page, folder / "editor")
    page.find("[name=cancel]").click()
    page.find(".rule.line").click()
    page.find("[name=left_to_right_name]").send_keys("out")
    capture(page, folder / "line")
    page.find("[name=cancel]").click()
    page.find("[name=ignore]").click()
    page.find("[value=add]").click()
    page.touch_picture((0.2, 0.5))
    capture(page, folder / "selection")
    page.find("[name=cancel]").click()
    page.go("/cameras/front/export")
    page.find("[name=prepare]").click()
    capture(page, folder / "export")

    daemon.camera_file("garage").unlink()
    daemon.reload()
    page.go(review)
    page.wait("!$('.alerts .notice') && $('.lane a') && $('.playing rect.object')")
    page.press("m")
    time.sleep(1.2)
    picture = cv2.imdecode(np.frombuffer(page.driver.get_screenshot_as_png(), "u1"), 1)
    cv2.imwrite(str(folder / "page.jpg"), picture, [cv2.IMWRITE_JPEG_QUALITY, 80])

    page.go("/")
    page.wait("$('.tile canvas')?.width")
    daemon.stop()
    capture(page, folder / "outage")


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        daemon, page = Daemon(Path(home)), Browser()
        try:
            ages = np.random.RandomState(1).choice(np.arange(300, 80000, 60), 40, replace=False)
            day.write_walks(daemon, {"spare": [time.time() - int(age) for age in ages]}, "spare")
            daemon.start()
            tour(page, daemon, folder)
            print(*page.console_errors(), sep="\n")
        finally:
            page.driver.quit()
            daemon.stop()


if __name__ == "__main__":
    main()
