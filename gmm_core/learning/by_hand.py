"""One iteration on a few points, and the lower bound that explains why it climbs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, require_one_of
from gmm_core.charts.density import responsibility_chart
from gmm_core.charts.lessons import bound_chart, update_chart
from gmm_core.charts.views import Backdrop
from gmm_core.data.preparation import observe
from gmm_core.engine.constraints import PARAMETERS
from gmm_core.fitting.run import run_em
from gmm_core.model.mixture import Mixture

if TYPE_CHECKING:
    import altair as alt


ALONG = ("mean 1", "mean 2", "sd 1", "sd 2", "weight 1")


@dataclass(frozen=True, eq=False)
class WorkedStep:
    """One iteration on a few points of one variable, from `before` to `after`."""

    points: Floats
    before: Mixture
    after: Mixture

    def e_step_table(self) -> pd.DataFrame:
        """A row for each point: each component's weighted density, then its responsibility."""
        parts = {"joint": np.exp(self.before.log_joint(self.points)), "r": self.before.responsibilities(self.points)}
        columns = {f"{name}_{j + 1}": part[:, j] for name, part in parts.items() for j in range(self.before.k)}
        return pd.DataFrame({"x": self.points} | columns)

    def m_step_sums(self) -> Floats:
        """3 × K: the Σr, Σr·x and Σr·(x − new mean)² from which `after` came."""
        r, x = self.before.responsibilities(self.points), self.points[:, None]
        return np.array([r, r * x, r * (x - self.after.means) ** 2]).sum(axis=1)

    def plot_e_step(self) -> alt.LayerChart:
        """Each point's responsibilities."""
        return responsibility_chart(self._backdrop(), self.before, self.points)

    def plot_m_step(self) -> alt.LayerChart:
        """The components before, faint, and after."""
        return update_chart(self._backdrop(), self.points, self.before, self.after)

    def _backdrop(self) -> Backdrop:
        margin = self.points.std()
        return Backdrop(observe(self.points), 10, [self.points.min() - margin, self.points.max() + margin])


@dataclass(frozen=True, eq=False)
class Bound:
    """The log-likelihood and its lower bound along one parameter."""

    along: str
    curves: pd.DataFrame  # value, log_likelihood, bound
    now: pd.Series
    top: pd.Series


@dataclass(frozen=True, eq=False)
class Staircase:
    """EM along one parameter, with the others held: a bound for each iteration, under one log-likelihood."""

    bounds: tuple[Bound, ...]

    def plot(self, step: int) -> alt.LayerChart:
        """The bound of this iteration, counted from 0, with the earlier ones faint. The axes suit them all."""
        stairs = [(bound.curves, bound.now, bound.top) for bound in self.bounds]
        return bound_chart(stairs, step, self.bounds[0].along)


def staircase(points: Floats, mixture: Mixture, along: str, steps: int) -> Staircase:
    mixtures = [mixture]
    for _ in range(steps):
        mixtures.append(_stepped(points, mixtures[-1], along))
    values = _range(mixtures, along)
    return Staircase(tuple(lower_bound(points, one, along, values) for one in mixtures[:-1]))


def lower_bound(points: Floats, mixture: Mixture, along: str, values: Floats | None = None) -> Bound:
    """The log-likelihood and the E step's bound Σ r·log(w·N / r) as one of two components' parameters moves."""
    after = _stepped(points, mixture, along)
    name, j = _parameter(along)
    current = {part: getattr(mixture, part) for part in PARAMETERS}
    r = mixture.responsibilities(points)
    entropy = -(r * np.log(np.maximum(r, 1e-300))).sum()

    def at(value: float) -> tuple[float, float, float]:
        moved = np.where(np.arange(2) == j, value, 1 - value if name == "weights" else current[name])
        log_joint = Mixture(**current | {name: moved}).log_joint(points)
        return value, np.logaddexp.reduce(log_joint, axis=1).sum(), (r * log_joint).sum() + entropy

    places = [
        current[name][j],
        getattr(after, name)[j],
        *(_range([mixture, after], along) if values is None else values),
    ]
    curves = pd.DataFrame(map(at, places), columns=["value", "log_likelihood", "bound"])
    return Bound(along, curves.sort_values("value"), curves.iloc[0], curves.iloc[1])


def _parameter(along: str) -> tuple[str, int]:
    require_one_of("along", along, ALONG)
    return along.split()[0] + "s", int(along.split()[1]) - 1


def _stepped(points: Floats, mixture: Mixture, along: str) -> Mixture:
    """The M step with every other parameter held, which is the bound's top along this line."""
    name, j = _parameter(along)
    if (mixture.k, mixture.d) != (2, 1):
        raise DataError("The bound is drawn for two components of one variable.")
    fixed: dict[str, list[float | None]] = {part: list(getattr(mixture, part)) for part in PARAMETERS}
    fixed[name] = [None if name == "weights" or i == j else value for i, value in enumerate(fixed[name])]
    return run_em(points, mixture, 1, 0, fixed=fixed).mixture


def _range(mixtures: list[Mixture], along: str) -> Floats:
    """The parameter's values to draw, round those that these mixtures have."""
    name, j = _parameter(along)
    low, *_, high = sorted(getattr(mixture, name)[j] for mixture in mixtures)
    reach = max(0.4 * (high - low), 0.2 * mixtures[0].sds[j])
    spans = {
        "weights": (low / 1.5, (0.5 + high) / 1.5),
        "means": (low - reach, high + reach),
        "sds": (0.7 * low, 1.4 * high),
    }
    return np.linspace(*spans[name], 50)
