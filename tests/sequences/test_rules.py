"""Every answer's rule is one `Rule`, whose data says what its words do."""

import doctest

from semdb import SequenceModel, rules
from semdb.rules import EndsWith, Next, Rule, Wording
from semdb.sequences.outlook.features import FeatureKind, FeatureTest
from semdb.sequences.stored.derived import invariants_of


def orders():
    model = SequenceModel()
    model.learn_many(["order approve ship"] * 60 + ["order reject"] * 20)
    return model


def test_the_example_in_the_docstring():
    assert doctest.testmod(rules) == (0, 2)


def test_a_part_of_a_prediction():
    part = orders().explain("order").guesses[0].parts[0]
    assert part.source == Rule((EndsWith.of(["order"], at_start=True),), Next({"approve": 60}), 80, 20)
    assert part.rule == "after (start) order: approve, 60 of 80"


def test_a_stated_rule_is_worded_for_where_it_stands():
    model = orders()
    model.database.run("pattern |mine> => |order> . |*>\nthen |mine> => 3|ship> + |sequence: end>")
    [rule] = model.predictor.stated
    assert rule.text(Wording(in_list=True)) == "after order *: 75% ship, 25% (the end) (your rule)"
    assert rule.text(Wording(quote=repr)) == "after ... 'order' _ (your rule 'mine'): 'ship', 3 of 4; (end), 1 of 4"


def test_an_invariant():
    by_text = {rule.text(Wording()): rule for rule in invariants_of(orders().database.engine.context, None)}
    rule = by_text["ship always comes after approve"]
    assert (rule.consequent.events, rule.support, rule.confidence) == (["ship", "approve"], 60, 1)


def test_the_basis_of_an_outlook():
    basis = orders().outlook("order").because["rest"]
    assert basis.source == Rule((FeatureTest(FeatureKind.EVENT, 0, "order", True),), None, 80)
    assert basis.rule == "after order"
