"""Debian's Chromium and Firefox, without a window."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.remote.webelement import WebElement

from rig import host
from rig.daemon import Daemon
from rig.marionette import Marionette

# Chromium without its user interface, which is itself a web page and costs more than ours.
CHROMIUM = "/usr/lib/chromium/chromium-headless-shell"
ARGUMENTS = [
    "--no-sandbox",  # it refuses to run as root otherwise, and loads only our own page
    "--disable-gpu",
    "--hide-scrollbars",
    "--disable-smooth-scrolling",
    # With these, every page load starts a process.
    "--disable-site-isolation-trials",
    "--disable-features=BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

in_both_browsers = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)


class Browser:
    """Chromium."""

    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        for argument in ARGUMENTS:
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.resize(1440, 900)

    def resize(self, width: int, height: int) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": width < 600})

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def go(self, fragment: str) -> None:
        self.run("location.hash = arguments[0]", fragment)

    @contextmanager
    def _leaving_view(self) -> Iterator[None]:
        """Ends once the view that is shown now has gone."""
        self.value("$('main')?.append(Object.assign(document.createElement('i'), {id: 'left'}))")
        yield
        self.wait("!$('#left')")

    def sign_in(self, daemon: Daemon, view: str = "#/", role: str = "admin", url: str = "") -> None:
        with self._leaving_view():
            self.driver.get(f"{url or daemon.url}/#token={daemon.token(role)}")
        self.find("h1")
        self.open(view)

    def open(self, view: str) -> None:
        """go(), and waits until the view before has gone."""
        with self._leaving_view():
            self.go(view if self.value("location.hash") != view else f"{view}?")

    def value(self, expression: str) -> Any:
        """Of a JavaScript expression, in which $ and $$ find elements."""
        return self.run(
            "const $ = (s) => document.querySelector(s), "
            f"$$ = (s) => [...document.querySelectorAll(s)]; return {expression}"
        )

    def _until(self, attempt: Callable[[], Any], what: str) -> Any:
        """The first true result. The page may draw an element anew while a command is under way."""

        def on_current_elements() -> Any:
            with suppress(StaleElementReferenceException):
                return attempt()
            return None

        return host.wait_until(on_current_elements, lambda: f"{what}\n{self.text()}")

    def wait(self, expression: str) -> Any:
        """The first true value()."""
        return self._until(lambda: self.value(expression), expression)

    def find(self, selector: str) -> WebElement:
        return self.wait(f"$({selector!r})")

    def click(self, selector: str) -> None:
        self._until(lambda: self.find(selector).click() or True, selector)

    def count(self, selector: str) -> int:
        return self.value(f"$$({selector!r}).length")

    def text(self) -> str:
        return self.run("return document.body.innerText")

    def wait_text(self, text: str) -> None:
        host.wait_until(lambda: text in self.text(), lambda: f"{text!r} in:\n{self.text()}")

    def press(self, *keys: str) -> None:
        """A command each, so that none outlasts its time limit on a busy machine."""
        for each in keys:
            ActionChains(self.driver, duration=0).send_keys(each).perform()

    def touch_picture(self, start: Sequence[float], end: Sequence[float] | None = None) -> None:
        """A click at a fraction of the picture, or a drag."""
        box = self.wait("$('.stage').style.length && $('.stage').getBoundingClientRect()")
        actions = ActionChains(self.driver, duration=0)
        pointer = actions.w3c_actions.pointer_action

        def move(x: float, y: float) -> None:
            pointer.move_to_location(box["x"] + x * box["width"], box["y"] + y * box["height"])

        move(*start)
        pointer.pointer_down()
        if end:
            move(*end)
        pointer.pointer_up()
        actions.perform()

    def swipe_picture(self, start: Sequence[float], end: Sequence[float]) -> None:
        """A drag with a finger, which rests before it lifts, so that the page does not coast."""
        box = self.value("($('.stage').scrollIntoView(), $('.stage').getBoundingClientRect())")
        now = time.time()
        for phase, places, ago_s in [("Start", [start], 0.3), ("Move", [end], 0.2), ("End", [], 0)]:
            points = [
                {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
                for x, y in places
            ]
            touch = {"type": f"touch{phase}", "touchPoints": points, "timestamp": now - ago_s}
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", touch)

    def download_to(self, folder: Path) -> None:
        downloads = {"behavior": "allow", "downloadPath": str(folder)}
        self.driver.execute_cdp_cmd("Page.setDownloadBehavior", downloads)

    def console_errors(self) -> list[str]:
        """Those since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] in ("SEVERE", "WARNING")]

    def allow_errors(self, pattern: str) -> None:
        """The console may have these so far, and no others."""
        assert [error for error in self.console_errors() if not re.search(pattern, error)] == []

    def leave(self) -> None:
        """As a browser that has never seen the page."""
        if self.driver.current_url.startswith("http"):
            self.run("sessionStorage.clear(); localStorage.clear()")
        self.driver.get("about:blank")


class Firefox(Browser):
    def __init__(self) -> None:
        self.marionette = Marionette()
        try:
            self.driver = webdriver.Remote(self.marionette, options=webdriver.FirefoxOptions())
        except TimeoutError:
            self.marionette.process.kill()
            raise
        self.resize(1440, 900)

    def resize(self, width: int, height: int) -> None:
        self.driver.set_window_rect(width=width, height=height)

    def console_errors(self) -> list[str]:
        """Only those of scripts; Firefox does not log a failed request."""
        return re.findall(r"^JavaScript error: http.*", self.marionette.log.read(), re.MULTILINE)
