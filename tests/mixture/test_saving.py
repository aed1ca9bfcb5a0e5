"""Pickles: they resume exactly, stay readable, and are checked."""

import copy
import io
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from mixture.sets import public

from crp.mixture import DirichletProcessMixture

SAVED = Path(__file__).parents[1] / "saved"
IRIS, SPECIES = public("iris")
TABLE = pd.DataFrame(IRIS, columns=list("abcd")).assign(
    copy=IRIS[:, 0],
    one=1.0,
    kind=pd.Categorical(np.array(["x", "y", "z"])[SPECIES]),
    day=pd.date_range("2020", periods=150, tz="Asia/Tokyo")[np.argsort(IRIS[:, 2])],
    noise=np.random.default_rng(0).normal(size=150),
    name=[f"plant {i}" for i in range(150)],
)
TABLE.loc[::17, ["b", "kind"]] = None


@pytest.fixture(scope="module", params=["full", "diag"])
def mixture(request):
    return DirichletProcessMixture(covariance_type=request.param, random_state=0).fit(TABLE)


def check_same(loaded, mixture):
    for method in ["predict_proba", "score_samples"]:
        assert (getattr(loaded, method)(TABLE) == getattr(mixture, method)(TABLE)).all()
    assert (loaded.coclustering() == mixture.coclustering()).all()
    assert loaded.sample(9)[0].equals(mixture.sample(9)[0])
    assert loaded.impute(TABLE).equals(mixture.impute(TABLE))
    assert str(loaded.describe()) == str(mixture.describe())


def test_a_pickle_resumes_exactly(mixture):
    saved = pickle.dumps(mixture)
    assert saved.count(b"crp.") == 1  # the estimator's class, and none of those inside it
    assert b"scipy" not in saved
    check_same(pickle.loads(saved), mixture)


def test_joblib_may_map_the_arrays_read_only(mixture, tmp_path):
    joblib.dump(mixture, tmp_path / "mixture")
    check_same(joblib.load(tmp_path / "mixture", mmap_mode="r"), mixture)


def test_an_unfitted_pickle():
    assert pickle.loads(pickle.dumps(DirichletProcessMixture(discount=0.2))).discount == 0.2


def test_format_1_still_opens():
    mixture, rows, densities = pickle.loads((SAVED / "mixture-format-1.pickle").read_bytes())
    np.testing.assert_allclose(mixture.score_samples(rows), densities, rtol=1e-9)
    assert (mixture.predict(rows) == mixture.labels_).all()


def test_format_2_still_opens():
    saved = (SAVED / "mixture-format-2.pickle").read_bytes()
    mixture, densities, description = pickle.loads(saved)
    np.testing.assert_allclose(mixture.score_samples(TABLE), densities, rtol=1e-9)
    assert (mixture.predict(TABLE) == mixture.labels_).all()
    assert str(mixture.describe()) == description


@pytest.fixture(scope="module")
def released():
    """Mixtures that version 0.1.0 saved, each with new rows, some far out, and its answers."""
    return pickle.loads((SAVED / "mixtures-format-1.pickle").read_bytes())


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize(
    "case",
    [
        "full, frame",
        "full, redundant",
        "diag, redundant",
        "one column, two tables at most",
        "constant",
    ],
)
def test_format_1_answers_as_it_did(released, case, saved_again):
    mixture, rows, answers, together = released[case]
    mixture = pickle.loads(pickle.dumps(mixture)) if saved_again else mixture
    X = pd.DataFrame(rows, columns=list("abc")) if "frame" in case else rows
    for method, expected in answers.items():
        np.testing.assert_allclose(getattr(mixture, method)(X), expected, rtol=1e-9, atol=1e-12)
    assert (mixture.coclustering([0, 1, -2, -1]) == together).all()
    assert mixture.sample(5)[0].shape == (5, rows.shape[1])
    assert len(mixture.describe().columns) == mixture.n_clusters_


def test_format_1_gains_what_came_later(released):
    mixture, rows, *_ = released["full, frame"]
    table = pd.DataFrame(rows[:10], columns=list("abc"))
    np.testing.assert_allclose(mixture.impute(table.assign(b=np.nan))["b"], table["b"], atol=1.2)
    assert "b" in mixture.describe().columns[mixture.labels_[0]]
    assert mixture.feature_importances_.sum() == pytest.approx(1)
    assert released["unfitted"].get_params() == (
        DirichletProcessMixture(covariance_type="full", discount=0.3).get_params()
    )


