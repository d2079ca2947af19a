import pytest

from project_memory.model.errors import Invalid
from project_memory.model.times import Zone
from project_memory.model.when import parse_time

MADRID = Zone("Europe/Madrid")
FRIDAY_NOON = parse_time("2026-03-27T12:00", MADRID, 0).first


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2026", "2026-01-01T00:00:00+01:00", "2026-12-31T23:59:59.999999+01:00"),
        ("2026-03-29", "2026-03-29T00:00:00+01:00", "2026-03-29T23:59:59.999999+02:00"),
        ("2026-Q1", "2026-01-01T00:00:00+01:00", "2026-03-31T23:59:59.999999+02:00"),
        ("2026-W01", "2025-12-29T00:00:00+01:00", "2026-01-04T23:59:59.999999+01:00"),
        ("2026-03-01 10:00:00.5Z", "2026-03-01T11:00:00.500000+01:00", "2026-03-01T11:00:00.500000+01:00"),
        ("Monday", "2026-03-23T00:00:00+01:00", "2026-03-23T23:59:59.999999+01:00"),
        ("next friday", "2026-04-03T00:00:00+02:00", "2026-04-03T23:59:59.999999+02:00"),
        ("3 days ago", "2026-03-24T00:00:00+01:00", "2026-03-24T23:59:59.999999+01:00"),
        ("in 2 hours", "2026-03-27T14:00:00+01:00", "2026-03-27T14:00:00+01:00"),
        ("last month", "2026-02-01T00:00:00+01:00", "2026-02-28T23:59:59.999999+01:00"),
        ("1st March 2026", "2026-03-01T00:00:00+01:00", "2026-03-01T23:59:59.999999+01:00"),
    ],
)
def test_a_time_covers_what_it_names(text, first, last):
    span = parse_time(text, MADRID, FRIDAY_NOON)
    assert (MADRID.iso(span.first), MADRID.iso(span.last)) == (first, last)


def test_a_deadlines_weekday_is_the_coming_one():
    assert MADRID.day(parse_time("monday", MADRID, FRIDAY_NOON, ahead=True).first) == "2026-03-30"


@pytest.mark.parametrize(
    "text", ["last spring", "2026-02-30", "2026-13", "03/04/2026", "", "0000", "in 999999999 days", "2026-01-01T25:00"]
)
def test_an_unclear_time_is_an_error_and_never_an_empty_answer(memory, text):
    with pytest.raises(Invalid):
        parse_time(text, MADRID, FRIDAY_NOON)
    assert "write 2026-03-31" in memory.refused("list note --as-of", text)


def test_the_zone_comes_from_the_flag_the_variable_or_the_setting(memory):
    memory("record note x --at 2026-01-01T00:00Z")
    memory("config timezone Asia/Tokyo")
    runs = [("--tz -03:00", "UTC"), ("", "Europe/Madrid"), ("", "")]
    shown = [memory.json(f"show note:x {flag}", env={"MEMORY_TZ": zone})["at"] for flag, zone in runs]
    assert shown == ["2025-12-31T21:00:00-03:00", "2026-01-01T01:00:00+01:00", "2026-01-01T09:00:00+09:00"]
    assert "unknown time zone" in memory.refused("brief --tz Mars/Olympus") + memory.refused("config timezone ../x")
