"""The records and fields that one erasure removes, and all that must be removed with them.

The selection is kept in the temporary table `selected`, with a row (field, id) for each thing to erase.
docs/architecture.md explains the `+` and CROSS JOIN in the SQL.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from project_memory.model import values
from project_memory.model.records import Record
from project_memory.model.text import words
from project_memory.store import merges
from project_memory.store.reader import id_list
from project_memory.store.snapshot import Snapshot
from project_memory.writing.erasure import Cut, cuts_from, is_generated

# The tables of the records that belong to a node, each with the column that names the node.
PARTS_OF_A_NODE = {"facts": "subject", "observations": "subject", "links": "event"}

# In the column `field`, this means that the whole record is erased. "~" sorts after every field's name, so single
# fields are erased first. The order matters for the key: erasing a whole record keeps a digest of any key it still has.
_WHOLE = "~"
_WHOLE_IDS = f"SELECT id FROM selected WHERE field = '{_WHOLE}'"
_MOST_RECORDS_READ_FOR_WORDS = 5000


class SelectedRecord(NamedTuple):
    record: Record
    fields: list[str]  # Empty if the record goes whole.


class Selection:
    """Gathers ids in a temporary table, since there may be millions. The connection must not be read-only."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.db = snapshot.db
        self.db.execute("DROP TABLE IF EXISTS temp.selected")
        self.db.execute("CREATE TEMP TABLE selected (field TEXT, id INTEGER, PRIMARY KEY (field, id)) WITHOUT ROWID")
        self.protected = self._protected_ids()

    def _protected_ids(self) -> set[int]:
        """Return the ids that are never erased whole: the project, its owners and the facts that name them.

        An erasure has to be credited to someone, so the owners must stay.
        """
        project = self.snapshot.project()
        if project is None:
            return set()
        ids = {project.id}
        ownerships = self.db.execute(  # The project's facts that refer to another node, as `owner` does.
            "SELECT id, value FROM facts WHERE subject = ? AND kind = ? AND value IS NOT NULL", (project.id, values.REF)
        )
        for fact, owner in ownerships:
            ids.update((fact, owner))
        return ids

    def add(self, query: str, *parameters: object, field: str | None = None) -> None:
        """Select the records whose ids a query gives.

        With `field`, select only that field of each. Otherwise select them whole, except those that are protected.
        """
        spared_ids_sql = id_list(self.protected if field is None else ())
        self.db.execute(
            f"""WITH found (id) AS ({query})
                INSERT OR IGNORE INTO selected (field, id) SELECT ?, id FROM found
                WHERE id NOT IN ({spared_ids_sql})""",
            (*parameters, field or _WHOLE),
        )

    def add_ids(self, ids: Iterable[int], field: str | None = None) -> None:
        for id in ids:
            self.add("SELECT ?", id, field=field)

    def add_cut(self, cut: Cut) -> None:
        """Select every id from `cut.first` to `cut.last`."""
        self.add(
            "WITH RECURSIVE run (id) AS (SELECT ? UNION ALL SELECT id + 1 FROM run WHERE id < ?) SELECT id FROM run",
            cut.first,
            cut.last,
            field=cut.field,
        )

    def complete(self) -> None:
        """Add what belongs to the chosen records, and leave out what is erased already."""
        self._add_twins()
        self._add_later_versions()
        for table, owner in PARTS_OF_A_NODE.items():
            self.add(f"SELECT id FROM {table} WHERE {owner} IN ({_WHOLE_IDS})")
        # The corrections of the selected records, apart from tombstones.
        self.add(f"SELECT id FROM corrections WHERE target IN ({_WHOLE_IDS}) AND +act != 'erase'")
        # The corrections that were made as part of a selected amendment.
        self.add(f"SELECT id FROM corrections WHERE amendment IS NOT NULL AND amendment IN ({_WHOLE_IDS})")
        self._add_earlier_facts_of_the_same_value()
        self.leave_out_erased()

    def leave_out_erased(self) -> None:
        """Deselect what is erased already. A tombstone covers the ids from its `target` to its `through`."""
        tombstones = self.db.execute("SELECT target, through, field FROM corrections WHERE act = 'erase'").fetchall()
        for first, last, field in tombstones:
            self.db.execute(
                "DELETE FROM selected WHERE field = ? AND id BETWEEN ? AND ?", (field or _WHOLE, first, last)
            )

    def keep_only(self, ids: Container[int]) -> None:
        selected = self.db.execute("SELECT DISTINCT id FROM selected").fetchall()
        self.db.executemany("DELETE FROM selected WHERE id = ?", [(id,) for (id,) in selected if id not in ids])

    def _add_twins(self) -> None:
        """Select the twins of the selected records, since a twin has the same content."""
        self.db.execute(
            """INSERT OR IGNORE INTO selected (field, id)
               SELECT selected.field, note.record
               FROM selected CROSS JOIN merge_notes note ON note.kind = ? AND note.other = selected.id""",
            (merges.TWIN,),
        )

    def _add_later_versions(self) -> None:
        """Select the later versions of each selected event.

        Erasing a whole record may keep a digest of its key. So also select the field `key` of the later versions, which
        leaves no digest, if the first version's key is selected or was generated from the first version's text.
        """
        self.add(
            f"SELECT id FROM nodes INDEXED BY nodes_by_amends WHERE amends IS NOT NULL AND amends IN ({_WHOLE_IDS})"
        )
        self.add("SELECT id FROM nodes WHERE amends IN (SELECT id FROM selected WHERE field = 'key')", field="key")

        def has_generated_key(key: str, type: int, text: str | None) -> bool:
            return is_generated(key, self.snapshot.terms[type], text)

        self.db.create_function("has_generated_key", 3, has_generated_key)  # It takes three arguments.
        self.add(
            f"""SELECT version.id FROM nodes version CROSS JOIN nodes root ON root.id = version.amends
                WHERE has_generated_key(root.key, root.type, root.text) AND version.amends IN ({_WHOLE_IDS})""",
            field="key",
        )

    def _add_earlier_facts_of_the_same_value(self) -> None:
        """For each selected fact whose predicate holds many values, select the earlier facts with the same value.

        If an earlier fact stayed, it would count again once the selected one is erased, and bring the value back.
        """
        types = self.db.execute(
            f"""SELECT DISTINCT subject.type FROM facts CROSS JOIN nodes subject ON subject.id = facts.subject
                WHERE facts.id IN ({_WHOLE_IDS})"""
        ).fetchall()
        for (type,) in types:
            many_valued = id_list(self.snapshot.shapes.many_predicates(type))
            self.add(
                f"""SELECT earlier.id FROM selected
                    CROSS JOIN facts fact ON fact.id = selected.id AND +fact.predicate IN ({many_valued})
                    CROSS JOIN nodes subject ON subject.id = fact.subject AND +subject.type = ?
                    CROSS JOIN facts earlier ON earlier.subject = fact.subject AND earlier.predicate = fact.predicate
                        AND +earlier.value = fact.value AND earlier.at <= fact.at
                    WHERE selected.field = '{_WHOLE}'""",
                type,
            )

    def cuts(self) -> Iterator[Cut]:
        """Yield the selection as cuts, in which consecutive ids with the same field are joined into one range."""
        return cuts_from(self.db.execute(f"SELECT id, nullif(field, '{_WHOLE}') FROM selected ORDER BY field, id"))

    def count(self) -> int:
        return int(self.snapshot.scalar("SELECT count(DISTINCT id) FROM selected"))

    def first_records(self, limit: int) -> list[SelectedRecord]:
        """Return a few records to show, nodes first. Leave out the facts and links of a node that is erased whole."""
        rows = self.db.execute(
            f"""WITH of_nodes AS (
                    SELECT id, field FROM selected WHERE id IN (SELECT id FROM nodes) LIMIT :limit
                ), of_others AS (
                    SELECT id, field FROM selected
                    WHERE NOT EXISTS (SELECT 1 FROM nodes WHERE id = selected.id)
                        AND NOT EXISTS (SELECT 1 FROM facts WHERE id = selected.id AND +subject IN ({_WHOLE_IDS}))
                        AND NOT EXISTS (SELECT 1 FROM links WHERE id = selected.id AND +event IN ({_WHOLE_IDS}))
                    LIMIT :limit
                )
                SELECT id, group_concat(field) FROM of_nodes GROUP BY id
                UNION ALL
                SELECT id, group_concat(field) FROM of_others GROUP BY id
                LIMIT :limit""",
            {"limit": limit},
        ).fetchall()
        records = []
        for id, listed_fields in rows:
            fields = listed_fields.split(",")
            if record := self.snapshot.record(id):  # A write's own id has no record.
                records.append(SelectedRecord(record, fields=[] if _WHOLE in fields else fields))
        return records

    def words(self) -> set[str]:
        """Return the words of the first few thousand selected records, to be masked in the erasure's reason."""
        limit = f"LIMIT {_MOST_RECORDS_READ_FOR_WORDS}"
        ids_sql = f"SELECT id FROM selected WHERE field IN ('{_WHOLE}', 'text', 'key', 'why', 'quote') {limit}"
        key_without_type = "substr(key, instr(key, ':'))"  # For decision:rounding, ":rounding".
        queries = (
            f"SELECT {key_without_type}, text, why, quote FROM nodes WHERE id IN ({ids_sql})",
            f"SELECT value, spelling, why, quote FROM facts WHERE kind != {values.REF} AND id IN ({ids_sql})",
            f"SELECT value FROM observations WHERE id IN ({ids_sql})",
            # Naming every predicate lets SQLite use the table's key, which starts with it.
            f"""SELECT value FROM attributes
                WHERE predicate IN (SELECT id FROM terms) AND owner IN (SELECT id FROM selected {limit})""",
        )
        all_words: set[str] = set()
        for query in queries:
            for row in self.db.execute(query):
                for text in row:
                    if text is not None:
                        all_words.update(words(str(text)))
        return all_words
