"""Ready experiments, and the gallery that shows them off."""

from dataclasses import replace
from typing import NamedTuple

from gmm_core import Mixture

from .experiment import Experiment, typed_start


class Preset(NamedTuple):
    title: str
    caption: str
    page: str
    experiment: Experiment
    to_try: str = ""
    shows_start: bool = False  # whether its picture is of the start, and not of the end


def _generated(truth: Mixture, n: int, seed: int = 0) -> Experiment:
    weights, means, sds = (tuple(part.tolist()) for part in (truth.weights, truth.means, truth.sds))
    return Experiment(weights=weights, means=means, sds=sds, n=n, seed=seed, counts="random", k=truth.k, any_shape=True)


PRESETS = {
    "heights": Preset(
        "Heights",
        "The classic exercise: 10,000 men and women, and EM finds both groups from a random start.",
        "em",
        Experiment(
            variable="Height (cm)",
            class_names=("men", "women"),
            start="normal",
            start_weights=(0.3, 0.7),
            rule="parameters",
            tol=1e-4,
            max_iter=100,
            any_shape=True,
        ),
        "Change the seed. Does EM always end at the same heights?",
    ),
    "far": Preset(
        "Two groups, far start",
        "The means start at 1 and 100, and still walk in to 20 and 70.",
        "em",
        replace(
            _generated(Mixture([0.5, 0.5], [20, 70], [15, 8]), 1_000),
            max_iter=100,
            **typed_start(Mixture([0.5, 0.5], [1, 100], [10, 10])),
        ),
        "Drag both means to the far left. How many iterations does that cost?",
        shows_start=True,
    ),
    "overlap": Preset(
        "Slow convergence",
        "When groups overlap, EM crawls: hundreds of iterations for the last bit of likelihood.",
        "em",
        replace(
            _generated(Mixture([0.6, 0.4], [0, 2], [1, 1]), 400),
            max_iter=2_000,
            **typed_start(Mixture([0.5, 0.5], [-2, 1], [1, 1])),
        ),
        "Under Options, loosen the tolerance to 0.01. Where does it stop?",
    ),
    "trap": Preset(
        "A local optimum",
        "This start splits the big group and merges the two small ones, and EM stays there.",
        "em",
        replace(
            _generated(Mixture([0.7, 0.15, 0.15], [0, 8, 12], [2, 0.6, 0.6]), 250),
            max_iter=1_000,
            **typed_start(Mixture([1, 1, 1], [-2, 2, 10], [2, 2, 2])),
        ),
        "Drag mean 2 over to the small groups, and press Play.",
    ),
    "collapse": Preset(
        "A collapse",
        "One component shrinks onto a single point, and the likelihood runs off to infinity.",
        "em",
        replace(
            _generated(Mixture([0.5, 0.5], [0, 4], [1, 1]), 30, seed=10),
            bins=20,
            **typed_start(Mixture([0.9, 0.1], [2, 7], [2, 1])),
        ),
        "Click beside the lone point to give it company. Does the component still collapse?",
    ),
    "claw": Preset(
        "The claw",
        "Marron and Wand's test density: five narrow groups on a wide one. The best fit finds all six.",
        "best_fit",
        replace(
            _generated(
                Mixture([0.1, 0.1, 0.1, 0.5, 0.1, 0.1], [-1, -0.5, 0, 0, 0.5, 1], [0.1, 0.1, 0.1, 1, 0.1, 0.1]), 3_000
            ),
            bins=100,
            max_k=8,
            any_shape=False,
        ),
        "Set Components to 3. What does the tab “Does it fit?” say?",
    ),
    "plane": Preset(
        "Three groups in two dimensions",
        "The same algorithm, with ellipses for bells.",
        "em",
        replace(
            _generated(Mixture([0.4, 0.35, 0.25], [0, 4, 5], [1, 1.5, 0.7]), 600),
            means2=(0.0, 4.0, -0.5),
            sds2=(1.5, 1.0, 0.7),
            correlations=(0.6, -0.6, 0.0),
            start="random",
        ),
        "Press Reset, and drag two means into one group. Does EM recover?",
    ),
    "long": Preset(
        "k-means against EM",
        "Long, unequal clusters: k-means cuts across them, and EM follows their shape.",
        "em",
        replace(
            _generated(Mixture([0.75, 0.25], [0, 1], [4, 1.5]), 500),
            means2=(0.0, 3.4),
            sds2=(1.2, 0.6),
            correlations=(0.85, 0.6),
            compared="kmeans",
            **typed_start(Mixture([0.5, 0.5], [[-2, -2], [2, 4]], [[2, 2], [2, 2]])),
        ),
        "In EM's picture, drag each mean to the middle of a cluster, and play. Does k-means stay there?",
    ),
}

