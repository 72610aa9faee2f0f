"""The built-ins of generations 3 and 4, and those that only a few generation 2 files use."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semdb
from semdb.errors import SemdbError

RULES = """
f |a> => 2|x> + |y>
f |b> => |y> . |z>
f |c> => 0|x>
g |x> => |k: u>
pair (*,*) #=> |_self1> . |_self2>
s |one> => |a> . |b>
s |two> => |a> . |*>
s |three> => |a> + |c> . 2|b>
s |four> => |a> . |b> . |c>
words |*> #=> ssplit[" "] |_self>
"""


def database(setup=RULES):
    db = semdb.Database(seed=0)
    db.run(setup)
    return db


OBSERVED = [  # in SemanticDB4
    ("filter(|op: f>, |x>) (3|a> + |b> + |c>)", "3|a>"),
    ("filter(|op: f>, |y> . |z>) (3|a> + |b> + |c>)", "|b>"),
    ("filter(|op: f>, 5|y>) (3|a> + |b> + |c>)", "|>"),
    ("filter(|op: f>, |y>) (|a> . |d> . |b>)", "|a> . |b>"),
    ("filter(|op: f>, |*>) (3|a> + |b> + |c> + |d>)", "3|a> + |b> + |c>"),
    ("filter(|f>, |y>) (|a> + |x> + |b>)", "|>"),
    ("sread(2|1> + |2> . |0>) (3|a> + |b> . |c>)", "3|a> + |b> + |c> . |>"),
    ("op-if(|>, |op: g>, |op: f>) |a>", "2|x> + |y>"),
    ("value-if(|>, |a>, |b>)", "|b>"),
    ("op-for(|op: pair>, 2|a> + |b>, 3|c> + |d>)", "2|a> . 3|c> + 2|a> . |d> + |b> . 3|c> + |b> . |d>"),
    ("compile (|op: pair> . |a> . |b> + |e> . 2|c>)", "|b> + |e> . 2|c>"),
    ("compile (|op: range> . |> . |a>)", "|>"),
    ("compile (|op: f> . |a>)", "|>"),
    ("op-zip(|op: f> . |op: g>) (|a> . |x>)", "2|x> + |y> . |k: u>"),
    ("natural-sort (|x10> + |X2> + |a> + |B> + |b>)", "|a> + |B> + |b> + |X2> + |x10>"),
    ("extract-head (2|a: b: c> + |d>)", "2|a> + |d>"),
    ("extract-tail (2|a: b: c> + |d>)", "2|b: c>"),
    ("strict-similar-input[s] (|a> . 3|b>)", "0.667|one> + 0.583|three> + 0.5|two>"),
    ("star-equal-input[s] (|a> . |b>)", "|one> + |two>"),
    ("star-equal-input[s] (|c> + |a> . 2|b>)", "|three>"),
    ("stransitive[f,0] |b>", "|>"),
    ('tensor-product["-"] (|a> + 2|b> . |c> + 3|d>)', "|a-c> + 3|a-d> + 2|b-c> + 6|b-d>"),
    ("transform(|a>, |b> + |c>) (|c> + |a> + 0|z> . |a> . |d>)", "2|c> + |a> + 0|z> + |d> + |b>"),
    ("XOR(|a> . 2|b> . |c>) (3|a> + |d> . |b>)", "2|a> + |d> . |b> . |c>"),
    ("ket-sort pick(|5>) (|a> + |b> . |c>)", "|a> + |b> . |c>"),
    ("random-int(|3>, |3>)", "|3>"),
    ("patch-map[3,2,2,2,f] |0: 0>", "2|patches>"),
    ("TM-learn-sentences[words] (|a b> + |frog>)", "|1>"),
    ("TM-learn-sentences[words] (|a b c> + |a d c>)\nTM-generate (|sentence: 1> + |sentence: 2>)", "|9>"),
    ("v |1> => ssplit |xy1ab2ab3xy4cd5cd6cd>\nscompress[v,w,W]\nsmerge w |1>", "|W21W12W13W24W05W06W0>"),
    ("v |1> => ssplit |abcdeabcdexyxy>\nscompress[v,w,W,3,4]\nsmerge w |1>", "|W0eW0exyxy>"),
]
OWN = [
    ("op-if(|yes>, |ops: g f>, |op: g>) |a>", "2|k: u>"),
    ("filter(|op: g> + |op: f>, |y>) (|a> + |x> + |b>)", "|a> + |b>"),
    ("filter(|*>, |k: u>) (|a> + |x>)", "|x>"),
    ("stransitive[f,3] |b>", "|y> . |z>"),
    ('tensor-product["-"] |>', "|>"),
    ("transform(0.3|a>, |b>) (0.1|a> + 0.2|a>)", "0|a> + |b>"),
    ("patch-map[3,2,2,f] ssplit |abcdef>", "2|patches>"),
    ("smap-window[f,3] (|a> . |b>)", "|>"),
    ("subseqn-extract(|a> . |*> . |a>, |a> . |a>)", "|>"),
    ("subseqn-extract(|*> . |b> . |*>, |b> . |b> . 2|c> . |b>)", "|b> . 2|c> . |b>"),
    ("v |1> => ssplit |aaaaa>\nscompress[v,w,W]\nsmerge w |1>", "|W0W0a>"),
    ("v |1> => |W0> . |b> . |W0> . |b>\nscompress[v,w,W]\nw |1>", "|W1> . |W1>"),
    (
        "TM-learn-sentences[words] (|a b c d> + |x b y z> + |p q r s>)\nTM-generate |sentence: 1>\n"
        "TM-learn-patches rel-kets[sentence-raw]\ncompressed-patch |.. b ..>",
        "|a _ c d> + |x _ y z>",
    ),
]


@pytest.mark.parametrize(("query", "expected"), OBSERVED + OWN)
def test_a_case(query, expected):
    assert str(database().run(query)) == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("sleep[1e12]", "an hour"),
        ("sleep[-1]", "an hour"),
        ("pick(|many>) |a>", "whole number"),
        ("random-int(|2>, |1>)", "lower number first"),
        ("patch-map[4,0,2,2,f]", "sizes of 1 or more"),
        ("learn-grid[100000,100000]", "limit"),
        ('tensor-product[""] (range(|1>, |9999>) . range(|1>, |9999>))', "limit"),
        ('TM-learn-sentences[words] smerge[" "] srange(|1>, |40>)\nTM-generate |sentence: 1>', "limit"),
        ("q-learn[10,1,2,f]", "neither above 1"),
        ("scompress[s,t,W,5,4]", "shortest length"),
    ],
)
def test_a_refusal(query, message):
    with pytest.raises(SemdbError, match=message):
        database().run(query)


@given(st.lists(st.text("abc", min_size=1, max_size=30), min_size=1, max_size=4), st.sampled_from(["", ",2,3"]))
def test_scompress_loses_nothing_and_leaves_no_repeat(texts, lengths):
    db = database("\n".join(f"s |{n}> => ssplit |{text}>" for n, text in enumerate(texts)))
    db.run(f"scompress[s,t,W{lengths}]")
    assert [str(db.run(f"smerge t^30 |{n}>")) for n in range(len(texts))] == [f"|{text}>" for text in texts]
    first = {}
    for label in db.run("rel-kets[t]").flatten():
        row = db.run(f"t |{label}>")
        for at in range(len(row) - 1):
            assert first.setdefault(row[at : at + 2], (label, at)) in [(label, at), (label, at - 1)]


def test_process_takes_the_template_with_most_fixed_text_whose_classes_agree():
    db = database("""
