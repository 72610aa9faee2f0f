"""The spellings of a time. A cell's shape is its text in lower case, with 0 for each digit.

A column has few shapes, so each is matched once, and says where in its cells each field stands.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from semdb.errors import SemdbError

ZEROS = str.maketrans("123456789", "0" * 9)
_MONTHS = "january february march april may june july august september october november december".split()
_ZONE_HOURS = {
    **{"utc": 0, "gmt": 0, "z": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9},
    **{"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_YEAR, _ANY_YEAR, _MONTH = "(?P<year>0000)", "(?P<year>0000|00(?!:))", "(?P<month>00?)"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th|\.|日)?"
_NAME = rf"(?P<name>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)}|sept)\.?"
_DATES = [
    rf"{_YEAR}[-/.年] ?{_MONTH}[-/.月] ?{_DAY}",
    rf"(?P<first>00?)(?P<mark>[-/.]) ?(?P<other>00?)(?P=mark) ?{_ANY_YEAR}",
    rf"{_YEAR}(?P<month>00)(?P<day>00)",
    rf"{_DAY}(?: of)?[-/ ]?{_NAME}[-/, ]*{_ANY_YEAR}",
    rf"{_NAME}[-/ ]?{_DAY}[-/, ]+{_ANY_YEAR}",
    rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    rf"{_NAME}(?:[-/, ]*(?=0000)|[-']){_ANY_YEAR}",
    rf"{_NAME} +{_DAY}",
    rf"{_DAY}[- ]{_NAME}",
    r"(?P<first>00?)(?P<mark>[-/.])(?P<other>00?)\.?(?= 00?:)",
    rf"{_YEAR}[-/m](?P<month>00)",
    rf"{_MONTH}[-/]{_YEAR}",
    rf"{_YEAR}[- ]?q(?P<quarter>0)",
    rf"q(?P<quarter>0)[-/ ]{_YEAR}",
    rf"{_YEAR}-?w(?P<week>00)(?:-?(?P<weekday>0))?",
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_HALF = r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
_CLOCK = r"(?P<hour>00?)(?:[-:.h]?(?P<minute>00)(?:[-:.]?(?P<second>00)(?:[.,:](?P<fraction>0+))?)?)?" + _HALF
_ZONE = r" *(?P<zone>[a-z]{1,5})? *(?:(?P<sign>[-+]) *(?P<zone_hour>00?)(?::?(?P<zone_minute>00))?(?: [a-z]+)?)?"
# A hyphen between a clock's fields must not take in an offset, as in 10:00-05.
_AFTER_DATE = _CLOCK.replace("[-:.h]?", "(?P<gap>[-:.h]?)").replace("[-:.]?", "(?P=gap)")
_TAIL = rf"(?:(?:t|,? +(?:at |- )?|[:_-]|(?<=00000000)){_AFTER_DATE})?{_ZONE}(?: (?P<late_year>0000))?"
_TAIL += r"(?: ?[(\[].*| (?:to|until|[-–]) (?:0000-00-|00?[./]00?[./])00.*)?"  # a remark, or the end of an interval
_LONE_CLOCK = rf"(?=00?(?::00|(?:\.00)? ?[ap]\.?m)){_CLOCK.replace('[-', '[')}"
_SPELLINGS = [
    *(_WEEKDAY + date + _TAIL for date in _DATES),
    _LONE_CLOCK + _ZONE.replace("[-+]", r"\+"),  # 10:00-11:00 is a range
    *(f"{_LONE_CLOCK},? +{date}" for date in _DATES[:5]),
]
_DIGITS = "year late_year quarter month week weekday day first other hour minute second fraction zone_hour zone_minute"


class TimeShape(NamedTuple):
    spans: dict[str, tuple[int, int]]  # of the fields that are digits. `first` and `other` are a day and a month
    month: int  # if it is named
    half: str  # "a" or "p"
    sign: int  # of the offset's digits
    zone: int | None  # hours, if the zone is named or has digits
    dotted: bool


@lru_cache(maxsize=4096)
def read_shape(shape: str) -> TimeShape | None:
    if len(shape) > 80 or "0" not in shape:
        return None
    if not (found := next(filter(None, (re.fullmatch(spelling, shape) for spelling in _SPELLINGS)), None)):
        return None
    parts = {name: text for name, text in found.groupdict().items() if text}
    zone = 0 if "sign" in parts else _ZONE_HOURS.get(name := parts.get("zone", ""))
    if zone is None and name:
        if "minute" not in parts:
            return None
        raise SemdbError(f"the time zone '{name.upper()}' is unknown or has several meanings; write it like +01:00")
    spans = {field.removeprefix("late_"): found.span(field) for field in _DIGITS.split() if field in parts}
    month = [name[:3] for name in _MONTHS].index(parts["name"][:3]) + 1 if "name" in parts else 0
    sign = -1 if parts.get("sign") == "-" else 1
    return TimeShape(spans, month, parts.get("half", ""), sign, zone, parts.get("mark") == ".")
