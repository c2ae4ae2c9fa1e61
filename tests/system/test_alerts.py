"""Alerts for people, against a real ntfy, mail server and broker: pictures, visits and arming."""

import json
import re

import cv2
import numpy as np
import pytest
from rig import api, clips, evidence, host, models, tls

PAGE = "https://vigil.example/cameras"
HTTP = {"http": {"public_url": PAGE + "/"}}


def shows_marked_walker(jpeg):
    """Whether it has the dark red figure, and a box in one of the overlay's bright colours."""
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    _, green, red = picture.astype(int).transpose(2, 0, 1)
    figure = (red > green + 30) & (green < 90)
    return figure.sum() > 300 and (picture.max(axis=2) > 215).sum() > 100


class Phone:
    def __init__(self, request):
        self.server = request.getfixturevalue("start_ntfy")()
        self.section = {"webhook phone": self.server.settings}

    def alerts(self):
        """The title, the text with the link, and a function that gives the picture."""
        return [
            (m["title"], f"{m['message']} {m['click']}", lambda m=m: self.server.picture(m))
            for m in self.server.messages()
        ]


class Mailbox:
    def __init__(self, request):
        self.server = request.getfixturevalue("start_mail_server")()
        self.section = {"email me": self.server.settings}

    def alerts(self):
        return [
            (mail.message["Subject"], mail.text, lambda mail=mail: mail.pictures[0])
            for mail in self.server.mails
        ]


@pytest.fixture(params=[Phone, Mailbox])
def person(request):
    return request.param(request)


def event_id(alert):
    return int(re.search(rf"{PAGE}/#/events/(\d+)\s*$", alert[1])[1])


def wait_visit(daemon):
    """Waits for a walker who comes after now to go, and returns the whole picture's event."""
    newest = max((event["id"] for event in daemon.events()), default=0)

    def ended():
        events = daemon.events(after_id=newest, type="motion")
        return next((e for e in events if e["end_time"] and not e["rule"]), None)

    return host.wait_until(ended, "a visit")


def test_one_picture_per_visit_in_its_mode_across_an_outage_and_a_kill(
    person, start_daemon, start_broker, start_receiver
):
    broker, always = start_broker(), start_receiver()
    others = {
        "mqtt": {"url": broker.url, "armed": "always"},
        "webhook": {"url": always.url, "armed": "always"},
    }
    daemon = start_daemon({"gate": evidence.busy_camera()}, {**HTTP, **person.section, **others})
    assert daemon.get("mode").json() == {"mode": "away"}

    # The walker raises five events: motion, the same in a zone, and three crossings.
    first, second = wait_visit(daemon), wait_visit(daemon)
    alerts = host.wait_until(lambda: person.alerts()[1:] and person.alerts(), "two alerts")
    assert [event_id(alert) for alert in alerts[:2]] == [first["id"], second["id"]]
    assert alerts[0][0].endswith("Motion at gate")
    assert shows_marked_walker(alerts[0][2]())
    assert not any(daemon.token(role) in alerts[0][1] for role in ("admin", "viewer"))

    person.server.stop()
    held_back = wait_visit(daemon)
    daemon.set_mode("disarmed")
    disarmed_from = daemon.events()[0]["id"] + 1
    daemon.kill()
    daemon.start()
    assert daemon.get("mode").json() == {"mode": "disarmed"}
    assert api.metric(daemon, 'mode{mode="disarmed"}') == 1
    unheard = wait_visit(daemon)
    disarmed = range(disarmed_from, daemon.events()[0]["id"] + 1)
    daemon.set_mode("night")
    last = wait_visit(daemon)
    daemon.set_mode("disarmed")
    name = next(iter(person.section))
    host.wait_until(
        lambda: api.metric(daemon, f'target_lag_seconds{{target="{name}"}}') > 10, "lag"
    )
    person.server.start()

    host.wait_until(lambda: last["id"] in map(event_id, person.alerts()), "the last alert")
    alerts = {event_id(alert): alert for alert in person.alerts()}
    assert unheard["id"] in disarmed and not set(disarmed) & set(alerts)
    title, text, picture = alerts[held_back["id"]]
    assert title == "Late: Motion at gate" and re.search(r"This message is \d+ (s|min) late", text)
    assert shows_marked_walker(picture())

    # A broker and a webhook that are always armed hear of everything, with its mode.
    for heard in (broker.events(), [json.loads(body) for _, _, body in always.requests]):
        modes = {message["id"]: message["mode"] for message in heard}
        assert [modes[e["id"]] for e in (first, unheard, last)] == ["away", "disarmed", "night"]
        assert all(message["mode"] == modes[message["id"]] for message in heard)
    visits = [event["id"] for event in daemon.events(type="motion") if not event["rule"]]
    assert {id for id in visits if id <= last["id"] and modes[id] != "disarmed"} <= set(alerts)