form |1> => |## is #mood#.>
form |2> => |## is #age# years old.>
form |3> => |##'s pet is #pet_1#.>
class |mood> => |glad>
""")
    said = "|Ann is 9 years old.> + |Ann's pet is Rex.> + |Bo is glad.> + |Cy is out.>"
    assert str(db.run(f"process[form] ({said})")) == "|Ann> + |Bo>"
    assert str(db.run("age |Ann> . pet |Ann> . mood |Bo>")) == "|9> . |Rex> . |glad>"


def test_q_learning_prefers_a_later_larger_reward_and_a_walk_never_loops():
    db = database("go |a> => |b> + |c>\ngo |b> => |a> + |d>\nreward |c> => |3>\nreward |d> => |10>")
    assert str(db.run("q-learn[500,0.5,0.5,go] (|c> + |d>)\nq-walk |a> . norm-Q |a to b>")) == "|a> . |b> . |d> . |50>"
    assert str(db.run("reward |a> => |99>\nq-learn[500,1,0.5,go] |c>\nq-walk |a>")) == "|a> . |b>"
    assert str(db.run("q-learn[500,1,0.5,go] |a>\nq-walk |a>")) == "|a>"


DIALECTS = [  # what is typed, then its value in .sw and in .sw4
    ("split 2|o o>", "4|o>", "4|o> + 2| >"),
    ("ssplit (|ab> + 2|cd>)", "|a> . |b> . 2|c> . 2|d>", "|a> . |b> + 2|c> . 2|d>"),
    ("ssplit (|a> . |> . |b>)", "|a> . |b>", "|a> . |b>"),
    ('smerge["/"] (|a> . |> . |b>)', "|a//b>", "|a/b>"),
    ("extract-category (|a> + 2|b: c>)", "|a> + 2|b>", "2|b>"),
    ("ket-length (2|ab> + 3|cd>)", "2|number: 2>", "5|number: 2>"),
    ("ket-length |>", "|number: 0>", "|number: 0>"),
    ('has-prefix["a"] 2|ab> . has-suffix["a"] 3|ab>', "2|yes> . 3|no>", "|yes> . |no>"),
    ("ket-sort (|9> + |10>)", "|9> + |10>", "|10> + |9>"),
    ("such-that[is-prime] 0.1|7> . such-that[weak] |a>", "0.1|7> . |>", "0.1|7> . |a>"),
    ("how-many such-that[weak] (|1> .. |200>)", "|number: 0>", "|number: 200>"),
    ("rel-kets[g] |a>", "|>", "|x>"),
    ("is-mbr(|context>) rel-kets[*]", "|yes>", "|no>"),
    ("apply(2|op: f>, |b> + |a>)", "4|y> + 4|x> . 2|z>", "|y> . |z> + 2|x> + |y>"),
    ("apply(|op: split>, |ab>)", "|ab>", "|a> + |b>"),
    ("round[2] (|1.005> + |-0.125> + |0.004> + |7>)", "|1.0> + |-0.12> + |0.0> + |7>", "|1.01> + |-0.13> + |0> + |7>"),
    ("round[0] |0.5> . round[-1] |25> . round[-9] |25>", "|0.0> . |20> . |0>", "|1> . |30> . |0>"),
    ("mod[-4] |9>", "|-3>", "|1>"),
    ("arithmetic(|9>, |/>, |kg: 3>)", "|>", "|kg: 3>"),
    ("arithmetic(|9>, |%>, |0>)", "|>", "|>"),
    ("is-prime (3|0> + |a>)", "|>", "3|no>"),
    ("how-many Gaussian[0.4] |p: 5: 5>", "|number: 3>", "|number: 9>"),
    ("how-many Gaussian[0.4] |-5>", "|number: 0>", "|number: 3>"),
    ("and(|true>, |yes>) . or(0.5|yes>, |no>)", "|yes> . 0.5|yes>", "|no> . |yes>"),
    ("is-equal(|a> + |b>, |a>) . is-equal(|>, |>)", "0.5|yes> . |no>", "|no> . |no>"),
    ("mbr(|a>, |b>)", "|>", "0|a>"),
    ("is-mbr(|a>) (-|a>)", "|yes>", "|no>"),
    ("is-subset(100|a>) 99|a>", "|yes>", "|no>"),
    ("print 2|a>", "|a>", "2|a>"),
]


@pytest.mark.parametrize(("typed", "earlier", "later"), DIALECTS)
def test_a_built_in_has_its_dialect_s_meaning(typed, earlier, later):
    db = database(f"{RULES}weak |*> => 0.2|yes>")
    assert [str(db.run(typed, dialect=name)) for name in ("sw", "sw4")] == [earlier, later]


def test_a_later_table_is_one_table_of_sums(capsys):
    database("v |k: a> => |k: b> - 2|c> . |> . |d>").run("table[x,v] (0.5|k: a> . |e>)", dialect="sw4")
    rows = [line.split("|")[1:3] for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert [[cell.strip() for cell in row] for row in rows] == [
        ["x", "v"],
        ["k: a", "0.5 k: b - c .  . 0.5 d"],
        ["e", ""],
    ]


def test_a_later_built_in_goes_by_its_plain_name():
    with pytest.raises(SemdbError, match=r": round cannot take 2 parameters; write round\[places\]"):
        database().run("round[1,2] |3>", dialect="sw4")


def test_a_later_file_may_double_its_carriage_returns(tmp_path):
    (path := tmp_path / "twice.sw4").write_bytes(b"h |*> #=>\r\r\n    |p>\r\r\n    |q>\r\r\n")
    (db := database()).load(path)
    assert str(db.run("h |a>")) == "|q>"
