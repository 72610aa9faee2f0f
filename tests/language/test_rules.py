from concurrent.futures import ThreadPoolExecutor

import pytest

import semdb


@pytest.mark.parametrize("call", ["how-many(|_self>)", "how-many |_self>"])
def test_a_function_rule_can_wrap_the_built_in_of_its_name(call):
    db = semdb.Database()
    db.run(f"how-many (*) #=> extract-value {call}")
    assert str(db.run("how-many(|a> + |b>)")) == "|2>"


@pytest.mark.parametrize("general", ["*", "pet: *"])
def test_a_scan_does_not_memoise_over_the_general_rule(general):
    db = semdb.Database()
    db.run(f"loud |{general}> !=> to-upper |_self>\nsimilar-input[loud] |x>\ntable[x,loud] rel-kets[loud]")
    assert str(db.run("loud |pet: cat>")) == "|PET: CAT>"


def test_any_kind_of_space_separates_tokens():
    assert str(semdb.Database().run("f\u3000|a>\u2009=>\u202f|b\u3000c>\nf\xa0|a>")) == "|b\u3000c>"


def test_threads_parse_their_own_lines():
    def body_as_kept(number):
        db = semdb.Database()
        body = " + ".join([f"g |{number}>"] * 500)
        db.run(f"f |*> #=> {body}")
        return body in db.dump()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(body_as_kept, range(12)))
