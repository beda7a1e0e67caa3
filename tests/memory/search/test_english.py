import pytest

from t2a.memory.search.english import stem


@pytest.mark.parametrize(
    "family",
    [
        "use uses used using",
        "add adds added adding",
        "run runs running ran",
        "cache caches cached caching",
        "query queries queried querying",
        "install installs installed installation",
        "organize organise organised organization organisation",
        "status statuses",
        "child children",
    ],
)
def test_a_family_of_words_shares_one_stem(family):
    assert len(set(map(stem, family.split()))) == 1


@pytest.mark.parametrize("pair", ["hop hope", "use us", "news new", "ios io", "string str", "plan plane"])
def test_different_words_keep_different_stems(pair):
    assert len(set(map(stem, pair.split()))) == 2
