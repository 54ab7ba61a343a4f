"""Learn: the idea in five scenes, the arithmetic by hand, common mistakes, and a check of your own code."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import gmm_core as gmm
from gmm_core.learning import LANGUAGES, MISTAKES, WorkedStep, compare, textbook_code
from gmm_core.words import significant
from pages.experiment.experiment import MAX_HAND_STEP, Experiment, as_pair
from pages.ui import bindings, controls, grid, main, navigation, results, scenes, show, state, work

_compare = lru_cache(64)(compare)
_BY_HAND = "One iteration by hand"
_NAMES = r"""
| Here | Bishop | Murphy | Hastie, Tibshirani and Friedman | Also called |
|---|---|---|---|---|
| Weight $w_k$ | $\pi_k$ | $\pi_k$ | $\pi$, $\alpha_m$ | mixing coefficient or proportion, prior |
| Label | $z_{nk}$ | $z_i$ | $\Delta_i$ | latent, hidden or missing variable |
| Responsibility $r_{ik}$ | $\gamma(z_{nk})$ | $r_{ik}$ | $\hat\gamma_i$ | posterior probability, soft assignment |
| $\sum_i r_{ik}$ | $N_k$ | $r_k$ | | effective number of points |
| $Q$ | $Q(θ, θ^{old})$ | $Q(θ, θ^{t-1})$ | $Q(θ', \hat θ^{(j)})$ | expected complete log-likelihood |
| Lower bound | $\mathcal L(q, \theta)$ | $Q(\theta, q)$ | $F(\theta', \tilde P)$ | ELBO, negative free energy |
"""


def render() -> None:
    e = state.experiment()
    panels = scenes.SCENES | {_BY_HAND: _by_hand, "Names and code": _names_and_code}
    panels |= {"Common mistakes": _mistakes, "Check my implementation": _checker}
    # A link that sets the worked example, and no tab, is about that example.
    is_worked = (e.points, e.guess, e.hand_step) != (Experiment.points, Experiment.guess, Experiment.hand_step)
    titles = list(panels)
    title, tab = controls.open_tab("learn", titles, _BY_HAND if is_worked else "")
    with tab:
        panels[title]()
        if title in scenes.SCENES:
            following = titles[titles.index(title) + 1]
            st.button(f"Next: {following.lstrip('1234 ')}", on_click=state.update, kwargs={"tab": following})


def _names_and_code() -> None:
    st.markdown(_NAMES)
    st.markdown("The whole algorithm for one variable. Both give the numbers of the EM page.")
    for column, language in zip(st.columns(2), LANGUAGES, strict=True):
        column.markdown(f"**{language}**")
        column.code(textbook_code(language), language.lower())


def _stepper() -> tuple[WorkedStep, gmm.Run] | None:
    """The controls. Gives the iteration on show, and the run up to its end."""
    e, row = state.experiment(), st.container(horizontal=True, vertical_alignment="center")
    try:
        run = work.kept(
            "hand run",
            (e.points, e.guess, e.hand_step),
            lambda: gmm.run_em(e.points, as_pair(e.guess), e.hand_step + 1, 0),
        )
    except gmm.DataError as error:
        run = None
        show.problem(error)
    has_ended = run is None or run.iterations <= e.hand_step
    with row:
        controls.stepper("hand_step", "Iteration", 0 if has_ended else MAX_HAND_STEP)
        controls.folded("Change the points or the start", _editors)
    if run and has_ended:
        st.warning(run.explanation)
    if run is None or has_ended:
        return None
    return work.kept("hand step", run, lambda: WorkedStep(np.array(e.points), *run.mixtures[-2:])), run


def _editors() -> None:
    e = state.experiment()
    points, guess = pd.DataFrame({"x": e.points}, dtype=float), np.reshape(e.guess, (3, 2)).T
    grid.edit("points", points, _point_settings, "point", most=16)
    grid.edit("guess", pd.DataFrame(guess, [1, 2], ["Weight", "Mean", "Sd"]), _guess_settings)
    grid.rescaling(e.guess[:2])


def _point_settings(table: pd.DataFrame) -> dict[str, Any]:
    gmm.observe(points := table["x"].dropna())
    return {"points": tuple(points), "hand_step": 0}


def _guess_settings(table: pd.DataFrame) -> dict[str, Any]:
    gmm.Mixture(*table.to_numpy().T)
    return {"guess": tuple(table.to_numpy().T.ravel().tolist()), "hand_step": 0}


def _by_hand() -> None:
    if not (stepped := _stepper()):
        return
    step, run = stepped
    points, before, after = step.points, step.before, step.after

    equations, numbers, picture = st.columns([4, 4, 4], gap="medium")
    with equations:
        st.markdown(
            "**E step (expectation): share each point out.** Weigh each component's density at the point, then scale "
            "the "
            "two to sum to 1."
        )
        st.latex(r"p_{ik} = w_k \, \frac{1}{\sigma_k\sqrt{2\pi}} \, e^{-(x_i-\mu_k)^2 / 2\sigma_k^2}")
        st.latex(r"r_{ik} = \frac{p_{ik}}{p_{i1} + p_{i2}}")
        st.markdown(
            "  \n".join(
                f"$w_{j} = {significant(w)},\\ \\mu_{j} = {significant(m)},\\ \\sigma_{j} = {significant(s)}$"
                for j, w, m, s in before.table().itertuples(index=False)
            )
        )
    with numbers:
        labels = {"joint_1": "p₁", "joint_2": "p₂", "r_1": "r₁", "r_2": "r₂"}
        show.table(
            step.e_step_table(),
            {name: st.column_config.NumberColumn(label, format="%.4g") for name, label in labels.items()},
            height="content",
        )
    with picture:
        show.chart("The responsibilities of each point", step.plot_e_step)

    mass, total, squares = step.m_step_sums()
    rows = {
        r"w_k = \frac{\sum_i r_{ik}}{n}": [
            rf"w_{j + 1} = \frac{{{significant(mass[j])}}}{{{len(points)}}} = {significant(after.weights[j])}"
            for j in (0, 1)
        ],
        r"\mu_k = \frac{\sum_i r_{ik}\,x_i}{\sum_i r_{ik}}": [
            rf"\mu_{j + 1} = \frac{{{significant(total[j])}}}{{{significant(mass[j])}}} = {significant(after.means[j])}"
            for j in (0, 1)
        ],
        r"\sigma_k = \sqrt{\frac{\sum_i r_{ik}\,(x_i-\mu_k)^2}{\sum_i r_{ik}}}": [
            rf"\sigma_{j + 1} = \sqrt{{\frac{{{significant(squares[j])}}}{{{significant(mass[j])}}}}} "
            f"= {significant(after.sds[j])}"
            for j in (0, 1)
        ],
    }
    steps, picture = st.columns([8, 4], gap="medium")
    with steps:
        st.markdown("**M step (maximisation): refit each component to its shares.** The sd uses the new mean.")
        for equation, worked in rows.items():
            for column, formula in zip(st.columns(3, vertical_alignment="center"), [equation, *worked], strict=True):
                column.latex(formula)
    with picture:
        show.chart("The components before and after the M step", step.plot_m_step)
    low, high = run.log_likelihoods[-2:]
    st.markdown(
        f"The log-likelihood, $\\sum_i \\log(p_{{i1}} + p_{{i2}})$, goes from **{low:.4f}** to "
        f"**{high:.4f}**. EM repeats these two steps until it stops rising."
    )


def _mistakes() -> None:
    labels = {name: mistake.label for name, mistake in MISTAKES.items()}
    chosen = controls.several("mistakes", "Switch on one mistake, or several", labels, st.pills, selection_mode="multi")
    examples = MISTAKES[chosen[0] if chosen else "weights"]
    for column, heading, example in zip(
        st.columns(2, gap="large"),
        ("Where it hides", "Where it shows"),
        (examples.hides_on, examples.shows_on),
        strict=True,
    ):
        comparison = _compare(example, frozenset(chosen))
        with column:
            st.markdown(
                f"**{heading}:** {example.description}. {comparison.sentence if chosen else 'No mistake is on.'}"
            )
            show.chart(f"{heading}: where correct and faulty EM end", comparison.plot)
            show.chart(f"{heading}: the sds of correct and faulty EM by iteration", comparison.plot_sds)
    st.caption("Solid: correct EM. Dashed: with the mistakes, from the same start.")
    _mends(chosen)


def _mends(names: tuple[str, ...]) -> None:
    for mistake in (MISTAKES[name] for name in names if name in MISTAKES):
        st.markdown(f"If {mistake.what}, one line mends it:")
        st.code(f"- {mistake.wrong}\n+ {mistake.right}", "diff", wrap_lines=True)


def _verdict(values: Any, data: gmm.Observations, start: gmm.Mixture, text: str, progress: gmm.Progress) -> gmm.Verdict:
    """A student's EM takes the values as exact, and the EM page takes coarse ones as intervals. Both are right."""
    verdict = gmm.check_rows(values, start, text, progress)
    if verdict.matches or not data.intervals.size:
        return verdict
    as_on_the_page = gmm.check_rows(data, start, text, progress)
    return as_on_the_page if as_on_the_page.matches else verdict


def _checker() -> None:
    dataset = results.dataset()
    data = dataset.observations
    rows = dataset.values
    if data.d > 1 or data.is_truncated or any(part is not None for part in (rows.ranges, rows.counts, rows.weights)):
        st.info("The checker needs one column of exact values, with no counts, weights or limits.")
        st.page_link(navigation.page("data"), label="Choose other data", icon=":material/arrow_forward:")
        return
    values, start = rows.exact[0, data.includes(rows)], results.start(data)
    given, pasted = st.columns(2, gap="large")
    with given:
        st.markdown(
            f"**1. Take the data and the start.** They are those of the EM page: {show.plain(state.data_title())}."
        )
        with st.container(horizontal=True):
            show.download("The data", "values.csv", lambda: pd.DataFrame({"x": values}))
            show.download("The start", "start.csv", start.table)
        st.code(
            "\n".join(f"{name} = {getattr(start, name).tolist()}" for name in ("weights", "means", "sds")),
            wrap_lines=True,
        )
        st.markdown(
            "**2. Run your EM**, in any language. After each iteration print the weights, the means, and the "
            "sds or variances, in any layout."
        )
    with pasted:
        text = st.session_state.get("printout_kept", "")
        st.text_area(
            "**3. Paste what it printed.**",
            text,
            height=220,
            placeholder="1  0.412 0.588  178.2 161.0  7.41 4.35\n2  …",
            **bindings.bind("printout", text, lambda edited: st.session_state.update(printout_kept=edited), text),
        )
        st.button("Check", type="primary")
        if not text.strip():
            return
        try:
            verdict = work.remembered(
                "verdict",
                (data, start, text),
                lambda progress: _verdict(values, data, start, text, progress),
                "Running EM beside yours",
                is_private=True,
            )
        except gmm.DataError as error:
            show.problem(error)
            return
        (st.error if not verdict.matches else st.warning if verdict.stopped_early else st.success)(verdict.message)
        st.caption(verdict.reading)
        _mends(verdict.mistakes)


if __name__ == "__main__":
    main()
