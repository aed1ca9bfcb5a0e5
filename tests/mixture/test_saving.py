"""Pickles: they resume exactly, stay readable, and are checked."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from mixture.sets import public

from crp.mixture import DirichletProcessMixture

IRIS = public("iris")[0]
ROWS = np.c_[IRIS, IRIS[:, 0], np.ones(150)]


@pytest.fixture(scope="module", params=["full", "diag"])
def mixture(request):
    return DirichletProcessMixture(covariance_type=request.param, random_state=0).fit(ROWS)


def test_a_pickle_resumes_exactly(mixture):
    saved = pickle.dumps(mixture)
    assert b"crp.mixture._" not in saved
    loaded = pickle.loads(saved)
    for method in ["predict_proba", "score_samples"]:
        assert (getattr(loaded, method)(ROWS) == getattr(mixture, method)(ROWS)).all()
    assert (loaded.coclustering() == mixture.coclustering()).all()
    assert (loaded.sample(9)[0] == mixture.sample(9)[0]).all()


def test_an_unfitted_pickle():
    assert pickle.loads(pickle.dumps(DirichletProcessMixture(discount=0.2))).discount == 0.2


def test_format_1_still_opens():
    saved = (Path(__file__).parents[1] / "saved/mixture-format-1.pickle").read_bytes()
    mixture, rows, densities = pickle.loads(saved)
    np.testing.assert_allclose(mixture.score_samples(rows), densities, rtol=1e-9)
    assert (mixture.predict(rows) == mixture.labels_).all()


def test_a_newer_format_is_refused(mixture):
    with pytest.raises(ValueError, match="upgrade"):
        DirichletProcessMixture().__setstate__(mixture.__getstate__() | {"format": 2})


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
def test_inconsistent_state_is_refused(mixture, path, spoil):
    part = state = copy.deepcopy(mixture.__getstate__())
    *parents, name = path.split()
    for parent in parents:
        part = part[parent]
    part[name] = spoil(part[name])
    with pytest.raises(ValueError, match="inconsistent"):
        DirichletProcessMixture().__setstate__(state)
