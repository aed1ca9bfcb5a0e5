"""Topic modelling that finds the number of topics: the hierarchical Dirichlet process."""

try:
    from crp.topics._estimator import HierarchicalDirichletProcess
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"crp.topics needs scikit-learn and tqdm ({error}): pip install 'crp-sampler[cluster]'",
        name=error.name,
    ) from None

__all__ = ["HierarchicalDirichletProcess"]
