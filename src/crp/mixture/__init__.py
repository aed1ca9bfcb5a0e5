"""Clustering that finds the number of clusters: a Dirichlet process mixture."""

try:
    from crp.mixture._description import Description
    from crp.mixture._estimator import DirichletProcessMixture
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"crp.mixture needs scikit-learn and tqdm ({error}): pip install 'crp-sampler[cluster]'",
        name=error.name,
    ) from None

__all__ = ["Description", "DirichletProcessMixture"]
