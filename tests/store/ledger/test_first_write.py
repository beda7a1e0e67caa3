"""A home is made by the first write that has something to store, and by no other."""

import pytest

from support.ledgers import open_ledger, tasks_in_cache, write_task
from t2a.store.audit.verify import verify


def test_a_first_write_does_its_work_once(tmp_path):
    runs = []
    with open_ledger(tmp_path / "home") as ledger:
        ledger.write(lambda transaction: runs.append(transaction.append("note", "first")), "tester")
        assert len(runs) == 1 and ledger.read(lambda view: view.head()) == runs[0]
        assert not verify(ledger).problems


def test_a_first_write_that_fails_or_appends_nothing_makes_no_home(tmp_path):
    def fail(transaction):
        transaction.append("note", "first")
        raise KeyError

    with open_ledger(tmp_path / "home") as ledger:
        with pytest.raises(KeyError):
            ledger.write(fail, "tester")
        assert ledger.write(lambda transaction: transaction.count(), "tester") == 0
    assert not (tmp_path / "home").exists()


def test_a_first_write_that_is_overtaken_follows_the_other_in_one_ledger(tmp_path):
    def overtaken(transaction):
        if transaction.parent is None:
            write_task(other, "other")
        transaction.append("note", "first")

    with open_ledger(tmp_path / "home") as ledger, open_ledger(tmp_path / "home") as other:
        ledger.write(overtaken, "tester")
        assert tasks_in_cache(ledger) == {"first", "other"}
        assert ledger.read(lambda view: len(list(view.events(types=["genesis", "merge"])))) == 1
