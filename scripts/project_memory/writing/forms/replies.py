"""A quote such as "yes" or "b" means nothing alone, so the agent's question that it answers is stored with it."""

from __future__ import annotations

from project_memory.model.text import one_line, valid_unicode, words
from project_memory.model.values import TEXT, Value
from project_memory.model.vocabulary import IN_REPLY_TO
from project_memory.sessions.fingerprints import WORDS_IN_A_RUN, what_was_answered
from project_memory.sessions.scratch import Scratch
from project_memory.writing.forms.content import Attributes
from project_memory.writing.origin import Origin
from project_memory.writing.stages import Stages

_KEPT_LENGTH = 400  # How many characters are kept from the end of the agent's message, where its question is.


def in_reply_to_attribute(stages: Stages, origin: Origin) -> Attributes:
    """Return the attribute `in_reply_to` for an agent's entry with a short, verified quote, or else no attributes."""
    caller = stages.batch.caller
    quote = origin.quote or ""
    is_from_an_agent = caller.is_restricted
    if not is_from_an_agent or origin.evidence != "verified":
        return {}
    is_short_quote = len(words(quote)) < WORDS_IN_A_RUN  # That is, fewer than four words.
    if not is_short_quote:
        return {}
    question = what_was_answered(Scratch(caller.location), caller.session, quote)
    if question is None:
        if not origin.why and len(words(quote)) == 1:
            stages.batch.warn("one word says little alone; give the question in --why, unless --resolves names it")
        return {}
    redactor = stages.cleaner.redactor  # None if redaction is turned off.
    question = valid_unicode(question)
    question = one_line(redactor.redact(question) if redactor else question)
    if len(question) > _KEPT_LENGTH:
        question = "…" + question[-_KEPT_LENGTH:]
    predicate = stages.resolver.term(IN_REPLY_TO, "predicate")
    return {predicate: [Value(TEXT, question, spelling=None)]}
