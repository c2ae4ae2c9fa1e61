#!/usr/bin/python3
"""Seconds from an event's start until its alert, with the picture, is at ntfy and a mail server."""

import json
import re
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from rig import clips, host
from rig.daemon import Daemon
from rig.mail import MailServer
from rig.ntfy import Ntfy

VISITS = 8


def report(name: str, daemon: Daemon, arrivals: list[tuple[float, str]]) -> None:
    delays = [
        when - daemon.get(re.search(r"events/\d+", text)[0]).json()["start_time"]
        for when, text in arrivals
    ]
    print(f"{name}: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s")


def main() -> None:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        ntfy, mail = Ntfy(folder), MailServer()
        settings = {"webhook": ntfy.settings, "email": mail.settings}
        settings["http"] = {"public_url": "https://vigil.example"}
        daemon = Daemon(folder, {"gate": {"url": clips.walker(), "event_hold": "1s"}}, settings)
        for server in (ntfy, mail, daemon):
            cleanup.callback(server.stop)
            server.start()
        arrivals = []
        for line in cleanup.enter_context(ntfy.open("/alarms/json")):
            if (message := json.loads(line))["event"] == "message":
                assert message["attachment"]["type"] == "image/jpeg"
                arrivals.append((time.time(), message["click"]))
            if len(arrivals) == VISITS:
                break
        host.wait_until(lambda: len(mail.mails) >= VISITS, "the mails")
        assert all(each.pictures for each in mail.mails)
        report("ntfy", daemon, arrivals)
        report("mail", daemon, [(each.time, each.text) for each in mail.mails])


if __name__ == "__main__":
    main()
