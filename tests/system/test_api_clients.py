"""Careless clients and sick cameras, against the server with its limits turned down."""

import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import islice

import pytest
from rig import host
from rig.api import StandIn, cpu_s, messages, metric, pictures, refusal

CONNECTIONS, STREAMS = 24, 4


@pytest.fixture
def server(tmp_path):
    with StandIn(tmp_path) as stand_in:
        yield stand_in


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), host.PATIENCE_S)


def head(server, line, *headers):
    token = f"Authorization: Bearer {server.token()}"
    return "\r\n".join([f"{line} HTTP/1.1", "Host: test", token, *headers, "", ""]).encode()


def test_a_taken_port_fails_and_port_zero_reports_the_real_one(server):
    command = [host.BUILD / "driver_api_server", server.storage]
    second = subprocess.run([*command, str(server.port), "0"], capture_output=True, text=True)
    assert second.returncode == 1
    assert f"127.0.0.1:{server.port}: Address already in use" in second.stdout

    with subprocess.Popen([*command, "0", "0"], stdout=subprocess.PIPE, text=True) as third:
        listening = host.is_listening(int(third.stdout.readline().rsplit(":", 1)[1]))
        third.terminate()
    assert listening


def test_the_stand_in_answers_on_every_route(server):
    bodies = {
        "mode": {"mode": "night"},
        "incidents": {"incidents": [1], "verdict": "real"},
        "segment": {"object": [[0.5, 0.5]]},
        "preview": {"kind": "line", "points": [[0, 0], [1, 1]]},
    }
    for template, methods in server.get("openapi.json").json()["paths"].items():
        path = template.format(camera="frozen", rule="door", id=1, file="index.html")
        for method in methods:
            body = None if method == "get" else bodies.get(path.rpartition("/")[2], {})
            query = "?time=1" * path.endswith("recorded.jpg")
            with server.send(method.upper(), path + query, body) as reply:
                assert reply.status < 500, (method, path, reply.read())
    assert "list_incidents" in refusal(server.request("GET", "incidents"), 404)


def test_nan_and_bad_utf8_spoil_no_reply(server):
    odd = server.cameras()["odd"]
    assert odd["fps"] == 0
    assert odd["config_error"].endswith("café ???? ?")
    assert b'"box":[0.1,0.0,0.0,' in server.get("cameras/odd/tracks").body
    assert server.get("cameras/odd/snapshot.jpg?overlay=all").image().shape == (181, 321, 3)
    assert "'?'" in refusal(server.request("GET", "cameras?%FF=1"), 400)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("cameras/frozen%2Ftracks", 404, "no such camera"),
        ("cameras/..%2F..%2Fadmin.token/tracks", 404, "no such camera"),
        ("cameras/frozen%00x/tracks", 400, "control character"),
        ("cameras/frozen/zones/a%5D%20b", 400, "rule's name"),
        ("/static/..%2Fopenapi.json", 404, "no such file"),
        ("cameras?t=" + "1" * 3000, 414, "2048"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_escapes_do_not_change_a_path(server, path, status, cause):
    assert cause in refusal(server.request("GET", path), status)


def test_each_variant_of_a_frame_is_encoded_once(server):
    names = ["snapshot.jpg", "snapshot.jpg?width=4000", "snapshot.jpg?width=64", "tracks"] * 10
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda name: server.get(f"cameras/frozen/{name}"), names))
    assert len({reply.body for reply in replies}) == 3
    assert metric(server, "http_renderings_total") == 3


