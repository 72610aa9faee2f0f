"""Rules for graphs."""

import random

import pytest

HOME = ("works-for |?a> => |?x>", "based-in |?x> => |?c>")


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_path_comes_first(made, seed):
    rules = made.database_of(made.staff(seed)).learn_rules("lives-in")
    assert rules.clauses[0].conditions == HOME
    assert rules.clauses[0].confidence == pytest.approx(0.8, abs=0.07)
    assert rules.measures[0].rules > 0.6 > 0.2 > rules.measures[0].baseline


def test_a_planted_constant_is_found_beside_a_path(made):
    best = made.database_of(made.staff(0, 600)).learn_rules("speaks").clauses[:4]
    assert ("lives-in |?a> => |?x>", "language |?x> => |?c>") in [clause.conditions for clause in best]
    assert ("|radio code>", ("job |?a> => |pilot>",)) in [(clause.gives, clause.conditions) for clause in best]


def test_an_inverse_is_learned_by_links_followed_backwards(made):
    rules = made.database_of(made.staff(0)).learn_rules("inverse-lives-in")
    assert ("based-in |?x> => |?a>", "works-for |?c> => |?x>") in [clause.conditions for clause in rules.clauses[:2]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", ["lives-in", "speaks", "knows"])
def test_shuffled_values_give_no_rules(made, target, seed):
    db = made.database_of(sorted(set(made.shuffled(made.staff(seed), target, seed))))
    rules = db.learn_rules(target)
    assert not rules.clauses
    assert str(rules).startswith(f"Found no rules for {target}")
    assert max(db.run(f"likely-{target} |person 0>").flatten().values()) < 0.3


@pytest.mark.parametrize("target", ["lives-in", "speaks", "inverse-speaks", "inverse-works-for"])
def test_the_engine_gives_the_probabilities_that_are_listed(made, target):
    facts = [fact for fact in made.staff(1) if fact[0] != "lives-in" or not fact[1].endswith("7")]
    db = made.database_of(facts)
    db.run("works-for |person 1> => 3|firm 1> + 0.5|firm 2>")
    listed = db.learn_rules(target).missing(20).records()
    assert len(listed) >= 10
    for row in listed:
        answer = db.run(f"likely-{target} |{row['subject']}>").flatten()
        assert answer[row[target]] == pytest.approx(row["probability"], rel=0.01)
        assert list(answer.values()) == sorted(answer.values(), reverse=True)


def test_removed_facts_are_missing_and_wrong_ones_doubtful(made):
    facts = [("part-of", f"p{n}", f"g{n % 40}") for n in range(200)]
    facts += [("site", f"g{n}", f"s{n}") for n in range(40)]
    facts += [("at", f"p{n}", "s0" if n in (11, 12) else f"s{n % 40}") for n in range(200) if n not in (5, 6)]
    rules = made.database_of(facts).learn_rules("at")
    assert {(row["subject"], row["at"]) for row in rules.missing(2).records()} == {("p5", "s5"), ("p6", "s6")}
    doubts = {(row["subject"], row["expected"]) for row in rules.doubtful(2).records()}
    assert doubts == {("p11", "s11"), ("p12", "s12")}


def test_the_written_clauses_are_the_model(made):
    facts = [fact for fact in made.staff(0) if fact[:2] != ("lives-in", "person 0")]
    text = made.database_of(facts).learn_rules("lives-in", top=1).text()
    db = made.database_of(facts)
    db.run(text)
    town, probability = db.run("likely-lives-in |person 0>").first()
    assert town == db.run("based-in works-for |person 0>").first()[0]
    assert probability == pytest.approx(0.8, abs=0.07)
    db.run("unlearn-clause[evidence-lives-in]")
    assert not db.run("likely-lives-in |person 0>").flatten()


def test_the_rules_depend_on_the_seed_and_not_on_the_order_of_the_facts(made):
    facts = made.staff(0)
    db = made.database_of(facts)
    text = db.learn_rules("speaks").text()
    assert made.database_of(random.Random(0).sample(facts, len(facts))).learn_rules("speaks").text() == text
    assert db.learn_rules("speaks", seed=1).text() != text
    assert db.learn_rules("speaks").text() == text
    assert len(db.engine.context.clauses()) == text.count(" where ")


def test_what_gives_the_target_away_is_left_out(made):
    facts = made.staff(0)
    facts += [("home-of", town, person) for op, person, town in facts if op == "lives-in"]
    db = made.database_of(facts)
    db.run("neighbour |?a> #=> |?b> where lives-in |?a> => |?t>, lives-in |?b> => |?t>")
    rules = db.learn_rules("lives-in", without="based-in")
    assert rules.left_out == {"home-of": "it only renames lives-in", "neighbour": "it is derived from lives-in"}
    assert not any(op in rules.text() for op in ("home-of", "neighbour", "based-in"))


@pytest.mark.parametrize("count", range(1, 6))
def test_a_handful_of_facts_is_no_error(made, count):
    db = made.database_of([("next", f"n{n}", f"n{n + 1}") for n in range(count)])
    assert not db.learn_rules("next").clauses
    assert not db.learn_rules("inverse-next").clauses
