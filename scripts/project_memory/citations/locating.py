"""Finds cited lines in one file, either unchanged or in their edited form.

Edited lines are found by the citation's landmarks, which are lines that occurred only once in the file. An inner
landmark is one of the cited lines. A neighbour is a landmark shortly before or after the cited lines.

Positions are indexes into `SourceFile.lines`, which leaves out blank lines. As in a range, `start` is the first index
and `stop` is one past the last. An offset is a landmark's distance from the first cited line, and is negative for a
landmark before that line. `Citation.landmarks` maps each offset to the hash of the landmark's line.
"""

from __future__ import annotations

from project_memory.citations.citation import CHANGED, UNCHANGED, Citation, Place
from project_memory.citations.source_file import EDGE, SourceFile

# A citation of at most this many lines is a special case. One small edit can rewrite all its lines, and the same lines
# may occur elsewhere by chance.
FEW_LINES = 2
_MOST_GROWTH = 3  # Edits are assumed to multiply the number of cited lines by at most this.
_SLACK = 10  # How many lines an estimate may be off by.
_MOST_OCCURRENCES = 20  # If a landmark's line now occurs many times, only this many of its places are tried.


def unchanged_place(citation: Citation, file: SourceFile) -> Place | None:
    """Return where the file has the cited lines as they were, or None if it does not."""
    starts = file.starts_of(citation)
    if not starts:
        return None
    if citation.is_whole_file:
        return file.whole_place(UNCHANGED)
    has_or_had_copies = len(starts) > 1 or citation.copies_in_file > 0
    start = _start_of_cited_copy(citation, file, starts) if has_or_had_copies else starts[0]
    if start is None:
        return None
    return file.place(citation, range(start, start + citation.count), UNCHANGED)


def _start_of_cited_copy(citation: Citation, file: SourceFile, starts: list[int]) -> int | None:
    """Choose which of the identical copies at `starts` was cited. Return None if the cited one has been edited."""
    expected_span = _between_neighbours(citation, file)
    copies_when_cited = citation.copies_in_file + 1  # `copies_in_file` does not count the cited copy itself.
    has_lost_a_copy = len(starts) < copies_when_cited
    # If one copy is gone, and none is left where the cited one should be, then the cited one was edited.
    if has_lost_a_copy and expected_span and not any(start in expected_span for start in starts):
        return None
    expected_line = file.line_numbers[expected_span.start] if expected_span else citation.first
    return min(starts, key=lambda start: abs(file.line_numbers[start] - expected_line))


def changed_place(citation: Citation, file: SourceFile) -> Place | None:
    """Return where the cited lines are after an edit, or None if they were removed from the file."""
    if citation.is_whole_file:
        return file.whole_place(CHANGED)
    span = _around_surviving_landmarks(citation, file) or _between_neighbours(citation, file)
    if span is None and citation.count <= FEW_LINES:
        span = _best_guess(citation, file)
    if not span:  # It is None if nothing was found, and empty if the lines were deleted.
        return None
    return file.place(citation, span, CHANGED)


def surviving_landmarks(citation: Citation, file: SourceFile) -> dict[int, int]:
    """Return {offset: index} for the longest run of inner landmarks that are still in order and close together."""
    occurrences = {}  # For each landmark's offset, the indexes at which the file now has that line.
    for offset, hash in sorted(citation.inner_landmarks.items()):
        if indexes := file.indexes_of(hash):
            occurrences[offset] = indexes[:_MOST_OCCURRENCES]
    runs = []
    for offset, indexes in occurrences.items():
        for index in indexes:
            runs.append(_run_from(offset, index, occurrences, reach=_longest_span(citation)))
    return max(runs, key=len, default={})


def _run_from(first_offset: int, first_index: int, occurrences: dict[int, list[int]], *, reach: int) -> dict[int, int]:
    """Return {offset: index} for one landmark, and for the later ones that follow it in order within `reach` lines."""
    run = {first_offset: first_index}
    previous_index = first_index
    for offset, indexes in occurrences.items():
        following = [index for index in indexes if previous_index < index < first_index + reach]
        if offset > first_offset and following:
            previous_index = following[0]
            run[offset] = previous_index
    return run


