"""Every route of /openapi.json, with every role and with a token that is limited to one tag."""

from itertools import islice

import pytest
from rig import clips, host
from rig.api import bearer, messages, refusal

ROLES = [None, "media", "viewer", "operator", "admin"]
CAMERA = "/api/v1/cameras/{camera}"
RULE_KINDS = ("zones", "lines", "ignores", "privacy")
MEDIA = "snapshot.jpg stream.mjpg background.jpg mask.png flow.png flow.flo disparity.png"

# The least role that each route takes, and what it does for a limited token: nothing special
# (open), refuse it (site), cover only its cameras (chosen), or hide the other cameras (camera) and
# what belongs to them (record).
RULES = {
    "GET /": (None, "open"),
    "GET /static/{file}": (None, "open"),
    "GET /healthz": (None, "open"),
    "GET /metrics": ("viewer", "chosen"),
    "GET /api/v1/status": ("viewer", "chosen"),
    "GET /api/v1/mode": ("viewer", "open"),
    "PUT /api/v1/mode": ("operator", "site"),
    "GET /api/v1/session": ("viewer", "open"),
    "GET /api/v1/openapi.json": ("viewer", "open"),
    "POST /api/v1/reload": ("admin", "site"),
    "GET /api/v1/audit": ("admin", "chosen"),
    "GET /api/v1/cameras": ("viewer", "chosen"),
    f"GET {CAMERA}": ("viewer", "camera"),
    **{f"GET {CAMERA}/{leaf}": ("media", "camera") for leaf in [*MEDIA.split(), "heatmap.png"]},
    **{f"GET {CAMERA}/{leaf}": ("viewer", "camera") for leaf in ("tracks", "frame", "counts")},
    f"POST {CAMERA}/segment": ("admin", "camera"),
    f"POST {CAMERA}/reset": ("operator", "camera"),
    f"GET {CAMERA}/rules": ("viewer", "camera"),
    **{f"GET {CAMERA}/{kind}/{{rule}}": ("viewer", "camera") for kind in RULE_KINDS},
    **{f"PUT {CAMERA}/{kind}/{{rule}}": ("admin", "camera") for kind in RULE_KINDS},
    **{f"DELETE {CAMERA}/{kind}/{{rule}}": ("admin", "camera") for kind in RULE_KINDS},
    **{f"GET {CAMERA}/{leaf}": ("viewer", "camera") for leaf in ("rejected", "suggestions")},
    f"GET {CAMERA}/recorded.jpg": ("media", "camera"),
    f"POST {CAMERA}/preview": ("admin", "camera"),
    f"GET {CAMERA}/export.json": ("operator", "camera"),
    f"GET {CAMERA}/export.mp4": ("operator", "camera"),
    f"POST {CAMERA}/export.mp4": ("operator", "camera"),
    "GET /api/v1/counts": ("viewer", "chosen"),
    "GET /api/v1/incidents": ("viewer", "chosen"),
    "PUT /api/v1/incidents": ("operator", "chosen"),
    "GET /api/v1/incidents/summary": ("viewer", "chosen"),
    "GET /api/v1/incidents/{id}": ("viewer", "record"),
    "PUT /api/v1/incidents/{id}": ("operator", "record"),
    "DELETE /api/v1/incidents/{id}": ("admin", "record"),
    "GET /api/v1/incidents/{id}/snapshot.jpg": ("media", "record"),
    "GET /api/v1/incidents/{id}/clip.mp4": ("media", "record"),
    "GET /api/v1/events/summary": ("viewer", "chosen"),
    "GET /api/v1/events": ("viewer", "chosen"),
    "GET /api/v1/events/stream": ("media", "chosen"),
    "GET /api/v1/events/{id}": ("viewer", "record"),
    "GET /api/v1/events/{id}/snapshot.jpg": ("media", "record"),
    "GET /api/v1/events/{id}/clip.mp4": ("media", "record"),
}
NO_ID = 10**9


def routes(*scopes):
    return [route for route, (_, scope) in RULES.items() if scope in scopes]


@pytest.fixture(scope="module")
def daemon(module_start_daemon):
    """Two cameras with a history that no longer changes, and trouble with all the rest."""
    walker = {
        "url": clips.walker(size=(160, 120), before_s=1, walk_s=2.5, after_s=0.5),
        "line gate": {"points": "0.5,0 0.5,1"},
    }
    cameras = {"dock": walker | {"tags": "docks"}, "vault": walker}
    running = module_start_daemon(
        cameras | {"vault-dead": f"rtsp://127.0.0.1:{host.free_port()}/none"},
        {"webhook vault": {"url": f"http://127.0.0.1:{host.free_port()}/"}},
    )
    for name, camera in cameras.items():
        running.wait_event(camera=name, type="line")
        running.write_camera(name, camera | {"enabled": "off"})
    running.camera_file("vault-broken").write_text("[camera]\nurl\n")
    running.camera_file("vault misnamed").write_text("[camera]\n")
    running.request("POST", "reload")
    host.wait_until(
        lambda: all(event["end_time"] for event in running.events(camera="dock,vault")), "the ends"
    )
    return running


@pytest.fixture(scope="module")
def tokens(daemon):
    """By role and by whether it is limited."""
    made = {}
    for limited in (False, True):
        for role in ROLES[2:]:
            limit = ["--cameras", "tag:docks"] * limited
            made[role, limited] = daemon.add_token(f"{role}-{limited}", role, *limit)
        session = daemon.get("session", **bearer(made["admin", limited])).json()
        made["media", limited] = session["media_token"]
    return made


