"""Exports with something round or in their table, each of which must read as a person reads it."""

import io

import numpy as np
import openpyxl
import pytest
from files.saving import needs_detector, read, text, workbook

import gmm_core as gmm
from gmm_core.files import load_table

RANDOM = np.random.default_rng(3)
DEPTH, FLOW = RANDOM.normal(40, 6, 30).round(2), RANDOM.normal(900, 80, 30).round(1)
CODES = [f"W{number}" for number in RANDOM.permutation(90)[:30]]


def lines(pattern, **others):
    columns = {"depth": DEPTH, "flow": FLOW, "code": CODES, "at": range(1, 31), **others}
    return "".join(
        pattern.format(**dict(zip(columns, row, strict=True))) + "\n" for row in zip(*columns.values(), strict=True)
    )


TABLE = "code,depth\n" + lines("{code},{depth}")
GAPS = ["" if at % 4 == 1 else f"{flow:.1f}" for at, flow in enumerate(FLOW)]
NAMES = [("Big Pond", "Mere", "Old Mill Race")[at % 3] for at in range(30)]
MEAN, SD = f"{DEPTH.mean():.2f}", f"{DEPTH.std(ddof=1):.2f}"

UNTIDY = {
    "commented header": "# made in 2019\n# depth flow\n" + lines("{depth} {flow}"),
    "commented header, commas": "#depth,flow\n" + lines("{depth},{flow}"),
    "commented header, tabs": "#\tdepth\tflow\n" + lines("{depth}\t{flow}"),
    "comments among the data": "depth flow\n" + lines("{depth} {flow}\n# 12 was lost"),
    "a sentence above": "Wells sounded in the spring\ndepth flow\n" + lines("{depth} {flow}"),
    "a title as wide as the table": "Spring soundings\ndepth flow\n" + lines("{depth} {flow}"),
    "long comments": "".join(f'% step {at}, of 5" pipe\n' for at in range(900)) + TABLE,
    "long details": "".join(f"Setting {at}: {at * 3}\n" for at in range(120)) + TABLE,
    "details with no gap": "Gain,3\nRun,12\nOffset,0.5\n" + TABLE,
    "aligned, with blanks": "code   flow   depth\n" + lines("{code:4} {gap:>6} {depth:7.2f}", gap=GAPS),
    "aligned, with spaces": "place name      depth\n" + lines("{name:14} {depth:6.2f}", name=NAMES),
    "aligned, under one name": "station  depth\n" + lines("St {at:02}  {depth:7.2f}"),
    "barred header": "|  depth|   flow|\n| double| double|\n|      m|    l/s|\n" + lines("{depth:8.2f}{flow:8.1f}"),
    "Markdown": "| code | depth |\n|---|--:|\n" + lines("| {code} | {depth} |"),
    "a second table": TABLE + "\n[Flow]\ncode,flow\n" + lines("{code},{flow}") * 3,
    "a wider second table": TABLE + "\ncode,a,b\n" + lines("{code},{flow},{at}"),
    "a footer": TABLE + "\nPrinted 3 May 2020, page 1\n",
    "labelled summaries": TABLE + f",\nMean,{MEAN}\nSD,{SD}\nN,30\nSkew,0.1\n",
    "summaries in any language": TABLE + f"Keskiarvo,{MEAN}\nHajonta,{SD}\nLkm,30\n",
    "unlabelled summaries": "depth\n" + lines("{depth}") + f"{MEAN}\n{SD}\n",
    "an unlabelled sum": "depth\n" + lines("{depth}") + f"{DEPTH.sum():.2f}\n",
    "a summary on top": f"code,depth\nAverage,{MEAN}\n" + lines("{code},{depth}"),
    "subtotals": "code,depth\n"
    + "".join("".join(f"W1,{x}\n" for x in part) + f"Total,{part.sum():.2f}\n" for part in DEPTH.reshape(3, 10)),
    "units": "depth,flow\nfathoms,cusecs\n" + lines("{depth},{flow}"),
    "Excel's subtotals": "code,depth\n"
    + "".join(f"W{at},{a}\nW{at},{b}\nW{at} Total,{a + b:.2f}\n" for at, (a, b) in enumerate(DEPTH.reshape(15, 2)))
    + f"Grand Total,{DEPTH.sum():.2f}",
    "a second table with no gap": TABLE + "Standard,flow\n" + lines("{code},{flow}"),
    "errors beside the values": "code,depth\n" + lines("{code},{depth} ± 0.{at}"),
    "labels that look like comments": "code,depth\n" + lines("# {at},{depth}"),
    "paths": "code,depth\n" + lines("\\\\server\\{code}.tif,{depth}"),
    "Fortran": "depth\n" + lines("{depth:.5E}").replace("E", "D"),
    "a decimal identifier": "tag,depth\n" + lines("1998.{at:04},{depth}"),
    "an unsorted identifier": "Kenteken,depth\n" + lines("{id},{depth}", id=RANDOM.integers(1e5, 1e6, 30)),
    "row names": '"","depth"\n' + lines('"{id}",{depth}', id=[code[1:] for code in CODES]),
    "a dotted identifier": "ID;depth\n" + lines("1.{at};{comma}", comma=[f"{x:.3f}".replace(".", ",") for x in DEPTH]),
    "a comma in a name": "place,depth,flow\n" + lines("{name},{depth},{flow}", name=["Mere"] * 29 + ["Mere, east"]),
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_the_measurements_and_nothing_else_are_read(kind):
    column = read(UNTIDY[kind], gmm.read_data, columns="depth" if "blanks" in kind else None)
    assert (column.name, column.tolist()) == ("depth", DEPTH.tolist())


@needs_detector
@pytest.mark.parametrize("cell", ["£{depth}", "{depth}\xa0€", "{depth}°"])
def test_a_unit_in_a_code_page_is_read(cell):
    column = read(("code,depth\n" + lines("{code}," + cell)).encode("cp1252"), gmm.read_data)
    assert (column.name, column.tolist()) == ("depth", DEPTH.tolist())


@pytest.mark.parametrize("number", [4917612345678, -4917612345678, 1e300])
@pytest.mark.parametrize("row", [5, 150])
def test_a_number_too_large_for_its_time_format_is_refused_by_row(number, row):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Calls=[[], ["depth", "phone"], *[[1.5, 2]] * 200])))
    book["Calls"].cell(row, 2, number).number_format = "[h]:mm"
    book.save(content := io.BytesIO())
    with pytest.raises(gmm.DataError, match=f"Row {row} of the sheet “Calls” has a number that is too large"):
        read(content.getvalue())


