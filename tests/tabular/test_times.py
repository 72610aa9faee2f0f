from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb.errors import SemdbError
from semdb.tabular.times import TimeReader, is_time

MOMENT = datetime(2024, 1, 31, 15, 4, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31 15:04", "2024-01-31T15:04:00Z", "2024-01-31T20:34:00+0530", "2024/01/31 15:04:00,0"],
        *["31/01/2024 15:04", "1/31/24 3:04 PM", "31.01.2024 15:04", "31 Jan 2024 15:04", "20240131T150400"],
        *["Wed, 31 Jan 2024 10:04:00 EST", "2024-01-31 17:04 UTC+2", "31/Jan/2024:08:04:00 -0700"],
        *["31.01.2024 15.04", "2024-01-31 16:04:00 + 01:00", "15:04 31/01/2024"],
    ],
)
def test_spellings(cell):
    assert TimeReader()([cell]).tolist() == [MOMENT]
    assert is_time(cell)


@pytest.mark.parametrize("cell", ["1706713440", "1706713440000", "45322.5", "7"])
def test_a_bare_number_is_itself(cell):
    assert TimeReader()([cell]).tolist() == [float(cell)]
    assert not is_time(cell)


@pytest.mark.parametrize("cell", ["20250101", "Jan 2025", "2025-01", "01/2025", "2025-Q1", "1st January 2025"])
def test_dates_and_periods(cell):
    assert TimeReader()([cell]).tolist() == [datetime(2025, 1, 1, tzinfo=UTC).timestamp()]


@pytest.mark.parametrize("cell", ["10:00-11:00", "1.2.3", "3 days", "PT5M", "A-2024-17", "May"])
def test_durations_versions_ranges_and_ids_are_not_times(cell):
    assert not is_time(cell)


SPELLINGS = ["%Y-%m-%d %H:%M:%S", "%d %b %Y %I:%M:%S %p", "%d.%m.%Y %H.%M.%S", "%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y"]


@given(st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2099, 1, 1)), min_size=1), st.sampled_from(SPELLINGS))
def test_a_column_gives_the_times_that_were_written(moments, spelling):
    cells = [moment.strftime(spelling) for moment in moments]
    seconds = [moment.replace(microsecond=0, tzinfo=UTC).timestamp() for moment in moments]
    assert TimeReader()(cells).tolist() == TimeReader(format=spelling)(cells).tolist() == seconds


def test_an_ambiguous_date_needs_evidence():
    second_of_january = 86400
    assert TimeReader(whole_column=lambda: ["01/01/1970", "01/13/1970"])(["01/02/1970"]) == second_of_january
    assert TimeReader(day_first=True)(["02/01/1970"]) == TimeReader()(["02.01.1970"]) == second_of_january
    assert TimeReader(day_first=True)(["1970/01/02"]) == second_of_january
    with pytest.raises(SemdbError, match="day or the month first"):
        TimeReader()(["01/02/2024"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["Total"], "not a date"),
        (["May"], "not a date"),
        (["2024-02-30"], "not a date"),
        (["2024-01-01 25:00"], "not a date"),
        (["1 Jan 2024 10:00 IST"], "several meanings"),
        (["13/01/2024", "01/14/2024"], "day first"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "began with a time with a zone"),
    ],
)
def test_refusals(cells, message):
    with pytest.raises(SemdbError, match=message):
        TimeReader()(cells)
