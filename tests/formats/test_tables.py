import csv

import pytest

from semdb import Database, SemdbError

PEOPLE = "name,age,home town,born,height\nAnn,36,Köln,1990-01-31,1.70\nBo,,Paris,2001-02-03,1234.5\n"


@pytest.fixture
def load(tmp_path):
    def load(text, name="in.csv", into=None, **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        db = into or Database()
        db.load(path, **options)
        return db

    return load


@pytest.fixture
def saved(tmp_path):
    def saved(db, name="out.csv", **options):
        db.save(tmp_path / name, **options)
        return (tmp_path / name).read_text(encoding="utf-8")

    return saved


def knowing(text):
    db = Database()
    db.run(text)
    return db


def test_a_row_is_a_ket_and_a_column_an_operator(load, capsys):
    db = load(PEOPLE)
    assert db.run("age |Ann>") == {"36": 1}
    assert db.run("home-town (|Ann> + |Bo>)") == {"Köln": 1, "Paris": 1}
    assert not db.run("age |Bo>")
    assert "home-town for 'home town'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "variant",
    [
        PEOPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        PEOPLE.replace(",", "\t").encode("utf-16"),
        PEOPLE.encode("cp1252"),
        "Staff list,,,,\n\n" + PEOPLE + ",,,,\n",
        PEOPLE.replace(",", " , "),
        "name;age;home town;born;height\nAnn;36;Köln;31.01.1990;1,70\nBo;;Paris;03.02.2001;1.234,5\n",
        'name,age,home town,born,height\nAnn,36,Köln,1/31/1990,1.70\nBo,,Paris,2/3/2001,"1,234.5"\n',
        PEOPLE.replace("1990-01-31", "31 Jan 1990").replace("2001-02-03", "3 Feb 2001"),
    ],
)
def test_spreadsheet_variants_give_the_same_rules(load, variant):
    assert load(variant).dump(exact=True) == load(PEOPLE).dump(exact=True)


@pytest.mark.parametrize("cell", ["007", "555 123 456", "192.168.100.200", "1.2.10", "(2)", "NA", "3-1", "1,2,3"])
def test_text_that_resembles_a_number_or_date_is_kept(load, cell):
    assert load(f'id,x\na,"{cell}"\n').run("x |a>") == {cell: 1}


@pytest.mark.parametrize(("cell", "cause"), [("01/02/2024", "day or the month"), ("1,234", "1.234 or 1234")])
def test_a_doubtful_column_is_kept_and_named(load, capsys, cell, cause):
    assert load(f'id,x\na,"{cell}"\n').run("x |a>") == {cell: 1}
    assert cause in capsys.readouterr().err


def test_verbatim_keeps_the_spelling(load):
    assert load("id;x\na;1,5\n", verbatim=True).run("x |a>") == {"1,5": 1}


def test_odd_headings_and_cells_come_back_whole_by_way_of_sw(load, saved):
    text = 'Item #,unused,a b,a-b,a/b,2024,x,x,supported-ops,<b>\n<i>,,,a|b,"two\nlines",1>0,p,q,r,\\u{7c}\n'
    text += "second,,early,,,,,,,\n"
    db = load(text)
    assert db.run(r"a-b |\u{3c}i\u{3e}>") == {r"a\u{7c}b": 1}
    assert saved(load(saved(db, "rules.sw"), "rules.sw")) == text


def test_a_heading_keeps_its_operator_across_files(load):
    db = load("id,a b\nx,1\n")
    load("id,a/b,a b\ny,2,3\n", into=db)
    assert db.run("a-b (|x> + |y>)") == {"1": 1, "3": 1}
    assert db.run("a-b-2 |y>") == {"2": 1}


def test_data_never_becomes_a_wildcard_or_a_switch(load):
    db = load("id,legs\n*,4\npet: *,3\npet: dog,2\ncontext,1\n_self,_self\n")
    assert not db.run("legs (|ant> + |pet: cat>)")
    assert db.run("legs (|pet: dog> + |context> + |_self>)") == {"2": 1, "1": 1, "_self": 1}
    with pytest.raises(SemdbError, match="names the context"):
        load('id,""""""\ncontext,other\n')


def test_rows_of_one_ket_are_merged(load, saved):
    db = load("name,friends\nAnn,Bo\nAnn,Cy\nAnn,Bo\n")
    assert db.run("friends |Ann>") == {"Bo": 1, "Cy": 1}
    assert saved(db) == "name,friends\nAnn,Bo\nAnn,Cy\n"


def test_headings_alone_teach_nothing(load, capsys):
    assert load("name,home town\n").dump() == Database().dump()
    assert "nothing to learn" in capsys.readouterr().err


