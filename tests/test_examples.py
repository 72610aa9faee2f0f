"""The bundled .sw files answer the questions that their comments suggest."""

import re
from importlib.resources import files

import pytest

import semdb

EXAMPLES = sorted(file.name for file in files("semdb.examples").iterdir() if file.name.endswith(".sw"))
ANSWERS = {
    "family.sw": {
        "grandparent |Ida>": "|Edith> + |Walter>",
        "sibling |Ida>": "|Max>",
        "cousin |Nell>": "|Ida> + |Max>",
    },
    "recipes.sw": {
        "what-to-cook (|egg> + |flour> + |milk>)": "86.667|pancakes> + 61.905|custard>",
        "did-you-mean |omlet>": "|omelette>",
    },
    "if-then.sw": {
        "conclude |wet grass>": "0.5|it rained> + 0.5|the sprinkler was on>",
        "conclude^2 (|dark sky> + |open umbrellas>)": "|no need to water>",
    },
    "recursion.sw": {
        "fib |100>": "|354224848179261915075>",
        "collatz |5>": "|5> . |16> . |8> . |4> . |2> . |1>",
        "factorial |5>": "|120>",
    },
    "plurals.sw": {"inventory (3|mouse> + |cat> + 0|dog>)": "|We have 3 mice, 1 cat and no dogs.>"},
    "primes.sw": {
        "primes-to |25>": "|2> + |3> + |5> + |7> + |11> + |13> + |17> + |19> + |23>",
        "factorise |360>": "3|2> + 2|3> + |5>",
        "lowest-terms(|84>, |36>)": "|7/3>",
        "rel-kets[the]": "|>",
    },
    "zoo.sw": {
        "heavy": "|Leo> + |Zara> + |Otto>",
        "kinds |Pip>": "|penguin> + |bird> + |animal>",
        "such-that[can-fly] members |animal>": "|Flit> + |Hoot>",
        "inverse-keeper |Sam>": "|Leo> + |Zara>",
        "sum-of[kg] inverse-keeper |Noor>": "|16>",
        "route[path] (|gate> . |pond>)": "|gate> . |plains> . |pond>",
        "walk-to |Pip>": "0|gate> . 100|barn> . 150|cafe> . 50|pond>",
    },
    "tune.sw": {"next (|C> . |E>)": "|G>", "next |A>": "|>"},
    "shop.sw": {"sell(|Ann>, 2|tea> + |cake>) . stock |shelf>": "|pound: 9> . 8|tea> + 2|cake>"},
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_suggestion_gives_an_answer(name):
    db = semdb.Database(seed=0)
    db.load(name)
    lines = files("semdb.examples").joinpath(name).read_text("utf-8").splitlines()
    suggestions = [query for line in lines if line.startswith("-- Try") for query in re.findall("`(.*?)`", line)]
    assert suggestions
    assert [query for query in suggestions if not db.run(query)] == []


@pytest.mark.parametrize("name", ANSWERS)
def test_answers(name):
    db = semdb.Database(seed=0)
    db.load(name)
    assert {query: str(db.run(query)) for query in ANSWERS[name]} == ANSWERS[name]
