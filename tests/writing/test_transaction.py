"""The transaction around one write."""

import pytest

from project_memory.store.location import locate
from project_memory.store.memory import Memory
from project_memory.writing.caller import Caller
from project_memory.writing.writer import Writer


@pytest.mark.parametrize(("spills", "pages"), [(False, 65_536), (True, 2000)])
def test_a_write_keeps_a_limited_number_of_changed_pages_in_memory(memory, spills, pages):
    location = locate(str(memory.root))
    with Memory(location) as opened, Writer(opened, Caller(location), may_spill_to_disk=spills):
        assert opened.db.execute("PRAGMA cache_spill").fetchone() == (pages,)
