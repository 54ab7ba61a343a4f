"""Tables saved in the ways that people save them."""

import io

import openpyxl
import pytest

import gmm_core as gmm
from gmm_core.files.reading.encoding import HAS_DETECTOR

needs_detector = pytest.mark.skipif(not HAS_DETECTOR, reason="chardetng-py has no wheel for this platform")


def text(rows, separator=",", number=str, end="\n"):
    return (
        end.join(separator.join(number(cell) if isinstance(cell, float) else cell for cell in row) for row in rows)
        + end
    )


def comma(value):
    return str(value).replace(".", ",")


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def read(content, reader=gmm.read_table, **options):
    return reader(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)
