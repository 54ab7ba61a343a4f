import io

import numpy as np
import pandas as pd
import pytest
from cases import WAITING
from PIL import Image

import gmm_core as gmm
from gmm_core.charts.images import animation_file, figure_file


def test_the_figure_as_svg_and_png():
    found = gmm.fit(WAITING.rename('a <b> & "c" \\ [d].e'), 2)
    chart = found.plot(bootstrap=found.bootstrap(50))
    svg = figure_file(chart, "svg").decode()
    assert "66.58" in svg
    assert 'a &lt;b&gt; &amp; "c" \\ [d].e' in svg
    assert figure_file(chart, "png").startswith(b"\x89PNG")


def test_a_control_character_in_a_name_is_left_out_of_the_figure():
    chart = gmm.plot_data(pd.Series([1.0, 2.0, 4.0], name="wait\x1b[0m"))
    assert b"wait[0m" in figure_file(chart, "svg")


def plot_named_data(name):
    return gmm.plot_data(WAITING.rename(name))


def read_pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("L"))


# With no font for them, the two names of a pair would be the same row of boxes.
@pytest.mark.parametrize(
    "names", [("身高", "体重"), ("신장", "체중"), ("ยาว", "กาย"), ("वजन", "कमर"), ("طول", "وزن")], ids=str
)
def test_names_in_other_scripts_are_drawn_without_system_fonts(names, tmp_path, monkeypatch):
    empty_configuration = tmp_path / "fonts.conf"
    empty_configuration.write_text("<fontconfig></fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(empty_configuration))
    first, second = (read_pixels(figure_file(plot_named_data(f"{name} (cm)"), "png")) for name in names)
    assert not np.array_equal(first, second)


def test_an_outlined_label_is_centred_like_a_latin_one_and_stays_text_in_svg():
    def find_title_centre(name):
        columns = np.flatnonzero((read_pixels(figure_file(plot_named_data(name), "png"))[-125:-95] < 128).any(axis=0))
        return (columns[0] + columns[-1]) / 2

    assert find_title_centre("学生的身高 #(cm) $") == pytest.approx(find_title_centre("Height of the pupils"), abs=6)
    assert ">身高</text>" in figure_file(plot_named_data("身高"), "svg").decode()


def test_an_animation_draws_other_scripts_too():
    first, second = (read_pixels(animation_file([plot_named_data(name)])) for name in ("身高", "体重"))
    assert not np.array_equal(first, second)
