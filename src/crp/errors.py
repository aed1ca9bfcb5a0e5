"""The one exception of crp's own."""


class RestaurantFull(RuntimeError):
    """The caps and closed tables leave no seat for a customer."""
