"""Reads an architecture decision record (ADR): a Markdown file about one decision.

Two layouts are usual, and others like them are read too. Nygard's has the sections "Status", "Context", "Decision" and
"Consequences". MADR has "Context and Problem Statement" and "Decision Outcome".

A block is a heading, paragraph, item or the like. A label is a name with a value, as in the line "Date: 2024-03-31".
In this module a "record" is an ADR, and not a row of the memory.
"""

from __future__ import annotations

import re

from project_memory.imports.notes.adr_dates import ISO_DAY, UnclearDate, iso_day
from project_memory.imports.notes.adr_labels import LABELLED_LINE, labels_of
from project_memory.imports.notes.adr_status import Status
from project_memory.imports.notes.files import NotesFile
from project_memory.imports.notes.markdown import MarkdownBlock, is_heading, joined, plain
from project_memory.model.text import clip, words

# The type of entry that a record with each status becomes. With any other status it becomes a decision.
_TYPE_BY_STATUS = {"proposed": "question", "rejected": "note", "unknown": "note"}

# Patterns for the headings of the sections that fill a particular field of the entry.
_DECISION = "decisions?|decision outcome|outcome|proposal"
_CONTEXT = "context(?: and problem statement)?|problem|background|rationale"
_CONSEQUENCES = "consequences"
_METADATA = "status|date|metadata"

# The number at the start of a file's name, as in `0007-use-postgres.md` or `ADR-7.md`.
_NUMBER_IN_NAME = r"(?ai)(?:adr[-_ ]?)?(?P<number>\d+)"
# The number before a title, with any dash after it: "[ADR-7] ", "ADR 7: ", "7. " or "0007 - ".
_NUMBER_IN_TITLE = r"(?i)^(?:\[?adr[-_ ]?\d+\]?[.:]?|\d+[.:]|0\d+) +(?:[-–—] )?"
_MOST_SLUG_WORDS = 7
_BASIC_FIELDS = ("title", "status", "date")  # Any other field of the front matter goes into the entry's details.


