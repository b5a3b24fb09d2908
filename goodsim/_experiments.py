"""Experiments that measure, and guarantee nothing: Monte Carlo, and replacing one example."""

import itertools
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, wrap_non_picklable_objects
from joblib.parallel import get_active_backend
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, stats
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.utils import get_tags
from threadpoolctl import threadpool_limits

from goodsim import _identity as identity
from goodsim import _validation as check
from goodsim import losses
from goodsim._display import Summary, Table, at_least, at_most
from goodsim._estimators.base import BinaryClassifier
from goodsim._estimators.tikhonov import TikhonovRegressor
from goodsim._hypotheses import steps
from goodsim._parallel import one_thread, progress_bar
from goodsim._validation import Array, Indices, Points
from goodsim.bounds._concentration import binomial_lower, binomial_upper
from goodsim.losses import Loss

Outcome = float | Mapping[str, float]
Trial = Callable[[np.random.Generator], Outcome]
# The results of a batch by name. A single number has the name None.
Outcomes = dict[Any, Array]
Examples = tuple[ArrayLike, ArrayLike]
# A position in the sample, and the number of the candidate that is put there.
Pair = tuple[int, int]

# Enough batches to share out and to move a progress bar; few enough that sending them is cheap.
_MIN_BATCHES, _LARGEST_BATCH = 32, 10_000
_MAX_TRIALS = 10**8
# Two fits to the same data may differ by the order in which threads add, and by no more.
_REPEATABLE = 1e-9
# K(x, x)/λ bounds the condition number, and beyond this the rank-one updates lose digits.
_WORST_CONDITION = 1e9
# The updates hold a few arrays of positions by test examples: 400 MB each at this size.
_MAX_ENTRIES = 50_000_000


@dataclass(frozen=True)
class Estimate:
    """A Monte Carlo estimate ``value``, with the confidence interval from ``low`` to ``high``."""

    value: float
    low: float
    high: float

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        spec = spec or ".4g"
        return f"{self.value:{spec}} ({at_least(self.low, spec)} to {at_most(self.high, spec)})"

    def __repr__(self) -> str:
        return format(self)


class Trials:
    """The outcomes of `monte_carlo`. If each trial returned a dict, pick one with ``["name"]``."""

    def __init__(self, outcomes: Array | dict[str, Array]) -> None:
        self._outcomes = outcomes

    def __getitem__(self, name: str) -> "Trials":
        if not isinstance(self._outcomes, dict):
            raise KeyError(f"The trials returned single numbers, so there is no {name!r}.")
        return Trials(self._outcomes[check.choice("The outcome", name, self._outcomes)])

    @property
    def values(self) -> Array:
        """The outcome of each trial, in order."""
        if isinstance(self._outcomes, dict):
            raise ValueError(
                f"Pick an outcome first, as in trials[{next(iter(self._outcomes))!r}]."
            )
        return self._outcomes

    def mean(self, *, confidence: float = 0.95) -> Estimate:
        """Estimate the mean, with Student's interval, which is approximate."""
        tail, values = _tail(confidence), self.values
        mean = float(values.mean())
        if len(values) == 1:
            return Estimate(mean, -math.inf, math.inf)
        radius = float(stats.t.isf(tail, len(values) - 1) * stats.sem(values))
        return Estimate(mean, mean - radius, mean + radius)

    def quantile(self, q: float, *, confidence: float = 0.95) -> Estimate:
        """Estimate a quantile, with an interval of order statistics, valid for any distribution."""
        q, tail, n = check.probability("q", q), _tail(confidence), len(self.values)
        ordered = np.concatenate([[-np.inf], np.sort(self.values), [np.inf]])
        low, high = int(stats.binom.ppf(tail, n, q)), int(stats.binom.isf(tail, n, q)) + 1
        value = np.quantile(self.values, q, method="inverted_cdf")
        return Estimate(float(value), float(ordered[low]), float(ordered[high]))

    def failure_rate(self, bound: float = 0.0, *, confidence: float = 0.95) -> Estimate:
        """Estimate how often the outcome exceeds ``bound``, with the exact binomial interval.

        With the default bound, this is how often a trial returned True.
        """
        tail, n = _tail(confidence), len(self.values)
        failures = int((self.values > check.number("bound", bound, allow_infinite=True)).sum())
        return Estimate(
            failures / n, binomial_lower(failures, n, tail), binomial_upper(failures, n, tail)
        )

    def __repr__(self) -> str:
        if isinstance(self._outcomes, dict):
            return "\n".join(f"{name}: {self[name]!r}" for name in self._outcomes)
        return f"{len(self.values)} trials, mean {self.mean()}"


