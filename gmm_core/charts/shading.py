"""The data in the colours of their responsibilities, for the moving picture and the still one alike."""

import numpy as np

from gmm_core.basics import Floats, Ints
from gmm_core.data.observations import Observations

from .style import GREY, colour_of
from .views import Backdrop, Plane, thinned

FEW = 200  # points of one variable, which are then drawn beneath the bars
_MOST_POINTS = 600
_PLACES = np.array([1, 3, 5]) / 6  # across a bar, where its responsibilities are taken


def drawn_points(data: Observations) -> Floats:
    """d × m. Of one variable, none unless they are few."""
    if data.d > 1:
        return data.points[:, thinned(data.points.shape[1], _MOST_POINTS)]
    return data.points if data.n <= FEW else data.points[:, :0]


def bar_makers(view: Backdrop | Plane) -> tuple[Floats, Floats]:
    """The places whose responsibilities split the bars, and bars × places: how much each counts in each bar."""
    if isinstance(view, Plane):
        return np.empty((view.data.d, 0)), np.empty((0, 0))
    data, (lower, upper) = view.data, (np.r_[view.bars[side], view.beyond[side]][:, None] for side in (0, 1))
    if data.n <= FEW and not data.intervals.size:
        inside = ((data.points >= lower) & (data.points <= upper)) * data.amounts
        return data.points, inside / np.maximum(inside.sum(axis=1, keepdims=True), 1e-300)
    places = (lower + _PLACES * (upper - lower)).reshape(1, -1)
    return places, np.kron(np.eye(len(lower)), np.full(len(_PLACES), 1 / len(_PLACES)))


def leads(responsibilities: Floats) -> tuple[Ints, Floats]:
    """Each point's likeliest component, and its lead over the next.

    A point fades to grey as that lead shrinks. Mixing the colours instead would make blue and orange pass for green.
    """
    ranked = np.sort(np.pad(responsibilities, ((0, 0), (1, 0))), axis=1)
    return responsibilities.argmax(axis=1), ranked[:, -1] - ranked[:, -2]


def tints(responsibilities: Floats, order: tuple[int, ...]) -> list[str]:
    likeliest, lead = leads(responsibilities)
    grey, *colours = (list(bytes.fromhex(colour[1:])) for colour in (GREY, *map(colour_of, order)))
    mixed = np.rint(grey + lead[:, None] * (np.array(colours)[likeliest] - grey)).astype(np.uint8)
    return [f"#{row.tobytes().hex()}" for row in mixed]