def _around_surviving_landmarks(citation: Citation, file: SourceFile) -> range | None:
    """Estimate the span of the edited lines from their inner landmarks. Return None if none survives."""
    run = surviving_landmarks(citation, file)
    if not run:
        return None
    first_offset = min(run)
    last_offset = max(run)
    first_index = run[first_offset]
    last_index = run[last_offset]

    # Assume at first that as many cited lines come before and after the run as when they were cited.
    lines_before = first_offset
    lines_after = citation.count - 1 - last_offset
    start = first_index - lines_before
    stop = last_index + 1 + lines_after

    # An edit may have added or removed lines before or after the run. So take the start and the stop from the
    # neighbours instead, provided that the span still holds the run and grows by at most `_SLACK` lines at that end.
    # Where the run itself reaches an end of the cited lines, that end is exact already.
    neighbour_start = _start_by_neighbour(citation, file)
    if lines_before > 0 and neighbour_start is not None and start - _SLACK <= neighbour_start <= first_index:
        start = neighbour_start
    neighbour_stop = _stop_by_neighbour(citation, file)
    if lines_after > 0 and neighbour_stop is not None and last_index < neighbour_stop <= stop + _SLACK:
        stop = neighbour_stop
    return _clipped_range(file, start, stop)


def _between_neighbours(citation: Citation, file: SourceFile) -> range | None:
    """Estimate the span of the cited lines from their two neighbours.

    The span is empty if the lines were deleted. Return None if a neighbour is lost, or the two are too far apart.
    """
    start = _start_by_neighbour(citation, file)
    stop = _stop_by_neighbour(citation, file)
    if start is None or stop is None or stop - start > _longest_span(citation):
        return None
    return _clipped_range(file, start, stop)


def _best_guess(citation: Citation, file: SourceFile) -> range:
    """Guess the span of the cited lines: beside the one neighbour that is left, or else at their old line number."""
    if (start := _start_by_neighbour(citation, file)) is not None:
        return _clipped_range(file, start, start + citation.count)
    if (stop := _stop_by_neighbour(citation, file)) is not None:
        return _clipped_range(file, stop - citation.count, stop)
    lines_before = [number for number in file.line_numbers if number < citation.first]
    start = len(lines_before)
    return _clipped_range(file, start, start + citation.count)


def _start_by_neighbour(citation: Citation, file: SourceFile) -> int | None:
    """Return where the cited lines start, going by the neighbour before them, or None if that cannot be found."""
    offset = min(citation.landmarks, default=0)
    if offset >= 0:  # No landmark comes before the cited lines.
        return None
    index = _only_index(file, citation.landmarks[offset], edge_index=-1)
    lines_to_start = -offset
    return None if index is None else index + lines_to_start


def _stop_by_neighbour(citation: Citation, file: SourceFile) -> int | None:
    """Return where the cited lines stop, going by the neighbour after them, or None if that cannot be found."""
    offset = max(citation.landmarks, default=0)
    if offset < citation.count:  # No landmark comes after the cited lines.
        return None
    index = _only_index(file, citation.landmarks[offset], edge_index=len(file.lines))
    lines_past_stop = offset - citation.count
    return None if index is None else index - lines_past_stop


def _only_index(file: SourceFile, hash: int, *, edge_index: int) -> int | None:
    """Return the index of the line with this hash, or None unless there is exactly one.

    A neighbour may be the edge of the file. Its index is then `edge_index`, just outside the file's lines.
    """
    if hash == EDGE:
        return edge_index
    indexes = file.indexes_of(hash)
    return indexes[0] if len(indexes) == 1 else None


def _longest_span(citation: Citation) -> int:
    """Return the most lines that the cited ones are assumed to have grown to."""
    return citation.count * _MOST_GROWTH + _SLACK


def _clipped_range(file: SourceFile, start: int, stop: int) -> range:
    return range(max(start, 0), min(stop, len(file.lines)))
