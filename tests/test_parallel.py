"""Long work keeps to its limits and its threads, shows progress, and leaves nothing behind."""

import _thread
import gc
import io
import signal
import subprocess
import sys
import threading
import time
import weakref

import highspy
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import goodsim as gs
from goodsim import _parallel as running
from goodsim._solvers import backends

X, Y = gs.distributions.NoisySlabs(noise=0.1).sample(40, seed=0)

UNDER_A_CAP = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
import numpy as np, goodsim as gs
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB
rng = np.random.default_rng(0)
cells = np.ones(60_000), rng.integers(50_000, size=60_000), range(0, 60_001, 3)
huge = sparse.csr_matrix(cells, (20_000, 50_000))
y, wide, tall = rng.choice([-1, 1], 20_000), rng.random((100, 50_000)), rng.random((1_100_000, 1))
labels, K = np.resize(y, len(tall)), gs.Gaussian()
learners = gs.LandmarkClassifier, gs.TikhonovClassifier, gs.SimilarityLearner, gs.UnitBallScaler
calls = [lambda kind=kind: kind().fit(huge, y) for kind in learners] + [
    lambda: gs.certify(huge, y),
    lambda: gs.goodness(K, huge, y, gamma=1),
    lambda: gs.estimate_goodness(K, huge, y, gamma=1),
    lambda: gs.replace_one(gs.TikhonovClassifier(), huge, y),
    lambda: gs.SimilarityLearner().fit(wide, y[:100]),
    lambda: gs.SimilarityLearner().fit(tall, labels),
    lambda: gs.best_goodness(K, tall[:5001], y[:5001], gamma=1, tau=0.5),
    lambda: gs.goodness(K, tall, labels, gamma=1),
    lambda: gs.certify(tall, labels),
    lambda: K(tall, tall),
    lambda: gs.monte_carlo(print, trials=10**9, seed=0),
    lambda: gs.distributions.NoisySlabs().sample(10**9, seed=0),
    lambda: gs.distributions.Coin().sample(10**9, seed=0),
]
for call in calls:
    try:
        call()
    except ValueError as refusal:
        assert "at most" in str(refusal), refusal
    else:
        raise AssertionError(calls.index(call))
assert gs.certify(huge, y, estimator=BernoulliNB(), random_state=0).error_bound > 0.4
assert gs.LandmarkClassifier(landmarks=5, random_state=0).fit(wide, y[:100]).duality_gap_ < 1e-6
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_in_four_gigabytes_each_large_call_is_refused_or_succeeds():
    result = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_two_overlapping_fits_leave_the_number_of_threads_as_it_was():
    entered, leave = threading.Event(), threading.Event()

    def other_fit():
        with running.one_thread():
            entered.set()
            leave.wait()

    with threadpool_limits(2):
        before = blas_threads()
        with running.one_thread():
            (other := threading.Thread(target=other_fit)).start()
            entered.wait()
            during = blas_threads()
        leave.set()
        other.join()
        assert during == {1} and blas_threads() == before


def test_ctrl_c_stops_highs_and_reaches_the_caller(monkeypatch, request):
    # A process that a script starts in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    models, steps = [], []

    def press_ctrl_c_once(amount):
        steps.append(amount)
        if len(steps) == 1:
            _thread.interrupt_main()
        time.sleep(0.05)  # so that HiGHS cannot finish first

    def run(highs, _):
        models.append(highs)
        return backends.run_highs(highs, press_ctrl_c_once)

    monkeypatch.setattr("goodsim._goodness.run_highs", run)
    points, labels = np.random.default_rng(0).uniform(-0.3, 0.3, (600, 10)), np.resize([1, -1], 600)
    with pytest.raises(KeyboardInterrupt):
        gs.best_goodness(gs.Gaussian(0.4), points, labels, gamma=0.001, tau=0.1)
    assert models[0].getModelStatus() == highspy.HighsModelStatus.kInterrupt


@pytest.mark.parametrize(
    "work",
    [
        lambda: gs.best_goodness(gs.Gaussian(), X, Y, gamma=0.1, tau=0.5),
        lambda: gs.LandmarkClassifier(solver="highs", landmarks=9, random_state=0).fit(X, Y),
    ],
)
def test_no_model_of_highs_waits_for_the_garbage_collector(work, monkeypatch, request):
    models = []

    class Watched(highspy.Highs):
        def __init__(self):
            super().__init__()
            models.append(weakref.ref(self))

    monkeypatch.setattr(highspy, "Highs", Watched)
    gc.disable()
    request.addfinalizer(gc.enable)
    work()
    assert [model() for model in models] == [None]


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize(
    ("work", "label"),
    [
        (lambda: gs.LandmarkClassifier(landmarks=9).fit(X, Y), "simplex"),
        (lambda: gs.TikhonovClassifier().fit(X, Y), "Newton"),
        (lambda: gs.replace_one(gs.TikhonovClassifier(), X, Y, max_fits=2), "Replacements"),
        (lambda: gs.best_goodness(gs.Bilinear(), X, Y, gamma=1, tau=0.5), "Choosing"),
        (lambda: gs.LandmarkClassifier(gs.ObjectSimilarity(np.dot)).fit(X, Y), "Similarities"),
        (lambda: gs.EarlyStoppingClassifier().fit(X, Y), "Descending"),
    ],
)
def test_progress_shows_in_a_terminal_and_not_in_a_pipe(work, label, terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(running, "_SECONDS_BEFORE_PROGRESS", 0)
    monkeypatch.delenv("GOODSIM_PROGRESS")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    work()
    assert label in stream.getvalue() if terminal else stream.getvalue() == ""
