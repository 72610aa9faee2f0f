import pytest
from hypothesis import given
from hypothesis import strategies as st

import semdb

LABELS = st.sampled_from("abc")
STATEMENTS = st.one_of(
    st.tuples(st.sampled_from("fg"), LABELS, st.sampled_from(["=>", "+=>", ".=>"]), LABELS).map(
        lambda parts: "{} |{}> {} |{}>".format(*parts)
    ),
    st.tuples(st.sampled_from("fg*"), LABELS).map(lambda parts: "unlearn[{}] |{}>".format(*parts)),
    LABELS.map("|context> => |context: {}>".format),
    LABELS.map("h (*) #=> |{}>".format),
    LABELS.map("m |*> !=> 2|_self>\nm |{}>".format),
)
PROGRAMS = st.lists(STATEMENTS, max_size=8).map("\n".join)


def everything(db):
    store = db.engine.store
    return store.context.name, [
        (name, context.functions(), [(label, op, context.get(op, label), context.origin(op, label))
                                     for label, ops in context.subjects() for op in ops])
        for name, context in store.contexts.items()
    ]  # fmt: skip


@given(PROGRAMS, PROGRAMS, st.sampled_from(["mod[0] |1>", "|unclosed", "interrupt |x>"]))
def test_a_failed_or_interrupted_run_changes_nothing(first, second, ending):
    db = semdb.Database()

    @db.operator("interrupt")
    def interrupt(sp):
        raise KeyboardInterrupt

    db.run(first, "first.sw")
    before = everything(db)
    with pytest.raises((semdb.SemdbError, KeyboardInterrupt)):
        db.run(f"{second}\n{ending}", "second.sw")
    assert everything(db) == before


@given(st.lists(PROGRAMS, max_size=5))
def test_undo_walks_back_through_every_change(programs):
    db = semdb.Database()
    states = []
    for number, program in enumerate(programs):
        states.append(everything(db))
        db.run(f"{program}\nrun |number> => |{number}>")
    while db.undo():
        assert everything(db) == states.pop()
    assert not states


def test_each_rule_knows_its_file_and_line():
    db = semdb.Database()
    db.run(
        "-- pets\nlegs |cat> => |3>\n\nlegs |cat> => |4>\nsays |*> !=> |hi>\nsays |cat>\nmap[legs,feet] |cat>", "z.sw"
    )
    db.learn("legs", "ant", "6")
    origin = db.engine.context.origin
    assert [origin(op, "cat") for op in ("legs", "says", "feet")] == ["z.sw:4", "z.sw:5", "z.sw:7"]
    assert origin("legs", "ant") == "Python"


def test_growing_a_rule_never_changes_an_earlier_result():
    db = semdb.Database()
    db.run("bag |me> +=> |a>\ncopy |me> => bag |me>\nbag |me> +=> |b>")
    earlier = db.run("bag |me>")
    db.run("bag |me> +=> |c>")
    assert (str(db.run("copy |me>")), str(earlier)) == ("|a>", "|a> + |b>")
