import copy
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semdb
from semdb import Sequence, Superposition, escape, ket, unescape


def test_arithmetic_and_equality():
    value = 2 * ket("a") + ket("b") - ket("a", 0.5)
    assert value == {"a": 1.5, "b": 1}
    assert sum([ket("a"), ket("a")]) == ket("a", 2) == Sequence([ket("a", 2)])
    assert Sequence(["a", "b"]) - Sequence(["c", "d"]) == semdb.Database().run("(|a> . |b>) - (|c> . |d>)")
    assert len({ket("a"), Sequence(["a"])}) == 1


def test_the_empty_ket_and_the_empty_value():
    assert not Superposition({"": 3})
    assert len(Sequence([{}])) == 0
    assert str(Sequence(["a", {}])) == "|a> . |>"


def test_results_are_read_only_and_can_be_copied_whatever_their_size():
    db = semdb.Database()
    db.run("f |*> => 2|a> + |b>")
    for text in ("f |x>", "f range(|1>, |500>)"):
        value = db.run(text)
        with pytest.raises(TypeError):
            value[0]["a"] = 1
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == value


@given(st.text() | st.lists(st.sampled_from(["\\", "u{", "3c", "}", "<", ": ", "*", "_self", "\ud800"])).map("".join))
def test_any_text_survives_as_a_label(text):
    label = escape(text)
    assert unescape(label) == text
    assert not text or semdb.Database().run(f"f |*> #=> extract-value |{label}>\nf |x>") == ket(label)
