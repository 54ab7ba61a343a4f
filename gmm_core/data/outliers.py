"""Values that cannot be measurements: codes such as −999, and slips such as 1700 cm."""

import re

import numpy as np

from gmm_core.basics import Floats, Ints

from .piles import piles_in
from .tally import Tally

_CODE = re.compile(r"-?(9+[789]|99+[456]|88+|77+)|-[789]")  # without its decimal point, so 99.9 is one too
_OUTERMOST = 6  # values at each end, among which codes are looked for
_CODE_GAP = 0.5  # in ranges of the other values
_MOST_SLIPS = 2  # rows at one end. Three can be a group.
_SLIP_GAP = 1.5  # in ranges of the other values
_FEWEST_ROWS = 20  # to say what the range is
_SHARES = (np.arange(200) + 0.5) / 200


def outliers_in(column: Tally) -> tuple[Floats, Floats]:
    """The codes and the slips. Each is judged against the bulk alone, so that no pile or other outlier hides it."""
    suspects = _with_digits_of_a_code(column)
    apart = np.union1d(suspects, piles_in(column, None))
    bulk = column.without(apart) if len(apart) <= len(column.values) / 2 else column.without(suspects)
    if len(bulk.values) < 2:
        return np.empty(0), np.empty(0)
    low, high = _slips(bulk)
    first, last = bulk.values[[low, -1 - high]]
    values, reach = column.values[suspects], _CODE_GAP * (last - first)
    is_code = (values < first - reach) | (values > last + reach) | ((values < 0) & (first >= 0))
    return values[is_code], np.append(bulk.values[:low], bulk.values[len(bulk.values) - high :])


def _with_digits_of_a_code(column: Tally) -> Ints:
    """Near either end, if there are at least two such rows at that end."""
    size, found = len(column.values), []
    for places in (range(min(_OUTERMOST, size // 2)), range(max(size - _OUTERMOST, size // 2), size)):
        some = [
            at
            for at in places
            if abs(column.values[at]) >= 7 and _CODE.fullmatch(f"{column.values[at]:.7g}".replace(".", ""))
        ]
        found += some if column.counts[some].sum() > 1 else []
    return np.array(found, int)


def _slips(column: Tally) -> tuple[int, int]:
    """How many values at each end are a row or two, far beyond the rest even if its tail were a log-normal's."""
    values, size = column.values, len(column.values)
    if column.n <= _FEWEST_ROWS:
        return 0, 0
    low_choices, high_choices = (
        [many for many in range(_MOST_SLIPS, -1, -1) if counts[:many].sum() <= _MOST_SLIPS]
        for counts in (column.counts, column.counts[::-1])
    )
    for low, high in ((low, high) for low in low_choices for high in high_choices if 0 < low + high <= size - 3):
        first, last = values[low], values[-1 - high]
        pairs = [(first, values[low - 1])] if low else []
        pairs += [(last, values[-high])] if high else []
        if all(
            abs(far - edge) > _SLIP_GAP * (last - first) and _is_past_any_tail(column, edge, far) for edge, far in pairs
        ):
            return low, high
    return 0, 0


def _is_past_any_tail(column: Tally, edge: float, far: float) -> bool:
    """With the distance from the median drawn in like a logarithm, the gap is still longer than the tail.

    The plain logarithm would do, but it depends on where 0 is. An elephant among mammals fails this test.
    """
    typical = column.quantiles(_SHARES)
    median = typical[len(typical) // 2]
    distances = np.abs((typical if np.ptp(typical) else column.values) - median)
    tail, reach = np.arcsinh(np.abs(np.array([edge, far]) - median) / (2 * np.median(distances[distances > 0])))
    return reach - tail > tail
