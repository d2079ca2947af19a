"""Reads a decision record's status, and which records it replaces or is replaced by.

The text is read a sentence at a time. An "ending word" is one that may take a record out of force, such as
"superseded", "supersedes" or "deprecated". Each sentence is split before its first ending word, into a "lead" and an
"ending". "It was later superseded by ADR 7" has the lead "It was later" and the ending "superseded by ADR 7". The lead
shows whether the sentence is about this record.

Only a plain statement about the record itself counts. "Superseded by ADR 7" does, while "Partly superseded" and "Builds
on ADR 2, which superseded ADR 1" end nothing, and are reported.
"""

from __future__ import annotations

import re

from project_memory.imports.notes.adr_dates import ISO_DAY
from project_memory.imports.notes.markdown import plain
from project_memory.model.text import clip, words

# The words that state each status. If a record states several statuses, the first in this order counts.
# "Supercede" is a common misspelling.
_STATUS_WORDS = {
    "superseded": r"super[sc]eded|replaced(?=[- _]by)",
    "deprecated": r"deprecated|obsoleted?|retired|reverted",
    "rejected": r"rejected|declined|withdrawn|abandoned|not (?:accepted|approved|adopted)",
    "accepted": r"accepted|approved|adopted|implemented|decided|agreed|active|final|done|amended",
    "proposed": r"proposed|draft|pending|open|(?:in|under) (?:review|discussion)",
}
_ENDING_STATUSES = ("superseded", "deprecated", "rejected")
_SUPERSEDES = r"super[sc]edes|replaces"
_SUPERSEDED_BY = r"(?:super[sc]eded|replaced)[- _]by"
_ENDING_STATUS_WORDS = "|".join(_STATUS_WORDS[status] for status in _ENDING_STATUSES)
_ENDING_WORD = rf"(?i)\b(?:{_SUPERSEDES}|{_ENDING_STATUS_WORDS})\b"

_STRUCK_OUT = r"~~.*?~~"
_LINK = r"\[(?P<label>[^\]]*)\]\((?P<target>[^)]*)\)"  # [label](target)
# A line break, a full stop or a semicolon. After a digit, a full stop or semicolon ends a sentence only if a capital
# letter comes next, so that "7. use Postgres" stays whole.
_SENTENCE_END = r"\n|(?<![0-9])[.;]\s+|(?<=[0-9])[.;]\s+(?=[A-Z])"
# The start of a clause about the record itself, up to its status.
# In "Accepted, and it was later deprecated", it matches "and it was later ".
_CLAUSE_START = (
    r"(?:^|[,(:–—→]|\s-\s|\b(?:and|but)\b)"  # The start of the text, punctuation or a conjunction.
    r"[\W\d_]*"  # Anything but letters, such as a date.
    # Any number of filler words.
    r"(?:(?:this|it|adr|decision|record|proposal|is|was|has|been|now|later|then|also|fully|status)\b\W*)*"
)
# What may follow a word such as "deprecated" if it is a status, and not the start of "deprecated APIs".
_AFTER_A_STATUS = (
    r"(?=\s*(?:$|[^\w\s]|\d)"  # The end of the text, punctuation or a digit.
    r"|[\s_-]+(?:by|in|on|as|at|since|after|due|because|with|and|see)\b)"
)
# Words that limit a statement to a part of a record, as in "Superseded for mobile clients".
_ONLY_A_PART = r"(?i)\b(?:part(?:s|ly|ial|ially)?|only|portions?|sections?|aspects?|except|regarding|respect|for)\b"
_HEDGE = r"(?i)\b(?:not|never|be|if|until|when)\b"  # As in "To be accepted".
_PLACEHOLDER = r"(?i)\b(?:n/?a|none|nothing|tbd)\b"
_FILE_NAME = r"([^\s/(\[]+\.md)\b"  # A Markdown file's name, without its folder.
# A number at the start of the text, or after "ADR", "#", a comma or "and". The group leaves out leading zeros.
_RECORD_NUMBER = r"(?ai)(?:^[\W_]*|adr[-_ ]?|#|, *|and )0*(\d+)"
_NAMES_A_RECORD = r"(?i)adr[-_ ]?\d|\.md\b"
# A number or a file's name, after nothing but punctuation and filler: " ADR 3", ": decision no. 3", " 0003-cache.md".
_STARTS_WITH_A_RECORD = r"(?i)[\W_]*(?:(?:the|adrs?|decisions?|records?|no)\b[\W_]*)*(?:adr_?)?(?:\d|\S+\.md\b)"