def test_a_newer_format_is_refused(mixture):
    with pytest.raises(ValueError, match="upgrade"):
        DirichletProcessMixture().__setstate__(mixture.__getstate__() | {"format": 3})


def check_refused(state, path, spoil):
    part = state = copy.deepcopy(state)
    *parents, name = (int(key) if key.isdigit() else key for key in path.split())
    for parent in parents:
        part = part[parent]
    part[name] = spoil(part[name])
    blank = DirichletProcessMixture()
    with pytest.raises(ValueError, match="inconsistent"):
        blank.__setstate__(state)
    assert not hasattr(blank, "labels_")


@pytest.mark.parametrize(
    ("path", "spoil"),
    [
        ("posterior", lambda _: None),
        ("posterior is", lambda _: "layout"),
        ("posterior groups", lambda groups: groups[::-1]),
        ("posterior groups 0 columns", lambda columns: columns + 9),
        ("posterior groups 0 columns", lambda columns: columns[1:]),
        ("posterior groups 0 width", lambda width: width + 1),
        ("posterior groups 0 width", float),
        ("posterior groups 0 units scale", lambda values: values * 0),
        ("posterior groups 0 units power", lambda values: values * np.nan),
        ("posterior groups 1 variables 0 levels", lambda values: values[1:]),
        ("posterior groups 1 variables 0 levels", lambda values: values[:, [0, 0]]),
        ("posterior draws", lambda _: []),
        ("posterior draws 0 weights", lambda values: values * 2),
        ("posterior draws 0 summaries 0", lambda values: values[:-1]),
        ("posterior draws 0 summaries 0", lambda values: values[:, :-1].copy()),
        ("posterior draws 0 summaries 0", lambda values: values.astype(np.float32)),
        ("posterior draws 0 summaries 0", np.asfortranarray),
        ("posterior draws 0 summaries 0", lambda values: -values),
        ("posterior draws 0 summaries 1", lambda values: values * 0),
        ("posterior voters 0 votes", lambda values: values[1:]),
        ("posterior background summaries", lambda _: []),
        ("posterior relations sources", lambda values: values + 10),
        ("posterior relations coefficients values", lambda values: values * np.inf),
        ("posterior relations coefficients places", lambda places: (places[0] + 9, places[1])),
        ("posterior bounds least", lambda values: values[1:]),
        ("posterior seatings", lambda values: values[:, 1:]),
        ("layout names", lambda names: names[1:]),
        ("layout readings", lambda readings: readings | {10: readings[6]}),
        ("layout readings 6 levels", lambda _: []),
        ("layout readings 6 form", lambda _: "colour"),
        ("attributes labels_", lambda values: values + 1),
        ("attributes means_", lambda values: values[1:]),
        ("attributes covariances_", lambda values: values[..., 1:]),
        ("attributes n_features_in_", lambda _: 2),
    ],
)
def test_inconsistent_state_is_refused(mixture, path, spoil):
    check_refused(mixture.__getstate__(), path, spoil)


class Raw:
    def __setstate__(self, state):
        self.state = state


class RawUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        return Raw if module == "crp.mixture" else super().find_class(module, name)


@pytest.mark.parametrize("case", ["full, redundant", "diag, redundant"])
@pytest.mark.parametrize(
    ("path", "spoil"),
    [
        ("posterior", lambda _: None),
        ("posterior prior columns", lambda columns: columns + 1),
        ("posterior prior full", lambda full: not full),
        ("posterior prior degrees", lambda _: np.nan),
        ("posterior consensus statistics", lambda values: values[:-1]),
        ("posterior consensus sizes", lambda values: -values),
        ("posterior consensus breadths", lambda values: values * 0),
        ("posterior consensus shared", lambda values: -values),
        ("posterior consensus weights", lambda values: values * 2),
        ("posterior draws", lambda _: []),
        ("posterior frame kept", lambda values: values + 5),
        ("posterior frame scale", lambda values: values * 0),
        ("posterior frame loadings", lambda parts: (*parts[:2], parts[2] + 9)),
        ("posterior seatings", lambda values: values[:, 1:]),
        ("attributes means_", lambda values: values * np.nan),
        ("attributes n_features_in_", lambda _: 2),
    ],
)
def test_inconsistent_state_of_format_1_is_refused(case, path, spoil):
    saved = io.BytesIO((SAVED / "mixtures-format-1.pickle").read_bytes())
    check_refused(RawUnpickler(saved).load()[case][0].state, path, spoil)
