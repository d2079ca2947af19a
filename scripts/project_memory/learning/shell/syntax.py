"""Splits a shell line into simple commands and their words. Nothing is ever run or expanded."""

from __future__ import annotations

from collections import namedtuple

_OPERATORS = ("&&", "||", "|&", "|", ";", "&", "\n")  # Longer ones first, so that `&&` is not read as `&`.
_BETWEEN_WORDS = " \t\r()"  # The brackets of a subshell are passed over like spaces.
_ENDS_A_WORD = " \t\r\n;&|)"
_QUOTES = "\"'`"
_CONTINUATION = "\\\n"
_MASK = "[redacted "  # The start of the text that redaction puts in place of a secret.

# One command of a line. `text` is the command as it was written, and `words` are its words without their quotes.
# `operator` is the one that follows the command. It is `;` for a line break, and "" at the end.
Segment = namedtuple("Segment", ["text", "words", "operator"])


def split_line(line: str) -> list[Segment]:
    """Split a shell line at its operators. Comments and the bodies of here-documents are left out."""
    segments = []
    words: list[str] = []
    # A here-document's body starts after the next line break, even if other commands come first, as in
    # `cat <<END | tee out`. So the words of all those commands are kept until the line break.
    words_since_line_break: list[str] = []
    start = 0
    position = 0
    while position < len(line):
        if operator := _operator_at(line, position):
            if words:
                segments.append(_segment(line[start:position], words, operator))
            if operator == "\n":
                position = _end_of_heredocs(line, position, words_since_line_break)
                words_since_line_break = []
            position += len(operator)
            start = position
            words = []
        elif line.startswith(_CONTINUATION, position):
            position += len(_CONTINUATION)
        elif line[position] in _BETWEEN_WORDS:
            position += 1
        elif line[position] == "#":
            newline = line.find("\n", position)
            position = len(line) if newline < 0 else newline
        else:
            word, position = _read_word(line, position)
            words.append(word)
            words_since_line_break.append(word)
    if words:
        segments.append(_segment(line[start:], words, ""))
    return segments


def without_redirections(words: list[str]) -> tuple[list[str], list[str]]:
    """Return two lists: the words that are not part of a redirection, and the files that are redirected to.

    The second list leaves out logs and temporary files.
    """
    plain_words = []
    files_written = []
    remaining = iter(words)
    for word in remaining:
        redirection = word.lstrip("012&")  # `2>file` and `&>file` become `>file`.
        if not redirection.startswith(("<", ">")):
            plain_words.append(word)
            continue
        target = redirection.lstrip("<>") or next(remaining, "")  # In `> file` it is the next word.
        # A target that starts with "&" is another stream, as in `2>&1`.
        is_throwaway = target.startswith(("&", "/dev/", "/tmp/")) or target.endswith(".log")
        if redirection.startswith(">") and not is_throwaway:
            files_written.append(target)
    return plain_words, files_written


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def with_previous(words: list[str]) -> list[tuple[str, str]]:
    """Pair each word with the one before it, as (previous, word). The first word's previous is empty."""
    return list(zip(["", *words], words))


def _operator_at(line: str, position: int) -> str:
    if line.startswith("&>", position):  # A redirection.
        return ""
    for operator in _OPERATORS:
        if line.startswith(operator, position):
            return operator
    return ""


def _segment(text: str, words: list[str], operator: str) -> Segment:
    """Make a segment, without the brackets of a subshell: `(cd web && make)` gives the texts `cd web` and `make`."""
    text = text.strip().lstrip("(")
    if text.count(")") > text.count("("):
        text = text.removesuffix(")")
    return Segment(text, words, operator.replace("\n", ";"))


def _read_word(line: str, position: int) -> tuple[str, int]:
    """Return the word that starts at a position, without its quotes, and the position after it."""
    word = ""
    open_quote = ""
    open_brackets = 0  # As in `$(a b)`, which is one word.
    while position < len(line):
        character = line[position]
        if mask := _mask_at(line, position):
            word += mask
            position += len(mask)
            continue
        if open_quote != "'" and (substitution := _heredoc_substitution_at(line, position)):
            word += substitution
            position += len(substitution)
            continue
        if character == "\\" and open_quote != "'":  # Take the next character as it is, if there is one.
            position += 1
            word += line[position : position + 1]
        elif character == open_quote:
            open_quote = ""
        elif open_quote:
            word += character
        elif character in _QUOTES:
            open_quote = character
        elif open_brackets == 0 and _ends_a_word(line, position):
            break
        else:
            if character == "(":
                open_brackets += 1
            elif character == ")":
                open_brackets -= 1
            word += character
        position += 1
    return word, min(position, len(line))


def _mask_at(line: str, position: int) -> str:
    """Return the `[redacted ...]` that starts here, or "". The spaces in such a mask must not end the word."""
    if not line.startswith(_MASK, position):
        return ""
    end = line.find("]", position)
    return line[position : end + 1] if end >= 0 else ""


def _heredoc_substitution_at(line: str, position: int) -> str:
    """Return the `$(cat <<END ... END)` that starts here, or "".

    It is read in one piece, because a quote mark in its body is plain text and must not open or close a quotation.
    """
    if not line.startswith("$(cat <<", position):
        return ""
    first_line = line[position:].partition("\n")[0]
    _, _, after_operator = first_line.partition("<<")
    delimiter = after_operator.strip("-'\" ")  # END, from `<<END`, `<<-END` or `<< 'END'`.
    body_end = line.find(f"\n{delimiter}\n", position)
    if body_end < 0:
        return ""
    end = line.find(")", body_end)
    return line[position : end + 1] if end >= 0 else ""


def _ends_a_word(line: str, position: int) -> bool:
    if line[position] == "&":
        is_in_redirection = line[position - 1] in "<>" or line.startswith("&>", position)  # `2>&1` or `&>file`
        return not is_in_redirection
    return line[position] in _ENDS_A_WORD


def _end_of_heredocs(line: str, line_break: int, words: list[str]) -> int:
    """Return the position after the here-documents that `words` start, or `line_break` if they start none.

    `line_break` is the position of the line break after those words.
    """
    position = line_break
    for word, following in zip(words, [*words[1:], ""]):
        if word.startswith("<<") and not word.startswith("<<<"):
            delimiter = word.lstrip("<-") or following  # `<<END` or `<< END`
            closing_line = f"\n{delimiter}"
            # The closing line may be the last one, with no line break of its own.
            found = (line + "\n").find(closing_line + "\n", position)
            if found < 0:
                return len(line)
            position = found + len(closing_line)
    return position
