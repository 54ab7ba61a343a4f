"""Files in and out: the reader, CSV downloads and the sample data."""

from gmm_core.data.cells import typed_number

from .export import csv_bytes, guarded
from .markup import latex_table, markdown_table
from .reading.classes import PLACES, Classes, find_classes, histogram_in, ranges_in
from .reading.encoding import UnknownEncoding
from .reading.limits import NoRoom
from .reading.numbers import AmbiguousNumbers
from .reading.reading import Reading
from .reading.roles import first_measurement
from .reading.table import Table, load_table, table_of_cells
from .samples import SAMPLES, sample_table

__all__ = [
    "PLACES",
    "SAMPLES",
    "AmbiguousNumbers",
    "Classes",
    "NoRoom",
    "Reading",
    "Table",
    "UnknownEncoding",
    "csv_bytes",
    "find_classes",
    "first_measurement",
    "guarded",
    "histogram_in",
    "latex_table",
    "load_table",
    "markdown_table",
    "ranges_in",
    "sample_table",
    "table_of_cells",
    "typed_number",
]