class DecisionRecord:
    """One parsed file, with the parts of the entry that it will become.

    Every block of the file goes into `text`, `why`, `consequences` or `details`, except for the title, the known
    headings, and lines that only give the status or date.
    """

    def __init__(self, file: NotesFile) -> None:
        self.file = file
        markdown = file.markdown
        consequence_blocks = markdown.section(_CONSEQUENCES, with_subsections=True)
        self._decision_blocks = self._section(_DECISION, excluding=(_CONSEQUENCES, _METADATA))
        context_section = self._section(_CONTEXT, excluding=(_CONSEQUENCES, _DECISION, _METADATA))
        # A section such as "Rationale" may be a subsection of the decision. It then counts only as the decision.
        context_blocks = [block for block in context_section if block not in self._decision_blocks]
        main_blocks = {*consequence_blocks, *context_blocks, *self._decision_blocks}
        metadata_blocks = markdown.section(_METADATA)

        labels = self._labels(metadata_blocks, main_blocks)
        status_text = self._status_text(labels)
        self.written_status, _, _ = plain(status_text).partition("\n")  # As the file has it: "Approved by the board".
        self.parsed_status = Status(status_text, self._relations_text(labels))
        self.status = self.parsed_status.name  # One of a few standard words: "accepted".
        # A sentence such as "Partly superseded" is unclear, and takes no record out of force.
        self.warnings = [
            f"{sentence!r} does not plainly end a whole record, so it ends none"
            for sentence in self.parsed_status.unclear_sentences
        ]
        self.day = self._read_day(labels.get("date") or joined(markdown.section("date")), status_text)

        other_blocks = [
            block for block in markdown.blocks if block not in main_blocks and not self._adds_nothing(block)
        ]
        if not self._decision_blocks and not context_blocks:
            # The file has no headings, or they are in another language, so all its prose is taken as the decision.
            for block in other_blocks:
                if block not in metadata_blocks and not re.match(LABELLED_LINE, block.text):
                    self._decision_blocks.append(block)
            other_blocks = [block for block in other_blocks if block not in self._decision_blocks]
        self.why = joined(context_blocks)
        self.consequences = joined(consequence_blocks)
        other_fields = [f"{name}: {markdown.field(name)}" for name in markdown.fields if name not in _BASIC_FIELDS]
        self.details = "\n".join([*other_fields, joined(other_blocks)]).strip()

    def _labels(self, metadata_blocks: list[MarkdownBlock], main_blocks: set[MarkdownBlock]) -> dict[str, str]:
        """Return the values of labels such as `Date:`, from the front matter, the metadata and the top of the file."""
        markdown = self.file.markdown
        blocks = []
        for block in markdown.blocks:
            is_at_top = len(block.headings) <= 1  # It is under no heading but the title.
            if block in metadata_blocks or (is_at_top and block not in main_blocks):
                blocks.append(block)
        return labels_of(markdown, blocks)

    def _status_text(self, labels: dict[str, str]) -> str:
        """Return the value of the label `Status:`, followed by the section "Status"."""
        blocks = self.file.markdown.section("status")
        if "status" in labels:  # A table in that section has been read for its labels already.
            blocks = [block for block in blocks if block.kind != "table"]
        return f"{labels.get('status', '')}\n{joined(blocks)}".strip()

    def _relations_text(self, labels: dict[str, str]) -> str:
        """Return the section "Links" and labels such as `Supersedes:`, which may name other records."""
        # The colon is left out, so that each reads as a phrase: "supersedes ADR-3".
        phrases = [f"{label} {value}" for label, value in labels.items() if label not in _BASIC_FIELDS]
        return "\n".join([joined(self.file.markdown.section("links")), *phrases])

    def _section(self, heading: str, *, excluding: tuple[str, ...]) -> list[MarkdownBlock]:
        """Return a section's blocks with its subsections, except those whose headings match one of `excluding`.

        In MADR, for example, "Consequences" is a subsection of "Decision Outcome", but fills a field of its own.
        """
        markdown = self.file.markdown
        blocks = markdown.section(heading, with_subsections=True)
        for excluded in excluding:
            if any(is_heading(block, excluded) for block in blocks):
                subsection = markdown.section(excluded, with_subsections=True)
                blocks = [block for block in blocks if block not in subsection and not is_heading(block, excluded)]
        return blocks

    def _adds_nothing(self, block: MarkdownBlock) -> bool:
        """Whether the block is only the title, the heading of a known section, or the record's status or date."""
        if block.kind == "heading":
            known_headings = f"{_DECISION}|{_CONTEXT}|{_CONSEQUENCES}|{_METADATA}"
            return block.text == self.file.markdown.title or is_heading(block, known_headings)
        return all(self._is_status_or_day(line) for line in block.text.split("\n"))

    @property
    def kept_texts(self) -> list[str]:
        """The parts of the file that the entry holds in some form. Anything else is reported as left out."""
        markdown = self.file.markdown
        headings_and_labels = [block.text for block in markdown.blocks if self._adds_nothing(block)]
        fields = [markdown.field(name) for name in _BASIC_FIELDS]
        return [self.text, self.why, self.consequences, self.details, *headings_and_labels, *fields]

    def _is_status_or_day(self, line: str) -> bool:
        """Whether the line gives only the record's status or day, as "Status: Accepted" or "2024-03-01" does."""
        labelled = re.match(LABELLED_LINE, line)
        value = labelled["value"] if labelled else line
        value = plain(value).rstrip(".")
        return value.lower() == self.status or value == self.day

    def _read_day(self, date_text: str, status_text: str) -> str | None:
        """Return the day of the decision in ISO form, or None. Add a warning if its date is unclear."""
        # "Accepted 2024-03-01" dates the decision, but "Superseded 2024-03-01" dates its end.
        if not date_text and not self.has_ended:
            day_in_status = re.search(ISO_DAY, status_text)
            if day_in_status:
                date_text = day_in_status.group()
        if not date_text:
            return None
        try:
            return iso_day(plain(date_text))
        except UnclearDate as problem:
            self.warnings.append(
                f"the date {clip(plain(date_text), 40)!r} {problem}, so it is not used; write it as 2024-03-31"
            )
            return None

    @property
    def type(self) -> str:
        return _TYPE_BY_STATUS.get(self.status, "decision")

    @property
    def has_ended(self) -> bool:
        return self.status in ("superseded", "deprecated")

    @property
    def slug(self) -> str:
        """The part of the entry's key after its type, such as `adr-0007-use-postgres`."""
        return "-".join(["adr", *self._name_words()[:_MOST_SLUG_WORDS]])

    @property
    def number(self) -> str:
        """The record's number, such as "7" for `0007-use-postgres.md`. If it has none, its name's first word."""
        name_words = self._name_words()
        return name_words[0].lstrip("0") if name_words else ""

    @property
    def title(self) -> str:
        """The title without its number. If the file has no title, its name is used."""
        heading = self.file.markdown.field("title") or self.file.markdown.title
        is_heading_of_a_section = heading.lower() in ("status", "context", "decision")
        if not heading or is_heading_of_a_section:
            stem_with_spaces = re.sub("[-_]", " ", self.file.stem)
            heading = re.sub(r"^\d+", "", stem_with_spaces)
        return re.sub(_NUMBER_IN_TITLE, "", heading.strip()).rstrip(".")

    @property
    def text(self) -> str:
        """The entry's text: the title and what was decided, after a prefix such as "Proposed:" where one is needed."""
        title = self.title if self.title.endswith("?") else f"{self.title}."
        text = f"{title} {joined(self._decision_blocks)}"
        if self.status in ("proposed", "rejected"):
            text = f"{self.status.capitalize()}: {text}"
        elif self.status == "unknown":  # The status is none of the standard words, so use the file's own wording.
            text = f"{self.written_status}: {text}"
        elif self.parsed_status.is_partly_ended:
            text = f"Partly replaced: {text}"
        return text.strip()

    def _name_words(self) -> list[str]:
        """Return the words of the file's name, or of the title if the name has none, without a leading "adr"."""
        name = self.file.stem if words(self.file.stem) else self.title
        return words(re.sub("(?i)^adr", "", name))


def refers_to(reference: str, file_name: str) -> bool:
    """Whether a reference, such as "7" or "0007-use-postgres.md", means the file with this name."""
    if reference == file_name:
        return True
    numbered = re.match(_NUMBER_IN_NAME, file_name)
    return numbered is not None and numbered["number"].lstrip("0") == reference
