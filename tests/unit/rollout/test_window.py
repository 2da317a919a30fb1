from datetime import datetime, timedelta

import pytest

from toolserving.rollout.window import window_at


def utc(text):
    return datetime.fromisoformat(f"2026-{text}Z")


@pytest.mark.parametrize(
    ("schedule", "hours", "now", "start"),
    [
        pytest.param("0 2 * * SAT", 4, "06-10T12:00", "06-13T00:00", id="the next"),
        pytest.param("0 2 * * 6", 4, "06-13T00:00", "06-13T00:00", id="open from its first instant"),
        pytest.param("0 2 * * 6", 4, "06-12T23:59:59.9", "06-13T00:00", id="just before"),
        pytest.param("0 2 * * 6", 4, "06-13T03:59:59", "06-13T00:00", id="still open"),
        pytest.param("0 2 * * 6", 4, "06-13T04:00", "06-20T00:00", id="closed at its end"),
        pytest.param("0 22 * * fri", 48, "06-14T10:00", "06-12T20:00", id="over a weekend"),
        pytest.param("* * * * *", 200, "06-10T12:00:30", "06-10T12:00", id="the last of several that overlap"),
        pytest.param("30 2 * * *", 1, "03-29T00:00", "03-29T01:00", id="a time that the clocks skip"),
        pytest.param("30 2 * * *", 1, "03-29T01:10", "03-29T01:00", id="open after the clocks skipped"),
        pytest.param("30 2 * * *", 1, "10-25T01:10", "10-25T00:30", id="open while an hour repeats"),
        pytest.param("30 2 * * *", 0.5, "10-25T01:10", "10-26T01:30", id="once though its hour repeats"),
    ],
)
def test_the_window_that_is_open_or_else_the_next(schedule, hours, now, start):
    duration = timedelta(hours=hours)
    assert window_at(schedule, duration, "Europe/Berlin", utc(now)) == (utc(start), utc(start) + duration)


@pytest.mark.parametrize(
    ("schedule", "hours", "zone", "message"),
    [
        ("0 25 * * *", 1, "UTC", "Bad hour"),
        ("0 0 2 * * *", 1, "UTC", "number of fields"),
        ("0 0 30 2 *", 1, "UTC", "Bad day-of-month"),
        ("0 0 */20 * 1#2", 1, "UTC", "never comes round"),
        ("0 2 * * *", 0, "UTC", "above zero"),
        *(("0 2 * * *", 1, zone, "not a time zone") for zone in ["Berlin", "Europe", "../x", ""]),
    ],
)
def test_a_bad_window_is_explained(schedule, hours, zone, message):
    with pytest.raises(ValueError, match=message):
        window_at(schedule, timedelta(hours=hours), zone, utc("06-10T12:00"))
