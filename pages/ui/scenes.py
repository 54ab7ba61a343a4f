"""The idea of EM in five scenes, each a picture to handle."""

from typing import Any

import numpy as np
import streamlit as st

import gmm_core as gmm
from gmm_core.charts import Backdrop, Reel
from gmm_core.learning import ALONG, staircase
from pages.experiment.experiment import MAX_STAIRS, as_pair, pair_of

from . import controls, player, show, state, work

_POINTS, _BINS, _TOP = 40, 14, 0.3
_HEIGHT = "max(100vh - 330px, 340px)"
_AXIS = (-1, 12)  # It stays, whatever is dragged.


def _sample() -> gmm.Sample:
    e = state.experiment()
    return gmm.generate(as_pair(e.lesson_truth), _POINTS, e.lesson_seed)


def _film(
    name: str, mixture: gmm.Mixture, steps: int = 0, labels: Any = None, score: str = "log-likelihood"
) -> player.Film:
    def make() -> player.Film:
        run = gmm.run_em(_sample().values, mixture, steps, 1e-4)
        view = Backdrop(run.data, _BINS, _AXIS)
        return player.Film([Reel(run.history, view, (0, 1), score=score, top=max(view.top(), _TOP), labels=labels)])

    e = state.experiment()
    return work.kept(f"scene: {name}", (e.lesson_truth, e.lesson_seed, mixture), make)


def _words(text: str) -> None:
    with st.container(key="scene"):
        st.markdown(text)


def draw() -> None:
    e = state.experiment()
    _words(
        "A mixture makes each point in two moves: pick a component by its weight, then draw from that bell. "
        "Drag a bell, and the points follow. Now hide the labels: real data come like that, and the label is the "
        "**latent** variable."
    )
    film = _film("draw", as_pair(e.lesson_truth), labels=_sample().labels, score="")
    player.show(
        film,
        _HEIGHT,
        player.position_of(0, before_e=e.labels_hidden),
        has_controls=False,
        on_drag=lambda truth: state.update(lesson_truth=pair_of(truth), switched=()),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.toggle("labels_hidden", "Hide the labels")
        st.button("Draw again", on_click=state.update, kwargs={"lesson_seed": e.lesson_seed + 1, "switched": ()})


def average() -> None:
    e, sample = state.experiment(), _sample()
    labels = sample.labels ^ np.isin(np.arange(_POINTS), e.switched)

    def switch(place: list[float]) -> None:
        nearest = int(np.abs(sample.values - place[0]).argmin())
        if np.count_nonzero(labels == labels[nearest]) > 2:
            state.update(switched=tuple(sorted({*e.switched} ^ {nearest})))

    def averages() -> gmm.Mixture:
        groups = [sample.values[labels == j] for j in (0, 1)]
        if min(map(len, groups)) < 2:
            raise gmm.DataError("A component has fewer than two points. Go back to the first scene, and draw again.")
        return gmm.Mixture(*zip(*((len(group), group.mean(), group.std()) for group in groups), strict=True))

    _words(
        "With the labels, fitting is averaging: each bell takes its own points' share, mean and sd. That is the "
        "**M step**, for maximisation. Click a point to switch its label, and watch both bells refit."
    )
    player.show(_film("average", averages(), labels=labels), _HEIGHT, has_controls=False, on_click=switch)


def bayes() -> None:
    guess = state.experiment().lesson_guess
    _words(
        "With the parameters, labelling is Bayes' rule: a point belongs to each bell in proportion to the bell's "
        "height "
        "there. That **posterior** probability is its responsibility, and finding it is the **E step**, for "
        "**expectation**. "
        "Drag a bell: grey points are the unsure ones."
    )
    player.show(_film("bayes", as_pair(guess)), _HEIGHT, has_controls=False, on_drag=_guess)


def alternate() -> None:
    guess = state.experiment().lesson_guess
    _words(
        "We have neither labels nor parameters, so guess the parameters and alternate. Press **E step** to recolour "
        "the "
        "points, then **M step** to refit the bells to those colours. Drag a bell to start elsewhere."
    )
    film = _film("alternate", as_pair(guess), steps=100)
    player.show(film, _HEIGHT, 0, on_drag=_guess)


def _guess(mixture: gmm.Mixture) -> None:
    state.update(lesson_guess=pair_of(mixture))


def climb() -> None:
    e = state.experiment()
    _words(
        "The E step builds the **Q function**, the expected log-likelihood of points and labels together; plus a "
        "constant, "
        "it lies under the log-likelihood and touches it where we stand. The M step jumps to its top, so the "
        "log-likelihood rises by at least as much. Step on, and the bounds make a staircase."
    )
    picture, words = st.columns([5, 2], gap="large")
    with words:
        controls.stepper("stair", "Bound", MAX_STAIRS - 1)
        along = controls.choice(
            "along", "Move this parameter, and hold the others", {name: name.capitalize() for name in ALONG}
        )
        start = gmm.run_em(e.points, as_pair(e.guess), e.hand_step, 0).mixture
        stairs = work.kept(
            "staircase", (e.points, start, along), lambda: staircase(np.array(e.points), start, along, MAX_STAIRS)
        )
        now, top = stairs.bounds[e.stair].now, stairs.bounds[e.stair].top
        st.latex(r"Q = \sum_i \sum_k r_{ik} \log p_{ik}")
        st.latex(r"\sum_i \log \sum_k p_{ik} \;\ge\; Q - \sum_i \sum_k r_{ik} \log r_{ik}")
        st.markdown(
            f"From {now['value']:.4g} to {top['value']:.4g}, the bound rises by "
            f"**{top['bound'] - now['bound']:.3g}** and "
            f"the log-likelihood by **{top['log_likelihood'] - now['log_likelihood']:.3g}**."
        )
        st.caption(f"On the points of the next tab, from its iteration {e.hand_step + 1}.")
    with picture:
        show.chart("The log-likelihood and the lower bounds that touch it", stairs.plot, step=e.stair)


SCENES = {
    "1 Draw": draw,
    "2 Average": average,
    "3 Bayes' rule": bayes,
    "4 Alternate": alternate,
    "Why it climbs": climb,
}
