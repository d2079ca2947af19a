"""A citation as it is stored: a path and line numbers, and a fingerprint by which the lines can be recognised.

The fingerprint holds only hashes, so the lines cannot be read back from it. A citation is one text value of the entry's
attribute `cited_code`, so it is exported, amended and erased with the entry. Its form, which docs/format.md gives in
full, is:

    PATH:FIRST-LAST #1 NUMBER,NUMBER,...,OFFSET.HASH,OFFSET.HASH,...

The fingerprint is the part after `#1`, and is in hexadecimal. The NUMBERs are attributes of `Citation`, in the order
in which its `__str__` lists them. Each OFFSET.HASH is a landmark: a line that helps to find the cited ones again.
"""

from __future__ import annotations

from collections import namedtuple

from project_memory.citations.tree import is_relative

CITED_CODE_ATTRIBUTE = "cited_code"
SEPARATOR = " #1 "  # Between the place and the fingerprint. The number is the version of the fingerprint's form.

# What has become of cited lines. MOVED means that they are unchanged, but in another file.
UNCHANGED = "unchanged"
MOVED = "moved"
CHANGED = "changed"
GONE = "gone"


class Place(namedtuple("Place", ["path", "first", "last", "state", "is_whole_file"])):
    """Where cited lines are now, or where they were if they are GONE. `first` and `last` are line numbers."""

    __slots__ = ()
    path: str
    first: int
    last: int
    state: str
    is_whole_file: bool

    def __str__(self) -> str:
        lines = str(self.first) if self.first == self.last else f"{self.first}-{self.last}"
        return f"{self.path}:{lines}"


class Citation:
    """The lines `first` to `last` of a file, as they were when they were cited.

    Lines are compared without their indentation, and blank ones are skipped. An offset counts the lines that are not
    blank, and the first cited one has offset 0.
    """

    def __init__(self, path: str, first: int, last: int) -> None:
        self.path = path
        self.first = first
        self.last = last
        self.is_whole_file = False
        self.count = 0  # How many of the cited lines are not blank.
        self.digest = 0  # The checksum of those lines together.
        self.blank_before = 0  # How many blank lines the cited range starts with.
        self.blank_after = 0  # How many blank lines it ends with.
        self.copies_in_file = 0  # How many other copies of the lines the same file had.
        self.copies_elsewhere = 0  # How many other files had a copy.
        # The anchor is the longest cited line. A search for the lines starts by looking for its hash.
        self.anchor_offset = 0
        self.anchor_hash = 0
        # Landmarks, as {offset: hash}, are a few lines that occurred only once in the file. They help to find the cited
        # lines after an edit. Most landmarks are inside the cited range. One may be shortly before the range, with a
        # negative offset, and one shortly after it.
        self.landmarks: dict[int, int] = {}

    @property
    def inner_landmarks(self) -> dict[int, int]:
        """The landmarks that are among the cited lines themselves."""
        return {offset: hash for offset, hash in self.landmarks.items() if 0 <= offset < self.count}

    def original_place(self, state: str) -> Place:
        return Place(self.path, self.first, self.last, state, self.is_whole_file)

    def __str__(self) -> str:
        numbers = (
            int(self.is_whole_file), self.count, self.digest, self.blank_before, self.blank_after,
            self.copies_in_file, self.copies_elsewhere, self.anchor_offset, self.anchor_hash,
        )  # fmt: skip
        landmarks = [f"{offset:x}.{hash:x}" for offset, hash in sorted(self.landmarks.items())]
        fingerprint = ",".join([*(f"{number:x}" for number in numbers), *landmarks])
        return f"{self.path}:{self.first}-{self.last}{SEPARATOR}{fingerprint}"


def parse(stored: str) -> Citation | None:
    """Read a stored citation.

    Return None if the value is not one, which can happen since anyone can set an attribute.
    """
    place, _, fingerprint = stored.rpartition(SEPARATOR)
    path, _, lines = place.rpartition(":")
    first, _, last = lines.partition("-")
    fields = fingerprint.split(",")
    number_fields = [field for field in fields if "." not in field]
    landmark_fields = [field for field in fields if "." in field]
    try:
        citation = Citation(path, int(first), int(last))
        (
            is_whole_file, citation.count, citation.digest, citation.blank_before, citation.blank_after,
            citation.copies_in_file, citation.copies_elsewhere, citation.anchor_offset, citation.anchor_hash,
        ) = (int(field, 16) for field in number_fields)  # fmt: skip
        for field in landmark_fields:
            offset, hash = field.split(".")
            citation.landmarks[int(offset, 16)] = int(hash, 16)
    except ValueError:
        return None
    citation.is_whole_file = bool(is_whole_file)
    is_valid = is_relative(path) and (citation.count > 0 or citation.is_whole_file)
    return citation if is_valid else None


def path_of(stored: str) -> str:
    """The cited path, without the cost of parsing the rest."""
    place, _, _ = stored.rpartition(SEPARATOR)
    path, _, _ = place.rpartition(":")
    return path
