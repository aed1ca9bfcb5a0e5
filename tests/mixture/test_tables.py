"""Tables as people hold them: the same cells give the same answers, whatever holds them."""

import datetime
import decimal
import io

import numpy as np
import pandas as pd
import pytest
from mixture.chains import brief
from mixture.sets import public

from crp.mixture import DirichletProcessMixture

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

IRIS, SPECIES = public("iris")
ORDER = np.random.default_rng(0).permutation(150)[:90]
IRIS, SPECIES, GAPS = IRIS[ORDER], SPECIES[ORDER], np.arange(90) % 13 == 1
CELLS = {
    "real": pd.Series(IRIS[:, 0]),
    "whole": pd.Series(np.rint(IRIS[:, 2] * 10)),
    "flag": pd.Series(SPECIES == 1).astype(float),
    "text": pd.Series(np.array(["low", "mid", "high"])[SPECIES]),
    "time": pd.Series(pd.to_datetime(np.rint(IRIS[:, 3] * 100), unit="D", origin="2020-01-01")),
}
TABLE = pd.DataFrame({name: cells.mask(GAPS) for name, cells in CELLS.items()} | {"x": IRIS[:, 1]})


@brief()
def fit(X, **parameters):
    return DirichletProcessMixture(random_state=0, n_chains=1, n_iter=8, **parameters).fit(X)


@pytest.fixture(scope="module")
def reference():
    return fit(TABLE)


def check_alike(X, reference, clean=TABLE):
    """It is fitted and scored as the clean table is, and what comes out can go in again."""
    mixture = fit(X)
    scores = reference.score_samples(clean)
    assert mixture.feature_types_.tolist() == reference.feature_types_.tolist()
    assert (mixture.labels_ == reference.labels_).all()
    np.testing.assert_allclose(mixture.score_samples(X), scores)
    if hasattr(mixture, "feature_names_in_"):
        np.testing.assert_allclose(reference.score_samples(X), scores)
    for method in [lambda m, X: m.impute(X), lambda m, _: m.sample(9)[0]]:
        expected = reference.score_samples(method(reference, clean))
        np.testing.assert_allclose(mixture.score_samples(method(mixture, X)), expected)


def objects(column, convert):
    return pd.Series([None if pd.isna(cell) else convert(cell) for cell in column], dtype=object)


def text(column, mark, spell=str):
    return pd.Series([mark if pd.isna(cell) else spell(cell) for cell in column])


def test_the_types_of_the_columns(reference):
    types = ["numeric", "numeric", "categorical", "categorical", "datetime", "numeric"]
    assert reference.feature_types_.tolist() == types
    assert reference.means_.shape == (reference.n_clusters_, 4)
    times = reference.sample(20)[0]["time"]
    assert (times == times.dt.normalize()).all()


