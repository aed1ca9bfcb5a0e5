"""The scikit-learn estimator: its parameters, its input and its fitted attributes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from joblib import Parallel
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from crp import _checks, _core
from crp.mixture import _background, _fitting, _saving
from crp.mixture._background import Stop
from crp.mixture._model import Floats, Indices
from crp.mixture._posterior import Posterior
from crp.mixture._sampling import AGREEMENT, Settings

_Answer = TypeVar("_Answer")

_MOST_ROWS = 10**9
_MOST_COLUMNS = {"full": 1000, "diag": 10**6}
_MOST_CHAINS = 1000
_MOST_ITERATIONS = 10**8
_MOST_COCLUSTERED = 50_000
_LARGEST_VALUE = 1e150  # A covariance holds its square.


class DirichletProcessMixture(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A mixture of Gaussians that finds its own number of clusters.

    The rows are seated by a Chinese restaurant process, and each table's rows share a Gaussian.
    Markov chains sample the seating by collapsed Gibbs and split-merge moves. The columns need no
    scaling, and the prior's scale is learned from the data.

    Parameters
    ----------
    covariance_type : {"full", "diag"}
        Whether a cluster's columns may be correlated. Use "diag" for hundreds of columns.
    concentration : float, optional
        Fixes the concentration. By default it is learned, under an exponential prior with mean 1.
    discount : float
        The Pitman-Yor discount. A negative one needs a `concentration`, and allows at most
        ``concentration / -discount`` clusters.
    n_chains : int, optional
        By default 4, or 2 for more than 50,000 rows.
    n_iter : int, optional
        Iterations of each chain after its warm-up. By default the number suits the data's size,
        and grows while the chains disagree.
    n_jobs : int, optional
        Chains to run at once: on threads, unless ``joblib.parallel_config`` names another
        backend. The result does not depend on it.
    verbose : bool
        Show a progress bar.
    random_state : int, RandomState or Generator, optional
        Seeds `fit` and `sample`.

    Attributes
    ----------
    n_clusters_ : int
        The clusters that last from draw to draw.
    labels_ : ndarray of shape (n_samples,)
        Each row's likeliest cluster. They count from 0, the largest first.
    weights_ : ndarray of shape (n_clusters_,)
    means_ : ndarray of shape (n_clusters_, n_features)
    covariances_ : ndarray of shape (n_clusters_, n_features, n_features)
        For "diag", of shape (n_clusters_, n_features).
    n_clusters_posterior_ : ndarray
        The probability of each number of tables, indexed by that number.
    concentration_ : float
        Its posterior median, or its fixed value.
    r_hat_ : float
        The split R-hat of the chains' seatings: near 1 when they agree.
    converged_ : bool
        Whether `r_hat_` is at most 1.1. If not, `fit` gives a ``ConvergenceWarning``.
    n_iter_ : int
        Iterations of each chain after its warm-up.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> mixture = DirichletProcessMixture(random_state=0).fit(load_iris().data)
    >>> mixture.n_clusters_
    3
    """

    __module__ = "crp.mixture"

    def __init__(
        self,
        *,
        covariance_type: str = "full",
        concentration: float | None = None,
        discount: float = 0.0,
        n_chains: int | None = None,
        n_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: _core.Seed = None,
    ) -> None:
        self.covariance_type = covariance_type
        self.concentration = concentration
        self.discount = discount
        self.n_chains = n_chains
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _checked_type(self) -> str:
        given = self.covariance_type
        kind = given.lower().replace("diagonal", "diag") if isinstance(given, str) else None
        if kind not in _MOST_COLUMNS:
            raise ValueError(
                f"covariance_type must be 'full' or 'diag', not {_checks.shown(given)}"
            )
        return kind

    def _settings(self) -> Settings:
        def count(name: str, least: int, most: int) -> int | None:
            value = getattr(self, name)
            return None if value is None else _checks.whole(name, value, least, most)

        learn = self.concentration is None
        if learn and _checks.real("discount", self.discount) < 0:
            raise ValueError(
                f"a negative discount ({self.discount}) needs a fixed concentration: "
                "the most clusters to allow, times -discount"
            )
        process = _core.process(1 if learn else self.concentration, self.discount)
        return Settings(
            process.concentration,
            process.discount,
            learn,
            count("n_chains", 1, _MOST_CHAINS),
            count("n_iter", 1, _MOST_ITERATIONS),
            bool(self.verbose),
        )

    def _parallel(self) -> Parallel:
        """Made in the caller's thread, the only one that sees its ``joblib.parallel_config``."""
        jobs = self.n_jobs
        if jobs is not None:
            jobs = _checks.whole("n_jobs", jobs, -(10**6), 10**6)
        # C releases the interpreter lock, so threads run side by side on one copy of the rows.
        return Parallel(jobs, prefer="threads")

    def _generator(self) -> np.random.Generator:
        try:
            return _core.generator(self.random_state)
        except (TypeError, ValueError) as error:
            raise type(error)(str(error).replace("rng", "random_state", 1)) from None

    def _ask(self, question: Callable[[Posterior, Floats, Stop], _Answer], X: ArrayLike) -> _Answer:
        check_is_fitted(self)
        rows, posterior = _validated(self, X, reset=False), self._posterior
        values = sum(rows.shape) * posterior.consensus.statistics.size
        return _background.run(partial(question, posterior, rows), values)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Sample the posterior for the rows of `X`, and sum it up. `y` is ignored."""
        kind, settings, rng = self._checked_type(), self._settings(), self._generator()
        _check_size(getattr(X, "shape", ()), kind)
        # The names of the columns are noted on a stand-in, so that a failed fit changes nothing.
        noted = DirichletProcessMixture()
        rows = _validated(noted, X, reset=True)
        _check_size(rows.shape, kind)
        largest = _core.aside(rows.size, lambda: max(rows.max(), -rows.min()))
        if not largest <= _LARGEST_VALUE:
            raise ValueError(f"X must hold values of at most {_LARGEST_VALUE}, not {largest}")

        work = partial(_fitting.fit, rows, kind == "full", settings, self._parallel(), rng)
        fit = _background.run(work)
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(item for item in vars(noted).items() if item[0].endswith("_"))
        self._posterior = fit.posterior
        self.labels_ = fit.labels
        self.n_clusters_ = len(fit.means)
        self.weights_ = fit.posterior.consensus.weights.copy()
        self.means_ = fit.means
        self.covariances_ = fit.covariances
        self.n_clusters_posterior_ = fit.n_clusters_posterior
        self.concentration_ = fit.concentration
        self.n_iter_ = fit.n_iter
        self.r_hat_ = fit.r_hat
        self.converged_ = fit.r_hat <= AGREEMENT
        if not self.converged_:
            warnings.warn(
                f"the chains still disagree after {fit.n_iter} iterations (R-hat {fit.r_hat:.2f}, "
                f"above {AGREEMENT}), so another seed may find other clusters: raise n_iter, or "
                "try fewer or less skewed columns",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: ArrayLike) -> Indices:
        """Each row's likeliest cluster."""
        return self._ask(Posterior.labels, X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's probability of being in each cluster, given that it is in one of them."""
        return self._ask(Posterior.probabilities, X)

    def score_samples(self, X: ArrayLike) -> Floats:
        """Each row's log posterior predictive density, in the data's own units.

        It is an average over draws, and allows for a cluster not yet seen.
        """
        return self._ask(Posterior.log_density, X)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of `score_samples`. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Indices]:
        """New rows from the Gaussians that the attributes describe, and their labels."""
        check_is_fitted(self)
        d = self.n_features_in_
        n = _checks.whole("n_samples", n_samples, most=_checks.MOST_VALUES // d)
        rng, rows, labels = self._generator(), np.empty((n, d)), np.empty(n, np.intp)
        roots = [_root(covariance) for covariance in self.covariances_]
        for block in _core.chunks(n, 2**18 // d + 1):
            labels[block] = rng.choice(self.n_clusters_, block.stop - block.start, p=self.weights_)
            for k, root in enumerate(roots):
                members = np.flatnonzero(labels[block] == k)
                normal = rng.standard_normal((len(members), d))
                spread = normal @ root.T if root.ndim == 2 else normal * root
                rows[block][members] = self.means_[k] + spread
        return rows, labels

    def coclustering(self, rows: ArrayLike | None = None) -> Floats:
        """The probability that each pair of fitted rows shares a cluster.

        Parameters
        ----------
        rows : array-like, optional
            Positions in the fitted data, or a boolean mask of it. By default, every row.
        """
        check_is_fitted(self)
        n = self._posterior.seatings.shape[1]
        positions: Any = np.arange(n) if rows is None else rows
        if np.ndim(positions) == 1 and np.asarray(positions).dtype == bool:
            if len(positions) != n:
                raise ValueError(f"rows, as a mask, must have {n:,} values, not {len(positions):,}")
            positions = np.flatnonzero(positions)
        positions = _checks.wholes("rows", positions, -n, n - 1, ndim=1)
        if len(positions) > _MOST_COCLUSTERED:
            raise ValueError(
                f"rows must name at most {_MOST_COCLUSTERED:,} rows, not {len(positions):,}"
            )
        return self._posterior.coclustering(positions)

    def __getstate__(self) -> dict[str, Any]:
        return _saving.pack(self.__dict__)

    def __setstate__(self, state: object) -> None:
        self.__dict__.update(_saving.unpack(state))


def _validated(mixture: DirichletProcessMixture, X: ArrayLike, reset: bool) -> Floats:
    check = partial(validate_data, mixture, X, dtype=np.float64, reset=reset)
    return np.asarray(_core.aside(math.prod(getattr(X, "shape", ())), check))


def _check_size(shape: tuple[int, ...], kind: str) -> None:
    if len(shape) != 2:
        return
    if shape[0] > _MOST_ROWS:
        raise ValueError(f"X must have at most {_MOST_ROWS:,} rows, not {shape[0]:,}")
    if shape[1] > _MOST_COLUMNS[kind]:
        advice = "use covariance_type='diag', or reduce" if kind == "full" else "reduce"
        raise ValueError(
            f"X must have at most {_MOST_COLUMNS[kind]:,} columns for covariance_type={kind!r}, "
            f"not {shape[1]:,}: {advice} them first"
        )


def _root(covariance: Floats) -> Floats:
    """A square root of a covariance or its diagonal, which may be all but singular."""
    if covariance.ndim == 1:
        return np.sqrt(covariance)
    spreads = np.sqrt(covariance.diagonal()) + np.finfo(float).tiny
    correlations = covariance / spreads / spreads[:, None]
    return spreads[:, None] * np.linalg.cholesky(correlations + 1e-12 * np.eye(len(spreads)))
