"""Webhooks: signed, in order, and none lost."""

import hmac
import json
import threading
import time

from rig import api, evidence, host, tls

SECRET = "secretmark " + "k" * 80  # longer than a block of SHA-256


def taken(receiver):
    return [json.loads(body) for status, _, body in receiver.requests if status == 204]


def wait_problem(daemon, words):
    host.wait_until(lambda: words in daemon.get("status").body.decode(), daemon.log)
    assert b"secretmark" not in daemon.get("status").body + daemon.get("/metrics").body


def test_outages_and_restarts_lose_none(start_receiver, start_daemon):
    receiver, elsewhere = start_receiver(), start_receiver()
    settings = {
        "webhook": {"url": receiver.url, "secret": SECRET},
        "daemon": {"log_level": "debug"},
    }
    proxy = f"http://127.0.0.1:{elsewhere.server_port}"
    environment = {"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}
    daemon = start_daemon({"gate": evidence.busy_camera()}, settings, env=environment)
    host.wait_until(lambda: taken(receiver), "a request")

    receiver.status, receiver.location = 307, elsewhere.url
    wait_problem(daemon, "answered 307")
    receiver.status = 500
    wait_problem(daemon, "answered 500")
    daemon.kill()
    receiver.status = None
    daemon.start()
    host.wait_until(lambda: receiver.requests[-1][0] is None, "a request that hangs")
    assert daemon.stop() < 10  # the request's own timeout is 15 s

    receiver.status = 204
    daemon.camera_file("gate").unlink()
    daemon.start()
    expected = {(event["id"], phase) for event in daemon.events() for phase in ("start", "end")}
    host.wait_until(
        lambda: {(m["id"], m["phase"]) for m in taken(receiver)} == expected, "them all"
    )
    first_arrivals = list(dict.fromkeys(message["sequence"] for message in taken(receiver)))
    assert first_arrivals == list(range(1, len(expected) + 1))

    for _, headers, body in receiver.requests:
        signed = f"{headers['X-Vigil-Timestamp']}.".encode() + body
        digest = hmac.new(SECRET.encode(), signed, "sha256").hexdigest()
        assert headers["X-Vigil-Signature"] == f"sha256={digest}"
        assert abs(int(headers["X-Vigil-Timestamp"]) - time.time()) < 600
        assert int(headers["X-Vigil-Sequence"]) == json.loads(body)["sequence"]
        assert headers["Content-Type"] == "application/json"
    assert elsewhere.requests == []
    daemon.stop()
    assert "secretmark" not in daemon.log()
    assert b"secretmark" not in b"".join(
        file.read_bytes() for file in daemon.storage.glob("vigil.db*")
    )


def offered(receiver):
    return [json.loads(body)["sequence"] for _, _, body in receiver.requests]


def wait_taken(receiver, last):
    """The sequence numbers up to `last`, as they were taken."""
    host.wait_until(lambda: any(m["sequence"] > last for m in taken(receiver)), "more messages")
    return [m["sequence"] for m in taken(receiver) if m["sequence"] <= last]


def given_up(daemon):
    return api.metric(daemon, 'queue_dropped_total{queue="webhook"}')


def test_only_what_is_refused_for_good_is_given_up(start_receiver, start_daemon):
    receiver = start_receiver()
    always = {2: 400, 4: 404, 5: 422}
    at_first = {1: [403], 7: [429, 408]}
    receiver.status = lambda n: always.get(n) or (at_first.get(n) or [204]).pop()
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"webhook": {"url": receiver.url}})
    assert wait_taken(receiver, 8) == [1, 3, 6, 7, 8]
    assert given_up(daemon) == 3
    assert daemon.log().count("gave up") == 3
    assert "gave up message 4, as the receiver answers 404" in daemon.log()
    assert "webhook" not in str(daemon.get("status").json()["problems"])


