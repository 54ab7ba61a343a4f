"""An estimate beside the truth, where that is known."""

import numpy as np
import streamlit as st

from gmm_core import Fit, Groups, Run
from gmm_core.words import decimals_for
from pages.experiment.dataset import Dataset

from . import show
from .work import kept


def panel(dataset: Dataset, result: Run | Fit | Groups) -> None:
    agreement = kept("agreement", result, lambda: result.agreement(dataset.values, dataset.labels))
    st.markdown(
        f"**{agreement.share_correct:.1%}** of the points are put in their true class. The adjusted Rand "
        f"index is **{agreement.adjusted_rand_index:.3f}**."
    )
    left, right = st.columns(2)
    with left:
        show.table(agreement.counts.add_prefix("Put in ").reset_index(names="True class"))
    is_of_components = not isinstance(result, Groups) or result.count == result.mixture.k
    if dataset.truth and is_of_components and not result.data.log:
        with right:
            places = max(decimals_for(float(np.min(dataset.truth.sds))), 3)
            formats = {name: show.decimals(name.capitalize(), places) for name in ("estimate", "truth", "error")}
            show.component_table(
                result.beside_truth(dataset.truth), formats | {"parameter": "Parameter"}, order=result.colour_order
            )
