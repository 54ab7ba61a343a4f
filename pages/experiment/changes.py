"""What else must change with a setting. What no longer applies is put on a shelf, and comes back when it does again."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

from gmm_core.files import SAMPLES

from .experiment import Experiment

Shelf = dict[Hashable, dict[str, Any]]
_MOST_SHELVED = 200


class Dependents(NamedTuple):
    """Settings that make sense only while their `context` stays the same."""

    names: tuple[str, ...]
    context: Callable[[Experiment], Hashable]
    comes_back: bool = True


def _table(e: Experiment) -> Hashable:
    return e.source, e.digest


def _data(e: Experiment) -> Hashable:
    return _table(e), e.columns, e.classes, e.source == "generated" and bool(e.means2)


_COLUMN_ROLES = ("columns", "classes", "place", "clean", "label", "count", "weight", "by")
# In order: a later context may rest on an earlier group's settings.
_GROUPS = (
    Dependents(_COLUMN_ROLES, _table),
    Dependents(("k", "rule", "tol", "max_iter", "bins", "max_k", "compared"), _table),
    Dependents(("covariance", "best_covariance", "log", "any_shape", "best_k", "across", "up", "probe"), _data),
    Dependents(("total", "seen_from", "seen_to", "undone"), _data),
    Dependents(("added", "variable", "class_names"), lambda e: (_data(e), e.weights, e.means, e.sds)),
    Dependents(("held", "map_x", "map_y", "start"), lambda e: (_data(e), e.k)),
    Dependents(("start_weights", "start_means", "start_sds"), lambda e: (_data(e), e.k, e.start)),
    Dependents(("best_held",), lambda e: (_data(e), e.best_k, e.log, e.any_shape)),
    Dependents(("entry",), lambda e: (_data(e), e.weights, e.means, e.sds), comes_back=False),
    # Consent to share was for the data as they were.
    Dependents(("packed",), lambda e: (_data(e), e.label, e.count, e.weight, e.by), comes_back=False),
    Dependents(
        ("iteration", "before_e", "plays"), lambda e: e.key("data", "added", "model", "start", "rule"), comes_back=False
    ),
    Dependents(("resamples", "tested"), lambda e: e.key("data", "choice", "best"), comes_back=False),
)


def changed(old: Experiment, changes: dict[str, Any], shelf: Shelf | None = None) -> Experiment:
    """With these changes, and without the settings that they make meaningless."""
    new, shelf = replace(old, **changes), {} if shelf is None else shelf
    for names, context, comes_back in _GROUPS:
        if context(new) != context(old):
            if comes_back:
                shelf[names, context(old)] = {name: getattr(old, name) for name in names}
            values = {name: _fresh(name, old, new) for name in names} | shelf.get((names, context(new)), {})
            if "start" in values and values["start"] != "typed" and (names, context(new)) in shelf:
                values["start"] = _fresh("start", old, new)  # A strategy is a choice for any K.
            new = replace(new, **{name: value for name, value in values.items() if name not in changes})
    for key in list(shelf)[:-_MOST_SHELVED]:
        del shelf[key]
    # A column has one role, and the newest wins.
    lost: dict[str, Any] = {
        role: "" for role in ("label", "count", "weight", "by") if getattr(new, role) in new.columns
    }
    return replace(new, **lost)


def restore_column_roles(settings: dict[str, Any], column_names: Collection[str], shelf: Shelf) -> dict[str, Any]:
    """Return a table's opening `settings`, with the roles that its columns had when it was last in use."""
    opened = Experiment(**settings)
    restored = settings | shelf.get((_COLUMN_ROLES, _table(opened)), {})
    return restored if set(Experiment(**restored).used_columns) <= set(column_names) else settings


def _fresh(name: str, old: Experiment, new: Experiment) -> Any:
    if name == "start" and old.start != "typed" and _table(old) == _table(new):
        return old.start
    if name == "k" and new.source in SAMPLES:
        return SAMPLES[new.source].groups
    # A link's defaults are frozen. Real data need more patience than they allow.
    return {"any_shape": True, "max_iter": 2_000}.get(name, getattr(Experiment, name))
