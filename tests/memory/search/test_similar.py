from t2a.memory.search.similar import similarity


def test_rewordings_are_alike_and_other_facts_are_not():
    assert similarity("Deploys happen on Tuesdays.", "the deploy happens on tuesday") == 1
    assert similarity("The staging port is 5433", "The staging port is 6543") == 2 / 3
    assert similarity("用户喜欢简洁的建议", "用户更喜欢简洁的建议") > 0.8
    assert similarity("The port is open", "The cat is asleep") == 0


def test_texts_without_terms_are_not_alike():
    assert similarity("???", "!!!") == similarity("", "word") == 0