def monte_carlo(
    trial: Trial, *, trials: int, seed: int, n_jobs: int | None = None, progress: bool = True
) -> Trials:
    """Repeat a random experiment.

    Trial number i gets its own generator, which depends only on ``seed`` and i, and runs on one
    thread. So the outcomes are the same for any ``n_jobs`` and any joblib backend, and a longer
    run begins with the shorter one.

    Parameters
    ----------
    trial : callable
        Takes a ``numpy.random.Generator``; returns a number, or a dict of named numbers.
    trials : int
        How many times to run it.
    seed : int
        The seed of the whole experiment.
    n_jobs : int, optional
        As in joblib: −1 uses every core, and None follows ``joblib.parallel_config``.
    progress : bool
        Show a bar once the run has taken three seconds. As everywhere in the library, that is
        only in a terminal or a notebook, unless ``GOODSIM_PROGRESS`` is set to 0 or 1.

    Examples
    --------
    >>> heads = monte_carlo(lambda rng: rng.binomial(10, 0.5), trials=2000, seed=0)
    >>> rate = heads.failure_rate(7)
    >>> rate.low < 56 / 1024 < rate.high
    True
    """
    trials, seed = check.count("trials", trials), check.count("seed", seed, minimum=0)
    instead = "Make several runs, with different seeds."
    check.size(trials, _MAX_TRIALS, "trials", owner="monte_carlo", instead=instead)
    size = min(math.ceil(trials / _MIN_BATCHES), _LARGEST_BATCH)
    batches = [range(start, min(start + size, trials)) for start in range(0, trials, size)]
    parts: list[Outcomes] = []
    # The multiprocessing backend returns all its results at once, and cannot send a lambda.
    streams = get_active_backend()[0].supports_return_generator
    trial = trial if streams else wrap_non_picklable_objects(trial)
    jobs = (delayed(_run_batch)(trial, seed, batch, os.getpid()) for batch in batches)
    with (
        one_thread(),
        threadpool_limits(1, "openmp"),
        progress_bar("Trials", trials, shown=progress) as advance,
    ):
        results = Parallel(n_jobs, return_as="generator" if streams else "list")(jobs)
        for batch, part in zip(batches, results, strict=True):
            parts.append(part)
            _require_same_names(part, batch[0], parts[0], 0)
            advance(len(batch))
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Trials(columns.get(None, columns))


def _run_batch(trial: Trial, seed: int, indices: range, caller: int) -> Outcomes:
    # Setting the limit takes milliseconds, and the calling process has already set its own.
    if os.getpid() != caller:
        with one_thread(), threadpool_limits(1, "openmp"):
            return _run_batch(trial, seed, indices, os.getpid())
    outcomes: list[dict[Any, float]] = []
    for index in indices:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
        outcomes.append(_numbers(trial(rng), index))
        _require_same_names(outcomes[-1], index, outcomes[0], indices[0])
    return {name: np.array([outcome[name] for outcome in outcomes]) for name in outcomes[0]}


def _numbers(outcome: Any, index: int) -> dict[Any, float]:
    named = outcome if isinstance(outcome, Mapping) else {None: outcome}
    try:
        values = {name: float(value) for name, value in named.items()}
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"A trial must return a number or a dict of numbers, and trial {index} did not: {error}"
        ) from None
    # NaN exceeds no bound, so it would pass for a success.
    if any(map(math.isnan, values.values())):
        raise ValueError(f"Trial {index} returned NaN.")
    return values


