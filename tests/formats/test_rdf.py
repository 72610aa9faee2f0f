import socket
import subprocess
import sys

import pytest
import rdflib
from rdflib.compare import isomorphic

from semdb import Database, SemdbError

TURTLE = r'''
@prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix ex: <http://example.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
ex:ann a foaf:Person ;
    foaf:name "Ann", "Anne"@fr, "a <b> | c", """two
lines""", "" ;
    ex:name "36", 36, 1.50, 1e3, true, "http://example.org/bo", "@fr: Anne", "*" ;
    ex:born "1990-01-31"^^xsd:date, "never"^^xsd:date, "007"^^xsd:int, "5"^^ex:unit ;
    foaf:knows ex:bo, [ foaf:name "Cy" ] ;
    ex:list ( 1 2 ) .
'''


@pytest.fixture
def load(tmp_path):
    def load(text, name="in.ttl", into=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        db = into or Database()
        db.load(tmp_path / name)
        return db

    return load


def test_triples_become_rules_in_the_order_of_the_file(load):
    db = load(TURTLE)
    ann = "|http://example.org/ann>"
    assert list(db.run(f"name {ann}")[0])[:3] == ["Ann", "@fr: Anne", r"a \u{3c}b\u{3e} \u{7c} c"]
    assert list(db.run(f"name-2 {ann}")[0])[:3] == ["xsd:string: 36", "36", "1.50"]
    assert list(db.run(f"born {ann}")[0])[1:3] == ["xsd:date: never", "xsd:int: 007"]
    assert db.run(f"name knows {ann}") == {"Cy": 1}
    assert rdflib.NORMALIZE_LITERALS


@pytest.mark.parametrize(("suffix", "syntax"), [("ttl", "turtle"), ("nt", "nt")])
def test_a_graph_comes_back_the_same_by_way_of_sw(load, tmp_path, capsys, suffix, syntax):
    load(TURTLE).save(tmp_path / "kept.sw")
    db = Database()
    db.load(tmp_path / "kept.sw")
    capsys.readouterr()
    db.save(tmp_path / f"out.{suffix}")
    assert not capsys.readouterr().err
    written = rdflib.Graph().parse(data=(tmp_path / f"out.{suffix}").read_text(encoding="utf-8"), format=syntax)
    assert isomorphic(written, rdflib.Graph().parse(data=TURTLE, format="turtle"))


def test_links_are_resources_and_other_values_literals(tmp_path):
    db = Database()
    db.run("friends |Ann> => |Bo> + 0.1|Cy Young>\nage |Bo> => |36>\ntown |Bo> => |Ely>")
    db.save(tmp_path / "out.ttl")
    text = (tmp_path / "out.ttl").read_text()
    assert ":Ann :friends :Bo, :Cy%20Young .\n" in text
    assert ':Bo :age 36 ;\n    :town "Ely" .\n' in text
    assert '<semdb:weight> "0.1"^^xsd:double' in text


def test_blank_nodes_of_two_files_stay_apart(load):
    db = load('_:a <urn:p> "1" .', "one.nt")
    load('_:a <urn:p> "2" .', "two.nt", into=db)
    assert db.run("urn:p rel-kets[urn:p]") == {"xsd:string: 1": 1, "xsd:string: 2": 1}


def test_relative_iris_do_not_depend_on_where_the_file_is(load):
    assert load("<ann> <knows> <bo> .").run("knows |ann>") == {"bo": 1}


def test_parsing_opens_no_connection(load, monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError

    monkeypatch.setattr(socket, "socket", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    db = load("@base <http://example.org/> . <a> <http://www.w3.org/2002/07/owl#imports> <b> .")
    assert db.run("imports |http://example.org/a>") == {"http://example.org/b": 1}
    with pytest.raises(SemdbError):
        load("http://example.org/data.ttl")
    assert not attempts


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "in.ttl",
            "<a> <b> <c> .\nex:a <b> <c> .",
            "in.ttl:2: this is not Turtle: The prefix ex: has not been declared",
        ),
        ("in.ttl", '<a> <b> "cut', "not Turtle"),
        ("in.ttl", "<a> <b> <c>", "not Turtle"),
        ("in.ttl", '"a" <b> <c> .', "not Turtle"),
        ("in.nt", "<urn:a> <urn:b> <urn:c> .\n<urn:a> <urn:b> .", "in.nt:2: this is not N-Triples"),
        ("in.nt", '<urn:a> <urn:b> "\\UFFFFFFFF" .', "in.nt:1"),
    ],
)
def test_a_failed_import_changes_nothing(load, name, text, message):
    db = Database()
    with pytest.raises(SemdbError, match=message):
        load(text, name, into=db)
    assert db.dump() == Database().dump()


def test_missing_pyoxigraph_is_a_clear_message(tmp_path):
    (tmp_path / "in.ttl").write_text(TURTLE)
    script = "import sys; sys.modules['pyoxigraph'] = None; from semdb.cli import main; main()"
    command = [sys.executable, "-c", script, "convert", "in.ttl", "out.sw"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "reading RDF needs pyoxigraph: pip install pyoxigraph\n")


@pytest.mark.parametrize("iri", ["../up/rel", "../../up/rel", "/up/rel", "//host/rel", "#rel", "./rel"])
def test_a_relative_iri_stays_an_iri(load, tmp_path, iri):
    load(f"<http://example.org/a> <http://example.org/p> <{iri}> .").save(tmp_path / "out.nt")
    (value,) = rdflib.Graph().parse(tmp_path / "out.nt").objects()
    assert isinstance(value, rdflib.URIRef) and value.endswith("rel")
