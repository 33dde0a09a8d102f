"""Times: stored in UTC, shown in the user's zone."""

from datetime import UTC, datetime

_FIRST, _LAST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2, 9998))


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime, timespec: str = "seconds") -> str:
    """`2026-11-09T14:03:07Z`, or with `timespec="milliseconds"` as in a block."""
    return moment.astimezone(UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


def stamp_at(seconds: float, timespec: str = "seconds") -> str:
    """The stamp of a file's time, which may lie outside the calendar."""
    return stamp(datetime.fromtimestamp(min(max(seconds, _FIRST), _LAST), UTC), timespec)


def parse(text: str | None) -> datetime | None:
    """Any ISO 8601 spelling, in UTC unless it says otherwise; None for anything else."""
    try:
        moment = datetime.fromisoformat((text or "").strip().upper().replace("/", "-"))
    except ValueError:
        return None
    if not 1 < moment.year < 9999:  # the ends of the range overflow in another zone
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def local(text: str | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """A stored time for a person. One that cannot be read is shown as it is stored."""
    moment = parse(text)
    return moment.astimezone().strftime(pattern) if moment else text or ""


def clock(text: str | None) -> str:
    """Eight columns at most: the time of day for today, otherwise the date."""
    moment = parse(text)
    if moment is None:
        return "?"
    then, today = moment.astimezone(), now().astimezone()
    if then.date() == today.date():
        return f"{then:%H:%M:%S}"
    return f"{then:%d %b}" if abs((today - then).days) < 300 else f"{then:%b %Y}"


def span(seconds: float) -> str:
    """A length of time in its one largest useful unit: `40 s`, `26 h`, `13 d`."""
    seconds = max(0, seconds)
    for unit, length, below in (("s", 1, 60), ("min", 60, 60), ("h", 3600, 48)):
        if seconds < length * below:
            return f"{int(seconds // length)} {unit}"
    return f"{int(seconds // 86400)} d"


def age(text: str | None) -> str:
    moment = parse(text)
    return span((now() - moment).total_seconds()) if moment else "?"
