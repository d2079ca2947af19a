import json

import pytest

from project_memory.recall import tokens
from project_memory.recall.english import stem
from support.project import AGENT

STORED = {
    "queue": "The retry-queue can't drain; see src/app.py since v2.4",
    "cjk": "我们把缓存迁移到redis集群",
    "swiss": "The office in Zürich is on the Straße",
    "cpp": "The parser is in C++",
    "c": "The driver is in C",
    "camel": "Call parseInvoiceTotal with MAX_RETRY_COUNT",
    "db": "Chose Postgres for row-level locking",
    "odd": 'a"b is NOT valid',
}


@pytest.fixture
def notes(memory):
    memory.load(*({"record": "note", "key": f"note:{n}", "text": text} for n, text in enumerate(STORED.values())))
    return memory


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        *((query, "queue") for query in ("retry-queue", "retryQueue", "can't", "src/app.py", "v2.4", "draining\0")),
        *((query, "cjk") for query in ("缓存", "redis", "集")),
        *((query, "swiss") for query in ("zurich", "strasse", "ZÜRICH")),
        *((query, "camel") for query in ("invoice total", "parse_invoice_total", "maxRetryCount")),
        *((query, "db") for query in ("why did we pick postgres as the database", "what did we choose", "postgresql")),
        *((query, "odd") for query in ('a"b', "NOT")),
        ("C++", "cpp"),
        ("C", "c"),
    ],
)
def test_it_comes_first(notes, query, wanted):
    assert notes.json("recall --", query)["results"][0]["text"] == STORED[wanted]


def test_a_phrase_is_exact(notes):
    assert notes.keys('"row-level locking"') == notes.keys('"ROW LEVEL locking" postgres') == ["note:6"]
    assert notes.keys('"locking row"') == notes.keys('"row-level locks"') == []


def test_a_typo_is_corrected_aloud_and_nothing_is_said_plainly(notes):
    assert notes("recall postgers").startswith("(searched for postgres instead of postgers)\nnote:6")
    assert notes("recall kubernetes") == "The memory holds nothing on 'kubernetes'.\n"


def test_a_database_error_is_never_no_results(notes):
    notes.sql("DROP TABLE search_entries")
    assert "no such table" in notes.refused("recall postgres", env={"MEMORY_DEBUG": ""})


@pytest.mark.parametrize("word", ["auditors", "redondeo", "centavos", "ledger", "accounts", "books", "quarterly"])
def test_reasons_quotes_keywords_attributes_and_linked_names_are_searched_and_shown(memory, word):
    memory("record entity service:s Ledger --alias books")
    memory(
        "record decision 'Half to even' --key d:1 --why auditors --quote redondeo --keywords centavos"
        " --about service:s --attr review=quarterly"
    )
    memory("rename service:s Accounts")
    assert "d:1" in memory.keys(word)
    assert word in memory("recall", word).lower()


def test_a_superseded_decision_leads_to_what_replaced_it(clock, memory):
    memory("record decision 'Use jest' --key d:1 --at 2026-01")
    memory("record decision 'Use mocha' --key d:2 --supersedes d:1 --at 2026-02")
    memory("record decision 'Use vitest' --key d:3 --supersedes d:2 --at 2026-03")
    assert [(hit["key"], hit["replaces"]) for hit in memory.json("recall jest")["results"]] == [("d:3", "d:1")]
    assert memory.keys("jest", "--as-of 2026-01") == ["d:1"]
    assert "d:1 (2026-01-01, person:ana, superseded)" in memory("recall jest --history")
    clock.set("2026-07-01T00:00:00")
    memory("void d:3 --why mistake")
    assert (memory.keys("vitest"), memory.keys("vitest", "--known-at 2026-06-30")) == ([], ["d:3"])
    assert memory.json("recall vitest --history")["results"][0]["status"] == "voided"


