"""Collects the records' origins for the page: who said each, who confirmed it, and whether the team has it.

This module also gives the names by which the page's commands refer to records.
"""

from __future__ import annotations

from project_memory.model.records import Correction, Node, Record, Write
from project_memory.store import merges
from project_memory.store.questions import timelines
from project_memory.store.questions.speakers import reporter
from project_memory.store.sharing import SharedRecords
from project_memory.store.snapshot import Snapshot
from project_memory.viewer.texts import is_plain, truncate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.model.jsonio import JsonObject


class Origins:
    """The distinct origins of a page's records.

    Many records share an origin, so each is described once, in the list `all`. Cards refer to it by its index.
    """

    def __init__(self, snapshot: Snapshot, *, is_sharing: bool) -> None:
        self.all: list[JsonObject] = []
        self._snapshot = snapshot
        self._confirmations = timelines.first_confirmations(snapshot)
        self._shared = SharedRecords(snapshot.db) if is_sharing else None
        self._index_by_identity: dict[tuple[object, ...], int] = {}
        self._write_by_node_id: dict[int, Write] = {}
        self._last_write: Write | None = None

    def index_of(self, record: Record) -> int:
        """Return the index of a record's origin in `all`. An origin that is new is added to the list."""
        write = self.write_of(record.id)
        confirmation = self._confirmations.get(record.id)
        sharing = self._sharing(record)
        attribution = (record.actor, record.evidence, record.why, record.quote, record.source)
        identity = (write.id, attribution, confirmation, sharing)
        if identity not in self._index_by_identity:
            self._index_by_identity[identity] = len(self.all)
            self.all.append(self._describe_origin(record, write, confirmation, sharing))
        return self._index_by_identity[identity]

    def permanent_id(self, id: int) -> str:
        """The name that a record has in every copy of the memory: its write's uid, a dot, and its position there."""
        write = self.write_of(id)
        position_in_write = id - write.id  # A write's records have the ids that follow its own.
        return f"{write.uid}.{position_in_write}"

    def ref(self, node: Node) -> str:
        """How a command names a node: by its key, or by its permanent id if the key would need quoting."""
        return node.key if is_plain(node.key) else self.permanent_id(node.root)

    def _sharing(self, record: Record) -> str | None:
        """Return "shared" if the team has the record or a twin of it, else "private". Return None without a team."""
        if self._shared is None:
            return None
        record_and_twins = [record.id, *merges.twins_of(self._snapshot.db, record.id)]
        return "shared" if any(id in self._shared for id in record_and_twins) else "private"

    def _describe_origin(
        self, record: Record, write: Write, confirmation: Correction | None, sharing: str | None
    ) -> JsonObject:
        snapshot = self._snapshot
        texts = {
            "why": record.why,
            "quote": record.quote,
            "source": record.source,
            "agent": write.agent,
            "reportedBy": reporter(snapshot, record),
            "sharing": sharing,
        }
        fields: JsonObject = {name: truncate(text) for name, text in texts.items() if text}
        fields.update(by=snapshot.key(record.actor), evidence=record.evidence, recorded=snapshot.zone.short(write.date))
        if confirmation:
            fields["confirmed"] = self._describe_confirmation(confirmation)
        return fields

    def _describe_confirmation(self, confirmation: Correction) -> JsonObject:
        write = self._snapshot.write_of(confirmation.id)
        return {
            "by": self._snapshot.key(confirmation.actor),
            "at": self._snapshot.zone.short(write.date),
            "agent": write.agent,
            "quote": truncate(confirmation.quote or ""),
        }

    def preload_writes(self, nodes: list[Node]) -> None:
        """Read the writes of these nodes in one query, so that `write_of` needs no query for each of them."""
        self._write_by_node_id = timelines.writes_of(self._snapshot, nodes)

    def write_of(self, id: int) -> Write:
        """The write that stored the record with this id."""
        # If the record was not preloaded, try the write last returned, since a node's facts often share one write.
        write = self._write_by_node_id.get(id, self._last_write)
        if write is None or not write.id <= id <= write.last:  # A write's records have consecutive ids.
            write = self._snapshot.write_of(id)
        self._last_write = write
        return write
