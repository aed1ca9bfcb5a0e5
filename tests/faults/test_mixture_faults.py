"""A mixture hears Ctrl-C, and fits wherever Python still runs."""

import json
import os
import subprocess
import sys

import pytest

pytest.importorskip("sklearn")
pytestmark = pytest.mark.native_speed

SETUP = """
import atexit, json, signal, threading, time, warnings
import numpy as np
from crp.mixture import DirichletProcessMixture as Mixture

warnings.filterwarnings("ignore", "the chains still disagree")

def blobs(n, d):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)) + 6 * rng.normal(size=(3, d))[np.arange(n) % 3]
"""

# Processor time, which a busy machine does not add to, from a real SIGINT until all work has ended.
INTERRUPTS = """
signal.signal(signal.SIGINT, signal.default_int_handler)

def seconds_to_stop(job, after):
    start, sent = time.process_time(), []

    def interrupt():
        while time.process_time() < start + after:
            time.sleep(0.005)
        sent.append(time.process_time())
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    try:
        job()
    except KeyboardInterrupt:
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            thread.join()
        return time.process_time() - sent[0]
    raise AssertionError("it ended too soon")

def fit(X, after, **parameters):
    mixture = Mixture(n_iter=10**7, random_state=0, **parameters)
    seconds = seconds_to_stop(lambda: mixture.fit(X), after)
    assert not hasattr(mixture, "n_features_in_")
    return seconds / parameters.get("n_jobs", 1)

small, tall = blobs(3000, 8), blobs(400_000, 8)
gappy = np.where(np.random.default_rng(0).random((1000, 100)) < 0.3, np.nan, blobs(1000, 100))
fitted, many = Mixture(n_iter=4).fit(small[:300]), np.broadcast_to(small[0], (5_000_000, 8))
print(json.dumps({
    "one thread": fit(small, 0.2),
    "two threads": fit(small, 0.3, n_jobs=2),
    "tall, early": fit(tall, 0.05),
    "tall": fit(tall, 0.6),
    "wide": fit(blobs(100, 20_000), 0.7),
    "wide and full": fit(blobs(600, 400), 1, covariance_type="full"),
    "gaps": fit(gappy, 0.4, covariance_type="full"),
    "categories": fit(tall[:50_000].round().clip(-1, 1), 0.3),
    "scoring": seconds_to_stop(lambda: fitted.score_samples(many), 0.3),
    "sampling": seconds_to_stop(lambda: fitted.sample(10**7), 0.1),
}))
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
    result = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_ctrl_c_is_heard_within_a_fifth_of_a_second():
    seconds = json.loads(output_of(SETUP + INTERRUPTS))
    assert max(seconds.values()) < 0.2, seconds


def test_it_fits_after_the_main_thread_ends_and_a_daemon_keeps_nothing_alive():
    assert output_of(SETUP + LATE).split() == ["thread", "3", "atexit", "3"]


def test_the_import_is_silent_in_a_notebook_without_widgets():
    assert output_of(NOTEBOOK) == ""
