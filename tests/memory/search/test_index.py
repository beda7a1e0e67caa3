import json
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import shared_case
from support.commands import at_terminal, t2a_memory
from support.memories import added
from support.repository import places_holding
from t2a.memory.search import index, tables


def put(db, rowid, statement, topic, keywords):
    index.put(db, rowid, statement, topic, keywords)


def indexed(statements, path=":memory:"):
    db = sqlite3.connect(path)
    for statement in tables.SCHEMA:
        db.execute(statement)
    for rowid, statement in enumerate(statements):
        put(db, rowid, statement, "", ())
    return db


def search(db, query, where="1", limit=10):
    return index.ranked(db, query, limit, where)


@pytest.fixture(scope="module")
def crowded():
    """Three old facts under thousands that share their words."""
    old = ["The alpha service needs beta", "The alpha service listens on 7421", "Gamma owns the alpha queue"]
    filler = [f"The {('alpha', 'beta')[n % 2]} service had incident x{n}" for n in range(2400)]
    return indexed(old + filler + [f"Gamma is away in week w{n}" for n in range(200)])


def test_every_public_search_case_ranks_its_document_first():
    cases = json.loads(shared_case("search-cases.json").read_bytes())
    keys = list(cases["documents"])
    db = indexed(cases["documents"].values())
    found = [
        [query, *([keys[n] for n in search(db, query, limit=1)] or [None])] for query, _ in cases["queries"]
    ]
    assert found == cases["queries"]


@pytest.mark.parametrize(
    ("statement", "query"),
    [
        ("部署 docker 时队列端口配错了", "队列"),
        ("部署 docker 时队列端口配错了", "docker 部署"),
        ("데이터베이스를 백업한다", "백업"),
        ("ฐานข้อมูลอยู่ที่กรุงเทพ", "กรุงเทพ"),
        ("Deploys happen weekly", "deploying"),
        ("Mira wrote the parser", "writes"),
        ("Squash PRs", "pr"),
        ("Train on GPUs", "gpu"),
        ("Train on a GPU", "gpus"),
        ("Two TVs", "TV"),
        ("Broke in 4be17c09d2aa51f3", "4BE17C0"),
        ("Broke in 1234567ad2aa51f3", "1234567"),
        ("Broke in 4be17c0", "4be17c09d2aa51f3"),
        ("Stops at 25,000 rows", "25000"),
        ("Stops at 1250000 rows", "1 250 000"),
        ("Клиент выбрал светлую схему", "светлый"),
        ("Клиент выбрал светлую схему", "схемами"),
        ("Ми перевіряємо помилки", "помилка"),
        ("Die Häuser stehen leer", "Haus"),
        ("Die Kunden wollen Rechnungen", "Rechnung"),
        ("Los clientes pagaron ayer", "pagamos"),
        ("Nous déployons les journaux", "journal"),
        ("Abbiamo cambiato le fatture", "fattura"),
        ("Asiakas asuu talossa", "talon"),
        ("Saya membaca buku", "dibaca"),
        ("Kitapları okudu", "kitabı"),
        ("Klient wybrał serwery", "serwerami"),
        ("Οι πελάτες πληρώνουν", "πελάτης"),
        ("قرأت الكتاب", "كتاب"),
        ("लड़कियों ने किताबें पढ़ीं", "किताबों"),
        ("Call getUserId", "get_user_id"),
        ("Call get_user_id", "getUserId"),
        ("The HTTPServer class", "server"),
        ("See src/native/parse.cc", "parse.cc"),
        ("Built as C++17", "c++"),
        ("Runs on PostgreSQL", "postgres"),
        ("Authentication is by token", "auth"),
        ("Clone the repo", "repository"),
        ("Près de l’école", "ecole"),
        ("Ship with 🚀", "🚀"),
        ("co\u00adoperate", "cooperate"),
    ],
)
def test_a_query_finds_other_spellings_and_nothing_else(statement, query):
    assert search(indexed([statement, "Unrelated words"]), query) == [0]


@pytest.mark.parametrize(
    ("best", "other", "query"),
    [
        ("Plan A is cheap", "Plan B is cheap", "plan a"),
        ("Set auth up", "Set authors up", "auth"),
        ("Mira reviews Tom", "Tom reviews Mira", "Mira"),
        ("Needs 3.11", "Needs 311 or 3 or 11", "3.11"),
    ],
)
def test_the_closer_match_beats_a_newer_one(best, other, query):
    assert search(indexed([best, other]), query) == [0, 1]


