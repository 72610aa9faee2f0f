"""Saving and loading, as .sw and as a snapshot."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import semdb

TEXT = st.text(st.characters(exclude_characters="<|>\r\n", exclude_categories=["Cs"]), min_size=1, max_size=6)
LABELS = TEXT | st.sampled_from(["*", "_self", "__self1", "context", "a: b", " ", "7: 3", "7", "-- x"])
ELEMENTS = st.dictionaries(LABELS, st.floats(allow_nan=False, allow_infinity=False) | st.just(1.0), max_size=4)
OPS = st.sampled_from(["f", "g", "", "größe", "n+1", "then", "encode", "previous"])
STORED = [
    "s |*> #=> 2|_self> -- doubled",
    "m |x> !=>\n\tt |y> => |__self>\n  -- note\n  t |y>",
    "two (*,*) #=> |_self2>",
    "fixed (*) => |> . |> . 0.1|a>",
    "mk |*> #=> kept |cell> #=> |__self> . |_self>\nmk 0.123456789|tea>",
    "unlearn[f] rel-kets[f]",
    "|context> => |context: other>",
    "|context> => |context: global context>",
]
STEPS = st.lists(st.tuples(OPS, LABELS, st.lists(ELEMENTS, max_size=3)) | st.sampled_from(STORED), max_size=10)


def contents(db):
    store = db.engine.store

    def shown(rule):
        return [list(sp.items()) for sp in rule] if isinstance(rule, semdb.Sequence) else rule.arrow

    return store.context.name, [
        (name, [(label, op, shown(context.get(op, label))) for label, ops in context.subjects() for op in ops])
        for name, context in store.contexts.items()
    ]


@pytest.mark.parametrize("suffix", [".sw", ".semdb"])
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=STEPS)
def test_save_then_load_gives_the_same_rules_order_and_coefficients(suffix, steps, tmp_path):
    db, loaded = semdb.Database(), semdb.Database()
    for step in steps:
        db.run(step) if isinstance(step, str) else db.learn(*step)
    db.save(tmp_path / f"all{suffix}", all_contexts=True)
    loaded.load(tmp_path / f"all{suffix}")
    assert contents(loaded) == contents(db)
    assert loaded.dump(exact=True) == db.dump(exact=True)
    for query in ("kept |cell>", "m |x>", "two(|a>, |b>)", "fixed |z>"):
        if query.partition(" ")[0].partition("(")[0] in db.engine.context.operators():
            assert loaded.run(query) == db.run(query)


def test_dump_is_laid_out_by_label():
    db = semdb.Database()
    db.run(
        "|context> => |shop>\ntotal (*) #=>\n  price |_self>\n"
        "price |tea> => 2.50001|pound>\ndouble |tea> #=> 2 price |_self>"
    )
    assert db.dump().split("\n") == [
        "-" * 40,
        "|context> => |context: shop>",
        "previous |context> => |context: global context>",
        "",
        "price |tea> => 2.5|pound>",
        "double |tea> #=> 2 price |_self>",
        "",
        "total (*) #=>",
        "    price |_self>",
        "-" * 40,
    ]


@pytest.mark.parametrize("label", ["a|b", "a> => |b", "two\nlines", "<"])
def test_a_label_that_cannot_be_written_leaves_the_old_file(label, tmp_path):
    path = tmp_path / "kept.sw"
    path.write_text("old")
    db = semdb.Database()
    db.learn("f", "x", label)
    with pytest.raises(semdb.SemdbError, match="cannot be written"):
        db.save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.sw", "old")]


def test_saving_one_context_names_the_others_and_will_not_overwrite_them(tmp_path, capsys):
    both = tmp_path / "both.sw"
    both.write_text("|context> => |left>\nv |x> => |1>\n|context> => |right>\nv |x> => |2>")
    db = semdb.Database()
    db.load(both)
    db.save(tmp_path / "right.sw")
    assert "left out the context 'left'" in capsys.readouterr().err
    with pytest.raises(semdb.SemdbError, match="also holds the context 'left'"):
        db.save(both)
    db.save(both, all_contexts=True)
    assert "v |x> => |1>" in both.read_text()
