from support import verdicts


def test_a_verdict_changes_only_with_the_version_of_its_check():
    before, after = verdicts.recorded(), verdicts.current()
    assert verdicts.unversioned_changes(before, after) == []
    assert before == after, "Run: cd tests && python -m support.verdicts"


def test_raising_one_version_excuses_no_other_check():
    before = {"versions": {"memory.a": "1", "memory.b": "1"}, "verdicts": {"accepted": "x"}}
    after = {
        **before,
        "versions": {"memory.a": "2", "memory.b": "1"},
        "verdicts": {"memory.a: memory.b:": "x"},
    }
    assert verdicts.unversioned_changes(before, after) == ["memory.b"]
