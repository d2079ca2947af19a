"""The stages that the drafts of one write go through."""

from __future__ import annotations

from project_memory.writing.attribution import Attribution
from project_memory.writing.batch import Batch
from project_memory.writing.citing import Citing
from project_memory.writing.resolver import Resolver
from project_memory.writing.rules import Rules
from project_memory.writing.slots import Slots


class Stages:
    """The helpers that a module in `forms/` needs to store a draft. All of them share one `Batch`."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.cleaner = batch.cleaner
        self.appender = batch.appender
        self.resolver = Resolver(batch)
        self.slots = Slots(batch, self.resolver)
        self.citing = Citing(batch, self.resolver)
        self.attribution = Attribution(batch, self.resolver)
        self.rules = Rules(batch, self.attribution)

    def forget_refs(self) -> None:
        """Empty the caches of refs. Call it after a correction or an amendment, which may change what a ref names."""
        self.resolver.forget()
        self.attribution.forget()