def _require_same_names(outcome: Mapping, index: int, earlier: Mapping, earlier_index: int) -> None:
    if outcome.keys() != earlier.keys():
        wanted = "a single number" if None in earlier else f"the names {list(earlier)}"
        raise ValueError(f"Trial {index} did not return {wanted}, as trial {earlier_index} did.")


def _tail(confidence: float) -> float:
    return (1 - check.probability("confidence", confidence)) / 2


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class WorstReplacement(Summary):
    """What `replace_one` found. It is not a number, so that no bound can take it for β.

    Attributes
    ----------
    lower_bound : float
        The largest change of loss found. The learner's β is at least this, and may be far more.
    index : int
        The position of the training example that was replaced.
    replacement, test_example : (point, label)
        The example put in its place, and the example at which the loss changed most.
    changes : (n,) array
        The largest change found at each position; NaN where none was tried.
    tried, possible : int
        How many replacements were tried, out of n times the number of candidates.
    loss : Loss
        The loss that was measured.
    """

    lower_bound: float
    index: int
    replacement: tuple[Any, Any]
    test_example: tuple[Any, Any]
    changes: Array
    tried: int
    possible: int
    loss: Loss

    def _tables(self) -> list[Table]:
        rows = [
            ("loss", self.loss.name),
            ("tried", f"{self.tried:,} of {self.possible:,} replacements in one sample"),
            ("caution", "a lower bound: other samples and examples may do worse"),
        ]
        return [Table(f"Replace-one experiment: β ≥ {at_least(self.lower_bound, '.4g')}", rows)]


def replace_one(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    candidates: Examples | None = None,
    test: Examples | None = None,
    loss: Loss | None = None,
    max_fits: int = 100,
) -> WorstReplacement:
    """Search for the replacement of one training example that changes a loss the most.

    Uniform stability is a supremum over all samples, replacements and test examples. This looks
    at a few, so it gives a **lower** bound on β, which must not go into a generalisation bound.

    Parameters
    ----------
    estimator : scikit-learn regressor or binary classifier
        It is cloned for each fit, and must be deterministic: fix any ``random_state``. The score
        of a classifier is its ``decision_function``; failing that, the probability of the second
        class less that of the first; failing that, its prediction as ±1.
    X, y : arrays
        The training sample. ``X`` is any sequence of points if the estimator takes those.
    candidates : (X, y), optional
        The examples to put in. By default, each training point with each of the two classes, or
        with the least and the greatest target.
    test : (X, y), optional
        The examples at which to compare losses. By default, the sample and the candidates.
    loss : Loss, optional
        By default the model's ``loss_``, if it has one; otherwise the hinge or the squared loss.
    max_fits : int
        The most replacements to fit. The search starts from the examples of largest loss or
        nearest the boundary, and climbs from the best pair so far; given enough fits, it tries
        every pair. For a `TikhonovRegressor` with the squared loss and one of the book's kernels,
        one factorisation gives all n positions of a candidate, which count as one fit. That needs
        λ ≥ 10⁻⁹ K(x, x), and n times the larger of n and the number of test examples to be at most
        50 million.

    Examples
    --------
    >>> from goodsim import Bilinear, TikhonovClassifier
    >>> learner = TikhonovClassifier(Bilinear(), lam=1.0)
    >>> replace_one(learner, np.ones((4, 1)), [1, 1, -1, -1])
    Replace-one experiment: beta >= 0.25
      loss     hinge
      tried    32 of 32 replacements in one sample
      caution  a lower bound: other samples and examples may do worse
    """
    max_fits = check.count("max_fits", max_fits)
    fits = _Fits(estimator, X, y, candidates, test)
    model = fits.fit(fits.train)
    loss = _choose_loss(loss, model, fits.classes is not None)
    # Most test points come with two labels, and need only one score.
    first, point_of = identity.distinct(fits.test.X)
    points = fits.test.X[first]
    before = loss(fits.scores(model, points)[point_of], fits.test.y)
    order = ranked(-loss(fits.scores(model, fits.candidates.X), fits.candidates.y))
    changes, tried = np.full(len(fits.train.X), np.nan), 0
    worst, worst_pair, worst_test = -1.0, (0, 0), 0
    if _has_closed_form(model, fits):
        attempts = _updates(model, fits, points, order)
    else:
        attempts = _refits(model, fits, points, order, loss, best=lambda: worst_pair)
    with progress_bar("Replacements", max_fits) as advance:
        for positions, candidate, scores in itertools.islice(attempts, max_fits):
            moved = np.abs(loss(scores[:, point_of], fits.test.y) - before)
            changes[positions] = np.fmax(changes[positions], moved.max(axis=1))
            tried += len(positions)
            row, column = divmod(int(moved.argmax()), moved.shape[1])
            # A tie that only rounding breaks must not steer the search.
            if moved[row, column] > worst * (1 + _REPEATABLE):
                worst, worst_test = float(moved[row, column]), column
                worst_pair = int(positions[row]), candidate
            advance(1)
    return WorstReplacement(
        lower_bound=worst,
        index=worst_pair[0],
        replacement=fits.example(fits.candidates, worst_pair[1]),
        test_example=fits.example(fits.test, worst_test),
        changes=changes,
        tried=tried,
        possible=len(changes) * len(order),
        loss=loss,
    )


