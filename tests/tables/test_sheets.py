"""Cells that only a workbook has."""

from datetime import time

import pytest
import xlsxwriter

from shoal import read_table
from shoal.errors import InputError, ShoalWarning


@pytest.fixture
def with_cells(tmp_path):
    """Save a column, in which text stands for the value of a formula."""

    def save(*cells):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "hh:mm"}) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["who", "x"])
            for row, cell in enumerate(cells, 1):
                sheet.write(row, 0, f"p{row}")
                sheet.write(row, 1, *(("=B2/0", None, cell) if isinstance(cell, str) else (cell,)))
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!"])
def test_an_error_among_numbers_is_a_stray_word(with_cells, error):
    path = with_cells(1.5, error, 3, 4)
    with pytest.raises(InputError, match=f"row 3: '{error}'"):
        read_table(path)
    assert read_table(path, missing=error)["x"].to_list() == [1.5, None, 3, 4]


def test_not_available_is_a_gap(with_cells):
    assert read_table(with_cells(1.5, "#N/A", 3))["x"].to_list() == [1.5, None, 3]


def test_a_formula_with_no_value_is_a_gap_aloud(with_cells):
    with pytest.warns(ShoalWarning, match="never calculated"):
        assert read_table(with_cells(1.5, "", 4))["x"].to_list() == [1.5, None, 4]


def test_a_time_of_day_gets_no_date(with_cells):
    assert read_table(with_cells(time(0), time(9, 30)))["x"].to_list() == ["00:00:00", "09:30:00"]
