"""Drawing a privacy area on the web page."""

from rig import garden
from selenium.webdriver.common.keys import Keys


def test_a_drawn_area_is_saved_and_black(start_daemon, page):
    daemon = start_daemon({"gate": {"url": garden.clip(), "clips": "off"}})
    daemon.wait_frames("gate")
    assert garden.shows(daemon.get("cameras/gate/snapshot.jpg").image())
    page.sign_in(daemon, "#/cameras/gate/edit")
    page.wait("$('.stage img, .stage canvas')")
    page.click("[name=privacy]")
    for corner in [(0.5, 0.02), (0.98, 0.02), (0.98, 0.45), (0.5, 0.45)]:
        page.touch_picture(corner)
    page.find("[name=name]").send_keys("garden", Keys.ENTER)
    page.wait_text("Saved garden")
    page.allow_errors("503")  # while the camera reconnects
    assert "[privacy garden]" in daemon.camera_file("gate").read_text()
    daemon.wait_frames("gate")
    assert garden.is_black(daemon.get("cameras/gate/snapshot.jpg").image())
