import json

import pytest


@pytest.fixture
def spec():
    """The definition of a refund process. A clerk may approve up to 100, and a manager may make exceptions."""
    return {
        "exceptions": "manager",
        "steps": {"asked": {"due": "2 days"}, "approved": {"waits_on": "system:bank"}, "paid": {}, "dropped": {}},
        "moves": [
            {"name": "approve", "from": "asked", "to": "approved", "roles": "clerk", "requires": "amount <= 100"},
            {"name": "pay", "from": "approved", "to": "paid", "captures": {"reference": "text"}},
            {"name": "drop", "from": "*", "to": "dropped"},
        ],
    }


@pytest.fixture
def office(clock, memory):
    """Ana owns the memory, Ben is a clerk and Cy a manager."""
    memory("record entity person:ben Ben --at 2026-01-01")
    memory("record entity person:cy Cy --at 2026-01-01")
    memory("record fact person:ben role role:clerk --at 2026-01-01")
    memory("record fact person:cy role role:manager --at 2026-01-01")
    return memory


@pytest.fixture
def desk(office, spec):
    """The office with the refund process and two cases, one small and one large. Both began on 1 March at 10:00."""
    office("define process refund -", stdin=json.dumps(spec))
    office("process start refund refund:small --set amount=40 --at 2026-03-01T10:00")
    office("process start refund refund:large --set amount=250 --at 2026-03-01T10:00")
    return office
