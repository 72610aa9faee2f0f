import json
from pathlib import Path

import pytest

from semdb import Database, SemdbError, Sequence

SHOP = """
|context> => |context: shop>
price |tea> => 2.5|pound>
name |tea> => |a\\u{7c}b>
steps |tea> => |boil> . |> . |pour> + |stir>
double |*> #=> 2 price |_self>
total (*,*) #=>
    price (|_self1> + |_self2>)
"""


@pytest.fixture
def load(tmp_path):
    def load(data, into=None, **options):
        (tmp_path / "in.json").write_text(data if isinstance(data, str) else json.dumps(data), encoding="utf-8")
        db = into or Database()
        db.load(tmp_path / "in.json", **options)
        return db

    return load


def test_version_1_is_written_and_read(tmp_path):
    kept, db, again = Path(__file__).with_name("rules-version-1.json"), Database(), Database()
    db.run(SHOP)
    db.save(tmp_path / "shop.json")
    assert json.loads((tmp_path / "shop.json").read_text()) == json.loads(kept.read_text())
    again.load(kept)
    assert again.dump(exact=True) == db.dump(exact=True)


def test_an_object_of_kets(load):
    db = load(
        '{"Ann": {"age": 36, "height": 1.70, "ok": true, "none": null, "likes": {"tea": 2, "a|b": 0.5}, '
        '"route": ["x", "y", "x"], "home": {"town": "Ely", "no": 3}, "pets": [{"name": "Rex"}]}, "Bo": [1, 2]}'
    )
    assert db.run("(age + height + ok + none) |Ann>") == {"36": 1, "1.70": 1, "yes": 1}
    assert db.run("likes |Ann>") == {"tea": 2, r"a\u{7c}b": 0.5}
    assert db.run("route |Ann>") == Sequence(["x", "y", "x"])
    assert db.run("(home.town + home.no + pets.1.name) |Ann>") == {"Ely": 1, "3": 1, "Rex": 1}
    assert db.run("value |Bo>") == Sequence([1, 2])


def test_records_are_named_by_id_or_their_first_field_or_the_key(load):
    assert load([{"name": "Ann", "id": 0}]).run("name |0>") == {"Ann": 1}
    assert load([{"name": "Ann", "age": 3}]).run("age |Ann>") == {"3": 1}
    assert load([{"name": "Ann", "age": 3}], key="age").run("name |3>") == {"Ann": 1}


def test_records_come_out_as_a_table(load, tmp_path):
    load([{"name": "<Ann>", "home town": "a|b"}]).save(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "name,home town\n<Ann>,a|b\n"


def test_a_node_link_graph(load, capsys):
    links = [{"source": 1, "target": 2, "weight": 0.5, "colour": "red"}, {"source": 1, "target": 3}]
    db = load({"directed": True, "nodes": [{"id": 1, "size": 9}, {"id": 2}], "links": links})
    assert db.run("(edge + size) |1>") == {"2": 0.5, "3": 1, "9": 1}
    notes = capsys.readouterr().err
    assert "left out 1 column: 'colour'" in notes
    assert "gave the weight 1 to 1 edge" in notes


def document(kets=None, **others):
    return {"semdb": 1, "contexts": {"new": {"kets": {"first": {"a": "b"}, **(kets or {})}, **others}}}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{"a": {"b": 1},\n "c": }', "in.json:2:7: this is not JSON"),
        ("", "is empty"),
        ('{"a": {"b": 1, "b": 2}}', "the key 'b' more than once"),
        pytest.param("[" * 100_000, "nesting is limited", id="deep"),
        ([1, 2], "expected an object of kets"),
        ({"a": {"b.c": "x", "b": {"c": "y"}}}, "two values for 'b.c'"),
        ([{"from": "a", "to": ["b"]}], "record 1: 'to' of an edge must be text"),
        ([{"from": "a", "to": "b", "weight": "lots"}], "not a finite number"),
        ({"semdb": 2, "contexts": {}}, "reads version 1"),
        (document(extra={}), "'extra' is not one of"),
        (document({"x": {"no name": "y"}}), "in the ket 'x': 'no name' cannot be an operator's name"),
        (document({"x": {"a": {"y": "heavy"}}}), "must be a finite number"),
        (document({"x": {"a": None}}), "expected an object"),
        (document({"x": {"a": []}}), "is empty"),
        (document({"x": {"a": {"#=>": "|unclosed"}}}), "in the ket 'x'"),
        (document({"context": {"": "other"}}), "switch of context"),
        (document(functions={"f/9": "x"}), "1 to 4 arguments"),
        ({**document(), "current": "absent"}, "one of the file's contexts"),
    ],
)
def test_a_failed_import_changes_nothing(load, data, message):
    db = Database()
    with pytest.raises(SemdbError, match=message):
        load(data, into=db)
    assert db.dump() == Database().dump()
    assert list(db.engine.store.contexts) == ["global context"]
