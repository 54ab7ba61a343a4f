import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from cases import TWO
from files.saving import comma, german, read, text, workbook

import gmm_core as gmm
from gmm_core.files import find_classes, first_measurement, histogram_in
from gmm_core.files.reading.table import load_table

VALUES = (TWO[::12] * 400).round(2).tolist()
ROWS = [["site", "length", "mass"], *([f"pond {at % 3}", value, at + 0.5] for at, value in enumerate(VALUES))]
ONE = [[row[1]] for row in ROWS]


SAVED = {
    "plain": text,
    "tabs": lambda rows: text(rows, "\t"),
    "semicolons and decimal commas": lambda rows: text(rows, ";", comma),
    "German thousands": lambda rows: text(rows, ";", german),
    "quoted thousands": lambda rows: text(rows, ",", '"{:,.2f}"'.format),
    "spaced thousands": lambda rows: text(rows, ";", lambda value: german(value).replace(".", "\u202f")),
    "accountants' negatives": lambda rows: text(rows, ",", lambda value: f"({-value})" if value < 0 else str(value)),
    "typographic minus": lambda rows: text(rows, ",", lambda value: str(value).replace("-", "−")),
    "exponents": lambda rows: text(rows, ",", "{:.8E}".format),
    "units": lambda rows: text(rows, ",", "{} mm".format),
    "spaces after commas": lambda rows: text(rows, ", "),
    "trailing separators": lambda rows: text([[*row, ""] for row in rows]),
    "Windows line ends": lambda rows: text(rows, end="\r\n"),
    "old Mac line ends": lambda rows: text(rows, end="\r"),
    "title": lambda rows: "Survey of 2024, north shore\n\n" + text(rows),
    "title with no gap": lambda rows: "Fish survey\n" + text(rows, ";", comma),
    "export details": lambda rows: "Exported,2024-01-02\nRows,42\n\n" + text(rows),
    "sep line": lambda rows: "sep=;\n" + text(rows, ";"),
    "units row": lambda rows: text([rows[0], ["(mm)"] * len(rows[0]), *rows[1:]]),
    "blank rows": lambda rows: "\n" + text(rows[:9]) + "\n  \n" + text(rows[9:]) + ",,\n\n",
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text(rows, "\t").encode("utf-16"),
    "workbook": lambda rows: workbook(data=rows),
    "workbook, offset": lambda rows: workbook(
        notes=[["Read me"]], data=[["Title"], [], *([None, *row] for row in rows)]
    ),
}


@pytest.mark.parametrize("rows", [ROWS, ONE], ids=["three columns", "one column"])
@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(rows, way):
    frame = read(SAVED[way](rows))
    assert list(frame) == rows[0]
    assert frame["length"].tolist() == VALUES


@pytest.mark.parametrize(
    "content",
    [
        text(ONE[1:]),
        text(ONE[1:], number=comma),
        str(VALUES),
        "\n".join(", ".join(map(str, VALUES[at : at + 15])) for at in range(0, 42, 15)),
        "\n".join(" ".join(map(str, VALUES[at : at + 5])) for at in range(0, 42, 5)),
        " ".join(map(str, VALUES)),
        "\t".join(map(comma, VALUES)),
        "; ".join(map(comma, VALUES)),
        " ".join(map(comma, VALUES)),
        ",".join(map(str, VALUES)),
    ],
)
def test_numbers_with_no_header_in_a_column_or_a_row(content):
    assert read(content).iloc[:, 0].tolist() == VALUES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a b\n1 2.5\n  3   4.5\n", {"a": [1, 3], "b": [2.5, 4.5]}),
        ("a,b\n1,20\n3,45\n", {"a": [1, 3], "b": [20, 45]}),
        ("Length, cm\n1,5\n3,25\n", {"Length, cm": [1.5, 3.25]}),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n"3" 9 1\n', {"row": [1, 2, 3], "a": [5, 7, 9], "b": [6, 8, 1]}),
        ("site,2021,2022\nA,1.5,2\nB,3,7\n", {"site": ["A", "B"], "2021": [1.5, 3], "2022": [2, 7]}),
        ("160,172,150\n165,181,166\n", {"column 1": [160, 165], "column 2": [172, 181], "column 3": [150, 166]}),
        ("land,2000,2005\nA,1.5,2\nB,3,7\n", {"land": ["A", "B"], "2000": [1.5, 3], "2005": [2, 7]}),
        ("mpg\tcyl\nMazda\t21\t6\nFiat\t32\t4\n", {"row": ["Mazda", "Fiat"], "mpg": [21, 32], "cyl": [6, 4]}),
        ("name,x\na,1\nb,2\nc,6\nMean,3\nMax,6\nSource: us", {"name": ["a", "b", "c"], "x": [1, 2, 6]}),
        ("x,x\n1.5,2\n3,4\n", {"x": [1.5, 3], "x (2)": [2, 4]}),
        ("name,x\na,1\nb,2\nTotal,3\n", {"name": ["a", "b"], "x": [1, 2]}),
        ("a;b\n3.750;39,1\n950;40,2\n", {"a": [3750, 950], "b": [39.1, 40.2]}),
        ("x\n1.234\n2.345\n", {"x": [1.234, 2.345]}),
    ],
)
def test_layouts(content, expected):
    assert read(content).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "with_point", "with_comma"),
    [
        ("1,234\n2,345\n", [[1234], [2345]], [[1.234], [2.345]]),
        ("1,50\n2,7\n", [[1, 50], [2, 7]], [[1.5], [2.7]]),
        ("x\n1.234\n987\n", [[1.234], [987]], [[1234], [987]]),
    ],
)
def test_what_is_ambiguous_is_asked_and_one_option_settles_it(content, with_point, with_comma):
    with pytest.raises(gmm.DataError, match=r"ambiguous.*decimal mark"):
        read(content)
    assert read(content, decimal=".").to_numpy().tolist() == with_point
    assert read(content, decimal=",").to_numpy().tolist() == with_comma


