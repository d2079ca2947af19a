import json
import os
import subprocess
import sys
from decimal import Decimal

import pytest

from support.project import SCRIPT, posix_only


@pytest.fixture
def shop(memory):
    def order(n, at, customer, total, *items):
        links = [{"predicate": "item", "to": to, "attrs": {"quantity": quantity}} for to, quantity in items]
        links.append({"predicate": "customer", "to": customer})
        return {
            "record": "event",
            "type": "order",
            "key": f"order:{n}",
            "at": at,
            "attrs": {"total": total},
            "links": links,
        }

    memory.load(
        {"record": "entity", "key": "customer:1", "name": "Zoë", "at": "2025", "facts": {"country": "Chile"}},
        {"record": "entity", "key": "customer:2", "name": "Bo", "at": "2025", "facts": {"country": "Rock and Roll"}},
        {"record": "entity", "key": "product:1", "at": "2025", "facts": {"category": "tools"}},
        {"record": "entity", "key": "product:2", "at": "2025", "facts": {"category": "toys"}},
        order(1, "2026-03-28T23:30Z", "customer:1", 0.1, ("product:1", 1), ("product:2", 2)),
        order(2, "2026-03-29T22:30Z", "customer:1", 0.2, ("product:1", 3), ("product:1", 1)),
        order(3, "2026-03-31T22:30Z", "customer:2", None),
    )
    return memory


def test_sums_are_exact_and_missing_is_not_zero(shop):
    answer = shop.json("aggregate order --group-by customer --sum total --avg total")
    assert answer["columns"] == ["customer", "sum(total)", "avg(total)"]
    assert answer["rows"] == [["customer:1", Decimal("0.3"), Decimal("0.15")], ["customer:2", None, None]]
    assert "1 row had no value for sum(total)" in shop("aggregate order --sum total")


def test_long_numbers_stay_exact(memory):
    for number in ("999999999999999", "999999999999999", "0.000000000000001"):
        memory(f"record event pay x --attr n={number}")
    assert memory.rows("aggregate pay --sum n --max 'n * n'")[0][0] == Decimal("1999999999999998.000000000000001")
    assert memory.rows("list pay --column 'n * n' --sort 'n desc' --limit 1") == [[999999999999999**2]]


@pytest.mark.parametrize("path", ["at", "at ?? at"])
def test_periods_follow_the_zone_across_a_change_of_clocks(shop, path):
    days = shop.rows(f"aggregate order --tz Europe/Madrid --group-by '({path}):day'")
    assert days == [["2026-03-29", 1], ["2026-03-30", 1], ["2026-04-01", 1]]
    labels = shop.rows(
        "aggregate order --tz Europe/Madrid --group-by at:quarter --group-by at:week --where 'at:month = 2026-04'"
    )
    assert labels == [["2026-Q2", "2026-W14", 1]]


def test_several_values_are_refused_and_never_counted_twice(shop):
    assert "--each item" in shop.refused("aggregate order --group-by item.category --sum total")
    assert shop.rows("aggregate order --each item --group-by item.category --sum quantity") == [
        ["tools", 5],
        ["toys", 2],
    ]
    assert "counts once for each item" in shop("aggregate order --each item --sum total")
    assert shop.json("aggregate order --each item --sum 'total * quantity'")["notes"] == []
    per_product = shop.rows("list product --column 'sum(^item.total)' --column 'sum(^item.quantity)'")
    assert per_product == [[Decimal("0.3"), 5], [Decimal("0.1"), 2]]


@pytest.mark.parametrize(
    ("condition", "orders"),
    [
        ("customer = Zoë", [1, 2]),
        ("customer = 2", [3]),
        ("customer.name ~ ZOË", [1, 2]),
        ("customer.country = Rock and Roll", [3]),
        ("customer.country in 'Chile', Peru", [1, 2]),
        ("total != 0.1", [2]),
        ("all item.category = tools", [2]),
        ("at <= 2026-03-29 and total > 0.1", [2]),
        ("key = ORDER:3", [3]),
        ("customer.name ~ %", []),
        ('customer.country = "x\'); DROP TABLE nodes; --"', []),
    ],
)
def test_conditions(shop, condition, orders):
    assert shop.rows("list order --column key --sort key --where", condition) == [[f"order:{n}"] for n in orders]