def test_a_stuck_camera_starves_neither_tracks_nor_other_pictures(server):
    def ask(widths):
        for width in widths:
            request = head(server, f"GET /api/v1/cameras/stuck/snapshot.jpg?width={width}")
            clients.enter_context(connect(server)).sendall(request)
        host.wait_until(
            lambda: metric(server, 'queue_length{queue="stuck"}') == widths.stop - 20, "requests"
        )

    with ExitStack() as clients:
        ask(range(20, 24))
        # A request gives up its place after its reply; the next on its connection comes later.
        other = clients.enter_context(closing(server.connect()))
        for path in ("/api/v1/cameras/cam000/snapshot.jpg", "/healthz"):
            other.request("GET", path, headers={"Authorization": f"Bearer {server.token()}"})
            reply = other.getresponse()
            assert (reply.status, bool(reply.read())) == (200, True)
        ask(range(24, 20 + CONNECTIONS // 2))
        assert "limit of 12" in refusal(server.request("GET", "cameras/stuck/mask.png"), 503)
        server.get("cameras/stuck/tracks")


def test_a_trickling_client_is_cut_off(server):
    with connect(server) as client, pytest.raises(OSError):
        client.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        for _ in range(round(host.PATIENCE_S * 5)):
            client.sendall(b"a")
            time.sleep(0.2)


def test_a_crowd_of_silent_clients_gives_way(server):
    with ExitStack() as crowd, server.send("GET", "events/stream") as stream:
        clients = [crowd.enter_context(connect(server)) for _ in range(4 * CONNECTIONS)]
        assert metric(server, "http_connections") <= CONNECTIONS
        assert clients[0].recv(1) == b""
        assert len(list(islice(messages(stream), 3))) == 3


def test_streams_are_capped_beat_without_spinning_and_free_their_place(server):
    with ExitStack() as streams:
        opened = [
            streams.enter_context(server.send("GET", "events/stream")) for _ in range(STREAMS)
        ]
        assert "4 streams" in refusal(server.request("GET", "cameras/cam000/stream.mjpg"), 503)
        before_s = cpu_s(server)
        assert list(islice(messages(opened[0]), 1, 4)) == [{"": "heartbeat"}] * 3
        assert cpu_s(server) - before_s < 0.3
    host.wait_until(lambda: metric(server, "http_streams") == 0, "the streams to end")


def test_a_stream_that_is_not_read_ends_and_holds_up_no_other(server):
    with connect(server) as stalled:
        stalled.sendall(head(server, "GET /api/v1/cameras/cam000/stream.mjpg"))
        assert stalled.recv(12) == b"HTTP/1.1 200"
        with server.send("GET", "cameras/cam000/stream.mjpg") as stream:
            frames = [int(part.headers["X-Frame"]) for part in islice(pictures(stream), 20)]
        assert frames == sorted(set(frames))
        host.wait_until(lambda: metric(server, "http_streams") == 0, "the stalled stream to end")


def test_it_stops_with_clients_in_every_state(server):
    with (
        server.send("GET", "events/stream") as events,
        server.send("GET", "cameras/frozen/stream.mjpg?fps=0.1") as video,
        connect(server) as unfinished,
        connect(server),
    ):
        unfinished.sendall(head(server, "PUT /api/v1/cameras/odd/zones/a", "Content-Length: 9"))
        next(messages(events)), next(pictures(video))
        server.stop()
        with suppress(ConnectionResetError):
            assert unfinished.recv(1) == b""


def test_a_large_body_is_refused_however_it_comes(server):
    path = "/api/v1/cameras/odd/segment"
    with connect(server) as client:
        client.sendall(head(server, f"POST {path}", "Content-Length: 99999999999"))
        assert client.recv(12) == b"HTTP/1.1 413"
    assert "1048576" in refusal(server.request("POST", path, b" " * 8_000_000), 413)

    chunked = server.connect()
    chunked.request(
        "POST", path, [b" " * 600_000] * 2, {"Authorization": f"Bearer {server.token()}"}
    )
    assert chunked.getresponse().status == 413
    chunked.close()
    assert "depth" in refusal(server.request("POST", path, b"[" * 100_000), 400)


def test_a_connection_serves_many_requests_and_refusals(server):
    connection = server.connect()
    connection.connect()
    first_socket = connection.sock
    for method, path, status in [("GET", "/metrics", 401), ("HEAD", "/healthz", 200)] * 2:
        connection.request(method, path)
        reply = connection.getresponse()
        reply.read()
        assert (reply.status, connection.sock) == (status, first_socket)
    connection.close()