def test_the_key_can_be_chosen(load):
    assert load(PEOPLE, key="Home Town").run("name |Paris>") == {"Bo": 1}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("source,target,weight\na,b,0.5\na,c,-2\na,b,1\n", {}),
        ("Weight;To;From\n1,5;b;a\n-2;c;a\n", {}),
        (",source,target,weight\n0,a,b,1.5\n1,a,c,-2\n", {}),
        ("a\tb\t1.5\na\tc\t-2\n", {"shape": "edges"}),
        ("p,q,r\na,b,1.5\na,c,-2\n", {"shape": "edges"}),
        ("n,x,y,km\n1,a,b,1.5\n2,a,c,-2\n", {"source": "x", "target": "y", "weight": "km"}),
        ("subject,predicate,object,weight\na,edge,b,1.5\na,other,z,1\na,edge,c,-2\n", {}),
    ],
)
def test_edge_lists(load, text, options):
    assert load(text, **options).run("edge |a>") == {"b": 1.5, "c": -2}


def test_edges_with_no_headings_under_a_chosen_operator(load):
    assert load("a,b\na,c\n", header=False, operator="next").run("next |a>") == {"b": 1, "c": 1}


def test_a_table_may_have_from_and_to_columns(load):
    assert load("flight,from,to\nLH1,FRA,HAM\n").run("to |LH1>") == {"HAM": 1}


def test_a_large_edge_list_can_be_asked(load):
    rows = [f"{n % 500},{(n * n + n // 500) % 500},{n % 7 - 3}\n" for n in range(20_000)]
    expected = {}
    for _, target, weight in csv.reader(rows):
        expected[target] = expected.get(target, 0) + float(weight)
    db = load("from,to,weight\n" + "".join(rows))
    assert db.run("edge rel-kets[edge]") == expected


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("from,to,when\na,b,May\n", "left out 1 column: 'when'"),
        ("from,to\na,b\nlonely,\n", "without both a source and a target: 'lonely'"),
        ("id,x\na,2\n,3\n", "with no key by number"),
        ("id,x,y\na,1,2\na,3,4\n", "merged 1 row"),
        ("Title\nid,x,y\na,1,2\nb,1,2\n", "above the headings: 'Title'"),
    ],
)
def test_what_is_not_loaded_is_named_and_not_overwritten(load, tmp_path, capsys, text, note):
    db = load(text)
    assert note in capsys.readouterr().err
    with pytest.raises(SemdbError, match="would lose data"):
        db.save(tmp_path / "in.csv")
    assert (tmp_path / "in.csv").read_text() == text


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("from,to,weight\na,b,1\na,c,heavy\n", {}, "in.csv:3: in column 'weight', 'heavy' is not a number"),
        ("from,to,weight\na,b,1e308\na,b,1e308\n", {}, "add up to more"),
        ("id,x\na,2\nb,3\nc,3,4\n", {}, "in.csv:4: this row has 3 cells"),
        ("1,2\n2,3\n", {}, "looks like data"),
        ("a,b,0.5\nb,c,1\n", {}, "looks like data"),
        ("Ann,likes,tea\nAnn,hates,jam\nBo,likes,figs\n", {}, "--shape triples"),
        ("Ann,met,Bo\nBo,likes,Ann\nBo,likes,Cy\n", {}, "--shape triples"),
        ("a,b\na,c\nc,b\n", {}, "looks like data"),
        ("a,b\nc,d\n", {"shape": "triples"}, "has 2 columns, but triples have 3"),
        ("a,b,c\n", {"shape": "triples", "key": "a"}, "take no key"),
        ("word\na\n", {}, "one column"),
        ("name,x\na,2\n", {"key": "nam"}, "did you mean 'name'"),
        ("id,x\na,2\n", {"kee": "id"}, "did you mean 'key'"),
        ("id,x\na,2\n", {"key": "id", "source": "x"}, "a key belongs to a table"),
        ("id,x\na,2\n", {"shape": "round"}, "'table' or 'edges'"),
    ],
)
def test_a_failed_import_changes_nothing(load, text, options, message):
    db = knowing("x |a> => |old>\nedge |a> => |old>")
    before = db.dump(exact=True)
    with pytest.raises(SemdbError, match=message):
        load(text, into=db, **options)
    assert db.dump(exact=True) == before


TRIPLES = "Ann\tlikes\tBo\nBo\tlikes\tCy\nCy\tknows\tAnn\nAnn\tlikes\tCy\n"


@pytest.mark.parametrize(("name", "options"), [("in.tsv", {}), ("in.txt", {}), ("in.tsv", {"header": False})])
def test_triples_need_no_header(load, tmp_path, capsys, name, options):
    db = load(TRIPLES, name, **options)
    assert db.run("likes |Ann> . knows |Cy>") == db.run("|Bo> + |Cy> . |Ann>")
    assert "subject, operator and value" in capsys.readouterr().err
    with pytest.raises(SemdbError, match="would lose data"):
        db.save(tmp_path / name)