class Status:
    """What a decision record says about its own status, and about the records before and after it."""

    def __init__(self, status_text: str, relations_text: str) -> None:
        """Parse both texts. `relations_text`, such as a section of links, is searched only for what supersedes what."""
        # These three lists refer to other records, each by its file's name or its number.
        self.supersedes: list[str] = []
        self.superseded_by: list[str] = []
        self.partly_supersedes: list[str] = []
        self.is_partly_ended = False
        self.unclear_sentences: list[str] = []  # Sentences that might end a record, but do not say so plainly.

        statuses = set()
        for sentence in _sentences(status_text):
            statuses.update(self._read_sentence(sentence))
        for sentence in _sentences(relations_text):
            if re.search(rf"(?i){_SUPERSEDES}|{_SUPERSEDED_BY}", sentence):
                self._read_sentence(sentence)
        if self.superseded_by:
            statuses.add("superseded")
        ranked_statuses = [status for status in _STATUS_WORDS if status in statuses]
        # `name` is the record's status: a key of `_STATUS_WORDS`, or "unknown".
        self.name = ranked_statuses[0] if ranked_statuses else self._default_status(status_text)

    def _read_sentence(self, sentence: str) -> list[str]:
        """Note the records that a sentence relates to this one, and return the statuses that it gives this one."""
        lead, ending = _split_at_ending_word(sentence)
        statuses = [status for status in ("accepted", "proposed") if _states_status(lead, status)]
        if not ending:
            return statuses
        if verb := re.match(rf"(?i){_SUPERSEDES}", ending):
            return statuses + self._read_supersedes(sentence, lead, after_verb=ending[verb.end() :])
        return statuses + self._read_own_ending(sentence, lead, ending)

    def _read_supersedes(self, sentence: str, lead: str, after_verb: str) -> list[str]:
        """Note the records in "Supersedes ADR 3", and return any statuses that the rest of the sentence gives."""
        is_partial = _is_partial(sentence)
        if _is_about_this_record(lead) and not is_partial and re.match(_STARTS_WITH_A_RECORD, after_verb):
            older_records, rest = _split_at_ending_word(after_verb)
            self.supersedes += _references(older_records)
            return self._read_sentence(rest)
        references = _references(after_verb)
        if references:  # A template's "Supersedes: none" has none, and needs no warning.
            if is_partial:
                self.partly_supersedes += references
            self._note_unclear(sentence)
        return []

    def _read_own_ending(self, sentence: str, lead: str, ending: str) -> list[str]:
        """Read an ending such as "deprecated" or "superseded by ADR 7". Return [status], or [] if it gives none."""
        is_rejection = re.match(rf"(?i)(?:{_STATUS_WORDS['rejected']})", ending)
        if _is_partial(sentence) and not is_rejection:  # In "Rejected for its cost", "for" does not name a part.
            self.is_partly_ended = True
            self._note_unclear(sentence)
            return []

        superseded_by = re.match(rf"(?i){_SUPERSEDED_BY}", ending)
        if superseded_by:
            after_status = ending[superseded_by.end() :]
            if _is_placeholder(after_status):  # As in a template's "Superseded by: none".
                return []
        else:
            _, _, after_status = ending.partition(" ")  # All but the first word, such as "deprecated".

        status = _leading_status(ending)
        if status is None or not _is_about_this_record(lead):
            self._note_unclear(sentence)
            return []
        newer_records, rest = _split_at_ending_word(after_status)
        if superseded_by:
            self.superseded_by += _references(newer_records)
        # The rest is read only for the records that it names, as in "Deprecated, superseded by ADR 7".
        self._read_sentence(rest)
        return [status]

    def _note_unclear(self, sentence: str) -> None:
        self.unclear_sentences.append(clip(sentence, 100))

    def _default_status(self, status_text: str) -> str:
        """Return "accepted" or "unknown" for a record that does not plainly state a status."""
        leads = []
        for sentence in _sentences(status_text):
            lead, _ = _split_at_ending_word(sentence)
            leads.append(lead)
        text = " ".join(leads)
        has_no_status = not words(text) and not self.unclear_sentences
        if has_no_status or self.is_partly_ended:  # The rest of a partly ended record still holds.
            return "accepted"
        says_accepted = re.search(rf"(?i)\b(?:{_STATUS_WORDS['accepted']})\b", text)
        return "accepted" if says_accepted and not re.search(_HEDGE, text) else "unknown"


