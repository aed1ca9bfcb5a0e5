"""Maximum-likelihood fits of the two parameters, and predictions of new tables."""

from crp.fitting._fit import Fit, fit

__all__ = ["Fit", "fit"]
