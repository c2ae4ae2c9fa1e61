"""The manual's templates, and a camera's name as text in every format."""

import base64
import configparser
import email
import email.policy
import json
import re
import shutil
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest
from rig import evidence, host
from rig.faulty_camera import FaultyCamera
from rig.mail import MailServer
from rig.ntfy import Ntfy
from rig.receiver import Receiver

NAME = 'Zoë\'s <b>"gate"</b> & \\n {{id}} %0A =?a?= 東'
TITLE = f"Motion at {NAME}"
LINK = "https://vigil.example/#/events/1"
JPEG = b"\xff\xd8\xff"
MILESTONE = "{urn:milestone-systems}"
OWN = {
    "query": ("application/x-www-form-urlencoded", "name={{camera_name}}&picture={{picture}}\n"),
    "html": ("text/html; charset=utf-8", "<p a='{{camera_name}}' b=\"{{ camera_name }}\"/>"),
    "plain": ("text/plain", "{{camera_name}}|{{rule}}|{{id}}|{{phase}}|{{mode}}"),
}


def examples():
    manual = (host.ROOT / "docs/alerts.md").read_text()
    parser = configparser.ConfigParser()
    parser.read_string(re.search(r"```ini\n(\[webhook slack.*?)```", manual, re.S)[1])
    return {name.split()[1]: dict(parser[name]) for name in parser.sections()}


@pytest.fixture(scope="module")
def servers(module_start_daemon, tmp_path_factory, request):
    """Each has had the first alert of one daemon."""
    targets = examples()
    for name, (kind, _) in OWN.items():
        targets[name] = {"format": "template", "template": name, "content_type": kind}
    found = {name: Receiver() for name in targets}
    settings = {f"webhook {name}": {**targets[name], "url": found[name].url} for name in targets}
    found["mail"] = MailServer()
    found["mail"].start()
    settings["email"] = found["mail"].settings
    if Ntfy.PROGRAM.exists():
        found["ntfy"] = Ntfy(tmp_path_factory.mktemp("ntfy"))
        found["ntfy"].start()
        settings["webhook ntfy"] = found["ntfy"].settings
    for server in found.values():
        request.addfinalizer(server.stop)

    camera = FaultyCamera(evidence.busy_camera()["url"])
    settings["http"] = {"public_url": "https://vigil.example"}
    daemon = module_start_daemon(
        {"gate": {"url": camera.url(), "name": NAME}}, settings, running=False
    )
    shutil.copytree(host.ROOT / "config/examples/templates", daemon.folder, dirs_exist_ok=True)
    for name, (_, text) in OWN.items():
        (daemon.folder / name).write_text(text)
    daemon.start()
    daemon.wait_event()
    host.wait_until(
        lambda: not any(target["waiting"] for target in daemon.get("status").json()["targets"]),
        daemon.log,
    )
    daemon.stop()
    return found


def first(receiver):
    _, headers, body = receiver.requests[0]
    return headers, body


def fresh(title):
    """A loaded machine may be slow enough to make a message late."""
    return title.removeprefix("Late: ")


def test_slack_gets_the_name_only_as_plain_text(servers):
    headers, body = first(servers["slack"])
    message = json.loads(body)
    section, context = message["blocks"]
    assert headers["Content-Type"] == "application/json"
    assert message["text"] == "motion at gate"
    assert section["text"]["type"] == "plain_text"
    assert fresh(section["text"]["text"]).startswith(f"{TITLE}\nMotion at ")
    assert context["elements"] == [{"type": "mrkdwn", "text": f"vigil {LINK}"}]


def test_telegram_gets_a_photo_and_a_caption(servers):
    headers, body = first(servers["telegram"])
    assert headers.get_content_type() == "multipart/form-data"
    source = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body
    parts = email.message_from_bytes(source, policy=email.policy.HTTP).iter_parts()
    fields = {part.get_param("name", header="Content-Disposition"): part for part in parts}
    assert set(fields) == {"photo", "caption"}
    assert fields["photo"].get_filename() == "gate-1.jpg"
    assert fields["photo"].get_payload(decode=True).startswith(JPEG)
    caption = fields["caption"].get_payload(decode=True).decode()
    assert fresh(caption).startswith(TITLE) and caption.endswith(LINK) and len(caption) <= 1024


def test_gotify_gets_its_key_and_a_link(servers):
    headers, body = first(servers["gotify"])
    message = json.loads(body)
    assert headers["X-Gotify-Key"] == "YOUR_TOKEN"
    assert fresh(message["title"]) == TITLE and message["message"].startswith("Motion at ")
    assert message["extras"] == {"client::notification": {"click": {"url": LINK}}}


def test_milestone_gets_an_analytics_event_in_the_order_of_its_schema(servers):
    headers, body = first(servers["milestone"])
    root = ElementTree.fromstring(body)

    def children(element):
        return [child.tag.removeprefix(MILESTONE) for child in element]

    def text(name):
        return root.find(f".//{MILESTONE}{name}").text

    assert (headers["Content-Type"], root.tag) == ("text/xml", f"{MILESTONE}AnalyticsEvent")
    assert children(root) == ["EventHeader", "Description", "Location", "SnapshotList", "Vendor"]
    assert children(root[0]) == ["ID", "Timestamp", "Type", "Message", "CustomTag", "Source"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", text("Timestamp"))
    assert (text("Message"), text("Name"), text("Location")) == ("vigil", "127.0.0.1", NAME)
    assert base64.b64decode(text("Image"), validate=True).startswith(JPEG)


def test_each_content_type_has_its_own_escaping(servers):
    query = parse_qs(first(servers["query"])[1].decode(), strict_parsing=True)
    assert query["name"] == [NAME]
    assert base64.b64decode(query["picture"][0], validate=True).startswith(JPEG)
    assert ElementTree.fromstring(first(servers["html"])[1]).attrib == {"a": NAME, "b": NAME}
    assert first(servers["plain"])[1].decode() == f"{NAME}||1|start|away"


def test_a_subject_is_the_title_in_short_ascii_lines(servers):
    mail = servers["mail"].mails[0]
    assert fresh(mail.message["Subject"]) == TITLE
    assert TITLE in mail.text
    assert mail.source.isascii()
    assert all(len(line) <= 76 for line in mail.source.splitlines() if b"=?UTF-8?" in line)


def test_ntfy_shows_the_title(servers):
    if "ntfy" not in servers:
        pytest.skip("needs the ntfy server")
    message = servers["ntfy"].messages()[0]
    assert (fresh(message["title"]), message["click"]) == (TITLE, LINK)
