"""When upgrades may run."""

from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError


def window_at(schedule: str, duration: timedelta, time_zone: str, now: datetime) -> tuple[datetime, datetime]:
    """The start and end, in UTC, of the window that is open now, or else of the next."""
    if duration <= timedelta(0):
        raise ValueError("A window's duration must be above zero.")
    # Counted backwards from just after this second, so that a window which opens in it is found.
    local = now.astimezone(_zone(time_zone)).replace(microsecond=1)
    for opening in chain(islice(_openings(schedule, local, reverse=True), 1), _openings(schedule, local)):
        # In UTC, so that a window keeps its length when the clocks change.
        start = opening.astimezone(UTC)
        if start + duration > now:
            return start, start + duration
    raise ValueError(f"The schedule {schedule!r} never comes round.")


def _openings(schedule: str, start: datetime, reverse: bool = False) -> CronSim:
    try:
        if len(schedule.split()) != 5:
            raise CronSimError("Wrong number of fields")
        return CronSim(schedule, start, reverse=reverse)
    except CronSimError as error:
        raise ValueError(
            f"{error} in the schedule {schedule!r}. Give minute, hour, day of month, month and day of week, "
            "as in '0 2 * * SAT'."
        ) from None


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. Give a name such as Europe/Berlin or UTC.") from None