@pytest.mark.parametrize("at", [1, 5, 43])
@pytest.mark.parametrize("cell", ["NA", "n/a", "#DIV/0!", "-", "about 12", "1.2.3", "ND", "10³"])
@pytest.mark.parametrize("rows", [ROWS, ONE])
def test_no_row_vanishes_silently(rows, cell, at):
    odd = ["pond 1", cell, 1.0] if rows is ROWS else [cell]
    frame = read(text([*rows[:at], odd, *rows[at:]]))
    assert frame["length"].drop(at - 1).tolist() == VALUES
    assert f"“{cell}” in row {at}" in frame.attrs["notes"][-1]


def test_a_value_in_another_unit_is_left_out_and_named():
    frame = read("x\n170 cm\n180 cm\n1.75 m\n165 cm")
    assert frame["x"].dropna().tolist() == [170, 180, 165]
    assert "1.75 m" in frame.attrs["notes"][0]


def test_limits_reach_the_fit():
    column = read("x\n" + "\n".join("< 0,5" if value < 0.5 else comma(round(value, 2)) for value in TWO))["x"]
    assert gmm.prepare(column).intervals.tolist() == [[-np.inf], [0.5]]


def test_sheets():
    content = workbook(first=ONE, second=[["y"], [1.234], [987]])
    assert read(content, sheet="second")["y"].tolist() == [1.234, 987]
    with pytest.raises(gmm.DataError, match="“first” and “second”"):
        read(content, sheet="third")


def test_the_first_measurement_is_not_an_identifier():
    columns = {
        "n": range(42),
        "Patient ID": np.arange(42) * 37 % 1000,
        "year": 2020,
        "group": [1, 2] * 21,
        "level": VALUES,
    }
    assert first_measurement(load_table(pd.DataFrame(columns).to_csv())) == "level"


@pytest.mark.parametrize(
    ("content", "edges"),
    [
        ("lower,upper,count\n-Inf,1,5\n1,3,9\n3,,2", [-np.inf, 1, 3, np.inf]),
        ("mid,frequency\n1,5\n2,9\n3,2", [0.5, 1.5, 2.5, 3.5]),
    ],
)
def test_histograms_are_recognised(content, edges):
    table = load_table(content)
    assert histogram_in(table, find_classes(table)).edges.tolist() == edges
    assert find_classes(load_table(text(ROWS))) is None


def far_flung_workbook():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(content := io.BytesIO())
    return content.getvalue()


def swollen_workbook():
    with (
        zipfile.ZipFile(
            content := io.BytesIO(workbook(data=ONE)), "a", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("xl/sharedStrings2.xml", "w") as part,
    ):
        for _ in range(260):
            part.write(b" " * 2**20)
    return content.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"1" * (51 * 2**20), "50 MB"),
        (lambda: b"1\n" * 2_100_000, "2,000,000"),
        (lambda: b"a,b\n" + b"1,2\n" * 100_000 + b"," * 400 + b"1", "cells"),
        (lambda: b"a," * 600 + b"\n" + (b"1," * 600 + b"\n") * 3, "columns"),
        (far_flung_workbook, "spans"),
        (swollen_workbook, "unpacks"),
        (lambda: workbook(data=ONE)[:900], "damaged"),
        (lambda: b"", "empty"),
        (lambda: b"length\n", "no rows"),
        (lambda: b'a,b\n1,"2\n3,4\n', "quotation mark"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(make, message):
    with pytest.raises(gmm.DataError, match=message):
        read(make())


PIECES = [
    "1",
    "23",
    "0",
    ".",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r",
    '"',
    "-",
    "e",
    "<",
    "NA",
    "x",
    "|",
    "身",
    "(",
    ")",
    "inf",
    "\0",
    "Total",
    "1,234",
    "9" * 30,
    "[",
    "%",
]


@pytest.mark.parametrize("seed", range(8))
def test_junk_gives_a_table_or_a_data_error(seed):
    rng, sound = np.random.default_rng(seed), [text(ROWS).encode(), workbook(data=ROWS)]
    for turn in range(60):
        content = bytearray(sound[turn % 2])
        for at in rng.integers(len(content), size=rng.integers(1, 6)):
            content[at] = rng.integers(256)
        for junk in (bytes(content), "".join(rng.choice(PIECES, rng.integers(1, 40))), rng.bytes(30)):
            try:
                assert len(read(junk)) > 0
            except gmm.DataError as error:
                assert str(error).endswith(".")
