"""Every setting and seed, in the one table that drives the controls' limits, the cache keys and the link."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from gmm_core import (
    COUNTS,
    COVARIANCES,
    MAX_VARIABLES,
    STOPPING_RULES,
    STRATEGIES,
    DataError,
    Mixture,
    Observations,
    draw_start,
)
from gmm_core.files import PLACES, SAMPLES, Reading
from gmm_core.learning import ALONG, MISTAKES

from .kinds import Flag, Kind, Option, Real, Several, Text, Whole

MAX_K = 12
MAX_HAND_STEP, MAX_STAIRS = 50, 8
MAX_ADDED = 60  # numbers
MAX_PACKED = 6_800

PARAMETERS = ("weights", "means", "sds")
# As links name them. The empty name leaves the choice to the reader.
DECIMALS = {"": None, "point": ".", "comma": ","}
SEPARATORS = {"": None, "comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "spaces": " ", "none": ""}
ENCODINGS = {
    "utf-8": "Unicode",
    "windows-1252": "Western European",
    "macintosh": "Western European",
    "windows-1250": "Central European",
    "iso-8859-2": "Central European",
    "windows-1251": "Cyrillic",
    "koi8-r": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "windows-1258": "Vietnamese",
    "windows-874": "Thai",
    "gbk": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "shift_jis": "Japanese",
    "euc-jp": "Japanese",
    "euc-kr": "Korean",
    "utf-16le": "Unicode",
    "utf-16be": "Unicode",
}
TABS = (
    *("Convergence", "Paths", "Responsibilities", "Against the truth", "Take it away"),
    *("Strategies", "Every path", "More optima", "All runs"),
    *("Components", "How many components?", "Cut-offs", "Does it fit?", "Shares by", "Bootstrap", "New rows"),
    *("1 Draw", "2 Average", "3 Bayes' rule", "4 Alternate", "Why it climbs", "One iteration by hand"),
    *("Names and code", "Common mistakes", "Check my implementation"),
    *("How many groups?", "Tolerance"),  # Only stored links name these.
)

Held = tuple[float | None, ...]  # K weights, then K means, then K sds

_SEED = Whole(0, 2**53 - 1)
_POSITIVE = Real(1e-100)
_TOLERANCE = Real(0, 1e6)
_ITERATIONS = Whole(1, 2_000)
_PAIR = Several(Real(-1e6, 1e6), 6)  # two weights, two means and two sds
_HELD = Several(Real(optional=True), 3 * MAX_K)
_MAP_AXIS = Option(
    tuple(f"{name} {number}" for name in ("mean", "sd", "weight") for number in range(1, MAX_K + 1)),
    "a parameter and its component, such as “mean 1”",
)


def _setting[T](part: str, kind: Kind, default: T) -> T:
    return field(default=default, metadata={"part": part, "kind": kind})


@dataclass(frozen=True)
class Experiment:
    """A link that leaves a field out gets its default, so a field added later must default to the old behaviour."""

    source: str = _setting("data", Option(("generated", *SAMPLES, "own")), "generated")
    weights: tuple[float, ...] = _setting("data", Several(_POSITIVE, MAX_K), (0.4, 0.6))
    means: tuple[float, ...] = _setting("data", Several(Real(), MAX_K), (180.0, 160.0))
    sds: tuple[float, ...] = _setting("data", Several(_POSITIVE, MAX_K), (5.0, 3.0))
    means2: tuple[float, ...] = _setting("data", Several(Real(), MAX_K), ())
    sds2: tuple[float, ...] = _setting("data", Several(_POSITIVE, MAX_K), ())
    correlations: tuple[float, ...] = _setting("data", Several(Real(-0.999999, 0.999999), MAX_K), ())
    n: int = _setting("data", Whole(2, 1_000_000), 10_000)
    seed: int = _setting("data", _SEED, 0)
    counts: str = _setting("data", Option(COUNTS), "fixed")
    variable: str = _setting("data", Text(), "")
    class_names: tuple[str, ...] = _setting("data", Several(Text(40), MAX_K), ())
    # A column's name never holds a tab.
    columns: tuple[str, ...] = _setting("data", Several(Text(), MAX_VARIABLES, "\t"), ())
    label: str = _setting("data", Text(), "")
    count: str = _setting("data", Text(), "")
    weight: str = _setting("data", Text(), "")
    classes: bool = _setting("data", Flag(), False)
    place: str = _setting("data", Option(PLACES), "midpoint")
    total: float | None = _setting("data", Real(2, 1e14, optional=True), None)
    seen_from: float | None = _setting("data", Real(optional=True), None)
    seen_to: float | None = _setting("data", Real(optional=True), None)
    clean: bool = _setting("data", Flag(), True)
    undone: tuple[str, ...] = _setting("data", Several(Text(40), 100), ())
    sheet: str = _setting("data", Text(), "")
    decimal: str = _setting("data", Option(tuple(DECIMALS)), "")
    header: int | None = _setting("data", Whole(0, 2_000_000, optional=True), None)
    separator: str = _setting("data", Option(tuple(SEPARATORS)), "")
    encoding: str = _setting("data", Option(("", *ENCODINGS)), "")
    digest: str = _setting("data", Text(12), "")

    k: int = _setting("model", Whole(1, MAX_K), 2)
    covariance: str = _setting("model", Option(COVARIANCES), "full")
    held: tuple[float | None, ...] = _setting("model", _HELD, ())

    start: str = _setting("start", Option((*STRATEGIES, "typed")), "kmeans++")
    start_seed: int = _setting("start", _SEED, 0)
    start_weights: tuple[float, ...] = _setting("start", Several(_POSITIVE, MAX_K), ())
    start_means: tuple[float, ...] = _setting("start", Several(Real(), MAX_K * MAX_VARIABLES), ())
    start_sds: tuple[float, ...] = _setting("start", Several(_POSITIVE, MAX_K * MAX_VARIABLES), ())
    rule: str = _setting("rule", Option(STOPPING_RULES), "likelihood")
    tol: float = _setting("rule", _TOLERANCE, 1e-6)
    max_iter: int = _setting("rule", _ITERATIONS, 500)

    added: tuple[float, ...] = _setting("added", Several(Real(), MAX_ADDED), ())

    compared: str = _setting("player", Option(("", "kmeans", "gradient", "covariances", "sizes")), "")
    step_size: float = _setting("player", Real(1e-6, 1e3), 0.1)
    behind: tuple[str, ...] = _setting("player", Several(Option(("truth", "classes", "ghost")), 3), ("truth",))
    iteration: int = _setting("player", Whole(0, 2_000), 2_000)
    before_e: bool = _setting("player", Flag(), False)
    plays: bool = _setting("player", Flag(), False)
    alone: bool = _setting("player", Flag(), False)

    strategies: tuple[str, ...] = _setting("study", Several(Option(tuple(STRATEGIES)), 20), tuple(STRATEGIES))
    n_starts: int = _setting("study", Whole(1, 500), 30)
    study_seed: int = _setting("study", Whole(0, 10**9), 0)
    study_tol: float = _setting("study", _TOLERANCE, 1e-6)
    study_max_iter: int = _setting("study", _ITERATIONS, 1_000)
    map_x: str = _setting("map", _MAP_AXIS, "mean 1")
    map_y: str = _setting("map", _MAP_AXIS, "mean 2")

    max_k: int = _setting("choice", Whole(1, MAX_K), 6)
    best_covariance: str = _setting("choice", Option((*COVARIANCES, "compare")), "full")
    log: bool = _setting("choice", Flag(), False)
    any_shape: bool = _setting(
        "choice", Flag(), False
    )  # If so, `log` and `max_k` are chosen, and `best_k` is of groups.
    best_k: int = _setting("best", Whole(0, MAX_K), 0)  # 0: chosen by BIC
    best_held: tuple[float | None, ...] = _setting("best", _HELD, ())

    points: tuple[float, ...] = _setting(
        "learn", Several(Real(-1e6, 1e6), 16), (1.0, 2.0, 2.5, 3.5, 6.0, 7.0, 7.5, 9.0)
    )
    guess: tuple[float, ...] = _setting("learn", _PAIR, (0.5, 0.5, 3.0, 4.5, 2.0, 2.0))
    lesson_truth: tuple[float, ...] = _setting("learn", _PAIR, (0.4, 0.6, 3.0, 7.5, 0.9, 1.3))
    lesson_seed: int = _setting("learn", _SEED, 0)
    labels_hidden: bool = _setting("learn", Flag(), False)
    switched: tuple[int, ...] = _setting("learn", Several(Whole(0, 99), 100), ())
    lesson_guess: tuple[float, ...] = _setting("learn", _PAIR, (0.5, 0.5, 6.0, 9.0, 1.5, 1.5))
    stair: int = _setting("learn", Whole(0, MAX_STAIRS - 1), 0)
    mistakes: tuple[str, ...] = _setting("learn", Several(Option(tuple(MISTAKES)), 20), ("weights",))

    entry: str = _setting("view", Text(20), "")
    tab: str = _setting("view", Option(("", *TABS), "the title of a tab"), "")
    bins: int = _setting("view", Whole(5, 200), 50)
    across: int = _setting("view", Whole(0, MAX_VARIABLES - 1), 0)
    up: int = _setting("view", Whole(0, MAX_VARIABLES - 1), 1)
    map_colour: str = _setting("view", Option(("optimum", "iterations")), "optimum")
    probe: float | None = _setting("view", Real(optional=True), None)
    negative: int = _setting("paper", Whole(1, MAX_K), 1)
    rule_sds: float = _setting("paper", Real(0, 100), 3.0)
    rule_quantile: float = _setting("paper", Real(0.001, 0.99999), 0.99)
    by: str = _setting("paper", Text(), "")
    tested: bool = _setting("paper", Flag(), False)
    resamples: int = _setting("view", Whole(0, 1_000), 0)
    hand_step: int = _setting("view", Whole(0, MAX_HAND_STEP), 0)
    along: str = _setting("view", Option(ALONG), "mean 2")

    packed: str = _setting("share", Text(MAX_PACKED), "")

    @property
    def used_columns(self) -> list[str]:
        """Those to fit, and those with another role."""
        return list(dict.fromkeys([*self.columns, *filter(None, [self.label, self.count, self.weight, self.by])]))

    @property
    def within(self) -> tuple[float | None, float | None] | None:
        return None if self.seen_from is None and self.seen_to is None else (self.seen_from, self.seen_to)

    @property
    def reading(self) -> Reading:
        """How the visitor's file is to be read."""
        marks = {"decimal": DECIMALS[self.decimal], "separator": SEPARATORS[self.separator]}
        return Reading(self.sheet or None, header=self.header, encoding=self.encoding or None, **marks)

    def key(self, *parts: str) -> tuple[Any, ...]:
        """The settings on which a result depends."""
        return tuple(getattr(self, name) for name, part in PARTS.items() if part in parts)

    def truth(self) -> Mixture:
        """The mixture from which data are generated."""
        if not self.means2:
            return Mixture(self.weights, self.means, self.sds)
        sds, correlations = (np.c_[self.sds, self.sds2], np.array([[[1, r], [r, 1]] for r in self.correlations]))
        return Mixture(
            self.weights, np.c_[self.means, self.means2], covariances=correlations * sds[:, None] * sds[..., None]
        )

    def start_for(self, data: Observations) -> Mixture:
        """The typed start, or the drawn one. Weights, if given, replace the drawn ones."""
        if self.start != "typed":
            drawn = draw_start(data, self.k, self.start, self.start_seed)
            return (
                Mixture(self.start_weights, drawn.means, covariances=drawn.covariances) if self.start_weights else drawn
            )
        if len(self.start_means) != self.k * data.d:
            raise DataError(f"start_means needs {self.k * data.d} values for these data. Choose another start.")
        return Mixture(
            self.start_weights, *(np.reshape(part, (self.k, -1)) for part in (self.start_means, self.start_sds))
        )


