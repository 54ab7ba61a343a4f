"""What is known about a mixture before it is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gmm_core.basics import DataError, Floats, float_array, require_one_of
from gmm_core.data.observations import EVERYWHERE
from gmm_core.data.scaling import Scaling

from .layout import Model

COVARIANCES = ("full", "tied", "diag", "spherical")  # in the order of their codes in `layout`
PARAMETERS = ("weights", "means", "sds")

# {"means": [None, 80]} holds the second mean at 80.
Fixed = Mapping[str, Sequence[float | None]]


@dataclass(frozen=True, eq=False)
class Constraints:
    covariance: str
    scaling: Scaling
    held: Floats | None = None  # 3 × K weights, means and sds in the engine's units; NaN where free
    centres: tuple[float, float] = EVERYWHERE  # the bounds on free means, for one variable, in the data's units

    @staticmethod
    def of(
        covariance: str, fixed: Fixed | None, k: int, scaling: Scaling, centres: tuple[float, float] = EVERYWHERE
    ) -> Constraints:
        require_one_of("covariance", covariance, COVARIANCES)
        if not isinstance(fixed or {}, Mapping):
            raise DataError('Give fixed values by name, as in {"means": [None, 80]}.')
        held = np.full((3, k), np.nan)
        for name, values in (fixed or {}).items():
            require_one_of("What is held fixed", name, PARAMETERS)
            if (given := float_array(f"fixed {name}", values)).shape != (k,):
                raise DataError(f"Give {k} fixed {name}, one for each component, with None for a free one.")
            held[PARAMETERS.index(name)] = given
        if np.isnan(held).all():
            return Constraints(covariance, scaling, None, centres)
        if len(scaling.scale) > 1:
            raise DataError("Values can be held fixed for one variable only.")
        held[1] -= scaling.centre
        held[1:] /= scaling.scale
        _require_possible(held, covariance)
        if covariance == "tied":
            held[2] = np.fmax.reduce(held[2])
        return Constraints(covariance, scaling, held, centres)

    def model(self, k: int) -> Model:
        """As the M step takes them."""
        held = np.full((3, k), np.nan) if self.held is None else np.array(self.held, order="C")
        free_weight = 1.0 if self.held is None else float(1 - np.nansum(held[0]))
        centre, scale = self.scaling
        lowest, highest = (float((bound - centre[0]) / scale[0]) for bound in self.centres)
        return Model(COVARIANCES.index(self.covariance), scale.copy(), held, free_weight, lowest, highest)

    def free_parameters(self, k: int) -> int:
        d = len(self.scaling.scale)
        weights, means, spreads = (k, k, k) if self.held is None else np.isnan(self.held).sum(axis=1).tolist()
        matrices = min(spreads, 1) if self.covariance == "tied" else spreads
        return (
            max(weights - 1, 0)
            + means * d
            + matrices * {"diag": d, "spherical": 1}.get(self.covariance, d * (d + 1) // 2)
        )


def _require_possible(held: Floats, covariance: str) -> None:
    weights, means, sds = (row[~np.isnan(row)] for row in held)
    if (weights <= 0).any() or (sds <= 0).any():
        raise DataError("A fixed weight or sd must be above 0.")
    if (np.abs(means) > 1e9).any() or (np.abs(np.log10(sds)) > 9).any():
        raise DataError("A fixed mean or sd is far out of scale with the data. Check its units.")
    all_held = len(weights) == held.shape[1]
    is_possible = abs(weights.sum() - 1) <= 1e-9 if all_held else weights.sum() < 1
    if not is_possible:
        raise DataError(f"The fixed weights sum to {weights.sum():g}. Make that {'1' if all_held else 'less than 1'}.")
    if covariance == "tied" and len(set(sds)) > 1:
        raise DataError("Equal variances cannot go with different fixed sds. Fix one sd only.")