class _Sample(NamedTuple):
    """Points, and their labels as a loss takes them."""

    X: Points
    y: Array


class _Fits:
    """The three samples of a replace-one experiment, and how any estimator is run on them."""

    def __init__(self, estimator: Any, X: Any, y: Any, candidates: Any, test: Any) -> None:
        is_estimator = isinstance(estimator, BaseEstimator)
        if not is_estimator or not (is_classifier(estimator) or is_regressor(estimator)):
            raise TypeError(f"estimator must be a classifier or regressor, got {estimator!r}.")
        self.estimator, self.table, self.read = estimator, X, _reader(estimator, X)
        self.classes = check.signs(y, len(self.read(X)))[0] if is_classifier(estimator) else None
        self.train: _Sample = self._sample("X", (X, y))
        X, y = self.train
        extremes = [y.min(), y.max()] if self.classes is None else [-1.0, 1.0]
        self.candidates = _Sample(np.concatenate([X, X]), np.repeat(extremes, len(X)))
        if candidates is not None:
            self.candidates = self._sample("candidates", candidates)
        self.test = _Sample(*map(np.concatenate, zip(self.train, self.candidates, strict=True)))
        if test is not None:
            self.test = self._sample("test", test)

    def fit(self, sample: _Sample) -> Any:
        model, rows, labels = clone(self.estimator), self._rows(sample.X), self._labels(sample.y)
        # Stability is about every sample, also one that has a single class.
        if isinstance(model, BinaryClassifier):
            return model.fit(rows, labels, classes=self.classes)
        return model.fit(rows, labels)

    def scores(self, model: Any, X: Points) -> Array:
        """Return a fitted model's real-valued outputs."""
        if self.classes is None:
            scores = model.predict(self._rows(X))
        elif len(model.classes_) == 2 and hasattr(model, "decision_function"):
            scores = model.decision_function(self._rows(X))
        elif len(model.classes_) == 2 and hasattr(model, "predict_proba"):
            scores = np.diff(model.predict_proba(self._rows(X)))
        else:
            scores = np.where(model.predict(self._rows(X)) == self.classes[1], 1.0, -1.0)
        # NaN exceeds nothing, so it would pass for a stable result.
        if not np.isfinite(scores).all():
            raise ValueError(f"{type(model).__name__} returned a score that is NaN or infinite.")
        return np.asarray(scores, dtype=np.float64).reshape(len(X))

    def example(self, sample: _Sample, row: int) -> tuple[Any, Any]:
        return sample.X[[row]][0], self._labels(sample.y).item(row)

    def nearest_with_other_label(self, i: int) -> int:
        """Return the candidate nearest to example i, among those whose label differs most."""
        if self.train.X.ndim == 1:  # objects have no distance, so only the point itself is near
            distances = np.array([point is not self.train.X[i] for point in self.candidates.X])
        else:
            distances = np.linalg.norm(self.candidates.X - self.train.X[i], axis=1)
        return int(np.lexsort((distances, -np.abs(self.candidates.y - self.train.y[i])))[0])

    def _rows(self, X: Points) -> Any:
        """Return a copy, since a step may work in place, and a data frame if the user gave one."""
        if not hasattr(self.table, "columns"):
            return X.copy()
        frame = type(self.table)({str(j): column.copy() for j, column in enumerate(X.T)})
        frame.columns = self.table.columns
        return frame

    def _labels(self, y: Array) -> NDArray[Any]:
        return y.copy() if self.classes is None else self.classes[(y > 0).astype(int)]

    def _sample(self, name: str, examples: Any) -> _Sample:
        if not isinstance(examples, tuple | list) or len(examples) != 2:
            raise TypeError(f"{name} must be a pair (X, y) of points and their labels.")
        table, y = examples
        check.aligned(X=table, y=y)
        check.same_columns(getattr(self.table, "columns", None), table, name)
        X = self.read(table, name=name)
        if name != "X" and X.shape[1:] != self.train.X.shape[1:]:
            raise ValueError(f"X has {self.train.X.shape[1]} columns, but {name} has {X.shape[1]}.")
        if self.classes is None:
            return _Sample(X, check.targets(y, len(X)))
        return _Sample(X, check.signs(y, len(X), self.classes)[1])