def test_the_manual_leads_to_a_picture_in_ten_lines(start_ntfy, start_daemon):
    ntfy = start_ntfy()
    manual = (host.ROOT / "docs/alerts.md").read_text()
    lines = re.search(r"```ini\n(.*?)```", manual, re.S)[1]
    assert len(lines.splitlines()) <= 10
    daemon = start_daemon({"cam1": evidence.busy_camera()})
    with daemon.config.open("a") as config:
        config.write(lines.replace("https://ntfy.sh/YOUR_TOPIC", ntfy.settings["url"]))

    result = daemon.check("--notify")
    assert result.returncode == 0
    assert "webhook phone: sent; the receiver answered 200" in result.stdout
    wait_visit(daemon)
    found = host.wait_until(lambda: ntfy.messages()[1:] and ntfy.messages(), "two messages")
    pictures = {message["title"]: ntfy.picture(message) for message in found}
    assert pictures.pop("Test from vigil").startswith(b"\xff\xd8")
    assert shows_marked_walker(pictures.popitem()[1])


def test_an_ntfy_that_takes_no_pictures_still_gets_the_alarm(start_ntfy, start_daemon):
    ntfy = start_ntfy(attachments=False)
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"webhook phone": ntfy.settings})
    message = host.wait_until(ntfy.messages, "a message")[0]
    assert message["title"].endswith("Motion at gate") and "attachment" not in message
    host.wait_until(lambda: b"attachment-cache-dir" in daemon.get("status").body, "the problem")
    result = daemon.check("--notify")
    assert result.returncode == 1 and "only without their picture" in result.stderr


def test_mail_takes_tls_and_a_login_and_says_what_is_wrong(
    start_mail_server, start_daemon, tmp_path
):
    certificate = tls.make_certificate(tmp_path)
    secure, plain = (
        start_mail_server(certificate=certificate, password="marked"),
        start_mail_server(),
    )
    login = {"username": "vigil", "password": "marked"}
    good = {**secure.settings, **login, "ca_file": certificate.path}
    daemon = start_daemon(running=False)

    def check(settings):
        daemon.write_settings({"email": settings})
        result = daemon.check("--notify")
        assert "marked" not in result.stdout + result.stderr
        return result.returncode, result.stderr

    for settings, words in [
        ({**secure.settings, **login}, "certificate"),
        ({**good, "password": "marked2"}, "refuses the login"),
        ({**plain.settings, "starttls": "on"}, "offers no STARTTLS"),
    ]:
        status, complaint = check(settings)
        assert status == 1 and words in complaint
    plain.answer = "554 No"
    assert check(plain.settings) == (1, "email: the receiver answered 554\n")
    assert secure.mails == plain.mails == []

    assert check({**good, "to": "ann@example.org; Bo Li <bo@example.org>"}) == (0, "")
    (mail,) = secure.mails
    assert mail.recipients == ["ann@example.org", "bo@example.org"]
    assert [to.addr_spec for to in mail.message["To"].addresses] == mail.recipients
    assert mail.message["Date"].datetime and mail.message["Message-ID"] and len(mail.pictures) == 1
    assert check({**good, "picture": "off"}) == (0, "")
    assert secure.mails[1].pictures == []