@pytest.mark.parametrize("label", ["Max", "Min", "Total", "SD", "N"])
def test_a_row_whose_arithmetic_fails_is_data(label):
    assert read(f"{TABLE}{label},41.5\n")["depth"].tolist() == [*DEPTH, 41.5]


@pytest.mark.parametrize("seed", range(20))
def test_whole_numbers_are_not_taken_for_their_own_summaries(seed):
    values = np.random.default_rng(seed).poisson(12, 12 + seed)
    assert read("x\n" + "\n".join(map(str, values)))["x"].tolist() == values.tolist()


@pytest.mark.parametrize("short", [7, 29])
def test_a_short_row_stays_a_row(short):
    rows = [
        f"{depth} {at} {flow} {-flow} {at * 1000}" for at, (depth, flow) in enumerate(zip(DEPTH, FLOW, strict=True))
    ]
    rows[short] = rows[short].rpartition(" ")[0]
    frame = read("\n".join(rows))
    assert frame["column 3"].tolist() == FLOW.tolist()
    assert f"Row {short + 1} of the file has 4 of 5 cells" in " ".join(frame.attrs["notes"])


def test_a_blank_and_another_table_are_found_far_down():
    body = lines("{flow:7.1f}{depth:7.2f}") * 40
    frame = read("   flow  depth\n" + body + "         12.50\n" + body + "\nsecond table\n1 2\n3 4\n")
    assert frame["depth"].tolist() == [*np.tile(DEPTH, 40), 12.5, *np.tile(DEPTH, 40)]
    assert "Another table begins at row 2,404" in " ".join(frame.attrs["notes"])


