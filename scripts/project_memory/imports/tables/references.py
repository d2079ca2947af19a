"""Turns the cells that name records into those records' keys."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from project_memory.imports.tables.sheet import Column, Sheet
from project_memory.model.drafts import Draft
from project_memory.model.errors import Failure, Unknown
from project_memory.model.keys import is_name, key_from
from project_memory.model.text import clip, fold
from project_memory.store import refs
from project_memory.writing.removed import RemovedFilter
from project_memory.writing.writer import Writer

_LIST_MARKS = ";,|"  # What may separate several refs in one cell.


def has_type_prefix(cell: str) -> bool:
    """Whether the cell looks like `customer:7`, and not like a label, a URL, a path or a time."""
    prefix, _, rest = cell.partition(":")
    if not rest or rest.startswith((" ", "/", "\\")):
        return False
    return is_name(prefix) and not prefix[0].isdigit()


def type_prefix(key: str) -> str:
    prefix, _, _ = key.partition(":")
    return prefix


def with_type_prefix(cell: str, type: str | None) -> str:
    return f"{type}:{cell}" if type and not has_type_prefix(cell) else cell


class References:
    """Looks up the records that cells name. A cell may be a key (`customer:7`), a bare id (`7`) or a name.

    With `create_missing`, a cell that names nothing gets a new entity. `attribution` is a draft that gives the speaker
    and the reason for such entities. `removed` knows which keys and names have been erased.
    """

    def __init__(
        self, writer: Writer, sheet: Sheet, attribution: Draft, removed: RemovedFilter, *, create_missing: bool
    ) -> None:
        self.writer = writer
        self.sheet = sheet
        self.attribution = attribution
        self.removed = removed
        self.create_missing = create_missing
        self._row_keys: dict[str, str] = {}  # The keys of the table's own rows, by their folded form.

    def add_row_keys(self, keys: Iterable[str]) -> None:
        """Let cells name the table's own rows, which are not stored yet."""
        self._row_keys.update((fold(key), key) for key in keys)

    def are_keys(self, cells: Iterable[str | None]) -> bool:
        """Whether a column with these cells refers to records, rather than holding text."""
        distinct_cells = list(dict.fromkeys(cell for cell in cells if cell))
        if not all(_looks_like_one_key(cell) for cell in distinct_cells):
            return all(self._is_known(cell) for cell in distinct_cells)
        # Every cell looks like a key, so less proof is needed. It is enough that the cells share one type, which is
        # known or may be created. Failing that, it is enough that one cell names a known record.
        types = {fold(type_prefix(cell)) for cell in distinct_cells}
        if len(types) == 1:
            is_known_type = self.writer.snapshot.terms.find(types.pop())
            if is_known_type or self.create_missing:
                return True
        return any(self._is_known(cell) for cell in distinct_cells)

    def resolve(
        self, column: Column, cells: Sequence[str | None], type: str | None, *, may_create: bool
    ) -> list[str | None]:
        """Return each cell's key. A cell that names nothing gets None, and is noted as one of the sheet's problems.

        `type` is the type of a bare id or name. `may_create` says whether --create-missing applies to this column.
        """
        key_by_cell: dict[str, str | None] = {}
        for row, cell in enumerate(cells):
            if not cell or cell in key_by_cell:
                continue
            try:
                row_key = self._row_key(cell, type)
                key_by_cell[cell] = row_key or self._find_or_create_key(cell, type, may_create=may_create)
            except Failure as failure:
                key_by_cell[cell] = None
                self.sheet.add_problem(row, f"{column.header}: {failure.message}", failure.hint)
        return [key_by_cell[cell] if cell else None for cell in cells]

    def split_lists(self, column: Column) -> None:
        """Split cells such as `pep:649;pep:749`, so that each cell names one record.

        A row's first ref stays in the column. The others go into new `twins`, which are columns with the same header.
        """
        refs_by_row = [self._split_cell(cell) for cell in column.cells]
        if not any(len(row_refs) > 1 for row_refs in refs_by_row):
            return
        # Transpose, into a column of every row's first ref, a column of every row's second, and so on.
        first_cells, *later_columns = zip_longest(*refs_by_row, fillvalue="")
        column.cells = list(first_cells)
        column.twins += [Column(column.header, list(cells)) for cells in later_columns]

    def _split_cell(self, cell: str) -> list[str]:
        """Return the refs in a cell.

        A name may contain a comma, so commas count as separators only if every part is then a key or a number.
        """
        parts = [part.strip() for part in re.split(f"[{_LIST_MARKS}]", cell) if part.strip()]
        if len(parts) < 2 or self._is_known(cell) or refs.find_named(self.writer.snapshot, cell):
            return [cell]  # The cell as a whole is one ref.
        if all(has_type_prefix(part) or part.isdigit() for part in parts):
            return parts
        return [part.strip() for part in re.split("[;|]", cell) if part.strip()]

    def _is_known(self, key: str) -> bool:
        return fold(key) in self._row_keys or self.removed.is_erased(key) or self.writer.node_with_key(key) is not None

    def _row_key(self, cell: str, type: str | None) -> str | None:
        """Return the key of the table's own row that the cell names, or None."""
        if type and (key := self._row_keys.get(fold(f"{type}:{cell}"))):
            return key
        return self._row_keys.get(fold(cell))

    def _find_or_create_key(self, cell: str, type: str | None, *, may_create: bool) -> str:
        """Return the key of the stored record that the cell names, or of a new entity if allowed. Otherwise raise."""
        key = with_type_prefix(cell, type)
        node = self.writer.node_with_key(key) or self.writer.node_with_key(cell)
        if node is None and not has_type_prefix(cell):
            snapshot = self.writer.snapshot
            node = refs.find_named(snapshot, cell, snapshot.terms.find(type) if type else None)
        if node:
            return node.key
        if self.removed.is_erased(key) or self.removed.is_erased_name(cell):
            self.removed.take_as_erased(key)  # The drafts that refer to this key will be left out.
            return key
        # A new entity needs a type. Spaces are replaced so that `customer: Acme` gives one too.
        gives_a_type = has_type_prefix(key.replace(" ", "-"))
        if self.create_missing and may_create and gives_a_type:
            return self._create_entity(cell, type)
        if not has_type_prefix(key):
            hint = "give its type"
        elif may_create:
            hint = "import those first, or add --create-missing"
        else:
            hint = "import those first"
        raise Unknown(f"there is no {clip(key, 60)}", hint)

    def _create_entity(self, cell: str, type: str | None) -> str:
        """Store an entity for the cell, and return its key. A cell that is no key or id becomes its name."""
        key = with_type_prefix(cell, type)
        if " " in cell and type:  # For "Acme Ltd", prefer the key `customer:acme-ltd`, unless that is taken.
            key_from_words = key_from(type, cell)
            if not self.writer.node_with_key(key_from_words):
                key = key_from_words
        is_id = " " not in cell and any(character.isdigit() for character in cell)  # Such as A17.
        name = None if is_id or has_type_prefix(cell) else cell
        draft = self.attribution.with_same_speaker(
            "entity", key=key, name=name, why=self.attribution.why, from_table=True
        )
        return self.writer.add(draft).key


def _looks_like_one_key(cell: str) -> bool:
    return has_type_prefix(cell) and not any(mark in cell for mark in _LIST_MARKS)