KINDS: dict[str, Kind] = {setting.name: setting.metadata["kind"] for setting in fields(Experiment)}
PARTS: dict[str, str] = {setting.name: setting.metadata["part"] for setting in fields(Experiment)}


def typed_start(start: Mixture, rounded: bool = False) -> dict[str, Any]:
    """The settings that start EM from this mixture, less any correlations. `rounded` is to about 0.01 sd."""
    parts = {name: getattr(start, name).ravel().tolist() for name in PARAMETERS}
    if rounded:
        places = [2 - math.floor(math.log10(sd)) for sd in parts["sds"]]
        parts = {name: list(map(round, parts[name], places, strict=True)) for name in ("means", "sds")}
        parts["weights"] = [float(f"{weight:.3g}") for weight in start.weights]
    return {"k": start.k, "start": "typed", **{f"start_{name}": tuple(values) for name, values in parts.items()}}


def blurred(start: Mixture) -> Mixture:
    """With each mean moved to the middle of a stretch of up to half its sd, so that it is no value of the data."""
    powers = 10 ** np.floor(np.log10(start.sds / 2))
    widths = powers * np.select([start.sds >= 10 * powers, start.sds >= 4 * powers], [5, 2], 1)
    means = (np.floor(start.means / widths) + 0.5) * widths
    for j in range(1, start.k):
        while (means[:j] == means[j]).reshape(j, -1).all(axis=1).any():  # EM could never part two equal ones.
            means[j] += widths[j]
    return Mixture(start.weights, means, start.sds)


def as_pair(numbers: tuple[float, ...]) -> Mixture:
    """Two components, from their weights, means and sds."""
    return Mixture(*np.reshape(numbers, (3, 2)))


def pair_of(mixture: Mixture) -> tuple[float, ...]:
    typed = typed_start(mixture, rounded=True)
    return tuple(value for name in PARAMETERS for value in typed[f"start_{name}"])


def reading_settings(reading: Reading) -> dict[str, Any]:
    """The settings for which `Experiment.reading` is this."""
    decimal, separator = (
        next(name for name, mark in marks.items() if mark == chosen)
        for marks, chosen in ((DECIMALS, reading.decimal), (SEPARATORS, reading.separator))
    )
    names = {"sheet": reading.sheet or "", "encoding": reading.encoding or ""}
    return names | {"header": reading.header, "decimal": decimal, "separator": separator}


def as_fixed(held: Held) -> dict[str, list[float | None]] | None:
    k = len(held) // 3
    parts = {name: list(held[row * k : (row + 1) * k]) for row, name in enumerate(PARAMETERS)}
    return {name: values for name, values in parts.items() if any(value is not None for value in values)} or None