OPENING = PRESETS["heights"].experiment

_PENGUIN_SIZES = ("flipper_length_mm", "bill_length_mm", "bill_depth_mm", "body_mass_g")
_BOTH_OF_FAITHFUL = Experiment(source="faithful", columns=("eruptions", "waiting"), any_shape=True, tol=1e-3)
_ENTRIES = {
    "steps": Preset(
        "E and M, step by step",
        "Old Faithful in two variables: the E step recolours the points, and the M step moves the ellipses.",
        "em",
        replace(_BOTH_OF_FAITHFUL, **typed_start(Mixture([0.5, 0.5], [[2.2, 80], [4.6, 62]], [[0.5, 6], [0.5, 6]]))),
        "Press Reset, then E step and M step in turn. The keys E and M do the same.",
        shows_start=True,
    ),
    "kmeans": PRESETS["long"],
    "collapse": PRESETS["collapse"],
    "trap": PRESETS["trap"],
    "overlap": PRESETS["overlap"],
    "sizes": Preset(
        "The effect of n",
        "The same start on 3,000, 300 and 30 points: the fewer, the further from the truth.",
        "em",
        replace(
            _generated(Mixture([0.6, 0.4], [0, 3.5], [1, 1.2]), 3_000),
            compared="sizes",
            **typed_start(Mixture([0.5, 0.5], [-1, 2], [1, 1])),
        ),
        "Change the seed on the Data page. Which of the three fits moves most?",
    ),
    "covariances": Preset(
        "Covariance types",
        "Full, tied, diagonal and spherical components, on the same points.",
        "em",
        replace(PRESETS["plane"].experiment, start="kmeans", compared="covariances", behind=()),
        "Which type loses least log-likelihood here?",
    ),
    "gradient": Preset(
        "Gradient ascent against EM",
        "Gradient ascent needs a step size: too small crawls, and too large falls.",
        "em",
        replace(PRESETS["far"].experiment, compared="gradient", step_size=0.03),
        "Try step sizes of 0.003, 0.3 and 3.",
    ),
    "heights": PRESETS["heights"],
    "far": PRESETS["far"],
    "plane": PRESETS["plane"],
    "starts": PRESETS["trap"]._replace(
        title="Does the start matter?",
        caption="Many starts fall into the local optimum. See which escape.",
        page="starts",
        to_try="Click a cell of the map to watch that start.",
        shows_start=True,
    ),
    "faithful": Preset(
        "Old Faithful",
        "Real waits between eruptions: two groups, with error bars and a cut-off.",
        "best_fit",
        Experiment(source="faithful", columns=("waiting",), any_shape=True),
        "Under Cut-offs, type a wait of 66 minutes.",
    ),
    "claw": PRESETS["claw"],
    "penguins": Preset(
        "Penguins in four dimensions",
        "Four measurements give back the three species, with no labels used.",
        "best_fit",
        Experiment(source="penguins", columns=_PENGUIN_SIZES, label="species", k=3, any_shape=True),
        "Open “Against the truth” to see which birds are misplaced.",
    ),
}


def _as_opened(name: str, entry: Preset) -> Preset:
    playing = {"iteration": 0, "before_e": True, "plays": True} if entry.page == "em" else {}
    return entry._replace(experiment=replace(entry.experiment, entry=name, **playing))  # type: ignore[arg-type]


GALLERY = {name: _as_opened(name, entry) for name, entry in _ENTRIES.items()}


def preset_of(experiment: Experiment) -> str | None:
    """The preset whose mixture this experiment generates from, whatever its n and seed."""
    names = ("source", "weights", "means", "sds", "means2", "sds2", "correlations")
    same = (
        key
        for key, preset in PRESETS.items()
        if all(getattr(preset.experiment, n) == getattr(experiment, n) for n in names)
    )
    return next(same, None)
