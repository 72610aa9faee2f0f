import pytest

from semdb import Database, SemdbError, SequenceModel


@pytest.fixture
def model():
    model = SequenceModel()
    model.learn_many(["boys eat many cakes", "girls eat many pies"])
    return model


@pytest.mark.parametrize(
    ("statement", "prefix", "options"),
    [
        ("forecast (|cats> . |eat>)", "cats eat", {}),
        ("forecast[2] |>", "", {"top": 2}),
        ("forecast[1,3] |girls>", "girls", {"top": 1, "step": 3}),
    ],
)
def test_equals_predict(model, statement, prefix, options):
    assert dict(model.database.run(statement).flatten()) == pytest.approx(dict(model.predict(prefix, **options)))


def test_mixes_the_kets_of_an_element(model):
    mixed = model.database.run("forecast (3|boys> + |girls> . |eat> . |many>)").flatten()
    boys, girls = (model.predict([who, "eat", "many"])["cakes"] for who in ("boys", "girls"))
    assert mixed["cakes"] == pytest.approx(0.75 * boys + 0.25 * girls)


def test_fills_a_table_of_a_loaded_model(model, tmp_path, capsys):
    model.save(tmp_path / "model.sw")
    database = Database()
    database.load(tmp_path / "model.sw")
    database.run("next |*> #=> clean forecast[1] |_self>\ntable[word,next] (|boys> + |eat>)")
    assert "| boys | eat  |\n| eat  | many |" in capsys.readouterr().out


def test_needs_a_model():
    with pytest.raises(SemdbError, match="needs learned sequences"):
        Database().run("forecast |a>")
