"""Reads what `lakeglass diff` prints, and works out what a change of schema alone does to a row."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.fixtures import duck
from tests.interop.lakes import Lake, lakeglass
from tests.interop.model import Table

Texts = dict[str, str | None]
# Python's own reader takes NULL and empty text for the same.
FIELD = re.compile(r'(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])')


@dataclass
class Change:
    """A side is empty where the row does not exist."""

    old: Texts
    new: Texts


def read(lake: Lake, table: str, versions: list[int], options: list[str]) -> list[Change]:
    text = lakeglass("diff", lake.catalog, table, *map(str, versions), *options, "--format", "raw-csv").decode()
    lines: list[list[str | None]] = [[]]
    for field in FIELD.finditer(text):
        lines[-1].append(field[2] or None if field[1] is None else field[1].replace('""', '"'))
        if field[3] == "\n":
            lines.append([])
    names = [str(name) for name in lines[0]]

    def side(line: list[str | None], prefix: str, absent_in: str) -> Texts:
        cells = zip(names, line, strict=True)
        return {name[4:]: cell for name, cell in cells if name.startswith(prefix) and line[0] != absent_in}

    return [Change(side(line, "old_", "added"), side(line, "new_", "removed")) for line in lines[1:-1]]


def carrier(lake: Lake, versions: list[int], old: Table, new: Table) -> Callable[[Texts], Texts]:
    """Gives a row of `old` the columns of `new`, but for a nested one that has been reshaped."""

    def columns(version: int, table: Table) -> dict[str, tuple[object, str | None]]:
        visible = f"{{0}}.begin_snapshot <= {version} AND coalesce({{0}}.end_snapshot > {version}, true)"
        rows = lake.in_sqlite(
            "SELECT column_name, column_id, initial_default FROM ducklake_column c"
            f" JOIN ducklake_table t USING (table_id) WHERE table_name = '{table.name}' AND parent_column IS NULL"
            f" AND {visible.format('c')} AND {visible.format('t')}"
        )
        return {name: (id if old.generation == new.generation else name, default) for name, id, default in rows}

    sources = {id: name for name, (id, _) in columns(versions[0], old).items()}
    targets = columns(versions[1], new)

    def cast(text: str | None, *types: str) -> str | None:
        if text is None or len(types) == 2 and types[0] == types[1]:
            return text
        sql = "?::VARCHAR"
        for type_name in [*types, "VARCHAR"]:
            sql = f"TRY_CAST({sql} AS {type_name})"
        return str(duck.scratch().execute(f"SELECT {sql}", [text]).fetchall()[0][0])

    def carry(row: Texts) -> Texts:
        carried: Texts = {}
        for name, (id, default) in targets.items():
            source, type_name = sources.get(id), new.columns[name]
            if source is None:
                carried[name] = cast(default, type_name)
            elif old.columns[source] == type_name or "STRUCT" not in type_name:
                carried[name] = cast(row[source], old.columns[source], type_name)
        return carried

    return carry
