"""Saved state, Ctrl-C, threads and a shortage of memory."""

import copy
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from topics import corpora

from crp.topics import HierarchicalDirichletProcess

X, _ = corpora.zipf(3, seed=0, documents=60, length=40, words=30, mass=5)


@pytest.fixture(scope="module")
def model():
    return HierarchicalDirichletProcess(random_state=0).fit(X)


def test_a_pickle_answers_as_the_original_does(model):
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert np.array_equal(twin.transform(X), model.transform(X))
        assert twin.get_params() == model.get_params()
    assert pickle.loads(pickle.dumps(HierarchicalDirichletProcess(resolution=2))).resolution == 2


def test_a_pickle_of_format_1_opens():
    model = pickle.loads((Path(__file__).parent / "topics-format-1.pickle").read_bytes())
    assert model.top_words(n=2) == [["rice", "noodles"], ["rain", "wind"]]
    assert model.weights_ == pytest.approx([0.6, 0.4], abs=0.01)
    with pytest.warns(UserWarning, match="feature names"):
        assert model.transform([[0, 4, 0, 1, 0, 0]])[0, 1] > 0.95


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("components_", lambda value: value[:, 1:]),
        ("components_", lambda value: value * np.nan),
        ("components_", lambda value: "text"),
        ("doc_topic_prior_", lambda value: -value),
        ("weights_", lambda value: 2 * value),
        ("n_components_", lambda value: value + 1),
        ("n_features_in_", lambda value: None),
        ("feature_names_in_", lambda value: ["one"]),
    ],
)
def test_a_damaged_pickle_is_refused(model, name, spoil):
    state, blank = model.__getstate__(), HierarchicalDirichletProcess()
    state["attributes"][name] = spoil(state["attributes"].get(name))
    with pytest.raises(ValueError, match="the saved topic model is inconsistent"):
        blank.__setstate__(state)
    assert not hasattr(blank, "components_")


def test_a_pickle_from_a_later_release_is_refused(model):
    with pytest.raises(ValueError, match="upgrade crp-sampler"):
        HierarchicalDirichletProcess().__setstate__(model.__getstate__() | {"format": 2})


def test_threads_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        assert all(
            np.array_equal(a, model.transform(X)) for a in pool.map(model.transform, [X] * 8)
        )


# A timer on processor time stands in for the keyboard, so that a busy machine cannot fail the test.
INTERRUPTED = """
import signal, threading, time
import numpy as np
from scipy import sparse
from crp.topics import HierarchicalDirichletProcess

X = sparse.csr_array(np.random.default_rng(0).poisson(10, (2000, 300)))
model = HierarchicalDirichletProcess(n_iter=1).fit(X[:2])
model.components_ = before = np.random.default_rng(0).random((3000, 300))
model.doc_topic_prior_ = np.full(3000, 1e-3)
signal.signal(signal.SIGPROF, signal.default_int_handler)
for call, n_jobs, delay in [("fit", 1, 0.1), ("fit", 1, 0.8), ("fit", 2, 0.3), ("score", 1, 0.1)]:
    model.set_params(n_iter=None, n_jobs=n_jobs, n_chains=n_jobs)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, delay)
    try:
        getattr(model, call)(X)
    except KeyboardInterrupt:
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            thread.join(0 if thread.name == "tqdm_monitor" else 60)
        print(time.process_time() - start - delay)
assert model.components_ is before
"""


@pytest.mark.native_speed
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer on processor time")
def test_ctrl_c_stops_every_chain_within_a_fifth_of_a_second_and_changes_nothing():
    printed = subprocess.check_output([sys.executable, "-c", INTERRUPTED], timeout=300)
    late = [float(word) for word in printed.split()]
    assert len(late) == 4 and max(late[0], late[1], late[2] / 2, late[3]) < 0.2


CAPPED = """
import os, resource
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from crp.topics import HierarchicalDirichletProcess
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
model = HierarchicalDirichletProcess(n_iter=1)
for tokens in (10**9 + 1, 10**9, 10**8):
    try:
        model.fit([[tokens]])
    except (MemoryError, ValueError) as error:
        print(isinstance(error, MemoryError))
print(model.fit([[3, 1]]).n_features_in_)
"""


@pytest.mark.native_speed
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_corpus_too_large_for_memory_is_an_error():
    printed = subprocess.check_output([sys.executable, "-c", CAPPED], text=True, timeout=300)
    assert printed.split() == ["False", "True", "True", "2"]
