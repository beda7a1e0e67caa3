import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2a.agents.files.patches import PatchError, unified_diff
from t2a.constraints.model.records import PatchHunk

LONG = b"".join(b"line %d.\n" % number for number in range(40))


def hunk(path, old, new, **fields):
    return PatchHunk(path=path, old_text=old, new_text=new, **fields)


def after_git_apply(originals, hunks):
    for name, data in originals.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=unified_diff(hunks, originals), check=True)
    return {name: Path(name).read_bytes() for name in originals}


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        (b"a\r\nb\r\nc\r\n", [("a\nb", "x\ny")], b"x\r\ny\r\nc\r\n"),
        (b"a\r\nb\r\n", [("a\r\nb", "x\r\ny")], b"x\r\ny\r\n"),
        (b"a\r\nb\r\n", [("a", "x\ny")], b"x\r\ny\r\nb\r\n"),
        (b"a\r\nb\nc\n", [("b", "x\ny"), ("a\nx", "z\nx")], b"z\r\nx\ny\nc\n"),
        (b"a\r\nb", [("\nb", "\nc")], b"a\r\nc"),
        (b"a\nb\n", [("a\r\nb", "c\r\nd")], b"c\nd\n"),
        ("a\r\nb\r\n".encode("utf-16"), [("b", "円\nc")], "a\r\n円\r\nc\r\n".encode("utf-16")),
        (b"a\nb", [("b", "c")], b"a\nc"),
        (b"a\nb", [("a", "c")], b"c\nb"),
        (b"a\nb", [("b", "b\n")], b"a\nb\n"),
        (b"a\n", [("a\n", "")], b""),
        (b"\xef\xbb\xbfa\n", [("a", "円")], "\ufeff円\n".encode()),
        (b"caf\xe9\x0c\rb\nc\n", [("c\n", "d\n")], b"caf\xe9\x0c\rb\nd\n"),
        (b"-- a\n++ b\n", [("-- a", "++ a")], b"++ a\n++ b\n"),
        (
            LONG,
            [("line 30.", "x"), ("line 2.\n", ""), ("line 4.", "y\nz")],
            LONG.replace(b"line 30.", b"x").replace(b"line 2.\n", b"").replace(b"line 4.", b"y\nz"),
        ),
    ],
    ids=range(15),
)
def test_git_applies_the_diff_and_keeps_the_files_own_conventions(before, edits, after):
    assert after_git_apply({"f.txt": before}, [hunk("f.txt", *edit) for edit in edits]) == {"f.txt": after}


def test_git_applies_one_diff_to_several_awkwardly_named_files():
    names = ["my docs/read me.txt", "账单/日元 发票.py", 'say "hi".txt', "b/a b/c.txt", "-dash"]
    hunks = [hunk(f"./{name}", "old", name) for name in names]
    assert after_git_apply(dict.fromkeys(names, b"old\n"), hunks) == {n: f"{n}\n".encode() for n in names}


@settings(max_examples=40)
@given(*[st.text("ab \n\\+-@円", max_size=30)] * 3)
def test_git_applies_any_replacement(head, new, tail):
    before = f"{head}OLD{tail}".encode()
    assert after_git_apply({"f": before}, [hunk("f", "OLD", new)]) == {"f": f"{head}{new}{tail}".encode()}


def test_a_hunk_that_changes_nothing_gives_no_diff():
    assert unified_diff([hunk("f", "a", "a")], {"f": b"a\n"}) == b""


@pytest.mark.parametrize(
    "bad",
    [
        hunk("f", "z", "y"),
        hunk("f", "aa", "y"),
        hunk("f", "", "y"),
        hunk("g", "b", "y"),
        hunk("../f", "b", "y"),
    ],
)
def test_a_hunk_that_does_not_fit_is_refused(bad):
    with pytest.raises(PatchError):
        unified_diff([bad], {"f": b"aaa b\n"})
