"""Finds out which records belong to an imported document. The viewer suggests different commands for those."""

from __future__ import annotations

from project_memory.documents.blocks import PARAGRAPH, SECTION
from project_memory.documents.document import DOCUMENT, REVISION, locate
from project_memory.model.errors import Failure
from project_memory.model.records import Node
from project_memory.model.vocabulary import ABOUT
from project_memory.store.snapshot import Snapshot

_COMMENT = "comment"
_TEXT = "text"


class DocumentParts:
    def __init__(self, snapshot: Snapshot) -> None:
        # The suggested commands act on the present, even if the page shows an earlier time.
        self._snapshot = snapshot.at(snapshot.now)
        self._has_documents = bool(snapshot.terms.find(REVISION))  # Importing a document creates this type.

    def kind_of(self, node: Node) -> str | None:
        """Return "text" for a document, section or paragraph, "comment" for a comment on one of those, or else None."""
        if not self._has_documents:
            return None
        if self._is_document_text(node):
            return _TEXT
        snapshot = self._snapshot
        if snapshot.terms[node.type] == _COMMENT:
            subjects = [snapshot.node(link.target) for link in snapshot.links_from(node.root, ABOUT)]
            if any(self._is_document_text(subject) for subject in subjects):
                return _COMMENT
        return None

    def _is_document_text(self, node: Node) -> bool:
        """Whether the node is an imported document, or a section or paragraph of one."""
        if self._snapshot.terms[node.type] not in (DOCUMENT, SECTION, PARAGRAPH):
            return False
        try:
            locate(self._snapshot, node.key)
        except Failure:  # The node is in no document. A project may use these type names for records of its own.
            return False
        return True
