"""An Experiment as the query of a link, and back."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from gmm_core.words import listed, quoted

from .experiment import KINDS, PARTS, Experiment
from .kinds import Kind, Option, Several
from .presets import GALLERY

VERSION = "1"
_LONGEST = 7_700  # With its address, a link stays under the 8,000 characters that servers commonly take.
_MIXTURE, _SECOND = ("weights", "means", "sds"), ("means2", "sds2", "correlations")
_GENERATOR_FIELDS = {*_MIXTURE, *_SECOND, "n", "seed", "counts", "variable", "class_names"}
_ITEMS = {"weights": "weight", "means": "mean", "sds": "sd", "means2": "second mean", "sds2": "second sd"}
_ITEMS |= {"correlations": "correlation"}
_LINK_KINDS: dict[str, Kind] = KINDS | {"entry": Option(("", *GALLERY))}
_LESSON_FIELDS = {name for name, part in PARTS.items() if part == "learn"} | {"hand_step", "along"}


def _base(entry: str) -> Experiment:
    """What a link's missing fields come from. The defaults and the gallery are frozen, so that it keeps its meaning."""
    return GALLERY[entry].experiment if entry in GALLERY else Experiment()


def to_query(experiment: Experiment, page: str | None = None) -> dict[str, str]:
    """Only what differs from its base; and with a `page`, only what that page's reader needs."""
    omitted = _find_private_fields(experiment) | (set() if page is None else _find_unused_fields(experiment, page))
    names = [name for name in KINDS if name not in omitted]
    base = _base(experiment.entry if "entry" in names else "")
    query = {"entry": experiment.entry} if base.entry else {}
    query |= {
        name: KINDS[name].write(value) for name in names if (value := getattr(experiment, name)) != getattr(base, name)
    }
    # The version goes last, so that a link which was cut short can be told from a whole one.
    return query | {"v": VERSION}


def to_text(experiment: Experiment, page: str | None = None) -> str:
    return urlencode(to_query(experiment, page))


def is_short_enough(experiment: Experiment) -> bool:
    return len(to_text(experiment)) <= _LONGEST


def _find_private_fields(experiment: Experiment) -> set[str]:
    """The fields that hold a measurement of the user's, until they put their data in the link."""
    return {"probe"} if experiment.source == "own" and not experiment.packed else set()


def _find_unused_fields(experiment: Experiment, page: str) -> set[str]:
    """A page that uses the data keeps every analysis page's settings, since its reader goes on to those pages."""
    if page == "":
        return set(KINDS)
    if page == "learn" and experiment.tab != "Check my implementation":
        return KINDS.keys() - _LESSON_FIELDS - {"tab"}
    unused = set() if page == "learn" else _LESSON_FIELDS
    return unused if experiment.source == "generated" else unused | _GENERATOR_FIELDS


def from_query(query: Mapping[str, str]) -> tuple[Experiment, list[str]]:
    """The experiment, and a message for each damaged field. Such a field gets its default; the others are kept."""
    base, values, problems = _base(query.get("entry", "")), {}, []
    if (version := query.get("v")) is None:
        if KINDS.keys() & query.keys():
            problems.append("The field “v” is missing, so the link was probably cut short.")
    elif version != VERSION:
        problems.append(f"The field “v” is {quoted(version)}, and this release reads version {VERSION}.")
    for name in (name for name in KINDS if name in query):
        try:
            values[name] = _LINK_KINDS[name].read(query[name])
        except ValueError:
            values[name], problem = _mended(name, query[name], getattr(base, name))
            problems.append(problem)
    experiment = replace(base, **values)
    for mend in (_mixture_misfits, _other_misfits):
        for stand_ins in list(mend(experiment)):
            names = listed(map(quoted, stand_ins))
            problems.append(
                f"The number of values in {names} does not fit the number of components, so others are used."
            )
            experiment = replace(experiment, **stand_ins)
    return experiment, problems


def _mended(name: str, text: str, default: Any) -> tuple[Any, str]:
    """The default; or for a list of the components' values, its good items and stand-ins for the rest."""
    kind, noun = _LINK_KINDS[name], _ITEMS.get(name.removeprefix("start_"))
    if not (noun and isinstance(kind, Several) and len(texts := text.split(kind.separator)) <= kind.most):
        return default, f"The field “{name}” is {quoted(text)}. It must be {kind.wanted}."
    items, faults = list(_stand_ins(name, len(texts), default)), []
    for at, item in enumerate(texts):
        try:
            items[at] = kind.item.read(item)
        except ValueError:
            wanted = "above 0" if name.removesuffix("2").endswith(("weights", "sds")) else kind.item.wanted
            shown = item if item.lstrip("-").replace(".", "").isdigit() and len(item) < 20 else quoted(item)
            faults.append(f"{noun} {at + 1} is {shown}; it must be {wanted}, so {items[at]:g} is used")
    return tuple(items), f"In the field “{name}”, {listed(faults[:3])}."


def _stand_ins(name: str, count: int, default: tuple[float, ...]) -> tuple[float, ...]:
    if len(default) == count:
        return default
    if "means" in name:
        return tuple(map(float, range(count)))
    return (0.0 if name == "correlations" else 1 / count if "weights" in name else 1.0,) * count


def _mixture_misfits(e: Experiment) -> Iterator[dict[str, Any]]:
    """The generator's lists whose length is not that of the others."""
    names = _MIXTURE + _SECOND if any(getattr(e, name) for name in _SECOND) else _MIXTURE
    lengths = Counter(len(getattr(e, name)) for name in names if getattr(e, name))
    k = max(lengths, key=lengths.__getitem__, default=2)
    if odd := [name for name in names if len(getattr(e, name)) != k]:
        yield {name: _stand_ins(name, k, getattr(Experiment, name)) for name in odd}


def _other_misfits(e: Experiment) -> Iterator[dict[str, Any]]:
    fits: dict[tuple[str, ...], bool] = {
        ("start", "start_weights", "start_means", "start_sds"): _start_fits(e),
        ("held",): len(e.held) in (0, 3 * e.k),
        ("best_held",): len(e.best_held) in (0, 3 * e.best_k),
        **{(name,): len(getattr(e, name)) == 6 for name in ("guess", "lesson_truth", "lesson_guess")},
    }
    return ({name: getattr(Experiment, name) for name in names} for names, do in fits.items() if not do)


def _start_fits(e: Experiment) -> bool:
    has_weights = len(e.start_weights) == e.k
    if e.start != "typed":
        return has_weights or not e.start_weights
    has_means = len(e.start_means) > 0 and len(e.start_means) % e.k == 0
    return has_weights and has_means and len(e.start_sds) == len(e.start_means)