def _reader(estimator: BaseEstimator, X: Any) -> Callable[..., Points]:
    """Return what reads the kind of point that the estimator says it takes."""
    if isinstance(estimator, GridSearchCV | RandomizedSearchCV):
        estimator = estimator.estimator
    tagged = (step for step in steps(estimator) if hasattr(step, "__sklearn_tags__"))
    inputs = [get_tags(step).input_tags for step in tagged]
    if inputs[0].pairwise:
        raise ValueError(
            "replace_one cannot put a new point into a precomputed matrix. Pass the points "
            "themselves, with a goodsim.ObjectSimilarity."
        )
    takes_vectors = hasattr(X, "columns") or all(tags.two_d_array for tags in inputs)
    return check.vectors if takes_vectors else check.objects


def _choose_loss(loss: Loss | None, model: Any, is_classification: bool) -> Loss:
    if loss is None:
        if isinstance(own := getattr(steps(model)[-1], "loss_", None), Loss):
            return own
        return losses.hinge if is_classification else losses.squared
    if not isinstance(loss, Loss):
        raise TypeError(f"loss must be a Loss, such as goodsim.losses.hinge; got {loss!r}.")
    if loss.for_classification and not is_classification:
        raise ValueError(f"The {loss.name} loss is for classifiers, and this is a regressor.")
    return loss


def _refits(
    model: Any, fits: _Fits, points: Points, order: list[int], loss: Loss, best: Callable[[], Pair]
) -> Iterator[tuple[Indices, int, Array]]:
    """Yield a position, a candidate, and the scores at ``points`` after that replacement."""
    scores, again = (fits.scores(each, points) for each in (model, fits.fit(fits.train)))
    if np.abs(again - scores).max() > _REPEATABLE * np.abs(scores).max():
        raise ValueError(
            f"Two fits of {type(model).__name__} to the same sample differ, so a change could not "
            "be put down to the replacement. Give it a fixed random_state."
        )
    # The examples with most influence are those fitted worst, and those on the boundary.
    fitted = fits.scores(model, fits.train.X)
    badness = loss(fitted, fits.train.y)
    positions = ranked(-badness) if fits.classes is None else ranked(-badness, np.abs(fitted))
    for i, j in pairs_to_try(positions, order, relabel=fits.nearest_with_other_label, best=best):
        X, y = fits.train.X.copy(), fits.train.y.copy()
        X[i], y[i] = fits.candidates.X[j], fits.candidates.y[j]
        try:
            refitted = fits.fit(_Sample(X, y))
        except ValueError as error:
            raise ValueError(f"The fit failed with candidate {j} in row {i}: {error}") from error
        yield np.array([i]), j, fits.scores(refitted, points)[None, :]