@pytest.mark.parametrize(
    ("line", "right_form"),
    [
        ("list ordr", "did you mean order?"),
        ("list order --column custmer.country", "did you mean customer?"),
        ("list order --column customer.contry", "did you mean country?"),
        ("list customer --column ^custmer", "did you mean ^customer?"),
        ("list order --column quantity", "--each item"),
        ("list order --column total-1", "total - 1"),
        ("list order --column at:mnth", "did you mean month?"),
        ("list order --column at.month", "at:month"),
        ("list order --where 'total == 1'", "total = 1"),
        ("list order --where 'text like x'", "text ~ x"),
        ("list order --where 'at ~ 2024'", "at is not text"),
        pytest.param(f"list order --where 'text ~ {'x' * 1001}'", "at most 1,000 characters", id="long search"),
        ("list order --where 'total > lots'", "is a number"),
        ("list order --where 'total = null'", "no total"),
        ("list order --where 'customer.country = chile'", "did you mean Chile?"),
        ("list order --where 'customer.country = Chlie'", "did you mean Chile?"),
        ("list order --where 'customer = customer:11'", "did you mean customer:1"),
        ("list order --where 'status = curent'", "did you mean current?"),
        ("aggregate order --sum customer.country", "a number is needed"),
        ("aggregate order --group-by customer --sort cuont", "did you mean count?"),
        ("list order --column " + ".".join(["customer", "^customer"] * 9), "16 steps"),
    ],
)
def test_a_slip_gets_the_nearest_right_form(shop, line, right_form):
    assert right_form in shop.refused(line)


def test_the_longest_path_compiles(shop):
    assert shop.rows("aggregate order --where", "has " + ".".join(["customer", "^customer"] * 8)) == [[3]]


def test_having_sorting_and_paging(shop):
    assert shop.rows("aggregate order --group-by customer.name --having 'sum(total) >= 0.3'") == [["Zoë", 2]]
    page = shop.json("list order --column key --sort 'total desc' --limit 1 --offset 1")
    assert (page["rows"], page["total"], page["truncated"]) == ([["order:1"]], 3, True)
    assert "1 of 3 rows shown; --limit 0" in shop("list order --limit 1")


def test_since_is_when_the_value_began_however_often_it_was_said(shop):
    for value, at in [("Peru", "2025-03"), ("Chile", "2025-05"), ("Chile", "2025-07")]:
        shop(f"record fact Zoë country {value} --at {at}")
    assert shop.rows("list customer --column country@since --limit 1") == [["2025-05-01T00:00:00Z"]]


def test_a_predicate_wins_over_a_built_in_and_a_fact_over_an_attribute(shop):
    shop("amend order:1 --attr status=new")
    shop("record fact order:1 status shipped --at 2026-04-02")
    line = "list order --column status --column _status --where 'key = order:1'"
    assert (shop.rows(line), shop.rows(f"{line} --as-of 2026-04-01")) == (
        [["shipped", "current"]],
        [["new", "current"]],
    )


def test_observations_of_different_kinds(shop):
    shop.load(
        *(
            {"record": "observation", "subject": "product:1", "predicate": p, "value": v}
            for p, v in [("kg", 1.5), ("kg", 2), ("note", "dented")]
        )
    )
    assert sorted(map(str, (row[0] for row in shop.rows("list observation --column value")))) == ["1.5", "2", "dented"]
    assert shop.rows("aggregate observation --group-by subject.category --sum value --where 'value > 1'") == [
        ["tools", Decimal("3.5")]
    ]