def test_filters_choose_for_each_target_and_a_cooldown_outlasts_a_restart(
    start_receiver, start_daemon
):
    filters = {
        "everything": {},
        "lines": {"types": "line", "rules": "x5, x7", "send": "starts"},
        "yard": {"cameras": "yard*"},
        "home": {"armed": "home"},
        "calm": {"cooldown": "1h"},
        "people": {"classes": "person", "types": "motion"},
    }
    receivers = {name: start_receiver() for name in filters}
    settings = {
        f"webhook {name}": {"url": receivers[name].url, **filters[name]} for name in filters
    }
    daemon = start_daemon({"gate": evidence.busy_camera()}, settings)
    assert "no camera in cameras.d matches 'yard*'" in daemon.log()
    wait_visit(daemon)
    daemon.stop()
    daemon.start()
    last = wait_visit(daemon)

    def heard(name, *fields):
        messages = [json.loads(body) for _, _, body in receivers[name].requests]
        return list(dict.fromkeys(tuple(m[field] for field in fields) for m in messages))

    def caught_up():
        return not any(target["waiting"] for target in daemon.get("status").json()["targets"])

    host.wait_until(caught_up, "every target")
    assert (last["id"], "end") in heard("everything", "id", "phase")
    assert sorted(heard("lines", "rule", "phase")) == [("x5", "start"), ("x7", "start")]
    assert heard("yard") == heard("home") == []
    assert [message[1:] for message in heard("calm", "id", "type", "phase")] == [
        ("motion", "start"),
        ("line", "start"),
        ("line", "end"),
        ("motion", "end"),
    ]
    # There is no classifier, so it is told anyway.
    assert {(last["id"], "start"), (last["id"], "end")} <= set(heard("people", "id", "phase"))


def cat_then_person():
    for channels in ((2, 1, 0), (0, 1, 2)):
        for frame in clips.walking((320, 240), 10, 1, 2.5, 0):
            yield np.ascontiguousarray(frame[..., channels])


@models.needs_runtime
def test_a_target_for_people_hears_of_no_cat_until_a_person_joins_it(
    start_mail_server, start_daemon, tmp_path
):
    server = start_mail_server()
    settings = {
        "classifier": {"model": models.detector(tmp_path / "m.onnx")},
        "email": {**server.settings, "classes": "person"},
    }
    cameras = {"shed": models.clip_of("animal"), "gate": clips.encoded(cat_then_person)}
    daemon = start_daemon(cameras, {**HTTP, **settings})
    host.wait_until(lambda: daemon.events(camera="shed", **{"class": "animal"}), "the cat")
    (mail,) = host.wait_until(lambda: server.mails, "a mail")
    assert mail.message["Subject"].endswith("Person and animal at gate")
    assert daemon.get(f"events/{event_id(('', mail.text))}").json()["end_time"] is None
    daemon.stop()
    assert len(server.mails) == 1


def test_only_the_admin_sets_the_mode_and_only_to_a_real_one(start_daemon):
    daemon = start_daemon()
    assert daemon.request("PUT", "mode", {"mode": "home"}, role="viewer").status == 403
    assert "disarmed, home, away or night" in api.refusal(
        daemon.request("PUT", "mode", {"mode": "off"}), 400
    )
    for body in ({}, {"mode": None}, {"mode": 1}, {"mode": "home", "until": 5}, b"home"):
        api.refusal(daemon.request("PUT", "mode", body), 400)
    assert daemon.get("mode", role="viewer").json() == {"mode": "away"}
    daemon.set_mode("home")
    assert daemon.get("status").json()["mode"] == "home"