def _has_closed_form(model: Any, fits: _Fits) -> bool:
    X = fits.train.X
    return (
        type(model) is TikhonovRegressor
        and (model.loss, model.solver) == ("squared", "auto")
        # Any other kernel has to be checked again on each new sample, which a refit does.
        and model.fitted_similarity().is_proved
        and len(X) * max(len(X), len(fits.test.X)) <= _MAX_ENTRIES
        and model.kernel_(X, X).max() <= _WORST_CONDITION * model.lam
    )


def _updates(
    model: Any, fits: _Fits, points: Points, order: list[int]
) -> Iterator[tuple[Indices, int, Array]]:
    """Like `_refits`, for kernel ridge regression: all positions at once, by one factorisation.

    With M = K + nλI, the candidate joins the system as one more row and column, and then example i
    leaves. Each step changes M⁻¹ by rank one.
    """
    K, (X, y) = model.kernel_, fits.train
    ridge, cross = len(y) * model.lam, K(points, X)
    factor = linalg.cho_factor(K(X, X) + ridge * np.eye(len(y)))
    solve = partial(linalg.cho_solve, factor, check_finite=False)
    coef, diagonal, influence = solve(y), solve(np.eye(len(y))).diagonal().copy(), solve(cross.T)
    for j in order:
        x = fits.candidates.X[[j]]
        to_train = K(X, x)[:, 0]
        weights = solve(to_train)
        pivot = K(x, x).item() + ridge - to_train @ weights
        unexplained = K(points, x)[:, 0] - cross @ weights
        new_coef = (fits.candidates.y[j] - to_train @ coef) / pivot
        leaving = (coef - new_coef * weights) / (diagonal + weights**2 / pivot)
        scores = np.outer(new_coef + leaving * weights / pivot, unexplained)
        scores -= leaving[:, None] * influence
        yield np.arange(len(y)), j, scores + cross @ coef


def ranked(*keys: Array) -> list[int]:
    """Return each index once, taking in turn the least by each key. Rounding breaks no tie."""
    orders = np.argsort(np.round(keys, 9), kind="stable")
    return list(dict.fromkeys(orders.T.ravel().tolist()))


def pairs_to_try(
    positions: Sequence[int],
    candidates: Sequence[int],
    *,
    relabel: Callable[[int], int],
    best: Callable[[], Pair],
) -> Iterator[Pair]:
    """Yield each pair (position, candidate) once, the promising ones early.

    Three moves take turns: relabel the next position; keep the position of the ``best`` pair so
    far and change its candidate; keep its candidate and change the position. A replacement is
    roughly a removal plus an insertion, so each can be improved while the other is held. When
    the moves run out, the remaining pairs follow, so that a long search is exhaustive.
    """
    seen: set[Pair] = set()
    relabellings = ((i, relabel(i)) for i in positions)
    rest = ((i, j) for j in candidates for i in positions)
    for move in itertools.cycle(range(3)):
        position, candidate = best()
        same_position = ((position, j) for j in candidates)
        same_candidate = ((i, candidate) for i in positions)
        pairs = itertools.chain((relabellings, same_position, same_candidate)[move], rest)
        if (pair := next((pair for pair in pairs if pair not in seen), None)) is None:
            return
        seen.add(pair)
        yield pair
