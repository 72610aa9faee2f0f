import json
import math

import pytest
from click.testing import CliRunner

from semdb import SemdbError, SequenceModel
from semdb.cli import main
from semdb.cli.evaluate import command

from .logs import HOUR, claims, cut, desk, learned, log


@pytest.fixture
def model():
    model = SequenceModel()
    model.learn_many(["a x b"] * 6 + ["c x d"] * 4)
    return model


def test_beats_the_baseline_where_context_matters(model):
    result = model.evaluate(["a x b", "c x d"])
    assert (result.model.top_1, result.baseline.top_1, result.baseline.top_3) == (1, 0.75, 1)
    assert 1 < result.model.perplexity < result.baseline.perplexity


def test_figures_are_those_of_predict(model):
    result = model.evaluate(["a x d", "x new b"])
    shares = [model.predict(prefix)[token] for prefix, token in [("a", "x"), ("a x", "d"), ("x new", "b")]]
    assert (result.tokens, result.unknown) == (4, 1)
    assert result.model.perplexity == pytest.approx(math.prod(shares) ** (-1 / 3))


@pytest.mark.parametrize(("lines", "cause"), [(["a", "x"], "no sequence has a second"), (["p q"], "none of the 1")])
def test_nothing_to_measure(model, lines, cause):
    with pytest.raises(SemdbError, match=cause):
        model.evaluate(lines)


def test_an_event_log_has_figures_for_the_outlook_and_uses_attributes():
    model, new = learned(log(claims(range(160)), desk=desk)), log(claims(range(200, 210)), desk=desk)
    result = model.evaluate(new)
    ours, baseline = result.outlooks
    assert (result.model.top_1, result.baseline.top_1) == pytest.approx((1, 5 / 6))
    assert (ours.rest, ours.outcome, ours.remaining_error, ours.covered) == (1, 1, 0, 1)
    assert baseline.outcome == pytest.approx(2 / 3)
    assert baseline.remaining_error == pytest.approx(2 / 3 * 23.5 * HOUR)


def test_the_end_of_an_open_case_is_not_held_against_the_model():
    model = learned(log(claims(range(160)), desk=desk))
    new = log(claims(range(-20, -10)) | cut(claims([-10]), 2), desk=desk)
    assert model.evaluate(new).outlooks[0].outcome == 1


def test_the_command_splits_a_log_by_time_and_learns_nothing_later(tmp_path):
    cases = claims(range(30))
    cases[0].append(("appeal", 168 * 25))  # an early case, which goes on after the split
    cases[29].append(("appeal", 168 * 29 + 60))
    log(dict(reversed(cases.items()))).to_csv(tmp_path / "log.csv", index=False)
    result = CliRunner().invoke(main, ["evaluate", str(tmp_path / "log.csv")])
    assert "Learned what happened before 2025-05-26 00:00:00." in result.stderr
    assert "Predicted 31 tokens in 10 sequences.\nNever learned: 1." in result.stdout
    assert "in the 80% interval" in result.stdout


def test_the_command_writes_a_row_for_each_method():
    output = CliRunner().invoke(command, ["example-orders.csv", "--format", "jsonl"]).stdout
    model, baseline = map(json.loads, output.splitlines())
    assert (model["method"], baseline["method"]) == ("model", "first-order baseline")
    assert model["top_1"] > baseline["top_1"]
    assert 0 < model["covered"] <= 1
