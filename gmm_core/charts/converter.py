"""A script: a list of Vega-Lite specifications on standard input, and an "svg", "png" or "gif" on standard output."""

import io
import json
import re
import sys
from functools import cache
from importlib.resources import files
from typing import Any
from xml.etree import ElementTree

import vl_convert
from PIL import Image, ImageColor

_FRAME, _LAST_FRAME = 450, 2_500  # milliseconds
_FONT_DIRECTORIES = [str(files(package)) for package in ("manimgx_fonts", "noto_cjk_sans_otc")]
_SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
_OUTSIDE_DEFAULT_FONT = re.compile("[^\x00-\u052f\u1e00-\u1eff\u2010-\u2026\u20ac\u2212\u2264\u2265]")
_ANCHOR_OFFSETS = {"start": 0.0, "middle": 0.5, "end": 1.0}  # as fractions of the label's width
# The page is as wide as the label, with its origin on the baseline. Inputs are strings, and never parsed as markup.
_TEMPLATE = b"""
#set page(width: auto, height: auto, margin: 0pt, fill: none)
#set text(font: "Noto Sans", top-edge: "baseline", bottom-edge: "baseline")
#text(size: float(sys.inputs.size) * 1pt, weight: sys.inputs.weight, fill: rgb(sys.inputs.fill), sys.inputs.label)
"""


def convert(specs: list[dict[str, Any]], kind: str) -> bytes:
    if _OUTSIDE_DEFAULT_FONT.search(json.dumps(specs, ensure_ascii=False)):
        for directory in _FONT_DIRECTORIES:  # Vega measures the labels in these fonts.
            vl_convert.register_font_directory(directory)
    if kind == "svg":
        return vl_convert.vegalite_to_svg(specs[0]).encode()
    if kind == "png":
        return _render_png(specs[0], scale=3)
    first, *others = (Image.open(io.BytesIO(_render_png(spec, scale=1.5))).convert("RGB") for spec in specs)
    durations = [_FRAME] * len(others) + [_LAST_FRAME]
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=others, duration=durations, loop=0)
    return file.getvalue()


def _render_png(spec: dict[str, Any], scale: float) -> bytes:
    svg = _outline_labels(vl_convert.vegalite_to_svg(spec))
    return vl_convert.svg_to_png(svg, scale=scale, ppi=72)


def _outline_labels(svg: str) -> str:
    """Return `svg` with a group of paths in place of each label that the rasteriser's own font cannot draw.

    That font has Latin, Greek and Cyrillic. Given others, the rasteriser still drops or misplaces glyphs in Indic,
    Thai and mixed-script labels, so Typst shapes them.
    """
    if not _OUTSIDE_DEFAULT_FONT.search(svg):
        return svg
    root = ElementTree.fromstring(svg)
    for element in list(root.iter(f"{_SVG_NAMESPACE}text")):
        if _OUTSIDE_DEFAULT_FONT.search(element.text or ""):
            _replace_by_outlines(element)
    return ElementTree.tostring(root, encoding="unicode")


def _replace_by_outlines(element: ElementTree.Element) -> None:
    outlines = _typeset_label(element)
    width = float(outlines.attrib["viewBox"].split()[2])
    offset = width * _ANCHOR_OFFSETS[element.get("text-anchor", "start")]
    element.set("transform", f"{element.get('transform', '')} translate({-offset} 0)")
    element.tag = f"{_SVG_NAMESPACE}g"
    element.text = None
    element.extend(outlines)


def _typeset_label(element: ElementTree.Element) -> ElementTree.Element:
    import typst

    inputs = {
        "label": " ".join((element.text or "").split()),
        "size": element.attrib["font-size"].removesuffix("px"),
        "weight": "bold" if element.get("font-weight") == "bold" else "regular",
        "fill": bytes(ImageColor.getrgb(element.get("fill", "black"))).hex(),
    }
    return ElementTree.fromstring(typst.compile(_TEMPLATE, format="svg", font_paths=_load_fonts(), sys_inputs=inputs))


@cache
def _load_fonts() -> Any:
    """The system's fonts serve the scripts that the packaged ones lack."""
    import typst

    return typst.Fonts(font_paths=[*_FONT_DIRECTORIES])


if __name__ == "__main__":
    sys.stdout.buffer.write(convert(json.load(sys.stdin.buffer), sys.argv[1]))
