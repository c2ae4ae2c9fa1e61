"""Fixtures that start the daemon and cameras, and stop them whatever the test's outcome.

    def test_a_walker_is_seen(start_daemon):
        daemon = start_daemon({"gate": clips.walker()})
        assert daemon.wait_event(type="motion")["camera"] == "gate"

The `module_` fixtures do the same for a fixture that a whole file shares.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import pytest

pytest.register_assert_rewrite("rig")
from rig.broker import Broker  # noqa: E402
from rig.daemon import Camera, Daemon, Sections  # noqa: E402
from rig.ntfy import Ntfy  # noqa: E402
from rig.receiver import Receiver  # noqa: E402
from rig.rtsp_server import RtspServer  # noqa: E402

cv2.setNumThreads(1)


def daemons(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Daemon]]:
    def start(
        cameras: Mapping[str, Camera] | None = None,
        settings: Sections | None = None,
        running: bool = True,
        **launch: Any,
    ) -> Daemon:
        """With running=False it is only configured. At the end it must stop cleanly."""
        daemon = Daemon(tmp_path_factory.mktemp("vigil"), cameras, settings)
        cleanup.callback(daemon.stop)
        if running:
            daemon.start(**launch)
        return daemon

    with ExitStack() as cleanup:
        yield start


def servers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., RtspServer]]:
    def start(clips: Mapping[str, Path], **options: Any) -> RtspServer:
        server = RtspServer(tmp_path_factory.mktemp("rtsp"), clips, **options)
        cleanup.callback(server.kill)
        server.start()
        return server

    with ExitStack() as cleanup:
        yield start


@pytest.fixture
def start_broker(tmp_path: Path, request: pytest.FixtureRequest) -> Callable[..., Broker]:
    def start(extra: str = "") -> Broker:
        broker = Broker(tmp_path, extra)
        request.addfinalizer(broker.stop)
        broker.start()
        return broker

    return start


@pytest.fixture
def start_receiver(request: pytest.FixtureRequest) -> Callable[..., Receiver]:
    def start(certificate: Any = None) -> Receiver:
        receiver = Receiver(certificate)
        request.addfinalizer(receiver.stop)
        return receiver

    return start


@pytest.fixture
def start_mail_server(request: pytest.FixtureRequest) -> Callable[..., Any]:
    from rig.mail import MailServer  # a GPU host has no aiosmtpd

    def start(**options: Any) -> MailServer:
        server = MailServer(**options)
        request.addfinalizer(server.stop)
        server.start()
        return server

    return start


@pytest.fixture
def start_ntfy(tmp_path: Path, request: pytest.FixtureRequest) -> Callable[..., Ntfy]:
    def start(attachments: bool = True) -> Ntfy:
        server = Ntfy(tmp_path, attachments)
        request.addfinalizer(server.stop)
        server.start()
        return server

    if not Ntfy.PROGRAM.exists():
        pytest.skip("needs the ntfy server, which tests/run installs with micromamba")
    return start


@pytest.fixture(scope="session")
def browsers() -> Iterator[Callable[[str], Any]]:
    """Each is started when it is first asked for, and then shared."""
    from rig.browser import Browser, Firefox  # a GPU host has no Selenium

    @cache
    def start(name: str) -> Browser:
        browser = Firefox() if name == "firefox" else Browser()
        cleanup.callback(browser.driver.quit)
        return browser

    with ExitStack() as cleanup:
        yield start


@pytest.fixture
def page(browsers: Callable[[str], Any], request: pytest.FixtureRequest) -> Iterator[Any]:
    """Chromium, unless the test is `in_both_browsers`. An error in its console fails the test."""
    browser = browsers(getattr(request, "param", "chromium"))
    yield browser
    errors = browser.console_errors()
    browser.leave()
    browser.resize(1440, 900)
    browser.console_errors()
    assert errors == []


start_daemon = pytest.fixture(daemons, name="start_daemon")
module_start_daemon = pytest.fixture(daemons, name="module_start_daemon", scope="module")
start_rtsp_server = pytest.fixture(servers, name="start_rtsp_server")
module_start_rtsp_server = pytest.fixture(servers, name="module_start_rtsp_server", scope="module")
