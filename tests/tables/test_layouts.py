"""The forms that one table takes in text files."""

import csv
import unicodedata

import pytest

from lab_tables import HEADER, ROWS, as_csv, assert_reads_as_clean, saved
from shearcast import ShearcastError
from shearcast.tables import grid, read_table

CLEAN = [HEADER, *ROWS]
NAMES = ["Site", "Depth", "w", "LL", "su"]
MEAN = [4.06, 36.8, 55, 52.8]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(("separator", "mark"), [",.", ",,", ";,", ";.", "\t,", "|.", " ."])
def test_separators_marks_and_encodings(tmp_path, encoding, separator, mark):
    text = as_csv(CLEAN, separator, mark, lineterminator="\r\n")
    assert_reads_as_clean(saved(tmp_path, text, encoding=encoding))


@pytest.mark.parametrize(
    ("heading", "encoding"),
    [
        *((heading, "cp1252") for heading in ["rho [Mg/m³]", "phi [°]", "d [µm]", "Å", "Kohäsion", "c’"]),
        ("φ", "utf-8"),
        ("φ", "utf-16"),
        ("含水率", "gb18030"),
    ],
)
def test_the_encoding_of_a_very_short_file(tmp_path, heading, encoding):
    assert read_table(saved(tmp_path, f"{heading};x\n1;2\n", encoding=encoding)).columns[0].heading == heading


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(tmp_path, encoding):
    path = saved(tmp_path, "Site,w\n" + "Depot,31.5\n" * 30_000 + "Pré Vert,2\n", encoding=encoding)
    assert read_table(path).text("Site")[-1] == "Pré Vert"