def test_a_receiver_that_refuses_all_is_offered_all_and_loses_none(start_receiver, start_daemon):
    receiver = start_receiver()
    receiver.status = 401
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"webhook": {"url": receiver.url}})
    host.wait_until(lambda: set(offered(receiver)) >= set(range(1, 7)), "later messages")
    wait_problem(daemon, "answered 401")
    assert len(receiver.requests) < 5 * max(offered(receiver)) + 20

    # Put right just before a retry of the oldest: otherwise one message might overtake it.
    def mend(sequence):
        receiver.status = 204 if sequence == 1 else mend
        return 204 if sequence == 1 else 401

    receiver.status = mend
    assert wait_taken(receiver, 6) == [1, 2, 3, 4, 5, 6]
    assert given_up(daemon) == 0


def test_https_is_verified_and_a_new_hook_gets_only_new_events(
    start_receiver, start_daemon, tmp_path
):
    certificate = tls.make_certificate(tmp_path)
    receiver = start_receiver(certificate)
    daemon = start_daemon({"gate": evidence.busy_camera()})
    daemon.wait_event()
    daemon.write_settings({"webhook": {"url": receiver.url}})
    daemon.reload()
    wait_problem(daemon, "certificate")
    assert receiver.requests == []
    daemon.write_settings({"webhook": {"url": receiver.url, "ca_file": certificate.path}})
    daemon.reload()
    assert host.wait_until(lambda: taken(receiver), "a request")[0]["sequence"] > 1


def test_a_message_that_always_gets_a_server_error_holds_up_no_other(start_receiver, start_daemon):
    receiver = start_receiver()
    receiver.status = lambda sequence: 500 if sequence == 2 else 204
    daemon = start_daemon({"gate": evidence.busy_camera()}, {"webhook": {"url": receiver.url}})
    assert wait_taken(receiver, 6) == [1, 3, 4, 5, 6]
    assert given_up(daemon) == 1
    assert "gave up message 2, as the receiver answers 500" in daemon.log()


def test_a_slow_receiver_shows_its_lag_and_delays_no_other(start_receiver, start_daemon):
    slow, broken, quick = start_receiver(), start_receiver(), start_receiver()
    relieved = threading.Event()
    slow.status = lambda _: 204 if relieved.wait(5) else 202
    broken.status = 503
    receivers = {"slow": slow, "broken": broken, "quick": quick}
    settings = {f"webhook {name}": {"url": each.url} for name, each in receivers.items()}
    daemon = start_daemon({"gate": evidence.busy_camera()}, settings)

    wait_problem(daemon, "webhook slow: messages are")
    status = daemon.get("status").json()
    targets = {target["name"]: target for target in status["targets"]}
    assert status["status"] == "degraded"
    for name in ("webhook slow", "webhook broken"):
        assert targets[name]["lag"] > 10 and targets[name]["waiting"] and not targets[name]["ok"]
        assert api.metric(daemon, f'target_lag_seconds{{target="{name}"}}') > 10
    assert len(taken(quick)) > len(slow.requests)

    # An outage long enough for later messages to be offered costs none.
    host.wait_until(lambda: len(set(offered(broken))) > 1, "a later message")
    relieved.set()
    broken.status = 204
    assert sorted(wait_taken(broken, 10)) == list(range(1, 11))
    host.wait_until(lambda: daemon.get("status").json()["status"] == "ok", "the lag to pass")
    assert [target["dropped"] for target in daemon.get("status").json()["targets"]] == [0, 0, 0]


def test_a_target_that_was_removed_comes_back_without_a_backlog(start_receiver, start_daemon):
    receiver = start_receiver()
    settings = {"webhook barn": {"url": receiver.url}}
    daemon = start_daemon({"gate": evidence.busy_camera()}, settings)
    host.wait_until(lambda: taken(receiver), "a request")
    daemon.stop()
    daemon.write_settings({})
    daemon.start()
    missed = daemon.wait_event(after_id=daemon.events()[0]["id"])
    daemon.stop()
    receiver.requests.clear()
    daemon.write_settings(settings)
    daemon.start()
    assert host.wait_until(lambda: taken(receiver), "a request")[0]["id"] > missed["id"]