FORMS = {
    "Float64": ("real", lambda c: c.astype("Float64")),
    "sparse": ("real", lambda c: c.astype("Sparse[float]")),
    "decimals": ("real", lambda c: objects(c, lambda v: decimal.Decimal(str(v)))),
    "numbers as text": ("real", lambda c: text(c, None)),
    "padded, with ?": ("real", lambda c: text(c, " ? ", "{:8.3E}".format)),
    "numbers and marks": ("real", lambda c: text(c, "N/A", float)),
    "Int64": ("whole", lambda c: c.astype("Int64")),
    "UInt8": ("whole", lambda c: c.astype("UInt8")),
    "ints": ("whole", lambda c: objects(c, int)),
    "digits and dashes": ("whole", lambda c: text(c, "-", "{:.0f}".format)),
    "boolean": ("flag", lambda c: c.astype("boolean")),
    "bools": ("flag", lambda c: objects(c, bool)),
    "string": ("text", lambda c: c.astype("string")),
    "object": ("text", lambda c: c.astype(object)),
    "blanks": ("text", lambda c: text(c, "")),
    "categorical": ("text", lambda c: c.astype(pd.CategoricalDtype(["no", *c.dropna().unique()]))),
    "nanoseconds": ("time", lambda c: c.astype("datetime64[ns]")),
    "zone": ("time", lambda c: c.dt.tz_localize("UTC").dt.tz_convert("America/Lima")),
    "dates": ("time", lambda c: objects(c, pd.Timestamp.date)),
    "aware": ("time", lambda c: objects(c, lambda t: t.tz_localize("UTC").tz_convert("CET"))),
    "ISO text": ("time", lambda c: text(c, None, lambda t: t.date().isoformat())),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_pandas_column(reference, form):
    name, convert = FORMS[form]
    check_alike(TABLE.assign(**{name: convert(TABLE[name])}), reference)


def with_library(name, make):
    return lambda: make(pytest.importorskip(name))


HOLDERS = {
    "numbered columns": lambda: TABLE.set_axis([5, 3, 1, 0, 2, 4], axis=1),
    "two levels of names": lambda: TABLE.set_axis(
        pd.MultiIndex.from_product([list("ab"), list("xyz")]), axis=1
    ),
    "a repeated index": lambda: TABLE.set_axis(["row"] * 90),
    "objects": lambda: TABLE.to_numpy(object),
    "lists": lambda: TABLE.to_numpy(object).tolist(),
    "a CSV file": lambda: pd.read_csv(io.StringIO(TABLE.to_csv(index=False))),
    "a text array": lambda: TABLE.astype(str).fillna("").to_numpy(str),
    "masked objects": lambda: np.ma.array(TABLE.astype(object).fillna(-9999), mask=TABLE.isna()),
    "Arrow in pandas": with_library(
        "pyarrow", lambda _: TABLE.convert_dtypes(dtype_backend="pyarrow")
    ),
    "Arrow": with_library("pyarrow", lambda pa: pa.Table.from_pandas(TABLE)),
    "a record batch": with_library("pyarrow", lambda pa: pa.RecordBatch.from_pandas(TABLE)),
    "polars": with_library("polars", lambda pl: pl.from_pandas(TABLE)),
    "lazy polars": with_library("polars", lambda pl: pl.from_pandas(TABLE).lazy()),
    "Dask": with_library("dask.dataframe", lambda dd: dd.from_pandas(TABLE, npartitions=3)),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_each_holder_of_a_table(reference, holder):
    check_alike(HOLDERS[holder](), reference)


@pytest.mark.parametrize("dtype", ["float64", "float32", ">f8", "int16"])
def test_masked_numbers_are_gaps(dtype):
    clean = np.rint(IRIS * 10)
    clean[GAPS, 1] = np.nan
    masked = np.ma.masked_equal(np.nan_to_num(clean, nan=-9999).astype(dtype), -9999)
    assert (fit(masked).score_samples(masked) == fit(clean).score_samples(clean)).all()


def test_a_categorical_keeps_its_order_and_its_unused_levels():
    dtype = pd.CategoricalDtype(["none", "low", "mid", "high"], ordered=True)
    drawn = fit(TABLE.astype({"text": dtype})).sample(50)[0]["text"]
    assert drawn.dtype == dtype
    assert set(drawn) == {"low", "mid", "high"}


def test_durations_are_times_too():
    spans = TABLE["time"] - TABLE["time"].min()
    clean = TABLE.assign(time=spans)
    held = TABLE.assign(time=objects(spans, pd.Timedelta.to_pytimedelta))
    check_alike(held, fit(clean), clean)


@pytest.mark.parametrize(
    "cells",
    [
        [[k] for k in SPECIES],
        [{"kind": k} for k in SPECIES],
        [np.ones(2) * k for k in SPECIES],
        [f"plant {i}" for i in range(90)],
        pd.Categorical([f"plant {i}" for i in range(90)]),
        [None] * 90,
        [""] * 90,
        [np.nan] * 90,
        [pd.NaT] * 90,
    ],
    ids=["lists", "dicts", "arrays", "names", "categorical", "None", "blank", "NaN", "NaT"],
)
def test_a_column_that_cannot_be_used_is_ignored(cells):
    table = TABLE.assign(extra=cells)
    mixture = fit(table)
    assert mixture.feature_types_[-1] == "ignored"
    assert mixture.feature_importances_[-1] == 0
    assert mixture.sample(3)[0]["extra"].isna().all()
    assert mixture.impute(table)["extra"].equals(table["extra"])
    assert (mixture.score_samples(table.assign(extra="new")) == mixture.score_samples(table)).all()


@pytest.mark.parametrize(
    "codes", [["02134", "10001", "?"], ["60601", "10001", ""], ["7", "12", "130"]]
)
def test_digits_held_as_text_are_a_category(codes):
    codes = [*codes, *(str(90210 + i) for i in range(12))]
    mixture = fit(TABLE.assign(code=codes * 6))
    assert mixture.feature_types_[-1] == "categorical"
    assert set(mixture.sample(50)[0]["code"]) <= set(codes)


@pytest.mark.parametrize(
    ("name", "spell", "example"),
    [
        ("real", lambda v: str(v).replace(".", ","), r"'\d,\d'"),
        ("real", "${:.2f}".format, r"'\$"),
        ("real", lambda v: "<5" if v < 5 else str(v), "'<5'"),
        ("real", "{} cm".format, "'... cm'"),
        ("time", "{:%b %d, %Y}".format, "'... .., 2020'"),
        ("time", "{:%d/%m/%Y}".format, "'../../2020'"),
    ],
)
def test_an_ambiguous_spelling_gets_a_warning_that_names_it(name, spell, example):
    table = TABLE.assign(**{name: text(TABLE[name], None, spell)})
    with pytest.warns(UserWarning, match=f"column '{name}' .* such as {example}") as caught:
        fit(table)
    assert caught[0].filename == __file__
    assert fit(table, categorical_features=[name]).feature_types_[list(TABLE).index(name)] == (
        "categorical"
    )


@pytest.mark.parametrize(
    "given", [["whole"], [1], [-5.0], 1, np.arange(6) == 1, pd.Index(["whole"]), {"whole"}]
)
def test_categorical_features_names_columns(given):
    mixture = fit(TABLE, categorical_features=given)
    assert mixture.feature_types_[:4].tolist() == ["numeric", "categorical"] * 2
    assert set(mixture.sample(50)[0]["whole"]) <= set(TABLE["whole"])


@pytest.mark.parametrize("given", [None, "from_dtype", "From_Dtype", []])
def test_categorical_features_can_leave_all_numbers_as_they_are(given):
    types = fit(TABLE, categorical_features=given).feature_types_
    assert types[:4].tolist() == ["numeric", "numeric", "numeric", "categorical"]


def test_a_level_that_was_not_seen_counts_as_a_gap(reference):
    unseen, lacking = TABLE.assign(text="huge"), TABLE.assign(text=None)
    assert (reference.predict_proba(unseen) == reference.predict_proba(lacking)).all()
    assert (reference.impute(unseen)["text"] == "huge").all()


def test_one_row_is_read_as_it_is_among_the_rest(reference):
    scores = [reference.score_samples(TABLE.iloc[[i]])[0] for i in range(3)]
    np.testing.assert_allclose(scores, reference.score_samples(TABLE)[:3])
    typed = pd.DataFrame([dict.fromkeys(TABLE) | {"x": TABLE["x"][1]}])
    assert reference.score_samples(typed) == pytest.approx(scores[1])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"real": "tall"}, "'real' held numbers in fit, but now has 'tall'"),
        ({"real": TABLE["time"]}, "'real' held numbers in fit, but now has times"),
        ({"real": [[1]] * 90}, "'real' held numbers in fit, but now has an unhashable"),
        ({"time": 3}, "'time' held times in fit, but now has numbers"),
        ({"time": datetime.timedelta(1)}, "'time' held times in fit, but now has durations"),
        ({"time": "2020-02-31"}, "'time' held times in fit, but now has '2020-02-31'"),
        ({"text": 3}, "'text' held labels such as .* in fit, but now has 3"),
        ({"whole": np.inf}, "infinity in column 'whole'"),
        ({"other": 1}, "feature names"),
    ],
)
def test_a_column_that_has_changed_is_refused_by_name(reference, change, cause):
    with pytest.raises(ValueError, match=cause):
        reference.predict(TABLE.assign(**change))
