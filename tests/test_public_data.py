"""The public data's known answers."""

from decimal import Decimal

import pytest

from support.project import Project, public_data

STATUSES = ["Accepted", "Active", "Deferred", "Draft", "Final", "Provisional", "Rejected", "Superseded", "Withdrawn"]
COUNTS = {
    "--as-of 2018-07-01T00:00:00Z": [22, 24, 32, 34, 205, 0, 89, 9, 39],
    "--as-of 2024-01-01T00:00:00Z": [45, 33, 36, 29, 284, 2, 124, 23, 57],
    "--as-of 2026-12-01": [12, 38, 36, 49, 374, 0, 131, 25, 71],
}


def assert_pep_table(memory, flags=""):
    for when, counts in COUNTS.items():
        found = dict(memory.rows(f"aggregate pep --group-by status {when} {flags}"))
        found.pop(None, None)
        assert found == {status: count for status, count in zip(STATUSES, counts) if count}


def test_peps_as_json_lines(memory):
    assert memory.json("record --file", public_data("data/peps/peps.jsonl"))["added"] == 2526
    assert_pep_table(memory)
    assert memory.rows("aggregate pep --group-by status --as-of 2018-07-01T00:00:00Z")[-1][0] is None
    told = [(line["value"], line["at"][:10]) for line in memory.json("history pep:563")["history"][2:]]
    assert told == [("Draft", "2017-09-13"), ("Accepted", "2017-12-05"), ("Superseded", "2025-05-06")]
    assert memory.keys("assignment expressions")[0] == "pep:572"
    assert_pep_table(memory, f"--db '{memory.json('backup')['path']}'")


def test_peps_as_csv(memory):
    folder = public_data("data/peps")
    for _ in range(2):
        first = memory.json("import --as entities --at-column created --text-column abstract", folder / "peps.csv")
        second = memory.json("import --as facts --at-column changed_at", folder / "status-changes.csv")
    assert (first["added"], second["added"]) == (0, 0)
    assert_pep_table(memory)
    versions = dict(memory.rows("aggregate pep --group-by python_version --limit 0"))
    assert versions["3.1"] and versions["3.10"]


@pytest.fixture
def shop(tmp_path):
    memory, folder = Project(tmp_path / "shop").init(), public_data("data/chinook")
    memory("import --as entities", folder / "customers.csv")
    memory("import --as entities", folder / "tracks.csv")
    memory("import --as events --at-column date", folder / "invoices.csv")
    memory("import --as links", folder / "invoice-lines.csv")
    return memory


def test_chinook_to_the_cent(shop):
    assert shop("aggregate invoice --sum total").split()[-1] == "2328.60"
    assert shop.rows("aggregate invoice --each track --sum 'unit_price * quantity'") == [[Decimal("2328.60")]]
    countries = shop("aggregate invoice --group-by customer.country --sum total --count --limit 3 --format csv")
    assert countries.split()[1:] == ["USA,523.06,91", "Canada,303.96,56", "France,195.10,35"]
    years = shop.rows("aggregate invoice --group-by at:year --sum total")
    assert [str(total) for _, total in years] == ["449.46", "481.45", "469.58", "477.53", "450.58"]
    genres = shop.rows("aggregate invoice --each track --group-by track.genre --sum quantity --limit 3")
    assert genres == [["Rock", 835], ["Latin", 386], ["Metal", 264]]
    assert shop.rows("aggregate track --where 'no ^track'") == [[1519]]
    assert shop.json("show customer:4")["facts"]["postal_code"] == "0171"
