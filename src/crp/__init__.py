"""The Chinese restaurant process and its family: fast, exact sampling and inference."""

from crp._core import VERSION, RestaurantFull

__version__ = VERSION

__all__ = ["RestaurantFull"]
