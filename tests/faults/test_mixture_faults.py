"""A mixture under Ctrl-C, wild arguments, threads and a memory cap, and as Python shuts down."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from faults.stopwatch import seconds_to_stop
from faults.test_wild_arguments import ODD
from mixture.sets import public

from crp import _chains
from crp.mixture import DirichletProcessMixture

SETUP = """
import atexit, threading, warnings
import numpy as np
from crp.mixture import DirichletProcessMixture as Mixture

warnings.filterwarnings("ignore", "the chains still disagree")

def blobs(n, d):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)) + 6 * rng.normal(size=(3, d))[np.arange(n) % 3]
"""

DATA = """
def with_gaps(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)

small, tall, endless = blobs(3000, 8), blobs(400_000, 8), Mixture()
fitted, many = Mixture(n_iter=4).fit(small), np.broadcast_to(small[0], (5_000_000, 8))

def fit(X, **parameters):
    global endless
    endless = Mixture(n_iter=10**7, random_state=0, **parameters)
    endless.fit(X)

def check():
    assert not hasattr(endless, "n_features_in_")
"""

INTERRUPTED = [
    ("", "fit(small)", 0.2),
    ("", "fit(small, n_jobs=2)", 0.3),
    ("", "fit(tall)", 0.05),
    ("", "fit(tall)", 0.6),
    ("X = blobs(100, 20_000)", "fit(X)", 0.7),
    ("X = blobs(600, 400)", "fit(X, covariance_type='full')", 1),
    ("X = with_gaps(blobs(1000, 100))", "fit(X, covariance_type='full')", 0.4),
    ("X = tall[:50_000].round().clip(-1, 1)", "fit(X)", 0.3),
    ("", "fitted.score_samples(many)", 0.3),
    ("", "fitted.predict(many)", 0.2),
    ("X = with_gaps(blobs(2_000_000, 8))", "fitted.impute(X)", 0.3),
    ("", "fitted.coclustering(np.arange(12_000) % 3000)", 0.1),
    ("", "fitted.sample(10**7)", 0.1),
]

CAPPED = """
import resource
fitted = Mixture(n_iter=4, random_state=0).fit(blobs(300, 2))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, used + 2**29))
for call in [
    lambda: fitted.fit(np.broadcast_to(0.0, (10**9 + 1, 2))),
    lambda: fitted.coclustering([0] * 50_001),
    lambda: fitted.fit(np.broadcast_to(0.0, (10**8, 2))),
    lambda: fitted.coclustering([0] * 50_000),
    lambda: fitted.sample(10**9),
]:
    try:
        call()
    except (MemoryError, ValueError) as error:
        print(isinstance(error, MemoryError))
print(len(set(fitted.predict(blobs(300, 2))) - {-1}))
"""

LATE = """
def fit(place):
    print(place, Mixture(n_jobs=2, n_iter=8, random_state=0).fit(blobs(300, 2)).n_clusters_)

def outlive():
    threading.main_thread().join()
    fit("thread")

endless = Mixture(n_iter=10**8, n_jobs=2, verbose=True)
threading.Thread(target=endless.fit, args=[blobs(300, 2)], daemon=True).start()
threading.Thread(target=outlive).start()
atexit.register(fit, "atexit")
"""

NOTEBOOK = """
import sys, types, warnings
shell = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
sys.modules["ipywidgets"] = None
warnings.filterwarnings("error", ".*IProgress")
import crp.mixture
"""


def output_of(code):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Its idle threads would count.
    words = [sys.executable, "-c", code]
    result = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=500)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def mixture():
    return DirichletProcessMixture(random_state=0).fit(public("iris")[0])


@pytest.mark.native_speed
def test_ctrl_c_is_heard_within_a_fifth_of_a_second():
    spent = seconds_to_stop(SETUP + DATA, INTERRUPTED)
    late = {
        case: seconds
        for case, seconds in zip(INTERRUPTED, spent, strict=True)
        if seconds / (2 if "n_jobs=2" in case[1] else 1) >= 0.2
    }
    assert not late


def test_ctrl_c_while_the_bar_is_drawn_holds_up_no_later_fit(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    with _chains.running(None, verbose=True) as runner, monkeypatch.context() as patch:
        patch.setattr(runner.bar, "display", interrupt)
        with pytest.raises(KeyboardInterrupt):
            runner.bar.refresh()
    # All bars share one lock, which even a hidden one takes.
    free, lock = [], runner.bar.get_lock().th_lock
    other = threading.Thread(target=lambda: free.append(lock.acquire(False) and not lock.release()))
    other.start()
    other.join()
    assert free == [True]


@pytest.mark.parametrize(
    "method", ["predict_proba", "score_samples", "impute", "sample", "coclustering", "describe"]
)
def test_a_sound_result_or_a_clear_error(mixture, method):
    for value in [*ODD, *([[cell] * 4] for cell in ODD)]:
        try:
            result = getattr(mixture, method)(value)
        except (TypeError, ValueError) as error:
            clues = "must", "column", "feature", "array", "dimensional", "Complex data"
            assert any(clue in str(error) for clue in clues), (value, error)
        else:
            numbers = result[0] if method == "sample" else result
            numbers = numbers.sizes if method == "describe" else numbers
            assert np.isfinite(np.asarray(numbers, float)).all(), value


def test_threads_share_a_fitted_mixture(mixture):
    X = public("iris")[0]
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)

    def answers(_=None):
        arrays = mixture.predict_proba(gappy), mixture.impute(gappy), mixture.sample(500)[0]
        return str(mixture.describe()), *(array.tobytes() for array in arrays)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(answers, range(8))) == {answers()}


@pytest.mark.native_speed
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_past_a_limit_or_the_memory_is_an_error_that_changes_nothing():
    assert output_of(SETUP + CAPPED).split() == ["False", "False", "True", "True", "True", "3"]


@pytest.mark.native_speed
def test_it_fits_after_the_main_thread_ends_and_a_daemon_keeps_nothing_alive():
    assert output_of(SETUP + LATE).split() == ["thread", "3", "atexit", "3"]


@pytest.mark.native_speed
def test_the_import_is_silent_in_a_notebook_without_widgets():
    assert output_of(NOTEBOOK) == ""
