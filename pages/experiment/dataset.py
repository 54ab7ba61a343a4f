"""The data that an Experiment names, ready for every page."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import gmm_core as gmm
from gmm_core import DataError, Mixture, Observations, Values
from gmm_core.files import SAMPLES, Classes, Reading, Table, find_classes, first_measurement, histogram_in, sample_table
from gmm_core.words import quoted

from .experiment import MAX_K, Experiment, reading_settings

if TYPE_CHECKING:
    import altair as alt

MAX_LABELS = 24
_BATCH_CELLS = 300_000


class MissingData(DataError):
    """The experiment is about its author's own file, which the link does not carry."""


@dataclass(frozen=True, eq=False)
class Dataset:
    values: Values  # the rows in their order
    clean: bool  # whether the rules of `prepare` are applied
    table: Table | None = None
    truth: Mixture | None = None
    labels: pd.Categorical | None = None  # each row's true class
    within: tuple[float | None, float | None] | None = None
    undone: tuple[str, ...] = ()

    @cached_property
    def observations(self) -> Observations:
        if not self.clean:
            return gmm.observe(self.values, within=self.within).ordered()
        return gmm.prepare(self.values, within=self.within, undo=self.undone)

    @cached_property
    def complete(self) -> Observations:
        """As textbook EM takes them."""
        return self.observations.complete()

    @cached_property
    def logarithms(self) -> Observations:
        return gmm.observe(self.observations, log=True)

    def with_points(self, added: tuple[float, ...]) -> Observations:
        """The complete rows, and these points, whose numbers follow one another."""
        data = self.complete
        if len(added) % data.d or data.intervals.size:
            raise DataError("The added points do not suit these data. Remove the field “added” from the link.")
        points = pd.DataFrame(np.r_[data.points.T, np.reshape(added, (-1, data.d))], columns=data.names)
        amounts = np.r_[data.amounts, np.ones(len(points) - data.size)]
        return gmm.observe(points, counts=amounts) if data.row_weights is None else gmm.observe(points, weights=amounts)

    def sample(self, size: int) -> Dataset:
        """So many of the rows, at random."""
        is_drawn = np.random.RandomState(0).permutation(len(self.values)) < size
        return Dataset(self.values.take(is_drawn), self.clean, within=self.within)

    def plot(self, **view: Any) -> alt.LayerChart:
        return gmm.plot_data(self.values, self.labels, self.truth, prepared=self.observations, **view)

    def memberships(self, result: gmm.Run | gmm.Fit | gmm.Groups, rows: slice) -> pd.DataFrame:
        """The rows with all their columns, and each one's component or group, and its probabilities."""
        return result.memberships(self.values.take(rows), beside=self.rows(rows))

    def batches(self) -> list[slice]:
        """All the rows, few enough at a time to take little memory."""
        size = _BATCH_CELLS // (len(self.table.columns) + MAX_K if self.table else MAX_K)
        return [slice(start, start + size) for start in range(0, len(self.values), size)]

    def rows(self, rows: slice, plain: Collection[str] = ()) -> pd.DataFrame:
        """The user's rows as written, or the generated values with their true component.

        The numbers of the `plain` columns are spelled as they were read.
        """
        if self.table is not None and not self.values.is_histogram:
            columns = (column.part(rows) for column in self.table.columns.values())
            return pd.DataFrame({one.name: one.plain_cells() if one.name in plain else one.cells for one in columns})
        if self.values.ranges is not None and self.values.counts is not None:
            return pd.DataFrame(
                {"lower": self.values.ranges[0], "upper": self.values.ranges[1], "count": self.values.counts}
            )[rows]
        assert self.labels is not None
        return pd.DataFrame(
            dict(zip(self.values.names, self.values.exact[:, rows], strict=True))
            | {"true_component": self.labels.codes[rows] + 1}
        )


def load_dataset(experiment: Experiment, own: Table | None = None) -> Dataset:
    """`own` is the visitor's table, if it is the one that the experiment names."""
    if experiment.source == "generated":
        truth = experiment.truth()
        sample = gmm.generate(truth, experiment.n, experiment.seed, experiment.counts)
        is_named = len(set(experiment.class_names)) == len(experiment.class_names) == truth.k
        classes = experiment.class_names if is_named else [f"component {j + 1}" for j in range(truth.k)]
        values = gmm.values_of(sample.values)
        values = replace(values, names=(experiment.variable,)) if experiment.variable and truth.d == 1 else values
        return Dataset(values, False, None, truth, pd.Categorical.from_codes(sample.labels, classes))
    table = own if experiment.source == "own" else sample_table(experiment.source)
    if table is None:
        raise MissingData(
            "These settings are for an uploaded file, which a link does not carry and a reload does not "
            "keep. Upload it on the Data page; if somebody sent you the link, ask them for the file."
        )
    names = experiment.columns or (first_measurement(table),)
    if experiment.classes:
        return Dataset(
            gmm.values_of(histogram_in(table, Classes(names, experiment.place), experiment.total)),
            False,
            table,
            within=experiment.within,
        )
    # A row with an empty count or weight is left out, and the table's notes say so.
    counts, weights = (
        pd.Series(table.numbers(name)).fillna(0) if name else None for name in (experiment.count, experiment.weight)
    )
    values, labels = gmm.values_of(table.values(names), counts, weights), _labels(table, experiment.label)
    return Dataset(values, experiment.clean, table, None, labels, experiment.within, experiment.undone)


def opening_settings(source: str, table: Table, reading: Reading | None = None) -> dict[str, Any]:
    """The settings with which a table is first shown. `reading` holds the choices that the visitor made."""
    classes = find_classes(table)
    return {
        **reading_settings(reading or Reading()),
        **(class_settings(classes) if classes else measurement_settings(table)),
        "source": source,
        "label": SAMPLES[source].label if source in SAMPLES else "",
        "clean": True,
        "digest": "" if source in SAMPLES else table.digest,
    }


def class_settings(classes: Classes) -> dict[str, Any]:
    return {"classes": True, "columns": classes.columns, "place": classes.place, "label": "", "count": "", "weight": ""}


def measurement_settings(table: Table) -> dict[str, Any]:
    return {"classes": False, "columns": (first_measurement(table),), "place": Experiment.place}


def roles(experiment: Experiment, table: Table) -> dict[str, str]:
    """What each column that is used is taken for."""
    if not experiment.classes:
        others = {
            experiment.by: "level",
            experiment.label: "label",
            experiment.count: "count",
            experiment.weight: "weight",
        }
        measurements = dict.fromkeys(experiment.columns or [first_measurement(table)], "measurement")
        return {name: role for name, role in others.items() if name} | measurements
    places = ["lower", "upper"] if len(experiment.columns) == 3 else [experiment.place]
    return dict(zip(experiment.columns, [*places, "count"], strict=False))


def _labels(table: Table, name: str) -> pd.Categorical | None:
    if not name:
        return None
    labels = pd.Categorical(table.column(name).labels().str.normalize("NFC"))
    if not 0 < (count := len(labels.categories)) <= MAX_LABELS:
        raise DataError(f"{quoted(name)} has {count:,} different labels. Choose a column with 1 to {MAX_LABELS}.")
    return labels
