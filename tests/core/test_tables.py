import io
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.tables.columns import find_columns, parse_mapping
from greenroom.core.tables.delimited import read_delimited
from greenroom.core.tables.numbers import Numbers
from greenroom.core.tables.workbook import read_workbook
from greenroom.core.tables.write import csv_text
from tests.evals.foreign.samples import workbook

ROLES = {"input": ["input", "prompt"], "tools": ["expected tools"]}
KNOWN = ["input", "expected tools"]


def table_of(text, chunk=1 << 16, **limits):
    stream = io.StringIO(text, newline="")
    return read_delimited(lambda size: stream.read(min(size, chunk)), KNOWN, Limits(**limits))


@pytest.mark.parametrize("chunk", [1, 1000])
@pytest.mark.parametrize(
    "text",
    [
        'input,expected_tools\n"a, b",x\nc,\n',
        'Input, Expected Tools\r\n\r\n"a, b", x\r\n,\r\nc\r\n',
        "Tests, March\n\nINPUT;expectedTools\na, b;x\nc;\n",
        "Input;\n;\ninput;expected-tools\na, b;x\nc;\n",
        "input\texpected tools\ra, b\tx\rc\t\t\r",
        "\ufeffsep=|\ninput|expected_tools\na, b|x\ninput|expected_tools\nc|\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, chunk):
    table = table_of(text, chunk)
    assert find_columns(table.header, ROLES, {}) == {"input": 0, "tools": 1}
    rows = [(row.cell(0), row.cell(1), row.problem) for row in table.rows]
    assert rows == [("a, b", "x", None), ("c", "", None)]


def test_rows_know_their_lines_past_quoted_newlines_and_stray_quotes():
    table = table_of('title\ninput,n\n"a\nb",1\n\n"Hi" she said,2\n')
    assert table.header_line == 2
    assert list(table.rows) == [(3, ["a\nb", "1"], None), (6, ['"Hi" she said', "2"], None)]


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ('b,"cu', "never closes"),
        ("b", "cut off"),
        ("b,2,3\n", "3 cells"),
        ('"b\nc"d,2\n', "line 4"),
    ],
)
def test_a_row_that_cannot_be_trusted_names_the_cause(last, cause):
    good, bad = table_of(f"input,n\na,1\n{last}").rows
    assert (good.problem, bad.line) == (None, 3)
    assert cause in bad.problem


def test_a_huge_cell_is_read_up_to_the_limit():
    text = f"input,n\n{'x' * 3_000_000},1\nb,2\n"
    assert [len(row.cell(0)) for row in table_of(text).rows] == [3_000_000, 1]
    (row,) = table_of(text, record_bytes=1000).rows
    assert "GREENROOM_MAX_RECORD_BYTES" in row.problem


def test_given_columns_win_and_a_near_miss_is_named():
    header = ["Prompt", "Frage", "Werkzeuge"]
    mapping = parse_mapping(["Input=frage", "tools = Werkzeuge"], ROLES)
    assert find_columns(header, ROLES, mapping) == {"input": 1, "tools": 2}
    with pytest.raises(GreenroomError, match="did you mean 'Werkzeuge'"):
        find_columns(header, ROLES, {"tools": "Werkzeug"})
    with pytest.raises(GreenroomError, match="did you mean 'tools'"):
        parse_mapping(["tool=x"], ROLES)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0,125", 0.125),
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1 234,5 €", 1234.5),
        ("1,234,567", 1234567),
        ("-1,5E-3", -0.0015),
        ("50%", 0.5),
        (" ", None),
    ],
)
def test_numbers_that_can_be_read_one_way(text, number):
    assert Numbers().read(text) == number


def test_an_ambiguous_number_is_refused_unless_the_file_settles_it():
    with pytest.raises(BadRecordError, match="thousands separator"):
        table_of("input;n\na;1.234\n").numbers([1]).read("1.234")
    with pytest.raises(BadRecordError, match="not a number"):
        Numbers().read("1,2,3")
    table = table_of("input;n\na;1.234\nb;0,5\n")
    numbers = table.numbers([1])
    assert [numbers.read(row.cell(1)) for row in table.rows] == [1234, 0.5]
    assert table_of("input,n\na,1.234\n").numbers([1]).read("1.234") == 1.234
    assert [Numbers().read(text, whole=True) for text in ("1,234", "2,000")] == [1234, 2000]


def test_formulas_stay_text_and_numbers_stay_numbers():
    text = csv_text(["a", "b"], [["=1+1", -2], [" @x", None], ["'=y", "it's"]])
    assert text == "a,b\r\n'=1+1,-2\r\n' @x,\r\n''=y,it's\r\n"


@given(st.lists(st.lists(st.text("'=+-@ \t\r\n\",;|a\0é"), min_size=2, max_size=2)))
def test_what_is_written_reads_back(rows):
    rows = [["id", *row] for row in rows]
    table = table_of(csv_text(["input", "expected tools", "c"], rows), chunk=3)
    assert [row.cells for row in table.rows] == rows


@given(st.text("\"',;\t|\r\n ab=sep\0", max_size=60))
def test_any_text_gives_rows_in_order(text):
    lines = [row.line for row in table_of(text).rows]
    assert lines == sorted(set(lines))


def test_a_workbook_gives_the_same_rows_for_each_sheet():
    rows = [["Title"], [], ["Input", "n", "on"], ["a", 2.0, date(2026, 3, 1)], [], [True, 0.5]]
    (table,) = read_workbook(workbook(empty=[], tests=rows), KNOWN, Limits())
    assert (table.sheet, table.header) == ("tests", ["Input", "n", "on"])
    assert list(table.rows) == [
        (4, ["a", "2", "2026-03-01T00:00:00"], None),
        (6, ["true", "0.5", ""], None),
    ]


def test_a_small_workbook_that_stands_for_a_huge_sheet_is_refused():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in range(1, 100):
        book.active.cell(row, 16_000, "x")
    book.save(data)
    with pytest.raises(BadRecordError, match="GREENROOM_MAX_RECORD_BYTES"):
        read_workbook(data.getvalue(), KNOWN, Limits(record_bytes=1_000_000))


def test_what_is_no_workbook_says_what_it_is():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("a.txt", "a")
    causes = {
        archive.getvalue(): "no xlsx",
        workbook(a=[["x"]])[:500]: "damaged",
        b"\xd0\xcf\x11\xe0": "old .xls",
    }
    for data, cause in causes.items():
        with pytest.raises(BadRecordError, match=cause):
            read_workbook(data, KNOWN, Limits())
