"""The check that the plots of a mixture share."""

from crp.plot import _canvas


def check(mixture: object) -> None:
    from crp.mixture import DirichletProcessMixture

    if not isinstance(mixture, DirichletProcessMixture):
        advice = ": pass pipeline[-1] and pipeline[:-1].transform(X)" * hasattr(mixture, "steps")
        raise TypeError(
            f"mixture must be a DirichletProcessMixture, not {_canvas.described(mixture)}{advice}"
        )
    if not hasattr(mixture, "labels_"):
        raise ValueError("mixture must be fitted: call mixture.fit(X) first")
