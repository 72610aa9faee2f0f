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
