"""A fit's parameters as a JSON file, which every later release must open."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gmm_core.basics import DataError
from gmm_core.data.grid import Grid
from gmm_core.data.observations import EVERYWHERE, NO_INTERVALS, Observations, PointMass
from gmm_core.data.recording import Decision, Recording
from gmm_core.data.scaling import Scaling
from gmm_core.model.mixture import Mixture

from .estimate import Estimate

FORMAT, VERSIONS = "gmm-parameters", (1, 2)  # Version 2 adds `members` and `masses`.


@dataclass(frozen=True)
class Parameters(Estimate):
    """What a parameter file holds. When `log` is true, `mixture` describes the logarithms.

    `probabilities`, `predict`, `memberships` and `log_density` take original units, and answer as the saved result did.
    """

    mixture: Mixture
    columns: tuple[str, ...]
    log: bool
    covariance: str
    n: float
    log_likelihood: float
    masses: tuple[PointMass, ...] = ()
    members: tuple[tuple[int, ...], ...] = ()  # each group's components, if these are groups
    recording: Recording = field(default_factory=Recording, compare=False, repr=False)
    within: tuple[float, float] = EVERYWHERE

    @cached_property
    def data(self) -> Observations:  # type: ignore[override]
        """No rows, but all that was decided about them."""
        mean, covariance = self.mixture.moments()
        points, scaling = mean[:, None], Scaling(mean, np.sqrt(covariance.diagonal()))
        seen = self.mixture.cdf(self.within) if self.within != EVERYWHERE else (0, 1)
        total = 1 - (1 - sum(mass.share for mass in self.masses)) * (1 - (seen[1] - seen[0]))
        masses = tuple(mass._replace(share=mass.share / total) for mass in self.masses)
        return Observations(
            points,
            NO_INTERVALS,
            None,
            self.columns,
            scaling,
            masses=masses,
            within=self.within,
            recording=self.recording,
            log=self.log,
        )

    @property
    def _sets(self) -> tuple[tuple[int, ...], ...] | None:
        return self.members or None

    def to_json(self) -> str:
        """The text of the file."""
        content = {
            "format": FORMAT,
            "version": 2 if self.masses or self.members else 1,
            **{name: getattr(self, name) for name in ("columns", "log", "covariance", "n", "log_likelihood")},
            **{name: getattr(self.mixture, name).tolist() for name in ("weights", "means", "sds", "covariances")},
        }
        if content["version"] == 2:
            content |= {"members": self.members, "masses": [mass._asdict() for mass in self.masses]}
        if recorded := _written(self.recording, self.within):
            content["recording"] = recorded
        return json.dumps(content, indent=1, ensure_ascii=False)


def _written(recording: Recording, within: tuple[float, float]) -> dict[str, Any]:
    """What decides how a new value is taken. Empty if every value is taken as given. Numbers are text, to allow inf."""
    decisions = [one for one in recording.in_force if np.isfinite(one.value)]
    if not (decisions or len(recording.rounded) or within != EVERYWHERE):
        return {}
    fields = ("rule", "value", "variable", "part")
    return {
        "decisions": [
            {name: getattr(one, name) for name in fields}
            | {"bounds": one.bounds and [str(float(end)) for end in one.bounds]}
            for one in decisions
        ],
        "rounded": recording.rounded.tolist(),
        "cells": recording.cells.astype(str).tolist(),
        "grid": recording.grid
        and [float(recording.grid.step), float(recording.grid.anchor), bool(recording.grid.geometric)],
        "noise": recording.noise,
        "within": list(map(str, within)),
    }


def _recording(written: dict[str, Any] | None, masses: tuple[PointMass, ...]) -> Recording:
    if not written:
        return Recording(tuple(Decision("mass", "", mass.value, part=1.0) for mass in masses))
    decisions = tuple(
        Decision(note="", **one | {"bounds": one["bounds"] and tuple(map(float, one["bounds"]))})
        for one in written["decisions"]
    )
    rounded, cells = np.array(written["rounded"], float), np.array(written["cells"], float).reshape(2, -1)
    return Recording(decisions, written["grid"] and Grid(*written["grid"]), rounded, cells, noise=written["noise"])


def read_parameters(path: str | Path) -> Parameters:
    """Open a parameter file.

    Parameters
    ----------
    path : str or Path
        JSON from the Best fit page, or from a result's `save`.

    Returns
    -------
    Parameters
    """
    try:
        content = json.loads(Path(path).read_bytes())
        if content["format"] != FORMAT or content["version"] not in VERSIONS:
            raise ValueError(f"it is not version 1 or 2 of {FORMAT}")
        mixture = Mixture(content["weights"], content["means"], covariances=content["covariances"])
        if not isinstance(content["log"], bool) or len(content["columns"]) != mixture.d:
            raise ValueError("“log” must be true or false, and “columns” must name each variable")
        fields = {name: content[name] for name in ("log", "covariance", "n", "log_likelihood")}
        masses = tuple(PointMass(**mass) for mass in content.get("masses", ()))
        members = tuple(map(tuple, content.get("members", ())))
        if members and sorted(j for group in members for j in group) != list(range(mixture.k)):
            raise ValueError("its groups do not hold each component once")
        lower, upper = map(float, content.get("recording", {}).get("within", EVERYWHERE))
        fields |= {"recording": _recording(content.get("recording"), masses), "within": (lower, upper)}
        return Parameters(mixture, tuple(content["columns"]), **fields, masses=masses, members=members)
    except KeyError as error:
        raise DataError(f"{path} is not a whole parameter file: it has no {error}. Download it again.") from None
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise DataError(f"{path} cannot be read as a parameter file: {error}.") from None