SAME = {
    "quoted": (as_csv(CLEAN, quoting=csv.QUOTE_ALL), ""),
    "padded": (as_csv(CLEAN).replace(",", " , "), ""),
    "padded and quoted": (as_csv(CLEAN, quoting=csv.QUOTE_ALL).replace(",", " , "), ""),
    "old Mac line ends": (as_csv(CLEAN, lineterminator="\r"), ""),
    "no last line end": (as_csv(CLEAN).strip(), ""),
    "split accents": (unicodedata.normalize("NFD", as_csv(CLEAN)), ""),
    "declared separator": ("sep=:\n" + as_csv(CLEAN, ":"), ""),
    "empty rows": ([[], HEADER, [""] * 5, *ROWS[:3], [" "], *ROWS[3:], [""] * 5], ""),
    "empty columns": ([["", *row, *[""] * 2000] for row in CLEAN], ""),
    "separator after each sample": ([HEADER, *([*row, ""] for row in ROWS)], ""),
    "title": ([["Report 12, 2026"], *CLEAN], "line 1 ('Report 12, 2026')"),
    "details": ([["Job:", 1234, "Rig:", 7], ["Easting", 5.1], [], *CLEAN], "line 2 ('Easting')"),
    "units in parentheses": ([["Site", "Depth (m)", "w (%)", "LL, %", "su / kPa"], *ROWS], ""),
    "row of units": ([NAMES, ["-", "m", "%", "%", "kPa"], *ROWS], "line 1 to line 2 as one header"),
    "captioned row of units": ([NAMES, ["Units", "[m]", "[%]", "(%)", "(kPa)"], *ROWS], ""),
    "groups above": ([["", "Sample", "Index tests", "", "Triaxial"], *CLEAN], ""),
    "heading over two rows": (
        [
            ["Site", "Depth", "Index tests", "", "su"],
            ["", "", "w", "LL", ""],
            ["", "m", "%", "%", "kPa"],
            *ROWS,
        ],
        "",
    ),
    "line break in a heading": ([[name.replace(" ", "\n") for name in HEADER], *ROWS], ""),
    "units in cells": (
        [[*NAMES[:3], *HEADER[3:]], *([s, f"{d} m", f"{w}%", f"{ll} %", su] for s, d, w, ll, su in ROWS)],
        "unit",
    ),
    "repeated header": ([*CLEAN[:4], HEADER, *CLEAN[4:]], "repeated: line 5"),
    "footnotes": (
        [*CLEAN, ["* remoulded"], [], ["Checked by", "AB"], ["1) after drying at 105 C"]],
        "line 13",
    ),
    "footer with a date": (
        [*CLEAN, ["Tested by", "AB", "on", "2026-01-05"], ["Source: report", 12]],
        "line 11",
    ),
    "numbered columns": ([HEADER, [1, 2, 3, 4, 5], *ROWS], "numbers the columns: line 2"),
    "methods under the names": ([HEADER, ["", "", "ISO 17892-1", "cone", "UU"], *ROWS], ""),
    "mean of one column": ([*CLEAN, ["", "", "", "Average:", 52.8], ["No. of tests", 8, 8, 8, 8]], "line 11"),
    "ditto marks": (
        [HEADER, *([row[0] if i % 3 == 0 else '"', *row[1:]] for i, row in enumerate(ROWS))],
        "Repeated",
    ),
    "comment": ([*CLEAN[:3], ["# rig changed"], *CLEAN[3:]], "note: line 4"),
    "mean": ([*CLEAN, ["Mean", *MEAN]], "summary of other rows: line 10 ('Mean')"),
    "statistics": ([*CLEAN, ["n", 8, 8, 8, 8], ["Min", 1, 2, 3, 4], ["Std. dev.", 1, 2, 3, 4]], "line 12"),
    "least and greatest": ([*CLEAN, ["Min", 1, 2, 3, 4], ["Max", 5, 6, 7, 8]], "line 11"),
    "mean of a site": ([*CLEAN[:4], ["Östra kaj average", 3, 38, 56, 33], *CLEAN[4:]], "line 5"),
    "mean labelled under Depth": ([*CLEAN, ["", "Mean", *MEAN[1:]]], "line 10"),
    "unlabelled mean": ([*CLEAN, ["", *MEAN]], "summary of other rows: line 10"),
    "sum in another language": ([*CLEAN, ["Yhteensä", 32.5, 294.2, 440, 422.15]], "line 10"),
    "site written once": (
        [HEADER, *([row[0] if index % 3 == 0 else "", *row[1:]] for index, row in enumerate(ROWS))],
        "Repeated each Site",
    ),
    "site on a row of its own": (
        [
            HEADER,
            *(
                new
                for i, row in enumerate(ROWS)
                for new in [[row[0], "", "", "", ""], ["", *row[1:]]][i % 3 > 0 :]
            ),
        ],
        "Repeated each Site",
    ),
    "site as a subtitle": (
        [HEADER[1:], *(new for i, row in enumerate(ROWS) for new in [row[:1], row[1:]][i % 3 > 0 :])],
        "3 subtitles",
    ),
    "remarks on some rows": (
        [[*HEADER, "Remarks"], [*ROWS[0], 'soft, 2" tube\nfissured'], *ROWS[1:]],
        "Remarks",
    ),
}


@pytest.mark.parametrize(("content", "note"), SAME.values(), ids=SAME)
def test_another_form_of_the_same_table(tmp_path, content, note):
    assert note in assert_reads_as_clean(saved(tmp_path, content))


