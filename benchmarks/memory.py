"""Whether repeated calls keep memory flat, as the operating system sees it."""

from collections.abc import Callable, Iterator

import psutil

import goodsim as gs
from benchmarks._timing import table
from benchmarks.landmarks import SIMILARITY, sample

X, Y = sample("interactions", 600)
MODEL = gs.LandmarkClassifier(SIMILARITY, random_state=0).fit(X, Y)
CALLS: dict[str, Callable[[], object]] = {
    "`best_goodness`": lambda: gs.best_goodness(SIMILARITY, X, Y, gamma=0.01, tau=0.5),
    "`LandmarkClassifier`": lambda: gs.LandmarkClassifier(random_state=0).fit(X, Y),
    "the same with HiGHS": lambda: gs.LandmarkClassifier(solver="highs", random_state=0).fit(X, Y),
    "the same with cvxpy": lambda: gs.LandmarkClassifier(
        solver="cvxpy", landmarks=30, random_state=0
    ).fit(X, Y),
    "`TikhonovClassifier`": lambda: gs.TikhonovClassifier().fit(X, Y),
    "`replace_one`": lambda: gs.replace_one(gs.TikhonovRegressor(), X, Y, max_fits=3),
    "`MetricLearner`": lambda: gs.MetricLearner(0.1, 0.003, random_state=0).fit(X, Y),
    "`compare_similarities`": lambda: gs.compare_similarities(
        {"K": SIMILARITY}, X, Y, random_state=0
    ),
    "`bounds_for`": lambda: gs.bounds_for(MODEL, X, Y),
    "`certify`": lambda: gs.certify(X, Y, random_state=0),
}


def megabytes_after(call: Callable[[], object], repeats: int) -> float:
    for _ in range(repeats):
        call()
    return psutil.Process().memory_info().rss / 1e6


def growth() -> Iterator[list[str]]:
    for name, call in CALLS.items():
        before, after = megabytes_after(call, 10), megabytes_after(call, 20)
        yield [name, f"{round(after - before):+d} MB"]


def tables() -> Iterator[str]:
    yield from table(["Call, on 600 rows", "Growth over 20 more calls"], growth())
