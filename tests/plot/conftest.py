import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def figures():
    """No windows, and no figure left over for the next test."""
    plt.switch_backend("agg")
    yield
    plt.close("all")
