"""How a shell line is split into commands."""

import pytest

from project_memory.learning.shell.syntax import split_line


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("cat <<END\nrm -rf x\nEND\nmake", ["cat", "make"]),
        ("cat <<END | tee notes\nrm -rf x\nEND\nmake", ["cat", "tee", "make"]),
        ("cat > run.sh << 'END' && chmod +x run.sh\nrm -rf x\nEND", ["cat", "chmod"]),
        ("cat <<A; cat <<B\nrm a\nA\nrm b\nB\nmake\nmake test", ["cat", "cat", "make", "make"]),
        ("cat <<END | wc\nrm -rf x", ["cat", "wc"]),
        ("cat <<< END | wc\nmake", ["cat", "wc", "make"]),
    ],
)
def test_the_body_of_a_here_document_holds_no_commands(line, programs):
    assert [segment.words[0] for segment in split_line(line)] == programs