def test_old_wording_and_retracted_facts_show_only_in_history(memory):
    memory("record note 'Ask the walrus' --key n:1")
    memory("amend n:1 'Ask the penguin'")
    memory("record fact Ana pet walrus")
    memory("retract Ana pet --why wrong")
    assert (memory.keys("walrus"), memory.keys("penguin")) == ([], ["n:1"])
    assert "retracted pet: walrus" in memory("recall walrus --history")


def test_an_answered_question_comes_with_its_answer(memory):
    memory("record question 'Are refunds taxed?' --key q:1")
    memory("record answer 'At the original rate' --resolves q:1")
    assert "At the original rate" in memory("recall refunds")


def test_a_long_text_shows_the_matching_passage(memory):
    memory("record note", "filler " * 3000 + "the needle is here " + "filler " * 100)
    assert "the needle is here" in memory("recall needle") and len(memory("recall needle")) < 500


def test_an_old_decision_is_found_among_routine_events_that_share_its_words(memory):
    memory("define event-type order --high-volume")
    memory("record decision 'An order is shipped by rail' --key d:1 --at 2019")
    order = {"record": "event", "type": "order", "text": "order shipped by rail"}
    memory.load(*({**order, "key": f"o:{n}", "at": f"{2020 + n // 3000}"} for n in range(6001)))
    assert memory.keys("how is an order shipped?")[0] == "d:1"
    assert memory.keys("shipped", "--type order --until 2020 --limit 1") == ["o:2999"]
    assert "o:" not in memory.prompt("is the order shipped by rail?").replace("to:", "")


def test_filters(memory):
    memory("record entity service:s S")
    memory("record note 'cache one' --key n:1 --about service:s --at 2025")
    memory("record lesson 'cache two' --key l:1 --at 2026")
    assert memory.keys("cache", "--about service:s") == memory.keys("cache", "--type note") == ["n:1"]
    assert memory.keys("cache", "--since 2026") == ["l:1"]
    assert "did you mean note?" in memory.refused("recall cache --type notes")


def test_an_answer_is_found_through_the_turn_that_asked(memory):
    turns = ["Nice weather", "Sure is", "Lovely", "What is your favourite editor?", "Helix, by far"]
    memory.load(
        *(
            {"record": "event", "type": "message", "key": f"m:{n}", "text": t, "session": "s"}
            for n, t in enumerate(turns)
        )
    )
    assert set(memory.keys("favourite editor")[:2]) == {"m:3", "m:4"}


def test_a_close_entry_is_named(memory):
    memory("record decision 'The API listens on port 8080' --key d:1")
    assert "supersedes d:1" in memory.json("record decision 'The API listens on port 9090' --dry-run")["warnings"][0]
    assert memory.json("record decision 'The API listens on port 9090' --supersedes d:1")["warnings"] == []
    assert memory.json("record note 'The API has rate limits for partners'", env=AGENT)["warnings"] == []


def test_the_index_is_rebuilt_when_the_tokeniser_changes(notes, monkeypatch):
    monkeypatch.setattr(tokens, "VERSION", tokens.VERSION + 1)
    notes.sql("INSERT INTO search_entries (search_entries) VALUES ('delete-all')")
    assert notes.keys("postgres") == ["note:6"]
    assert notes.sql("SELECT value FROM state WHERE area = 'index'") == [(json.dumps(tokens.VERSION),)]


def test_the_stemmer_agrees_with_sqlites_porter():
    import sqlite3

    words = """caresses ponies agreed plastered motoring conflated sized hopping falling filing happy relational
    conditional valenci digitizer operator feudalism hopefulness sensibiliti triplicate formative electrical allowance
    adjustable replacement adoption communism activate probate controlling rolling syzygy""".split()  # noqa: SIM905
    db = sqlite3.connect(":memory:")
    db.executescript(
        "CREATE VIRTUAL TABLE t USING fts5(x, tokenize=porter); CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)"
    )
    db.execute("INSERT INTO t VALUES (?)", (" ".join(words),))
    assert [term for (term,) in db.execute("SELECT term FROM v ORDER BY offset")] == [stem(word) for word in words]
    db.close()
