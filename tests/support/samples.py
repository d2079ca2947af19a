"""A memory that uses every kind of record and correction."""

from support.project import AGENT


def fill(memory):
    """Write the records, and return the memory. Many of them name one customer by its alias, MAG."""
    memory("define event-type order --high-volume")
    memory("define event-type unused")
    memory("define predicate customer.tag --many --type text")
    memory("define predicate customer.unused --type number --unit kg")
    memory("record entity customer:Ü1 'Müller AG' --text 'A wholesaler' --alias MAG --at 2024 --source crm.csv")
    memory("record entity customer:2 Zeta --at 2024")
    for predicate, value in [("tag", "a"), ("tag", "b"), ("rate", "3.10"), ("vip", "TRUE"), ("since", "2020-01-02")]:
        memory("record fact MAG --at 2025-01-01 --until 2130", predicate, value)
    memory("record fact MAG seen 2025-01-01T10:00+02:00")
    memory("record fact MAG partner customer:2 --why 'same group' --quote 'they are one group'")
    memory("record event order First --key order:1 --attr total=19.90 --attr code=x --attr code=y --link customer=MAG")
    memory("record link order:1 item customer:2 --attr quantity=2")
    memory("amend order:1 'First order' --link customer=customer:2 --why typo")
    memory("record observation MAG celsius 180.5 --by sensor:t1 --at 2026-01-01")
    memory("record decision Old --key decision:old --at 2025 --pin --keywords 'a b'")
    memory("record decision New --key decision:new --supersedes decision:old --quote 'made up words here'", env=AGENT)
    memory("confirm decision:new")
    memory("record action Do --key action:do --for Ana --due 2027-01-01")
    close_id = memory.json("close action:do")["id"]
    memory(f"void {close_id} --why 'not done'")
    memory("retract MAG tag a --why wrong")
    memory("close MAG tag b")
    memory("rename MAG 'Müller SE'")
    memory("retire customer:2")
    mistaken_write = memory.json("record note Oops")["write"]
    memory(f"void --write {mistaken_write} --why oops")
    memory("define state size --of order --when 'big: total > 10' --otherwise small")
    memory("define recipe big -- list order --where 'size = big'")
    memory("record note 'Door code' --key note:door")
    memory("erase note:door --why private --yes")
    return memory