def ask(daemon, route, token, query="", camera="dock", id=NO_ID):
    """The status and the body, which for a stream is left unread."""
    method, template = route.split()
    path = template.format(camera=camera, rule="probe", id=id, file="index.html") + query
    with daemon.send(method, path, **(bearer(token) if token else {"role": None})) as reply:
        endless = reply.status == 200 and "stream" in template
        return reply.status, b"" if endless else reply.read()


def test_every_route_has_a_rule(daemon):
    stated = {
        f"{method.upper()} {path}": (operation["x-role"], operation["x-scope"])
        for path, methods in daemon.get("openapi.json").json()["paths"].items()
        for method, operation in methods.items()
    }
    assert stated == RULES


@pytest.mark.parametrize("limited", [False, True])
@pytest.mark.parametrize("role", ROLES)
def test_each_role_gets_its_routes_and_no_others(daemon, tokens, role, limited):
    for route, (least, scope) in RULES.items():
        status, body = ask(daemon, route, role and tokens[role, limited])
        if ROLES.index(role) < ROLES.index(least):
            assert status == (403 if role else 401), route
        elif limited and scope == "site":
            assert status == 403, route
        else:
            assert status not in (401, 403, 500), (route, body)
        assert not limited or b"vault" not in body, route


@pytest.mark.parametrize("role", ROLES[1:])
def test_what_is_hidden_answers_like_what_does_not_exist(daemon, tokens, role):
    token = tokens[role, True]
    for route in routes("camera"):
        for query in ("", "?width=0", "?since=never"):
            status, body = ask(daemon, route, token, query, camera="vault")
            missing = ask(daemon, route, token, query, camera="empty")
            assert status >= 400, route
            assert (status, body.replace(b"vault", b"empty")) == missing, route
    for route in routes("record"):
        collection = route.split("/")[3]
        hidden, own = (
            daemon.get(f"{collection}?camera={name}&type=line").json()[collection][0]["id"]
            for name in ("vault", "dock")
        )
        assert ask(daemon, route, token, id=hidden) == ask(daemon, route, token), route
        if route.startswith("GET") and ROLES.index(role) >= ROLES.index(RULES[route][0]):
            assert ask(daemon, route, token, id=own)[0] == 200, route


def test_lists_and_totals_cover_only_the_tokens_cameras(daemon, tokens):
    limited, whole = tokens["admin", True], tokens["admin", False]
    now = int(daemon.get("status").json()["time"])
    paths = daemon.get("openapi.json").json()["paths"]
    for route in routes("chosen"):
        method, path = route.split()
        takes = {each["$ref"].split("/")[-1] for each in paths[path][method.lower()]["parameters"]}
        if "camera" not in takes or "stream" in path:
            continue
        period = f"?since={now - 3600}&until={now + 1}" if "since" in takes else "?"
        for query in [period] + [f"{period}&format=csv"] * ("format" in takes):
            own, nothing, everything = (
                ask(daemon, route, whole, f"{query}&camera={choice}")
                for choice in ("dock", "empty", "")
            )
            assert own[0] == 200 and len({own, nothing, everything}) == 3, route
            for choice in ("", "*", "dock,vault", "tag:*"):
                assert ask(daemon, route, limited, f"{query}&camera={choice}") == own, route
            assert ask(daemon, route, limited, f"{query}&camera=vault") == nothing, route


def test_marking_many_passes_over_what_is_hidden(daemon, tokens):
    operator = bearer(tokens["operator", True])
    own, hidden = (
        daemon.get(f"incidents?camera={name}").json()["incidents"][0]["id"]
        for name in ("dock", "vault")
    )
    for other in (hidden, NO_ID):
        change = {"incidents": [own, other], "verdict": "real", "locked": True}
        assert daemon.request("PUT", "incidents", change, **operator).json() == {"changed": 1}
    assert daemon.get(f"incidents/{hidden}").json()["verdict"] is None
    assert {
        (each["user"], each["action"], each["subject"]) for each in daemon.audit(action="incident")
    } == {("operator-True", f"incident.{action}", f"incident {own}") for action in ("mark", "lock")}


def test_status_and_metrics_tell_nothing_of_the_others(daemon, tokens):
    limited = bearer(tokens["viewer", True])
    assert len(daemon.get("status").json()["problems"]) >= 3
    status = daemon.get("status", **limited).json()
    assert (status["status"], status["problems"]) == ("ok", [])
    assert {key: count for key, count in status["cameras"].items() if count} == {
        "total": 1,
        "disabled": 1,
    }
    assert {key for key, value in status.items() if value is not None} == {
        *("version", "status", "problems", "time", "uptime", "mode"),
        *("backend", "backend_fallback", "cameras"),
    }
    lines = daemon.get("/metrics", **limited).body.decode().splitlines()
    others = [line for line in lines if line[0] != "#" and 'camera="dock"' not in line]
    assert [line.replace("{", " ").split()[0] for line in others[:2]] == [
        "vigil_info",
        "vigil_uptime_seconds",
    ]
    assert others[2:] == ["vigil_degraded 0", "vigil_backend_fallback 0", "vigil_cameras 1"]


def test_a_stream_has_only_the_tokens_cameras(daemon, tokens):
    last = daemon.events(camera="dock")[0]["id"]
    assert any(event["id"] < last for event in daemon.events(camera="vault*"))
    count = len(daemon.events(camera="dock"))
    for role, choice in [("media", ""), ("viewer", "*")]:
        path = f"events/stream?last_event_id=0&camera={choice}"
        with daemon.send("GET", path, **bearer(tokens[role, True])) as stream:
            told = (message["data"] for message in messages(stream) if "data" in message)
            assert {event["camera"] for event in islice(told, 2 * count)} == {"dock"}
    refusal(daemon.request("GET", f"status?token={tokens['operator', True]}", role=None), 401)
