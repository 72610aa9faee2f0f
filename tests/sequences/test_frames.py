import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from semdb import SemdbError, SequenceModel

from .logs import claims, cut, desk, learned, log

OPEN = log(cut(claims([300, 301]), 2), desk=desk)


@pytest.fixture(scope="module")
def model():
    return learned(log(claims(range(80)), desk=desk))


@pytest.mark.parametrize(
    ("convert", "kind"),
    [
        (lambda frame: frame, pd.DataFrame),
        (lambda frame: frame.set_index("case"), pd.DataFrame),
        (lambda frame: frame.set_axis([9, 7, 5, 3]), pd.DataFrame),
        (pl.from_pandas, pl.DataFrame),
        (lambda frame: pl.from_pandas(frame).lazy(), pl.DataFrame),
        (pa.Table.from_pandas, pa.Table),
    ],
)
def test_a_frame_gives_a_frame_of_its_kind_with_its_ids(model, convert, kind):
    predicted, scored = model.predict(convert(OPEN), step=2), model.score(convert(OPEN), finished=False)
    assert type(predicted) is type(scored) is kind
    predicted, scored = (x if kind is pd.DataFrame else x.to_pandas() for x in (predicted, scored))
    assert list(predicted["case"]) == list(scored["case"]) == [300, 301]
    assert [list(rest) for rest in predicted["rest"]] == [["pay", "close"], ["check again", "refuse"]]
    assert list(scored["unusual"]) == [True, False]  # 300 has been silent for a week when 301 begins
    assert "still waiting after 7 days" in scored["reason"].iloc[0]


@pytest.mark.parametrize("dtype", [pl.Int32, pl.Float64, pl.String])
def test_the_answer_joins_to_the_question(model, dtype):
    asked = pl.from_pandas(OPEN).with_columns(pl.col("case").cast(dtype))
    answer = model.predict(asked)
    assert answer["case"].dtype == dtype
    assert asked.join(answer, on="case").height == 4


def test_columns_can_be_named(model):
    names, columns = {"case": "a", "activity": "b", "timestamp": "c"}, {"case": "a", "event": "b", "time": "c"}
    past = log(claims(range(80)), desk=desk).rename(columns=names)
    other = learned(past, **columns)
    assert other.predict(OPEN.rename(columns=names), **columns).equals(model.predict(OPEN))
    assert other.evaluate(past, **columns).model.top_1 == 1
    other.forget(past, **columns)
    assert other.vocabulary == []


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (OPEN, {"cases": "x"}, "'cases' is no option"),
        (OPEN, {"case": "nope"}, "nope"),
        (OPEN, {"top": 0}, "top must be"),
        (OPEN, {"step": 0}, "step must be"),
        (OPEN[:0], {}, "the data frame"),
        (["read"], {"deadline": "1d"}, "use outlook"),
    ],
)
def test_bad_questions(model, frame, options, cause):
    with pytest.raises(SemdbError, match=cause):
        model.predict(frame, **options)


def test_a_model_says_what_it_holds(model):
    assert repr(model) == "<SequenceModel: 80 sequences, 320 tokens of 6 kinds; with times, desk>"
    assert repr(SequenceModel()) == "<SequenceModel: 0 sequences, 0 tokens of 0 kinds>"


def test_the_notebook_display_keeps_text_as_text():
    model = learned(log({n: [("<b>a", n), ("c", n + 1)] for n in range(30)}, **{"<i>": desk}), finished=True)
    page = model._repr_html_()
    assert "&lt;b&gt;a" in page
    assert "<b>" not in page
    assert "<i>" not in page
