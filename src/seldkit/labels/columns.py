"""What each column of a label file holds, from its header or else from the edition."""

from seldkit.labels.editions import EVENT_TABLE, Columns, Edition, Role
from seldkit.labels.table import Table, is_header, is_number


def find_columns(table: Table, edition: Edition, role: Role) -> Columns:
    if table.header and is_header(table.header):
        return _named_columns(table, table.header, edition, role)
    first = table.cells(0)
    lists_events = not is_number(first[0]) and not is_number(table.cells(-1)[0])
    forms = [form for form in (*edition.forms(role), EVENT_TABLE) if ("start" in form) == lists_events]
    for form in forms:
        # A header in unknown words leaves the usual order standing, unless its known words speak against that.
        words = table.header or ("",) * len(first)
        if len(form) == len(words) and all(word in ("", usual) for word, usual in zip(words, form, strict=True)):
            return form
    if table.header:
        return _named_columns(table, table.header, edition, role)
    expected = " or ".join(",".join(form) for form in forms)
    raise table.error(
        0,
        f"has {len(first)} columns, but a {edition.year} {role} has {expected}. "
        "Check the edition, or add a header that names the columns.",
    )


def _named_columns(table: Table, header: Columns, edition: Edition, role: Role) -> Columns:
    # Without a unit, a distance is in metres in an event list, and in the edition's own unit in a file of frames.
    in_cm = "frame" in header and "distance_cm" in edition.forms(role)[0]
    columns = tuple(name + ("_cm" if in_cm else "_m") if name == "distance" else name for name in header)
    if "frame" not in columns:
        needed = set(EVENT_TABLE)
    elif "x" in columns:
        needed = {"label", "x", "y", "z"}
    else:
        needed = {"label", "azimuth", "onscreen" if edition.year == 2025 else "elevation"}
    if edition.year == 2025:
        needed.discard("elevation")
    if missing := needed - set(columns):
        raise table.error(-1, f"the header has no column named {' or '.join(sorted(missing))}.")
    if repeated := {name for name in columns if name and columns.count(name) > 1}:
        raise table.error(-1, f"the header has two columns for {' and '.join(sorted(repeated))}. Keep one.")
    return columns
