import pytest

from support.code import BILLING, commit


@pytest.fixture
def cited(memory):
    """A memory in which note:tax cites the function `tax` in a committed file."""
    memory.file("src/billing.py", BILLING)
    commit(memory)
    memory("record note 'Levies are rounded per line on invoices' --key note:tax --cite src/billing.py:6-9")
    return memory