def test_numbers_that_may_have_slipped_a_column_are_refused():
    with pytest.raises(gmm.DataError, match="Row 32 of the file has 3 cells"):
        read(TABLE + "W99,1,234.5\n")


@pytest.mark.parametrize("word", ["Undetermined", "negative"])
def test_a_column_may_be_mostly_one_word(word):
    cells = [depth if at % 5 == 4 else word for at, depth in enumerate(DEPTH)]
    column = read("well,Ct\n" + lines("{code},{cell}", cell=cells), gmm.read_data)
    assert (len(column), column.dropna().tolist()) == (30, DEPTH[4::5].tolist())


def test_a_plate_is_one_column_and_a_header_may_be_numbers():
    plate = text(
        [["", *"123456"], *([letter, *row] for letter, row in zip("ABCDE", DEPTH.reshape(5, 6).tolist(), strict=True))]
    )
    assert read(plate, gmm.read_data).tolist() == DEPTH.tolist()
    assert read(plate)["well"][7] == "B2"
    assert list(read("sample,260,280\n" + lines("{code},0.{at},1.{at}"))) == ["sample", "260", "280"]
    assert list(read("sample,16S,18S\n" + lines("{code},{depth},{flow}"))) == ["sample", "16S", "18S"]


def test_every_choice_can_be_made_by_hand():
    assert read(UNTIDY["a second table"], header=34)["flow"].tolist() == FLOW.tolist() * 3
    assert read("10,20\n1,2\n3,4", header=1, decimal=".", separator=",").to_dict("list") == {"10": [1, 3], "20": [2, 4]}
    assert read(TABLE, header=0)["column 1"][0] == "code"
    assert list(read(TABLE, separator="")) == ["code,depth"]
    assert list(read("Größe\n1\n2".encode("mac-roman"), encoding="macintosh")) == ["Größe"]
    for bad in ({"header": -1}, {"header": 99}, {"separator": ":"}, {"encoding": "runes"}):
        with pytest.raises(gmm.DataError):
            read(TABLE, **bad)


COUNTS = [3, 18, 35, 20, 6, 12, 33, 45, 17, 4]
EDGES = np.arange(0.0, 55, 5)


def classes(pattern, header, step=1):
    rows = [
        pattern.format(low=5 * at, high=5 * at + 5, last=5 * at + 4, mid=5 * at + 2.5, n=n)
        for at, n in enumerate(COUNTS)
    ]
    return "\n".join([header, *rows[::step]])


@pytest.mark.parametrize(
    ("content", "edges", "name"),
    [
        (classes("{low}-{last} {n}", ""), EDGES - 0.5, "column 1"),
        (classes("{low} – {last};{n}", "Age;People"), EDGES - 0.5, "Age"),
        (classes("{low} to {high} cm,{n}", "Size,Fish") + f"\nTotal,{sum(COUNTS)}", EDGES, "Size"),
        (classes('"[{low},{high})",{n}', "Var1,Freq"), EDGES, "Var1"),
        (classes("{mid},{n}", "Size (mm),Individuals"), EDGES, "Size (mm)"),
        (classes("{mid},{n}", "Size,Number of shells", -1), EDGES, "Size"),
        (classes("{low},{high},{mid},{n}", "size from,size to,middle,shells"), EDGES, "size"),
        (classes("{n},{high},{low}", "k,b,a", -1), EDGES, "a to b"),
        (classes("{high},{n}", "Bin,Frequency") + "\nMore,0", EDGES, "Bin"),
        (classes("{low},{n}", "Lower limit,Count"), EDGES, "Lower limit"),
    ],
)
def test_classes_however_they_are_written(content, edges, name):
    histogram = read(content, gmm.read_data)
    assert (histogram.edges.tolist(), histogram.counts.tolist(), histogram.name) == (edges.tolist(), COUNTS, name)
    assert gmm.observe(histogram).names == (name,)