def test_a_state_may_come_before_its_data_and_serves_the_past(clock, shop):
    defined = shop.json(
        "define state stage --of order --when 'cancelled: has ^cancels' --when 'big: total > 0.1' --otherwise open"
    )
    assert defined["warnings"] == ["nothing uses ^cancels yet; check its spelling"]
    shop("record event cancellation x --link cancels=order:1 --at 2026-04-05")
    stages = "list order --column stage --sort key"
    assert shop.rows(stages) == [["cancelled"], ["big"], ["open"]]
    assert shop.rows(f"{stages} --as-of 2026-04-04") == [["open"], ["big"], ["open"]]
    clock.set("2026-07-01T00:00:00")
    shop("define state stage --of order --when 'any: has key'")
    assert (shop.rows(stages)[0], shop.rows(f"{stages} --known-at 2026-06-30")[0]) == (["any"], ["cancelled"])
    assert "depends on itself" in shop.refused("define state loop --of order --when 'x: loop = x'")


def test_a_recipes_parameters_are_typed_and_stay_values(shop):
    shop(
        "define recipe from --param place=Chile --param least:number=0 -- aggregate order --where"
        " 'customer.country = {place}' --where 'total > {least}'"
    )
    assert (
        shop.rows("run from"),
        shop.rows("run from --param least=0.1"),
        shop.rows("run from --as-of 2026-03-28"),
    ) == ([[2]], [[1]], [[1]])
    for hostile in ("Chile and total > 0", "Chile' --limit '0", "{least}", "Peru,Chile"):
        assert shop.rows("run from --param", f"place={hostile}") == [[0]]
    assert "is a number" in shop.refused("run from --param 'least=0 or 1'")
    assert "did you mean total" in shop.refused("define recipe bad -- list order --column totl")


def test_the_catalogs_examples_run(shop):
    examples = shop.json("catalog")["examples"]
    assert any("customer.country" in example for example in examples) and any("--each" in e for e in examples)
    assert all(shop.rows(example) for example in examples)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM state",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA query_only = OFF",
        "CREATE TEMP TABLE t (x)",
        "SELECT 1; DROP TABLE lapses",
        "WITH RECURSIVE n (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n",
    ],
)
def test_sql_only_reads_and_ends(shop, query):
    before = shop.dump()
    assert shop.spawn("sql --seconds 1", query).exit_code == 1
    assert shop.dump() == before and not (shop.root / "other.db").exists()
    assert json.loads(shop.spawn("sql --json", "SELECT count(*) FROM v_links").out)["rows"] == [[7]]


def test_text_aligns_and_csv_keeps_formulas_as_text(memory):
    for key, name, balance in [("c:1", "=SUM(A1)", "-5"), ("c:2", "日本, Inc", "120.5")]:
        memory("record entity", key, name)
        memory("record fact", key, "balance", balance)
    assert memory("list c").splitlines() == [
        "key  name       balance",
        "c:1  =SUM(A1)        -5",
        "c:2  日本, Inc    120.5",
    ]
    assert memory("list c --format csv").splitlines()[1:] == ["c:1,'=SUM(A1),-5", 'c:2,"日本, Inc",120.5']


@posix_only
def test_a_terminal_gets_bars_and_progress(shop):
    def on_terminal(*arguments):
        ours, theirs = os.openpty()
        subprocess.run([sys.executable, SCRIPT, *arguments], cwd=shop.root, stdout=theirs, stderr=theirs, check=True)
        shown = os.read(ours, 10_000).decode()
        os.close(ours)
        os.close(theirs)
        return shown

    assert [line.count("█") for line in on_terminal("aggregate", "order", "--group-by", "customer").splitlines()] == [
        0,
        30,
        15,
    ]
    assert "█" not in shop("aggregate order --group-by customer")
    assert "importing 0%" in on_terminal("import", str(shop.file("c.csv", "key\nc:1\n")), "--as", "entities")
