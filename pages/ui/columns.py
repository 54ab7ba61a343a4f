"""A table's columns: its first and last rows as read, and the controls that give each column its role."""

from functools import partial
from html import escape

import streamlit as st

from gmm_core import MAX_VARIABLES
from gmm_core.files import Classes, Table, find_classes, ranges_in
from gmm_core.words import counted, quoted
from pages.experiment.dataset import class_settings, measurement_settings, roles

from . import controls, show, state, work

_CLASS_ROLES = {"lower": "Lower bound", "upper": "Upper bound", "midpoint": "Midpoint or range", "count": "Count"}
_FIRST, _LAST, _MOST_COLUMNS = 4, 3, 30


def preview(table: Table) -> None:
    taken = roles(state.experiment(), table)
    names = [name for at, name in enumerate(table.columns) if at < _MOST_COLUMNS or name in taken]
    sheet = f"Sheet {quoted(table.reading.sheet)}: " if len(table.sheets) > 1 else ""
    st.markdown(
        f"**As read.** {show.plain(sheet)} {counted(table.rows, 'row')} of {counted(len(table.columns), 'column')}."
    )
    if state.has_own_table() and (own := state.own_data()) and own.brought is None:
        st.info("These data came in a link, which holds only the columns in use. Upload the file to get its others.")
    head = "".join(f"<th scope='col'>{escape(name[:60])}{_role(table, name, taken)}</th>" for name in names)
    parts = [range(min(_FIRST, table.rows)), range(max(table.rows - _LAST, _FIRST), table.rows)]
    gap = "<tr><th>⋮</th></tr>" if table.rows > _FIRST + _LAST else ""
    body = gap.join(_rows(table, names, taken, rows) for rows in parts)
    st.html(f"<div class='preview'><table><thead><tr><td></td>{head}</tr></thead><tbody>{body}</tbody></table></div>")
    measured = (
        [] if state.experiment().classes else [name for name, role in taken.items() if role not in ("label", "level")]
    )
    left_out = work.kept(
        "left out", (table, *measured), lambda: [table.columns[name].left_out() for name in measured if name in names]
    )
    show.notes([*table.notes, *left_out])


def _role(table: Table, name: str, taken: dict[str, str]) -> str:
    if not (role := taken.get(name)):
        return "<small>not used</small>"
    if state.experiment().classes and ranges_in(table.columns[name]) is not None:
        role = "class bounds"
    return f"<small class='used'>{role} {'bound' if role in ('lower', 'upper') else ''}</small>"


def _rows(table: Table, names: list[str], taken: dict[str, str], rows: range) -> str:
    columns = [table.columns[name].part(slice(rows.start, rows.stop)) for name in names]
    cells = [column.plain_cells() if column.name in taken else column.text.to_pylist() for column in columns]
    return "".join(
        f"<tr><th scope='row'>{number + 1:,}</th>{''.join(f'<td>{escape(cell[:60])}</td>' for cell in row)}</tr>"
        for number, *row in zip(rows, *cells, strict=True)
    )


def role_controls(table: Table) -> None:
    e = state.experiment()
    if e.classes:
        _class_roles(table)
        controls.number(
            "total", "Number of observations, if the counts are shares or heights", placeholder="Their sum", step=100.0
        )
    else:
        _row_roles(table)
    if e.source == "own" and (e.classes or len(_places(table)) > 1):
        controls.render_switch("classes", "Each row is a histogram's class, with its count", e.classes, _switch)
    if e.classes or len(e.columns) <= 1:
        with st.expander("Values could only be seen between", expanded=_was_set("seen_from", "seen_to")):
            st.caption("As with a sieve, a net's mesh or an entry threshold. Nobody knows how many lay outside.")
            with st.container(horizontal=True):
                controls.number("seen_from", "Lowest", placeholder="No limit")
                controls.number("seen_to", "Highest", placeholder="No limit")
    if not e.classes:
        controls.toggle(
            "clean",
            "Allow for codes, slips, piles and rounding",
            help="Such as −999 for “not measured”, 1.75 typed among centimetres, or an instrument's ceiling.",
        )


def _row_roles(table: Table) -> None:
    e = state.experiment()
    controls.several(
        "columns",
        "Columns to fit",
        {name: name for name in table.number_columns},
        max_selections=MAX_VARIABLES,
        help="Choose more than one to fit them together.",
        placeholder="The first measurement",
    )
    if others := [name for name in table.columns if name not in e.columns]:
        controls.choice("label", "True classes, if a column holds them", {"": "None"} | {name: name for name in others})
    if spare := [name for name in table.number_columns if name not in e.columns]:
        choices = {"": "None"} | {name: name for name in spare}
        with st.expander("Rows have counts or sampling weights", expanded=_was_set("count", "weight")):
            controls.choice("count", "How often each row occurred", choices)
            controls.choice("weight", "Each row's sampling weight", choices)


def _places(table: Table) -> list[str]:
    """The columns that could say where a class lies."""
    return [name for name, one in table.columns.items() if one.numbers is not None or ranges_in(one) is not None]


def _switch(is_histogram: bool) -> None:
    table = state.own_table()
    assert table is not None
    if not is_histogram:
        state.update(**measurement_settings(table))
        return
    count = table.number_columns[-1]
    place = next(name for name in _places(table) if name != count)
    state.update(**class_settings(find_classes(table) or Classes((place, count))))


def _class_roles(table: Table) -> None:
    def get_columns_by_role() -> dict[str, str]:
        return {role: name for name, role in roles(state.experiment(), table).items()}

    def choose(role: str, name: str) -> None:
        columns = get_columns_by_role()
        # A column leaves its old role to the one that it replaces. Bounds and a midpoint exclude each other.
        new = {other: columns.get(role, "") if one == name else one for other, one in columns.items()} | {role: name}
        if name and role != "count":
            new |= {"lower": "", "upper": ""} if role == "midpoint" else {"midpoint": ""}
        places = [place for place in ("lower", "upper", "midpoint") if new.get(place)]
        if places and (
            count := new.get("count") or next((one for one in table.number_columns if one not in new.values()), "")
        ):
            place = places[0] if len(places) == 1 else "midpoint"
            state.update(**class_settings(Classes((*(new[place] for place in places), count), place)))

    columns = get_columns_by_role()
    with st.container(horizontal=True):
        for role, label in _CLASS_ROLES.items():
            options = _places(table) if role == "midpoint" else table.number_columns
            labels = {"": "None"} | {name: name for name in options}
            current = columns[role] if columns.get(role) in options else ""
            controls.render_menu(f"role: {role}", label, labels, current, partial(choose, role), width=220)


def _was_set(*names: str) -> bool:
    """Whether any of these settings has had a value in this visit, so that clearing one does not fold its panel."""
    key = f"was set: {names}"
    st.session_state[key] = st.session_state.get(key) or any(
        getattr(state.experiment(), name) not in ("", None) for name in names
    )
    return st.session_state[key]