@pytest.mark.parametrize(
    ("statement", "query"),
    [("Order 1234567890", "1234567"), ("Broke in 4be17c09d", "4be17c1"), ("Клиент ушёл", "климат")],
)
def test_a_shared_beginning_is_not_a_match(statement, query):
    assert search(indexed([statement]), query) == []


def test_function_words_count_only_when_the_query_has_nothing_else():
    db = indexed(["What is the plan"])
    assert search(db, "what is the weather") == []
    assert search(db, "what is the") == [0]


def test_topics_and_keywords_are_searched():
    db = indexed([])
    put(db, 7, "Use pnpm", "tooling", ["package manager"])
    assert search(db, "tooling") == search(db, "packages") == [7]


def test_a_match_stored_beside_the_best_one_is_lifted_but_a_non_match_is_not():
    db = indexed(["Mira likes tea", "Mira moved to Oslo", "Rent is high", "x", "y", "Mira likes jam"])
    assert search(db, "Mira Oslo") == [1, 0, 5]


def test_removing_and_putting_back_ranks_like_a_fresh_index():
    db = indexed(["port 5433", "port of Oslo in Norway", "old text"])
    index.remove(db, 2)
    index.remove(db, 2)
    assert search(db, "old") == []
    put(db, 2, "port 6543", "", ())
    fresh = indexed(["port 5433", "port of Oslo in Norway", "port 6543"])
    assert search(db, "port") == search(fresh, "port") == [2, 0, 1]
    for table in ("search_totals", "search_vocabulary"):
        assert list(db.execute(f"SELECT * FROM {table}")) == list(fresh.execute(f"SELECT * FROM {table}"))


def test_the_caller_owns_the_transaction():
    db = indexed([])
    put(db, 1, "undone", "", ())
    assert search(db, "undone") == [1]
    db.rollback()
    assert search(db, "undone") == []


def test_a_read_only_connection_can_search(tmp_path):
    indexed(["Use pnpm"], tmp_path / "cache").commit()
    assert search(sqlite3.connect(f"{(tmp_path / 'cache').as_uri()}?mode=ro", uri=True), "pnpm") == [0]


@pytest.mark.parametrize(
    ("query", "rowid"), [("alpha beta", 0), ("alpha service 7421", 1), ("gamma alpha", 2)]
)
def test_an_old_fact_is_found_among_thousands_that_share_its_words(crowded, query, rowid):
    assert search(crowded, query)[0] == rowid


def test_common_terms_put_few_candidates_before_the_caller(crowded):
    asked = []
    crowded.create_function("is_kept", 1, lambda hit: asked.append(hit) or True)
    assert len(search(crowded, "alpha service", "is_kept(hit)")) == 10
    assert 10 <= len(asked) < 200


@pytest.mark.parametrize("query", ["service", "alpha service", "incident alpha gamma beta"])
def test_search_goes_on_until_the_few_eligible_matches_are_found(crowded, query):
    assert set(search(crowded, query, "hit IN (0, 1)")) == {0, 1}


def test_a_large_limit_returns_every_match_and_zero_returns_none(crowded):
    assert len(set(search(crowded, "alpha beta gamma", limit=10**6))) == 2603
    assert search(crowded, "alpha", limit=0) == []


def test_a_long_text_finds_the_memory_that_its_last_words_are_about(crowded):
    text = " ".join(f"the service had unknown{n}z" for n in range(3000)) + " and it listens on 7421"
    assert search(crowded, text)[0] == 1


@settings(max_examples=150)
@given(st.text(st.characters() | st.sampled_from("\"'*^:(){}+#-._ \0\ud800aZ9猫\u0301")))
def test_any_text_can_be_stored_found_by_itself_and_removed(text):
    db = indexed([text])
    assert search(db, text) == ([0] if index.terms(text) else [])
    index.remove(db, 0)
    assert list(db.execute("SELECT * FROM search_vocabulary")) == []


def test_a_purge_takes_a_filed_spelling_with_it(home, memory):
    memory_id = added(memory, "Zuzana bevorzugt qwertzuiopen")
    held = t2a_memory("purge", memory_id, "--json", code=3).json
    assert at_terminal("t2a", "approve", held["task_id"], typing="y").code == 0
    assert not places_holding(home, "qwertzuiopen")
