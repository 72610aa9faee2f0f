from datetime import UTC, datetime

import pytest

from semdb.errors import SemdbError
from semdb.formats.cell_times import TimeReader, is_time

MOMENT = datetime(2024, 1, 31, 15, 4, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31 15:04", "2024-01-31T15:04:00Z", "2024-01-31T20:34:00+0530", "2024/01/31 15:04:00,0"],
        *["31/01/2024 15:04", "1/31/24 3:04 PM", "31.01.2024 15:04", "31 Jan 2024 15:04", "20240131T150400"],
        *["Wed, 31 Jan 2024 10:04:00 EST", "2024-01-31 17:04 UTC+2", "31/Jan/2024:08:04:00 -0700"],
    ],
)
def test_spellings(cell):
    assert TimeReader()(cell) == MOMENT
    assert is_time(cell)


@pytest.mark.parametrize("cell", ["1706713440", "1706713440000", "20240131", "45322.5", "7"])
def test_a_bare_number_is_itself(cell):
    assert TimeReader()(cell) == float(cell)
    assert not is_time(cell)


def test_an_ambiguous_date_needs_evidence():
    second_of_january = 86400
    assert TimeReader(other_cells=lambda: ["01/01/1970", "01/13/1970"])("01/02/1970") == second_of_january
    assert TimeReader(day_first=True)("02/01/1970") == TimeReader()("02.01.1970") == second_of_january
    assert TimeReader(day_first=True)("1970/01/02") == second_of_january
    with pytest.raises(SemdbError, match="day or the month first"):
        TimeReader()("01/02/2024")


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
        list(map(TimeReader(), cells))