REFUSED = {
    "empty": ("", "lab.csv is empty"),
    "only blanks": (" \n,,\n", "lab.csv is empty"),
    "only a header": ([HEADER], "no rows of data"),
    "no header": ([row[1:] for row in ROWS], "no header"),
    "unquoted decimal comma": (as_csv(CLEAN).replace("38.9", "38,9"), "line 3: .* has 6. Is there a comma"),
    "unquoted decimal commas": (as_csv(CLEAN).replace(".", ","), "line 2: .* Is there a comma"),
    "a comma too many before a blank": (as_csv(CLEAN).replace("38.9,61,31.0", "38,9,61,"), "line 3: "),
    "a cell too few": (as_csv(CLEAN).replace("38.9,", ""), "line 3: .* has 4"),
    "cut short": (as_csv(CLEAN)[:-10], "line 9: .* cut short"),
    "quote left open": (as_csv(CLEAN).replace("Pré", '"Pré', 1), "line 5: .* quotation mark"),
    "ditto marks": ('Site,w,su\nA,1,2\n",3,4\n",5,6\n', "line 3: .* quotation mark"),
    "columns swapped": ([*CLEAN, ["Site", "w [%]", "Depth [m]", *HEADER[3:]], *ROWS], "line 10: a different"),
    "unit changed": ([*CLEAN, [*HEADER[:4], "su [MPa]"], *ROWS], "line 10: a different header"),
    "second table": ([*CLEAN, [], ["Hole", "x", "y", "z", "t"], *ROWS], "line 11: a different header"),
    "wider second table": ([["a", "b"], [1, 2], [3, 4], [], *CLEAN], "line 2: this looks like data"),
    "row of other units": ([*CLEAN, ["", "", "", "", "MPa"], *ROWS], "line 10: a different header"),
    "a web page": ("<html><table><tr><td>1</td></tr></table>", "HTML"),
    "an endless heading": ("a " * 600 + ",su\n1,2\n", "longer than 1,000"),
    "a PDF": ("%PDF-1.7\n\0\0", "neither plain text nor a workbook"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_cannot_be_trusted(tmp_path, content, message):
    with pytest.raises(ShearcastError, match=message):
        read_table(saved(tmp_path, content))


@pytest.mark.parametrize(
    "labels",
    [
        ["Total depot"] * 3 + ["Max"] * 3 + ["N"] * 2,
        ["N", "S", "N", "E", "SD", "S", "E", "N"],
        ["Mean Creek", "Depot"] * 4,
        ["Minimum", "Mean", "Maximum"],
    ],
)
def test_a_site_or_case_named_like_a_statistic_stays(tmp_path, labels):
    rows = [[label, *row[1:]] for label, row in zip(labels, ROWS, strict=False)]
    assert list(read_table(saved(tmp_path, [HEADER, *rows])).text("Site")) == labels


def test_a_first_sample_with_no_numbers_is_not_taken_for_a_header(tmp_path):
    table = read_table(saved(tmp_path, [HEADER, ["Depot", "lost", "-", "NP", "broken"], *ROWS]))
    assert ([column.heading for column in table.columns], len(table)) == (HEADER, 9)


def test_other_separators_inside_cells(tmp_path):
    assert read_table(saved(tmp_path, "Site;x\nA;1 000,5\n")).numbers("x").tolist() == [1000.5]
    assert read_table(saved(tmp_path, "w,su,note\n1,2,wet; soft\n3,4,dry; stiff\n")).numbers(
        "su"
    ).tolist() == [2, 4]
    assert read_table(saved(tmp_path, "z, m;w, %\n1,5;2,5\n")).numbers("w [%]").tolist() == [2.5]


def test_narrow_tables(tmp_path):
    table = read_table(saved(tmp_path, "Project,Quay\nJob,12\n\nWater content,su\n31,40\n"))
    assert (table.numbers("water content").tolist(), table.place(0)) == ([31], "line 5")
    assert read_table(saved(tmp_path, "Water content\n31.5\nabc\n")).text("Water content").tolist() == [
        "31.5",
        "abc",
    ]


def test_headings_that_are_numbers(tmp_path):
    table = read_table(saved(tmp_path, "0.063,0.425,2,su\n31,55,90,40\n35,58,95,44\n"))
    assert table.numbers("0.425").tolist() == [55, 58]


def test_headings_typed_over_two_rows(tmp_path):
    text = "Hole,Liquid,Plastic,Initial,,Final,\n,limit,limit,w,e,w,e\nA,50,20,30,0.8,28,0.7\n"
    names = [column.name for column in read_table(saved(tmp_path, text)).columns]
    assert names == ["Hole", "Liquid limit", "Plastic limit", "Initial w", "Initial e", "Final w", "Final e"]


def test_columns_aligned_with_spaces(tmp_path):
    table = read_table(saved(tmp_path, "  Depth [m]   qc [MPa] \n   0.02      1.25\n   0.04     11.50\n"))
    assert table.numbers("qc [MPa]").tolist() == [1.25, 11.5]


def test_places_count_the_lines_of_a_cell_with_line_breaks(tmp_path):
    table = read_table(saved(tmp_path, 'w,note\n1,"a\nb\nc"\n\n2,d\n'))
    assert [table.place(0), table.place(1)] == ["line 2", "line 6"]


@pytest.mark.parametrize("limit", ["BYTES", "ROWS", "COLUMNS", "CELLS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(grid, f"MAX_{limit}", 4)
    with pytest.raises(ShearcastError, match=f"{limit.lower()}, and the limit is 4"):
        read_table(saved(tmp_path, CLEAN))


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(ShearcastError, match="Cannot read"):
            read_table(path)