def _sentences(text: str) -> list[str]:
    """Split Markdown into plain sentences, leaving out whatever is struck out."""
    text = re.sub(_STRUCK_OUT, "", text)
    text = re.sub(_LINK, _link_as_text, text)
    return [sentence.strip() for sentence in re.split(_SENTENCE_END, plain(text)) if sentence.strip()]


def _link_as_text(link: re.Match[str]) -> str:
    """Return the text to put in a link's place, which is normally the name of the Markdown file that it points at.

    The label is kept if there is no such file, or if the label is a statement such as "Superseded by ADR 7".
    """
    label = link["label"]
    file_names = re.findall(_FILE_NAME, link["target"])
    is_a_statement = re.search(_ENDING_WORD, label) and not re.match(_STARTS_WITH_A_RECORD, label)
    return label if is_a_statement or not file_names else file_names[0]


def _split_at_ending_word(text: str) -> tuple[str, str]:
    """Return the text before the first ending word, and the text from that word on, which is "" if there is none."""
    # Mask file names, so that `0003-deprecated-api.md` does not count. The mask keeps every position the same.
    masked = re.sub(_FILE_NAME, lambda name: "x" * len(name.group()), text)
    found = re.search(_ENDING_WORD, masked)
    if not found:
        return text, ""
    return text[: found.start()], text[found.start() :]


def _states_status(text: str, status: str) -> bool:
    """Whether some clause of the text starts by giving the record this status."""
    return bool(re.search(rf"(?i){_CLAUSE_START}(?:{_STATUS_WORDS[status]})\b", text))


def _leading_status(ending: str) -> str | None:
    """Return the status that an ending starts with, or None if its first word is not used as a status."""
    for status in _ENDING_STATUSES:
        if re.match(rf"(?i)(?:{_STATUS_WORDS[status]}){_AFTER_A_STATUS}", ending):
            return status
    return None


def _is_about_this_record(lead: str) -> bool:
    """Whether the lead names no other record, and its last clause has only filler, such as "it was later"."""
    return not re.search(_NAMES_A_RECORD, lead) and bool(re.search(rf"(?i){_CLAUSE_START}$", lead))


def _is_partial(sentence: str) -> bool:
    without_file_names = re.sub(r"\S+\.md\b", "", sentence)
    return bool(re.search(_ONLY_A_PART, without_file_names))


def _is_placeholder(text: str) -> bool:
    """Whether the text is blank, or only a word such as "none" or "TBD"."""
    return not _references(text) and not words(re.sub(_PLACEHOLDER, "", text))


def _references(text: str) -> list[str]:
    """Return the names of the Markdown files in the text. If there are none, return the records' numbers in it."""
    without_dates = re.sub(ISO_DAY, "", text)
    return re.findall(_FILE_NAME, text) or re.findall(_RECORD_NUMBER, without_dates)
