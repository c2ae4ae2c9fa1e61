"""/counts and CSV, on a stored history, against Python's own time zones."""

import csv
import io
import random
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import datetime, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

import pytest
from rig import clips
from rig.api import bearer, refusal

NAMES = {"a": "=cmd|' /C calc'!A0", "b": 'Tür, "alt";=1+1', "c": "@home"}
KINDS = [
    ("motion", None, None),
    ("motion", "-yard", None),
    ("line", "gate", "left_to_right"),
    ("line", "gate", "right_to_left"),
]
CLASSES = {0: "", 4: "person", 12: "person vehicle"}
BERLIN = ZoneInfo("Europe/Berlin")
SINCE, UNTIL = (datetime(2025, 10, day, tzinfo=BERLIN).timestamp() for day in (24, 28))
PERIOD = "time_zone=Europe/Berlin&since=2025-10-24&until=2025-10-28"


@pytest.fixture(scope="module")
def events():
    """Camera, type, rule, direction, classes and start. Some lie on the edges of buckets."""
    dice = random.Random(1)
    starts = [round(dice.uniform(SINCE, UNTIL - 2), 3) for _ in range(2400)]
    starts += [SINCE - 5, *range(int(SINCE), int(UNTIL), 3600), UNTIL + 5]
    return [
        (dice.choice([*NAMES, "gone"]), *dice.choice(KINDS), dice.choice([*CLASSES]), start)
        for start in sorted(starts)
    ]


@pytest.fixture(scope="module")
def daemon(module_start_daemon, events):
    camera = {"url": clips.quiet(), "enabled": "off", "tags": "docks"}
    running = module_start_daemon({name: camera | {"name": text} for name, text in NAMES.items()})
    running.stop()
    with closing(sqlite3.connect(running.storage / "vigil.db")) as database, database:
        database.executemany(
            "INSERT INTO events(camera, type, rule, direction, classes, start_time, end_time, open,"
            " written) VALUES(?, ?, ?, ?, ?, ?6, ?6 + 1, 0, (SELECT clock FROM state))",
            events,
        )
        database.execute(
            "INSERT INTO spans SELECT CAST(start_time / 3600 AS INTEGER), min(id), max(id)"
            " FROM events GROUP BY 1"
        )
    running.start(env={"TZ": "Asia/Kathmandu"})
    return running


def sheet(daemon, path):
    reply = daemon.get(f"{path}&format=csv")
    assert reply.headers["Content-Type"] == "text/csv; charset=utf-8"
    assert reply.body.startswith(b"\xef\xbb\xbf") and reply.body.endswith(b"\r\n")
    return list(csv.DictReader(io.StringIO(reply.body.decode("utf-8-sig"), newline="")))


