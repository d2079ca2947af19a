"""Reads the working tree during a write: the lines that an entry cites, and whether the paths that it names exist."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from project_memory.citations import named
from project_memory.citations.citation import CITED_CODE_ATTRIBUTE
from project_memory.citations.tree import Tree
from project_memory.model import values
from project_memory.model.drafts import Draft
from project_memory.model.errors import Invalid
from project_memory.model.values import Value
from project_memory.model.vocabulary import FIRST_ENTRY, LAST_ENTRY
from project_memory.store.settings import State
from project_memory.writing.batch import Batch
from project_memory.writing.resolver import Resolver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from project_memory.citations.citing import Citer

_MOST_CITATIONS = 100


class Citing:
    """Reads the working tree for the entries of one write."""

    def __init__(self, batch: Batch, resolver: Resolver) -> None:
        self._batch = batch
        self._resolver = resolver

    def read_citations(self, type: int, draft: Draft) -> dict[int, list[Value]]:
        """Return a draft's citations as an attribute, `{predicate: values}`, or `{}` if the draft has no `--cite`.

        `--cite ''` gives an attribute without values, which removes the old citations.

        As a side effect, this method checks the paths in the entry's text and `--path` values, and notes in local state
        those that exist. If one of them disappears later, the entry can then be marked as stale.
        """
        is_entry = FIRST_ENTRY <= type <= LAST_ENTRY
        if not is_entry:
            if draft.cite:
                raise Invalid(f"only an entry can cite code, and a {self._batch.snapshot.terms[type]} is not one")
            return {}
        if paths := named.paths_of(draft.text or "", list(draft.path)):
            named.note_existing(State(self._batch.snapshot.db), self._tree, paths)
        if not draft.cite:
            return {}
        return {self._resolver.term(CITED_CODE_ATTRIBUTE, "predicate"): self._citations(draft.cite)}

    def _citations(self, places: Sequence[str]) -> list[Value]:
        """Return the stored form of each distinct citation, which includes checksums of the cited lines."""
        if len(places) > _MOST_CITATIONS:
            raise Invalid(f"an entry can have at most {_MOST_CITATIONS} citations", "use --path for many files")
        citations = [self._citer.cite(place) for place in places if place]
        for citation in citations:
            # The cleaner masks secrets and replaces invalid Unicode. A path that it changes would name no file.
            if self._batch.cleaner.text(citation.path) != citation.path:
                raise Invalid("a cited file's name looks like a secret or is not Unicode", "rename the file")
        distinct_texts = dict.fromkeys(str(citation) for citation in citations)
        return [Value(values.TEXT, text, spelling=None) for text in distinct_texts]

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._batch.caller.location)

    @cached_property
    def _citer(self) -> Citer:
        from project_memory.citations.citing import Citer  # Loaded late, since most writes cite nothing.

        return Citer(self._tree)
