"""The data before any fit, with what is known of their classes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.data.binning import smoothed
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import prepare
from gmm_core.data.values import Values, labels_of, values_of
from gmm_core.model.mixture import Mixture
from gmm_core.words import sentences

from .density import bars
from .layers import by_name, drawn, layered
from .plane import dots, outlines, thinning_key
from .style import DASHED
from .views import Axes, Backdrop, Plane, long_form, thinned, view_of

if TYPE_CHECKING:
    import altair as alt


def plot_data(
    data: Any,
    labels: Any = None,
    truth: Mixture | None = None,
    *,
    bins: int = 50,
    axes: Axes = (0, 1),
    prepared: Observations | None = None,
) -> alt.LayerChart:
    """A histogram of one variable, or a scatter plot of two among several.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
    labels : array of n, optional
        Each row's true class. With a `truth`, the classes in their sorted order are its components.
    truth : Mixture, optional
        The mixture from which the data came.
    bins : int
        About how many bars.
    axes : pair of str or int
        The variables across and up.
    prepared : Observations, optional
        What `observe` or `prepare` made of `data`. By default, `prepare(data)`.

    Returns
    -------
    altair.LayerChart
    """
    values = values_of(data)
    observations = prepared or prepare(values)
    if truth:
        observations.require_mixture("truth", truth)
    view, shown = view_of(observations, bins, axes), observations.includes(values)
    classes = None if labels is None else labels_of(labels, len(values))[shown]
    if isinstance(view, Backdrop):
        return _histogram(view, truth, values.take(shown), classes)
    return _scatter(view, truth, values.exact[:, shown], classes)


def _histogram(
    backdrop: Backdrop, truth: Mixture | None, values: Values, labels: pd.Categorical | None
) -> alt.LayerChart:
    """The true components, and a density estimate of each true class, scaled by its share."""
    layers, key = bars(backdrop, backdrop.top(truth) if truth else backdrop.top()), [backdrop.key]
    names = _class_names(truth, labels)
    if truth:
        curves = long_form(*backdrop.curves(truth), names[: truth.k])
        layers.append(drawn(curves).mark_line(strokeWidth=2).encode(by_name("component", names)))
        key.append("Solid: the truth.")
    if labels is not None and len(estimates := class_densities(backdrop, values, labels)):
        lines = drawn(estimates).mark_line(strokeWidth=2, strokeDash=DASHED)
        layers.append(lines.encode(by_name("component", names)))
        key.append("Dashed: a density estimate of each true class.")
    return layered(layers, 340, sentences(*key))


def _scatter(plane: Plane, truth: Mixture | None, points: Floats, labels: pd.Categorical | None) -> alt.LayerChart:
    rows, names = thinned(points.shape[1]), _class_names(truth, labels)
    table, colour = plane.table(points[:, rows]), by_name("component", names)
    if labels is None:
        layers = [dots(plane, table)]
    else:
        # A row with no label has the code −1.
        layers = [dots(plane, table.assign(component=np.array([*names, ""])[labels.codes[rows]])).encode(colour)]
    if truth:
        layers.append(outlines(plane.ellipses(truth, names[: truth.k]), strokeWidth=2).encode(colour))
    return layered(layers, 380, sentences("Solid: the truth." if truth else "", thinning_key(plane)))


def _class_names(truth: Mixture | None, labels: pd.Categorical | None) -> list[str]:
    """The labels, then a name for each true component that has none."""
    names = [] if labels is None else list(map(str, labels.categories))
    return names + [f"component {j + 1}" for j in range(len(names), truth.k if truth else 0)]


def class_densities(backdrop: Backdrop, values: Values, labels: pd.Categorical) -> pd.DataFrame:
    amounts = np.prod(
        [np.ones(len(values)), *(part for part in (values.counts, values.weights) if part is not None)], axis=0
    )
    measured = backdrop.bars.counts.sum() / backdrop.data.n
    densities = {
        str(name): smoothed(values.exact[0, rows], amounts[rows], backdrop.x) * measured / amounts.sum()
        for code, name in enumerate(labels.categories)
        if np.count_nonzero(rows := labels.codes == code) > 1
    }
    curves = np.reshape(list(densities.values()), (len(densities), len(backdrop.x))).T
    return long_form(backdrop.x, curves, list(densities))
