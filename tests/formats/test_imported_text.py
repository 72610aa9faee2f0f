"""Imported text with a colon is shown whole, wherever it is reached from."""

import json

import pytest

import semdb
from semdb.console.session import Console

FILM, NOTE = "Alien: Covenant", "Re: a sequel"
FILES = {
    "table.csv": f"title,note\n{FILM},{NOTE}\nUp,fine\n",
    "edges.csv": f"source,relation,target\n{FILM},note,{NOTE}\n",
    "weighted.tsv": f"source\toperator\ttarget\tweight\n{FILM}\tnote\t{NOTE}\t1\n",
    "records.json": json.dumps([{"title": FILM, "note": NOTE}]),
    "lists.json": json.dumps([{"title": FILM, "note": [NOTE]}]),
    "members.json": json.dumps({FILM: {"note": {NOTE: 1}}}),
    "links.json": json.dumps([{"source": FILM, "op": "note", "target": NOTE}]),
    "graph.nt": f'<semdb:/Alien%3A%20Covenant> <http://example.org/note> "{NOTE}" .\n',
}


def loaded(folder, name, text, **options):
    (folder / name).write_text(text)
    db = semdb.Database()
    db.load(folder / name, **options)
    return db


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("kept_as", [None, "kept.sw", "kept.semdb"])
def test_from_any_importer_by_any_route(tmp_path, name, kept_as):
    db = loaded(tmp_path, name, FILES[name])
    if kept_as:
        db.save(tmp_path / kept_as)
        (db := semdb.Database()).load(tmp_path / kept_as)
    db.run(f"said |*> #=> note |_self>\nlikes |person: Ann> => |{FILM}>")
    table = db.table("table[who, likes, said likes, inverse-note note likes, to-upper likes] |person: Ann>")
    expected = ["Ann", FILM, NOTE, FILM, FILM.upper()]
    assert table.rows == table.exact_rows() == [expected] == [list(row.values()) for row in table.records()]
    assert db.table("table[film, how-many note] likes |person: Ann>").rows == [[FILM, "1"]]
    assert db.table("transpose-table[film, note] likes |person: Ann>").cells() == [["film", FILM], ["note", NOTE]]
    assert f"likes: {FILM}" in Console(db).respond("display |person: Ann>")


def test_a_prefix_is_a_category_and_the_key_behind_it_is_whole(tmp_path):
    db = loaded(tmp_path, "films.csv", FILES["table.csv"], prefix="film")
    assert db.table("table[film, note] rel-kets[note]").rows == [[FILM, NOTE], ["Up", "fine"]]


def test_the_key_of_an_empty_row_and_of_an_earlier_file(tmp_path):
    db = loaded(tmp_path, "a.csv", f"title,note\n{FILM},fine\nDune: Two,\n")
    (tmp_path / "b.csv").write_text(f"title,note\nUp,{NOTE}\n")
    db.load(tmp_path / "b.csv")
    assert db.table(f"table[x] (|{FILM}> + |Dune: Two> + note |Up>)").rows == [[FILM], ["Dune: Two"], [NOTE]]


def test_the_tag_of_an_rdf_literal_is_a_category(tmp_path):
    db = loaded(tmp_path, "a.nt", f'<semdb:/a> <http://example.org/note> "{NOTE}"@en .\n')
    assert db.table("table[x, note] |a>").rows == [["a", NOTE]]


def test_the_notes_that_the_last_release_stored_are_enough():
    db = semdb.Database()
    db.run(f"year |{FILM}> => |2017>\nimport-note |op: year> => |whole keys>")
    assert db.table("table[year, inverse-year] |2017>").rows == [["2017", FILM]]