@pytest.mark.parametrize(("header", "options"), [("", {}), ("head,relation,tail\n", {}), ("s,p,o\n", {"header": True})])
def test_triples_that_form_no_graph_are_read_on_request(load, header, options):
    db = load(f"{header}Ann,age,36\nBo,likes,tea\n", shape="triples", **options)
    assert db.run("age |Ann> + likes |Bo>") == {"36": 1, "tea": 1}
    assert len(db.run("rel-kets[*]").flatten().keys() - {"context"}) == 2


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        ("employee,active,manager\nAnn,active,Bo\nBo,away,Cy\n", "manager |Ann>", "Bo"),
        ("name,type,description\nname,text,who\ndescription,text,what\n", "type |name>", "text"),
        ("id,tea,jam\na,tea,\nb,tea,jam\n", "jam |b>", "jam"),
    ],
)
def test_a_heading_may_occur_among_the_cells(load, text, question, answer):
    assert load(text).run(question) == {answer: 1}


def test_a_table_that_looks_like_triples_reads_back_as_a_table(load, saved):
    db = load(TRIPLES, "in.tsv", shape="table")
    assert load(saved(db), "again.csv").run("likes |Cy>") == {"knows": 1}


def test_rules_in_a_txt_file_are_still_rules(load):
    assert load("age\t|Ann> => |36>\n", "in.txt").run("age |Ann>") == {"36": 1}


def test_an_import_replaces_rules_and_can_be_undone(load, capsys):
    db = load("id,x\na,new\n", into=knowing("x |a> => |old>"))
    assert "replaced 1 earlier rule" in capsys.readouterr().err
    db.undo()
    assert db.run("x |a>") == {"old": 1}


def test_coefficients_choose_an_edge_list(saved, capsys):
    db = knowing("likes |a> => 0.1|b> - 2|c>")
    assert saved(db) == "source,operator,target,weight\na,likes,b,0.1\na,likes,c,-2\n"
    assert not capsys.readouterr().err
    assert saved(db, "out.tsv", shape="table") == "ket\tlikes\na\tb\na\tc\n"
    assert "left out the coefficients of 1 rule: likes |a>" in capsys.readouterr().err


def test_formulas_stay_text(saved):
    db = knowing("x |=1+1> => |@SUM(A1)> + |+x> + |-y> + |-2>")
    assert saved(db) == "ket,x\n'=1+1,'@SUM(A1)\n'=1+1,'+x\n'=1+1,'-y\n'=1+1,-2\n"


def test_cells_full_of_another_separator_read_back(load, saved):
    db = load('"a;b",c\n"1;2",3\n"4;5",6\n')
    assert load(saved(db)).dump() == db.dump()


def test_a_label_past_the_csv_modules_own_limit_is_written(saved):
    db = Database()
    db.learn("text", "book", "x" * 200_000)
    usual = csv.field_size_limit(131_072)
    try:
        assert "x" * 200_000 in saved(db)
    finally:
        csv.field_size_limit(usual)


def test_a_large_table_that_would_be_nearly_empty_is_an_edge_list(saved):
    db = Database()
    db.run("\n".join(f"op{n} |k{n}> => |v{n}>" for n in range(1100)))
    assert saved(db).splitlines()[:2] == ["source,operator,target,weight", "k0,op0,v0,1"]


def test_day_numbers_under_a_date_heading_are_dates(load):
    db = load("id,due date,pay,sent\na,45663,45663,2025-01-01\nb,45664,45664,45663.75\n")
    assert str(db.run("due-date |a> . pay |a> . sent |b>")) == "|2025-01-06> . |45663> . |2025-01-06 18:00:00>"
    assert load("id,date\na,45663\n", time_format="number").run("date |a>") == {"45663": 1}


def test_a_neighbours_decimal_commas_or_an_option_settle_a_point(load):
    assert load('id,visits,share\na,1.612,"55,5"\n').run("visits |a>") == {"1612": 1}
    assert load("id,visits\na,1.612\n", decimal="comma").run("visits |a>") == {"1612": 1}
    assert load("id,visits\na,1.612\n").run("visits |a>") == {"1.612": 1}


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("pay,name\n1.5,Ann\n20,Bo\n", "named the kets by the amounts in 'pay'"),
        ("name,team,pay\nAnn,x,1.5\nBo,y,2\nCy,x,4\nTotal,,7.5\n", "the last row, 'Total', holds the totals"),
    ],
)
def test_kets_that_may_not_be_meant_are_named(load, capsys, text, remark):
    load(text)
    assert remark in capsys.readouterr().err
