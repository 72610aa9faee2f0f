import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb.errors import SemdbError
from semdb.tabular.numbers import NumberReader

SPELLINGS = {
    **{"1.5": 1.5, "1,5": 1.5, "0,125": 0.125, "1.234": 1.234, "1,5E3": 1500, "１２": 12},
    **{"1,234.5": 1234.5, "1.234,5": 1234.5, "1 234,5": 1234.5, "1'234.5": 1234.5, "1,234,567": 1234567},
    **{"−2": -2, "(2.5)": -2.5, "2-": -2},
}


@pytest.mark.parametrize("cell", SPELLINGS)
def test_spellings(cell):
    assert NumberReader()(cell) == SPELLINGS[cell]


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "NULL", "#N/A"])
def test_missing_values_are_nan(cell):
    assert math.isnan(NumberReader()(cell))


@pytest.mark.parametrize("cell", ["abc", "inf", "1e999", "1_0", "1.2.3", ".", "e5", "(-1)", "1 2"])
def test_other_text_is_refused(cell):
    with pytest.raises(SemdbError, match="not a number"):
        NumberReader()(cell)


def test_an_ambiguous_cell_needs_evidence():
    assert NumberReader(other_cells=lambda: ["7", "2,5"])("1,234") == 1.234
    assert NumberReader(decimal=".")("1,234") == 1234
    with pytest.raises(SemdbError, match=r"could be 1\.234 or 1234"):
        NumberReader()("1,234")


def test_a_column_has_one_decimal_mark():
    read = NumberReader()
    read("1,5")
    with pytest.raises(SemdbError, match="decimal mark is ','"):
        read("1.5")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_comes_back(number):
    assert NumberReader()(repr(number)) == NumberReader(",")(repr(number).replace(".", ",")) == number
