"""A paragraph for a paper's methods section, from what a result holds."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from gmm_core.basics import VERSION
from gmm_core.words import counted, listed, on_an_axis, percent, quoted, sentences, spelled

if TYPE_CHECKING:
    from .choice import Choice
    from .fit import Fit
    from .groups import Groups

_SPREADS = {
    "full": ("unequal variances", "unrestricted covariance matrices"),
    "tied": ("equal variances", "one common covariance matrix"),
    "diag": ("unequal variances", "diagonal covariance matrices"),
    "spherical": ("unequal variances", "spherical covariance matrices"),
}
_ADVICE = re.compile(r" If .*")  # A note ends with what to do if its decision is wrong.
_SOFTWARE = f"The analysis used gmm_core {VERSION} (Python)."


def of_fit(found: Fit, choice: Choice | None = None) -> str:
    how = _by_bic(choice) if choice and choice.k == found.mixture.k else "The number of components was set in advance."
    errors = "Standard errors are from the observed information." if found.data.d == 1 else ""
    errors = "Standard errors are sandwich estimates." if errors and found.data.row_weights is not None else errors
    return sentences(
        _data_and_model(found),
        how,
        f"The result was {found.sentence[0].lower()}{found.sentence[1:]}.",
        _criteria(found),
        errors,
        _SOFTWARE,
    )


def of_groups(groups: Groups, is_count_given: bool) -> str:
    data, table, k = groups.data, groups.table()[: groups.count], groups.mixture.k
    if is_count_given:
        joining = f"The number of groups was set to {groups.count}, and the components that overlap most were joined."
    else:
        joining = (
            "Components were joined into one group wherever a single-humped density explained their values as well."
        )
    estimates = []
    for row in table.itertuples():
        share = (
            f"{percent(row.share)} (95% CI {percent(row.share_low)} to {percent(row.share_high)}) of the observations"
        )
        parts = [share] if groups.count > 1 or groups.masses else []
        if data.d == 1:
            parts.append(f"a median of {_with_interval(row.median, row.median_low, row.median_high)}")
        estimates.append(f"group {row.group} had {listed(parts)}" if parts else "")
    found = f"This gave {spelled(groups.count, 'group')} from {spelled(k, 'component')}"
    cuts = groups.cutoff_table() if data.d == 1 else ()
    cutoffs = [_with_interval(row.cutoff, row.low, row.high) for row in cuts.itertuples()] if len(cuts) else []  # type: ignore[union-attr]
    return sentences(
        _data_and_model(groups.fit),
        _by_bic(groups.choice),
        joining,
        f"{found}: {'; '.join(estimates)}." if all(estimates) else f"{found}.",
        f"Neighbouring groups were equally probable at {listed(cutoffs)}." if cutoffs else "",
        "Intervals are by the delta method." if data.d == 1 else "Intervals are by the bootstrap.",
        groups.other_reading,
        _SOFTWARE,
    )


def _data_and_model(found: Fit) -> str:
    data = found.data
    rows = data.n + data.rows_in_masses.sum()
    kind = "log-normal" if data.log else "normal" if data.d == 1 else "multivariate normal"
    held, is_classed = found._constraints.held, not data.points.size and not data.notes
    fixed = f", and {counted(int(np.isfinite(held).sum()), 'parameter')} held fixed" if held is not None else ""
    return sentences(
        f"We analysed {counted(rows, 'observation')} of {listed(map(quoted, data.names))}.",
        "They were given as counts in classes, and the likelihood was that of those counts." if is_classed else "",
        *(_ADVICE.sub("", note) for note in data.notes),
        f"A mixture of {kind} components with {_SPREADS[found.covariance][data.d > 1]}{fixed} was fitted by maximum "
        "likelihood, using the EM algorithm from many starts; maxima were ranked with a charge against narrow "
        "components.",
    )


def _by_bic(choice: Choice) -> str:
    return f"Among {min(choice.fits)} to {choice.max_k} components, BIC chose {choice.k}."


def _criteria(found: Fit) -> str:
    return f"The log-likelihood was {found.log_likelihood:,.2f}, and BIC {found.bic:,.2f}.".replace(" -", " −")


def _with_interval(value: float, low: float, high: float) -> str:
    if not np.isfinite([low, high]).all():
        return f"{value:.3g} (not settled)"
    estimate, lower, upper = (on_an_axis(number, 100 * (high - low)) for number in (value, low, high))
    return f"{estimate} (95% CI {lower} to {upper})"
