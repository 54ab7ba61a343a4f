"""Many mixtures at once, in the engine's units."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gmm_core.basics import Bools, Floats
from gmm_core.data.scaling import Scaling
from gmm_core.model.mixture import Mixture


@dataclass(slots=True, eq=False)
class Batch:
    packed: Floats  # S × K × (d + 1) × (d + 1), laid out as in `step`

    @staticmethod
    def of_parts(weights: Floats | float, means: Floats, factors: Floats) -> Batch:
        d = means.shape[-1]
        packed = np.zeros((*means.shape[:-1], d + 1, d + 1))
        packed[..., d, d], packed[..., d, :d], packed[..., :d, :d] = weights, means, factors
        return Batch(packed)

    @staticmethod
    def of(mixtures: Iterable[Mixture], scaling: Scaling) -> Batch:
        parts = zip(*((m.weights, m.means, m.covariances) for m in mixtures), strict=True)
        weights, means, covariances = map(np.array, parts)
        means = (means.reshape(*weights.shape, -1) - scaling.centre) / scaling.scale
        return Batch.of_parts(weights, means, np.linalg.cholesky(covariances) / scaling.scale[:, None])

    @staticmethod
    def join(batches: Iterable[Batch]) -> Batch:
        return Batch(np.concatenate([batch.packed for batch in batches]))

    @property
    def k(self) -> int:
        return self.packed.shape[-3]

    @property
    def weights(self) -> Floats:
        """S × K. This and the next two are views, which can be written to."""
        return self.packed[..., -1, -1]

    @property
    def means(self) -> Floats:
        """S × K × d."""
        return self.packed[..., -1, :-1]

    @property
    def factors(self) -> Floats:
        """S × K × d × d: the lower Cholesky factors of the covariances."""
        return self.packed[..., :-1, :-1]

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, index: Any) -> Batch:
        return Batch(self.packed[index])

    def covariances(self) -> Floats:
        return self.factors @ self.factors.mT

    def whiteners(self) -> Floats:
        """L⁻¹, which takes x − μ to standard scores. An upper triangle needs no pivoting, so this cannot fail."""
        return np.linalg.inv(self.factors.mT).mT.astype(float, copy=False)

    def log_widths(self) -> Floats:
        """log √det Σ of each component: S × K."""
        return np.log(self.factors.diagonal(0, -2, -1)).sum(-1)

    @np.errstate(all="ignore")
    def divergences(self, other: Batch) -> Floats:
        """KL(the other's component j ‖ this one's component i) at [..., i, j]. The batches broadcast."""
        d, whiteners = self.means.shape[-1], self.whiteners()
        shifts = (other.means[..., None, :, :] - self.means[..., :, None, :]) @ whiteners.mT
        # The trace of Σᵢ⁻¹·Σⱼ, as a dot product of the flattened matrices.
        precisions, spreads = (m.reshape(*m.shape[:-2], d * d) for m in (whiteners.mT @ whiteners, other.covariances()))
        log_ratios = self.log_widths()[..., :, None] - other.log_widths()[..., None, :]
        return 0.5 * (np.vecdot(shifts, shifts) + precisions @ spreads.mT - d) + log_ratios

    def twins(self, n: float) -> Bools:
        """S × K × K, true above the diagonal where n observations could never tell two components apart."""
        numbers = np.arange(self.k)
        return (self.divergences(self) < min(0.02, 0.8 / n**0.5)) & (numbers[:, None] < numbers)

    def in_units(self, scaling: Scaling) -> tuple[Floats, Floats, Floats]:
        """Weights, means and covariances in the data's units."""
        factors = self.factors * scaling.scale[:, None]
        return self.weights, self.means * scaling.scale + scaling.centre, factors @ factors.mT

    def mixture(self, row: int, scaling: Scaling) -> Mixture:
        weights, means, covariances = self[row].in_units(scaling)
        return Mixture(weights, means, covariances=covariances)

    def sorted(self) -> Batch:
        """With each mixture's components in order of their first mean."""
        return self[np.arange(len(self))[:, None], np.argsort(self.means[..., 0], axis=1, kind="stable")]


class Solutions(NamedTuple):
    """Where each start got to."""

    batch: Batch
    log_likelihoods: Floats

    @staticmethod
    def join(several: list[Solutions]) -> Solutions:
        batches, log_likelihoods = zip(*several, strict=True)
        return Solutions(Batch.join(batches), np.concatenate(log_likelihoods))

    def take(self, rows: Any) -> Solutions:
        return Solutions(self.batch[rows], self.log_likelihoods[rows])
