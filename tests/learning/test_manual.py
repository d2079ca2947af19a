import pytest

from support.docs import run_examples
from support.project import ROOT, posix_only


@posix_only
@pytest.mark.parametrize("page", ["docs/learning.md", "skill/project-memory/references/learning.md"])
def test_the_examples_run(memory, page):
    assert run_examples((ROOT / page).read_text(encoding="utf-8"), memory)
