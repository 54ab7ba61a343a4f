"""Home: EM at work, and a gallery of ready experiments."""

from functools import cache, partial

import streamlit as st

import gmm_core as gmm
from gmm_core.charts import Reel, sketch, view_of
from gmm_core.learning import gradient_ascent, k_means
from pages.experiment.dataset import load_dataset
from pages.experiment.presets import GALLERY
from pages.ui import main, navigation, player, state, work

_START = gmm.Mixture([1, 1, 1], [-1.5, -0.5, 2], [1.5, 1.5, 1.5])
_IN_A_ROW = 5


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            "Watch expectation–maximisation find the groups in data, or get your own data's groups with error bars."
        )
        st.button(
            "Use my own data", type="primary", icon=":material/upload:", on_click=navigation.request, args=("data",)
        )
        st.button("Learn EM in five scenes", icon=":material/school:", on_click=_open_learn, args=("",))
        st.button("Check my own code", icon=":material/rule:", on_click=_open_learn, args=("Check my implementation",))
    start = st.session_state.get("home start", _START)
    film = work.kept("home film", start, partial(_film, start))
    player.show(
        film, "380px", 0, plays=True, loops=True, on_drag=lambda new: st.session_state.update({"home start": new})
    )
    names = list(GALLERY)
    for first in range(0, len(names), _IN_A_ROW):
        for column, name in zip(st.columns(_IN_A_ROW), names[first:], strict=False):
            with column, st.container(border=True, key=f"card-{name}", height="stretch", gap="xsmall"):
                st.image(_picture(name), width="stretch")
                st.button(f"**{GALLERY[name].title}**", type="tertiary", on_click=_open, args=(name,))
                st.caption(GALLERY[name].caption)


def _open(name: str) -> None:
    state.update(**vars(GALLERY[name].experiment))
    navigation.request(GALLERY[name].page)


def _open_learn(tab: str) -> None:
    state.update(tab=tab)
    navigation.request("learn")


def _film(start: gmm.Mixture) -> player.Film:
    values = gmm.generate(gmm.Mixture([0.3, 0.45, 0.25], [-4, 1, 5.5], [1, 1.3, 0.8]), 1_500).values
    run = gmm.run_em(values, start, 200, 0.01)
    return player.Film([Reel(run.history, view_of(run.data, 60), range(start.k))])


@cache
def _picture(name: str) -> str:
    """What the entry's caption promises."""
    entry = GALLERY[name]
    e, dataset = entry.experiment, load_dataset(entry.experiment)
    data = dataset.complete
    start = e.start_for(data) if entry.page != "best_fit" else dataset.truth or gmm.draw_start(data, e.k, "quantiles")
    run = gmm.run_em(data, start, 60, covariance="spherical" if e.compared == "covariances" else "full")
    view = view_of(data, min(e.bins, 60), also_show=start)
    if e.compared == "kmeans":
        return sketch(view, k_means(run).mixture, has_spreads=False)
    if e.compared == "gradient":
        return sketch(view, gradient_ascent(run, e.step_size).history.at(3))
    return sketch(view, start if entry.shows_start else run.mixture)


if __name__ == "__main__":
    main()