def test_open_classes_and_tables_that_only_look_like_classes():
    assert read("<10,4\n10-19,9\n20-29,7\n30+,1", gmm.read_data).edges.tolist() == [-np.inf, 9.5, 19.5, 29.5, np.inf]
    assert read("Bin,Frequency\n1,4\n2,9\nMore,3", gmm.read_data).edges.tolist() == [0, 1, 2, np.inf]
    for header in ("time,pulse", "year,pulse", "id,number of eggs"):
        assert not isinstance(read(classes("{high},{n}", header), gmm.read_data), gmm.Histogram)


def test_hidden_sheets_errors_and_unsaved_formulas():
    rows = [["depth"], *([depth] for depth in DEPTH.tolist())]
    book = openpyxl.load_workbook(io.BytesIO(workbook(old=[["x"]] + [[1]] * 40, new=[*rows, ["#DIV/0!"], ["=A2*2"]])))
    book["old"].sheet_state = "hidden"
    book.save(content := io.BytesIO())
    column = read(content.getvalue(), gmm.read_data)
    assert column.dropna().tolist() == DEPTH.tolist()
    notes = " ".join(column.attrs["notes"])
    assert "“#DIV/0!” in row 31" in notes
    assert "no value for 1 formula, from row 33" in notes
    assert list(read(content.getvalue(), sheet="old")) == ["x"]


@pytest.mark.parametrize(
    ("content", "digest"),
    [
        ("site,x\na,1.5\nb,<2\nc,NA\nd,7\n", "32d50f605d4e"),
        ("Title\n\nx;y\n1,5;k\n2,5;l\n9;m\n\nSource: our own work\n", "3092f92bb6d3"),
        ("name,x\na,1\nb,2\nc,6\nTotal,9\n", "91786109de8e"),
        ("1.5 2.5 3.5 9", "9e78a71b8f10"),
    ],
)
def test_digests_in_stored_links_still_match(content, digest):
    assert load_table(content).digest == digest


@pytest.mark.parametrize(
    "content",
    [
        "c(2504, 2646, 2499, 2009)",
        "array([2504., 2646.,\n       2499., 2009.])",
        "[np.float64(2504.0), np.float64(2646.0), np.float64(2499.0), np.float64(2009.0)]",
        "[1] 2504 2646 2499\n[4] 2009",
        "x =\n\n   1.0e+03 *\n\n Columns 1 through 3\n\n  2.5040  2.6460  2.4990\n\n Column 4\n\n  2.0090",
        "Mass: 2504, 2646, 2499, 2009",
        "- 2504\n- 2646\n- 2499\n- 2009",
        "a,b,c,d\n2504,2646,2499,2009",
    ],
)
def test_a_list_as_a_console_or_a_document_prints_it(content):
    assert read(content, gmm.read_data).tolist() == [2504, 2646, 2499, 2009]


def test_rows_that_only_look_like_something_else_stay():
    assert (
        len(
            read("name,a,b\n" + lines("{code},{depth},{flow}") + "lost,dead,escaped\n" + lines("{code},{depth},{flow}"))
        )
        == 61
    )
    assert len(read("sector,v\nN,4\nS,5\nE,9\nW,4\nC,7")) == 5
    assert len(read("part,share\n% fat,39.5\n% water,50\nash,2")) == 3
    assert read("0-10,10-20,20-30,30-40\n2,9,21,5", gmm.read_data).counts.tolist() == [2, 9, 21, 5]
    assert read("x,f\n0 ≤ x < 10,2\n10 ≤ x < 20,9\n20 ≤ x < 30,4", gmm.read_data).edges.tolist() == [0, 10, 20, 30]


@pytest.mark.parametrize("content", ['""', "\xa0", '"",""\n"",""', "# a note", "# 1\n# 2", "%  12 cm", "[]", "c()"])
@pytest.mark.parametrize("options", [{}, {"header": 0}, {"header": 1}, {"separator": " "}])
def test_next_to_nothing_gives_a_table_or_a_data_error(content, options):
    try:
        assert len(read(content, **options)) > 0
    except gmm.DataError as error:
        assert str(error).endswith(".")
