"""The scikit-learn estimator: its parameters, its input and its fitted attributes."""

from __future__ import annotations

import warnings
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from crp import _chains, _checks, _core
from crp.mixture import _columns, _fitting, _parameters, _preparing, _profile, _saving, _summary
from crp.mixture._consensus import AGREEMENT
from crp.mixture._description import Description
from crp.mixture._posterior import Posterior
from crp.mixture._types import Floats, Indices

_Table = TypeVar("_Table")

_MOST_COCLUSTERED = 50_000


class DirichletProcessMixture(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Finds the clusters in a table, and how many there are.

    The rows are seated by a Chinese restaurant process. A table's numbers follow a Gaussian or
    Student's t, and its categories have their own frequencies. Markov chains sample the seating,
    and tables that lie shoulder to shoulder are reported as one cluster.

    It takes arrays and data frames as they are: numbers on any scale, text, categories, booleans,
    dates and missing cells. Columns of noise and row numbers are ignored.

    Parameters
    ----------
    covariance_type : {"auto", "full", "diag"}, default "auto"
        Whether a table's numbers may be correlated. "auto" is "diag" for columns that are too many
        for the rows, or many and uncorrelated, and otherwise "full". Where there are few rows for
        each column, "auto" also tries seating them by the numbers' leading principal components.
    categorical_features : "auto", "from_dtype", None, or array-like, default "auto"
        Which columns of numbers are categories: a boolean mask, positions or names. "auto" takes
        those with few values, and "from_dtype" or None takes none. Columns of a categorical
        type are always categories, and so is text unless it spells numbers or ISO dates.
    merge : bool, default True
        Whether tables are grouped into clusters. If not, each table is a cluster.
    concentration : float, optional
        Fixes the concentration. By default it is learned, under an exponential prior with mean 1.
    discount : float, default 0
        The Pitman-Yor discount. A negative one needs a ``concentration``, and allows at most
        ``concentration / -discount`` tables.
    n_chains : int, optional
        By default 8 for a small table, 2 for more than 50,000 rows, and otherwise 4.
    n_iter : int, optional
        Iterations of each chain after its warm-up. By default the number suits the data's size,
        and grows while the chains disagree.
    n_jobs : int, optional
        Chains to run at once: on threads, unless ``joblib.parallel_config`` names another
        backend. The result does not depend on it.
    verbose : bool, default False
        Show a progress bar.
    random_state : int, RandomState or Generator, optional
        Seeds `fit`, and `sample` unless that has its own. None follows ``np.random.seed``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's likeliest cluster. They count from 0, the largest first; -1 is a stray row.
    n_clusters_ : int
        The likeliest number of clusters, strays aside.
    n_clusters_posterior_ : ndarray
        The probability of each number of clusters, indexed by that number.
    n_components_ : int
        The number of tables in the draw that defines the clusters.
    weights_ : ndarray of shape (n_clusters_,)
        Each cluster's share of the rows that are no strays.
    means_ : ndarray of shape (n_clusters_, n_numeric)
        The mean of each cluster's rows, over the ``numeric_features_``, in the data's units.
    covariances_ : ndarray of shape (n_clusters_, n_numeric, n_numeric)
        Their covariance. For "diag", of shape (n_clusters_, n_numeric).
    covariance_type_ : {"full", "diag"}
        The type that was used.
    numeric_features_ : ndarray of shape (n_features_in_,)
        True for the columns that hold numbers or booleans, and were not declared categories.
    feature_types_ : ndarray of shape (n_features_in_,)
        How each column was read: "numeric", "categorical", "datetime" or "ignored".
    feature_importances_ : ndarray of shape (n_features_in_,)
        How much each column tells the clusters apart. They sum to 1, or for one cluster are all 0.
        A column that was ignored, or set aside as noise, has exactly 0.
    outlier_scores_ : ndarray of shape (n_samples,)
        How odd each row is given the others, in nats. Higher is odder.
    concentration_ : float
        Its posterior median, or its fixed value.
    r_hat_ : float
        The split R-hat of the chains' clusters: near 1 when they agree.
    converged_ : bool
        Whether ``r_hat_`` is at most 1.1. If not, `fit` gives a ``ConvergenceWarning``.
    n_iter_ : int
        Iterations of each chain after its warm-up.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they all are strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> mixture = DirichletProcessMixture(random_state=0).fit(load_iris().data)
    >>> mixture.n_clusters_
    3
    """

    _layout: _columns.Layout
    _posterior: Posterior
    _profile: _profile.Profile

    def __init__(
        self,
        *,
        covariance_type: str = "auto",
        categorical_features: ArrayLike | None = "auto",
        merge: bool = True,
        concentration: float | None = None,
        discount: float = 0.0,
        n_chains: int | None = None,
        n_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: _core.Seed = None,
    ) -> None:
        self.covariance_type = covariance_type
        self.categorical_features = categorical_features
        self.merge = merge
        self.concentration = concentration
        self.discount = discount
        self.n_chains = n_chains
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _read(self, X: object) -> tuple[Any, Floats]:
        check_is_fitted(self)
        table = _columns.accept(X)
        _note_columns(self, table, reset=False)
        return table, _columns.read(table, self._layout)

    def fit(self, X: object, y: object = None) -> Self:
        """Find the clusters among the rows of a table.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            NaN, None, NaT and masked cells are missing.
        y : ignored

        Returns
        -------
        DirichletProcessMixture
            The estimator itself.

        Raises
        ------
        ValueError, TypeError
            If a parameter is out of range, or ``X`` is empty, sparse, past the limits, infinite
            somewhere, or has no column that can be used. The estimator is then as it was.

        Warns
        -----
        ConvergenceWarning
            If the chains disagree about the clusters.
        UserWarning
            If a column of text looks like numbers or dates in an ambiguous spelling.
        """
        kind, settings = _parameters.covariance_type(self), _parameters.settings(self)
        rng = _chains.generator(self.random_state)
        _parameters.check_size(getattr(X, "shape", ()), kind)
        table = _columns.accept(X)
        _parameters.check_size(table.shape, kind)
        # The results go on a stand-in first, so that a failed fit changes nothing.
        new = DirichletProcessMixture()
        _note_columns(new, table, reset=True)
        declared = _parameters.declared(self.categorical_features, table)
        named = np.zeros(table.shape[1], bool) if declared is None else declared
        layout, values = _columns.learn(table, named)
        _parameters.check_values(values)

        with _chains.running(self.n_jobs, self.verbose) as runner:
            prepared = _preparing.prepare(values, layout, declared, kind, rng)
            fit = _fitting.fit(values, prepared, settings, runner, rng)
        prepared.views.clear()  # They hold a second copy of the table.
        new._layout, new._posterior = layout, fit.posterior
        new.labels_, new.outlier_scores_ = fit.labels, fit.outlier_scores
        new.n_clusters_, new.n_components_ = fit.posterior.n_clusters, fit.n_tables
        new.n_clusters_posterior_ = fit.n_clusters_posterior
        sizes = np.bincount(fit.labels + 1, minlength=new.n_clusters_ + 1)[1:]
        new.weights_ = sizes / max(sizes.sum(), 1)
        new.numeric_features_ = layout.have("number") & ~named
        # Columns of noise may be far too many for a matrix, although the sampler's were few.
        full = prepared.full and (
            kind == "full" or new.numeric_features_.sum() <= _parameters.MOST_COLUMNS["full"]
        )
        new.covariance_type_ = "full" if full else "diag"
        new.means_, new.covariances_ = _summary.moments(
            values, fit.labels, new.n_clusters_, new.numeric_features_, full
        )
        new.feature_types_ = np.select(
            [prepared.ignored, prepared.categorical, layout.have("time")],
            ["ignored", "categorical", "datetime"],
            "numeric",
        ).astype(object)
        has_say = ~prepared.ignored
        for group in fit.posterior.background_groups:
            has_say[group.columns] = False
        scales = layout.have("number", "time") & ~named
        new.feature_importances_, new._profile = _profile.of_rows(
            values, fit.labels, sizes, has_say, prepared.categorical, prepared.categorical & scales
        )
        new.concentration_, new.n_iter_, new.r_hat_ = fit.concentration, fit.n_iter, fit.r_hat
        new.converged_ = fit.r_hat <= AGREEMENT

        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(item for item in vars(new).items() if item[0] not in new.get_params())
        if not self.converged_:
            warnings.warn(
                f"the chains still disagree after {fit.n_iter} iterations (R-hat {fit.r_hat:.2f}, "
                f"above {AGREEMENT}), so another seed may find other clusters: raise n_iter, or "
                "choose the columns that matter",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def describe(self, max_columns: int = 4) -> Description:
        """A short table of each cluster's size, and the columns and values that mark it out.

        A column is named if it sets the cluster apart from most others, or from one that is
        otherwise like it. The difference must be both large and beyond chance.

        Parameters
        ----------
        max_columns : int, default 4
            The most columns to name for a cluster, from 1 to 12.

        Returns
        -------
        Description
            It prints as text, and shows as a table in a notebook. In large data, its medians,
            ranges and shares are those of a sample from each cluster.

        Raises
        ------
        ValueError, TypeError
            If ``max_columns`` is no whole number in that range.

        See Also
        --------
        crp.plot.profiles : Every cluster against the same columns.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> mixture = DirichletProcessMixture(random_state=0).fit(load_iris(as_frame=True).data)
        >>> setosa = mixture.labels_[0]
        >>> sorted(mixture.describe(max_columns=2).columns[setosa])
        ['petal length (cm)', 'petal width (cm)']
        """
        check_is_fitted(self)
        most = _checks.whole("max_columns", max_columns, 1, _profile.MOST_MARKS)
        return Description(self._profile, self._layout, self.labels_, most)

    def predict(self, X: object) -> Indices:
        """Each row's likeliest cluster, or -1 for a row that fits none.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features_in_)
            It may have gaps, and categories that `fit` did not see, which count as gaps.

        Returns
        -------
        ndarray of shape (n_samples,)

        Raises
        ------
        ValueError
            If the columns are not those that were fitted, or hold infinity.
        """
        values = self._read(X)[1]
        return self._posterior.labels(values)

    def predict_proba(self, X: object) -> Floats:
        """Each row's probability of being in each cluster, given that it is in one of them.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features_in_)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters_)
            Each line sums to 1.

        Raises
        ------
        ValueError
            As for `predict`.
        """
        values = self._read(X)[1]
        return self._posterior.probabilities(values)

    def score_samples(self, X: object) -> Floats:
        """Each row's log posterior predictive density, in the data's own units.

        It integrates to 1 over the numbers and sums to 1 over the categories, with gaps left out.
        It is an average over draws, and allows for a table not yet seen.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features_in_)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)

        Raises
        ------
        ValueError
            As for `predict`.
        """
        values = self._read(X)[1]
        return self._posterior.log_density(values)

    def score(self, X: object, y: object = None) -> float:
        """The mean of `score_samples`.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features_in_)
            As for `predict`.
        y : ignored

        Returns
        -------
        float

        Raises
        ------
        ValueError
            As for `predict`.
        """
        return float(self.score_samples(X).mean())

    def impute(self, X: _Table) -> _Table:
        """A copy of a table with its gaps filled, by averaging over the posterior.

        A number gets its expected value given the rest of its row (for a skewed column, on the
        scale of its root or logarithm), within the fitted range, and whole if the column was. A
        category gets its likeliest level. A column that could not be used keeps its gaps.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features_in_)
            The fitted rows, or others.

        Returns
        -------
        ndarray or data frame
            A frame keeps its library, index, types and categories. Observed cells are untouched.

        Raises
        ------
        ValueError
            As for `predict`.
        """
        table, values = self._read(X)
        filled = self._posterior.fill(values)
        patched: _Table = _columns.patch(
            table, self._layout, filled, np.isnan(values) & ~np.isnan(filled)
        )
        return patched

    def sample(self, n_samples: int = 1, random_state: _core.Seed = None) -> tuple[Any, Indices]:
        """New rows from the clusters, which could have been in the data.

        They follow the fitted density, kept within each column's range, and whole where it was.

        Parameters
        ----------
        n_samples : int, default 1
        random_state : int, RandomState or Generator, optional
            By default the estimator's own.

        Returns
        -------
        X : ndarray or data frame of shape (n_samples, n_features_in_)
            Of the type that was fitted. A column that could not be used is missing throughout.
        labels : ndarray of shape (n_samples,)
            The cluster that each row came from.

        Raises
        ------
        ValueError, TypeError
            If ``n_samples`` is no whole number from 0, or ``random_state`` no seed.
        """
        check_is_fitted(self)
        n = _checks.whole("n_samples", n_samples, most=_checks.MOST_VALUES // self.n_features_in_)
        rng = _chains.generator(self.random_state if random_state is None else random_state)
        values, labels = self._posterior.sample(n, rng)
        return _columns.build(values, self._layout), labels

    def coclustering(self, rows: ArrayLike | None = None) -> Floats:
        """The probability that each pair of fitted rows shares a cluster.

        Parameters
        ----------
        rows : array-like, optional
            Positions in the fitted data, or a boolean mask of it. By default, every row.

        Returns
        -------
        ndarray of shape (n_rows, n_rows)

        Raises
        ------
        ValueError
            If a position is out of range, or there are more than 50,000.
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


def _note_columns(mixture: DirichletProcessMixture, table: Any, reset: bool) -> None:
    """Record the number and the names of the columns, or check them, as scikit-learn does."""
    native = table if isinstance(table, np.ndarray) else table.to_native()
    validate_data(mixture, native, reset=reset, skip_check_array=True)
