"""The least that a Streamlit page can do: one control and one chart."""

import numpy as np
import pandas as pd
import streamlit as st

seed = st.container(key="heading").number_input("Seed", 0)
frame = pd.DataFrame({"x": range(50), "y": np.random.default_rng(seed).random(50)})
encoding = {name: {"field": name, "type": "quantitative"} for name in "xy"}
st.vega_lite_chart(frame, {"mark": "bar", "encoding": encoding})