def test_counts_equal_the_events_in_each_bucket(daemon, events):
    def hour(start):
        return datetime.fromtimestamp(start // 3600 * 3600, BERLIN).isoformat()

    expected = Counter(
        (hour(start), camera, rule or "", kind, direction or "", CLASSES[classes])
        for camera, kind, rule, direction, classes, start in events[1:-1]
    )
    columns = ("start", "camera", "rule", "type", "direction", "class")
    rows = sheet(daemon, f"counts?{PERIOD}")
    assert len(rows) == len(expected)
    assert {
        tuple(row[key].removeprefix("'") for key in columns): int(row["count"]) for row in rows
    } == expected

    reply = daemon.get(f"counts?{PERIOD}").json()
    assert len(reply["times"]) == 4 * 24 + 1 and reply["total"] == len(events) - 2
    assert expected == {
        (
            hour(start),
            row["camera"],
            row["rule"] or "",
            row["type"],
            row["direction"] or "",
            " ".join(row["classes"]),
        ): count
        for row in reply["rows"]
        for start, count in zip(reply["times"], row["counts"], strict=True)
        if count
    }


@pytest.mark.parametrize(
    "choice",
    [
        "",
        "camera=tag:docks&type=line",
        "camera=gone,a&class=vehicle&order=oldest",
        "rule=-yard",
        "camera=a,b," + ",".join(f"x{i}" for i in range(40)),  # so many are read in another way
    ],
)
def test_the_events_csv_is_the_whole_search_and_has_the_same_totals(daemon, choice):
    query = f"{PERIOD}&{choice}"
    listed, cursor = [], ""
    while (page := daemon.get(f"events?{query}&limit=1000{cursor}").json())["events"]:
        listed += page["events"]
        cursor = f"&{'after' if 'oldest' in choice else 'before'}_id={listed[-1]['id']}"
    rows = sheet(daemon, f"events?{query}")
    assert len(rows) > 300
    assert [
        (int(row["id"]), datetime.fromisoformat(row["start"]).timestamp(), row["seconds"])
        for row in rows
    ] == [(event["id"], event["start_time"], "1.000") for event in listed]
    days = sheet(daemon, f"counts?{query.removesuffix('&order=oldest')}&step=1d")
    totals = Counter()
    for row in days:
        totals[row["start"][:10]] += int(row["count"])
    assert totals == Counter(row["start"][:10] for row in rows)
    assert sheet(daemon, f"events?{query}&limit=7") == rows[:7]


def test_text_stays_text(daemon):
    for route in ("counts", "events"):
        rows = sheet(daemon, f"{route}?{PERIOD}&rule=-yard")
        assert {(row["camera"], row["name"], row["rule"]) for row in rows} == {
            ("a", "'=cmd|' /C calc'!A0", "'-yard"),
            ("b", 'Tür, "alt";\'=1+1', "'-yard"),
            ("c", "'@home", "'-yard"),
            ("gone", "gone", "'-yard"),
        }
    with daemon.send("GET", "events?camera=nobody&format=csv") as reply:
        assert reply.chunked, "or a file that was cut short would look whole"
        assert reply.read().count(b"\n") == 1


@pytest.mark.parametrize(
    "zone",
    [
        "Europe/Berlin",
        "Europe/Dublin",  # its winter time is the exception
        "America/Santiago",  # skips midnight
        "America/Havana",  # has midnight twice
        "Australia/Lord_Howe",  # moves by half an hour
        "Asia/Kathmandu",
        "UTC",
    ],
)
def test_buckets_begin_where_the_clock_does(daemon, zone):
    since = datetime(2025, 1, 1, tzinfo=ZoneInfo(zone)).timestamp()
    clock = [
        datetime.fromtimestamp(since + 1800 * step, ZoneInfo(zone)) for step in range(365 * 48)
    ]
    for step, bucket_of in {
        "1h": lambda at: (at.date(), at.hour, at.fold if "Howe" not in zone else 0),
        "6h": lambda at: (at.date(), at.hour // 6),
        "1d": lambda at: at.date(),
        "1w": lambda at: at.date() - timedelta(at.weekday()),
        "1month": lambda at: at.month,
    }.items():
        query = f"camera=none&time_zone={zone}&since=2025-01-01&until=2026-01-01&step={step}"
        expected = [next(group).timestamp() for _, group in groupby(clock, bucket_of)]
        assert daemon.get(f"counts?{query}").json()["times"] == expected, step


def test_the_period_cuts_its_first_bucket_and_the_zone_is_the_daemons(daemon):
    reply = daemon.get("counts?since=2025-10-24T10:00Z&until=2025-10-24T11:00Z").json()
    assert reply["time_zone"] == "Asia/Kathmandu"
    assert [time - reply["since"] for time in reply["times"]] == [0, 900]
    twice = daemon.get("counts?time_zone=Europe/Berlin&since=2025-10-26T02:30&step=1month").json()
    assert twice["since"] == datetime(2025, 10, 26, 2, 30, tzinfo=BERLIN).timestamp()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *(
            (f"time_zone={name}", "time_zone")
            for name in ("Europe/Nowhere", "UTC-2", "/etc/localtime", "Europe/../UTC", "Europe")
        ),
        ("step=7h", "divides a day"),
        ("step=1min&since=-8d", "10080"),
        ("since=2025-10-24", "with its zone"),
        ("time_zone=UTC&since=2025-02-30", "expected a date"),
        ("format=xlsx", "json or csv"),
    ],
)
def test_refusals(daemon, query, expected):
    assert expected in refusal(daemon.request("GET", f"counts?{query}"), 400)


def test_a_misspelt_tag_does_not_pass_for_a_quiet_week(daemon):
    limited = bearer(daemon.add_token("ann", "viewer", "--cameras", "gone"))
    for route in ("counts?", "counts?format=csv&", "events?format=csv&"):
        reply = daemon.request("GET", f"{route}camera=a,tag:docks,tag:dokcs")
        assert refusal(reply, 404).endswith("tag:dokcs")
        # Nor does a limited token learn which tags the other cameras have.
        reply = daemon.request("GET", f"{route}camera=tag:docks", **limited)
        assert refusal(reply, 404).endswith("tag:docks")
