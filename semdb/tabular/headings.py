"""What headings usually mean, and finding a column by its name."""

import re
from collections import Counter
from collections.abc import Iterable

from semdb.errors import SemdbError, did_you_mean, listed, quoted


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


# Likeliest first. Those with colons are from the XES standard.
CASES = _names("case, case id, case:concept:name, case key, trace, trace id, session, session id")
EVENTS = _names("activity, activity name, concept:name, event, event name, action, activity id")
TIMES = _names(
    "timestamp, time:timestamp, time stamp, datetime, date time, start time, start timestamp, time, date, ts, epoch, t"
)
SORTING = _names("sorting, sort, sort order, sequence, sequence number, seq, position, event index, event number, step")
COUNTERS = ("", "#", "index", "row", "step", "no", "nr")
ENDS = [("source", "target"), ("from", "to"), ("src", "dst"), ("subject", "object"), ("head", "tail")]
WEIGHTS = _names("weight, coefficient, coeff, value, count")
OPERATORS = _names("operator, op, predicate, relation, relationship")
# Parts of a date, each with its highest value. The first six can make a time.
CALENDAR = {"year": 9999, "month": 12, "day": 31, "hour": 24, "minute": 59, "second": 60}
CALENDAR |= {"week": 53, "quarter": 4, "weekday": 7, "day of week": 7, "dow": 7, "day of year": 366, "doy": 366}

# Words within a heading.
_TIME = re.compile(r"time|date|stamp|clock|\b(?:day|month|when|at|hh|yy|yyyy|hora|heure|fecha)\b|datum|zeit|tijd")
_DATE = re.compile(r"\b(?:date|datetime|fecha)\b|stamp\b|datum\b")
_NOT_WHEN = re.compile(
    r"\b(?:duration|elapsed|took|spent|length|wait|waiting|processing|response|handling|latency|lap|runtime|uptime"
    r"|dauer|version|release|build|range|due|deadline|birth|expiry|planned)\b"
)
_ID = re.compile(r"\b(?:id|ids|uuid|ean|serial|zip|zipcode|postcode|code|no|nr)$|^(?:id|ean|serial)\b|^meter$")

_CLOCK_WORDS = set("time timestamp hour hr clock of day start begin end from event local utc hh mm ss hhmm".split())
_CLOCK_WORDS |= {"uhrzeit", "zeit", "tijd", "hora", "heure"}


def fold(name: str) -> str:
    """Reduce a column name to what matters: not its case, nor how its words are joined."""
    return re.sub(r"[\s_-]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-zA-Z])", " ", name)).strip().casefold()


def says_time(heading: str) -> bool:
    return (fold(heading) in TIMES or bool(_TIME.search(fold(heading)))) and not says_other_time(heading)


def says_date(heading: str) -> bool:
    """It names a moment beyond doubt. `time` does not, as it may count seconds."""
    return bool(_DATE.search(fold(heading)))


def says_other_time(heading: str) -> bool:
    """A duration, a version or a date of something else: it may look like the row's time, but is not."""
    return bool(_NOT_WHEN.search(fold(heading)))


def says_clock(heading: str, date_heading: str) -> bool:
    """`start time` is the clock of a date, and `order time` that of `order date`. `talk time` may be a duration."""
    words, shared = (set(re.findall(r"\w+", fold(name))) for name in (heading, date_heading))
    return words - shared <= _CLOCK_WORDS


def says_id(heading: str) -> bool:
    return bool(_ID.search(fold(heading))) and heading != "NO"  # nitric oxide


def distinct(headings: list[str]) -> list[str]:
    """A name for every column: a blank heading is `column 3`, and a repeated one `price.1` and `price.2`."""
    times, seen = Counter(headings), Counter[str]()
    names = []
    for position, heading in enumerate(headings, 1):
        seen[heading] += 1
        names.append(
            f"{heading}.{seen[heading]}" if heading and times[heading] > 1 else heading or f"column {position}"
        )
    return names


def find(header: list[str], names: Iterable[str]) -> int | None:
    """The position of the first of `names` that is a column, however its words are written."""
    for name in names:
        for same in (str, str.casefold, _run_together):
            if same(name) in (spelled := list(map(same, header))):
                return spelled.index(same(name))
    return None


def column(header: list[str], name: str, file: str) -> int:
    """Like `find`, but a missing column is an error that names the choices."""
    if (position := find(header, [name])) is not None:
        return position
    if twins := [other for other in header if _run_together(other.rpartition(".")[0]) == _run_together(name)]:
        raise SemdbError(f"{file} has {len(twins)} columns named {quoted(name)}; choose one of {listed(twins)}")
    hint = did_you_mean(name.casefold(), [heading.casefold() for heading in header])
    raise SemdbError(f"{file} has no column {quoted(name)} (it has {listed(header)}){hint}")


def _run_together(name: str) -> str:
    return fold(name).replace(" ", "")
