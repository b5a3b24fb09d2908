"""Which similarity suits a task: votes chosen on some rows, and measured on others (chapter 16)."""

import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from goodsim import _validation as check
from goodsim._best_vote import VoteTrainer
from goodsim._display import Summary, Table, at_most
from goodsim._hypotheses import (
    Assume,
    Assumptions,
    HypothesisError,
    check_delta,
    frozen_parts,
    require_pair_by_pair,
)
from goodsim._parallel import one_thread, progress_bar
from goodsim._signs import signs_in
from goodsim._similarities import SimilarityLike, as_similarity
from goodsim._validation import Array, Indices, Mask, Seed
from goodsim.bounds import holdout
from goodsim.losses import hinge

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OWNER = "compare_similarities"
_MIN_ROWS, _MAX_ROWS = 30, 100_000
# Rows beyond these would hardly change the vote, and so they test it.
_MAX_TRAINING_ROWS = 6000
_MIN_OF_A_CLASS, _ENOUGH_OF_A_CLASS = 3, 30
_HEADER = ("similarity", "ε", "γ", "τ", "test error", "error at most", "beats guessing")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SimilarityScore(Summary):
    """How the vote of one similarity did on the test rows of `compare_similarities`.

    Attributes
    ----------
    epsilon, gamma, tau : float
        Estimates of the three numbers of goodness, for K / ``scale``. They are no guarantee.
    error : float
        The share of the test rows that the vote gets wrong. A tie counts as wrong.
    error_bound : float
        The guarantee on the true error of this vote.
    beats_guessing : bool
        Whether a sign test on the test rows, at level δ/J, finds the vote better than always
        guessing one class, whichever class that is.
    scale : float
        The largest absolute similarity among the rows that chose the vote. It is negative if −K
        did clearly better than K, as it may for a distance.
    shares : (k,) array
        Each voter's share of the vote, which is ``K(X, voters) / scale @ (shares * signs)`` when
        ``signs`` holds the voters' labels as ±1.
    """

    epsilon: float
    gamma: float
    tau: float
    error: float
    error_bound: float
    beats_guessing: bool
    scale: float
    shares: Array

    def _tables(self) -> list[Table]:
        statement = f"The vote of K / {self.scale:.3g}: ε, γ and τ are only estimates"
        return [Table(statement, list(zip(_HEADER[1:], _cells(self), strict=True)))]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SimilarityComparison(Summary, Mapping[Any, SimilarityScore]):
    """A mapping from each name to its `SimilarityScore`, best first.

    The order is by the test error, and then by ε. By ε alone, a narrow similarity whose votes are
    right but faint would rank far below the classifier that it leads to.

    Attributes
    ----------
    delta : float
        The probability that any of the error bounds fails.
    baseline_error : float
        The error, on the test rows, of always guessing their larger class. Its ε is twice that.
    voter_rows, test_rows : arrays of int
        The positions of the rows that voted, and of those that measured the votes.
    assumed : tuple of str
        What you vouched for.
    warnings : tuple of str
        A remark if one class has too few rows for the order to be reliable.
    """

    _scores: dict[Any, SimilarityScore]
    delta: float
    baseline_error: float
    voter_rows: Indices
    test_rows: Indices
    warnings: tuple[str, ...]
    assumed: tuple[str, ...] = ()

    def __getitem__(self, name: Any) -> SimilarityScore:
        return self._scores[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def _statement(self) -> str:
        if not any(score.beats_guessing for score in self.values()):
            return f"On {len(self.test_rows):,} test rows, no similarity is shown to beat guessing"
        return f"Similarities, best first, on {len(self.test_rows):,} test rows"

    def _tables(self) -> list[Table]:
        guess = self.baseline_error
        rows = [[_label(name, score), *_cells(score)] for name, score in self.items()]
        rows.append(["(guessing)", f"{2 * guess:.2f}", "", "", f"{guess:.1%}", "", ""])
        guarantee = (
            f"all these votes' error bounds together, with probability at least 1 − "
            f"{at_most(self.delta)}, for new rows from the same source, prepared in the same way"
        )
        notes = [
            ("guaranteed", guarantee),
            ("estimated", "the order, and ε, γ and τ, for K divided by its largest size"),
            ("assumed", "the rows are independent draws from one distribution"),
            ("assumed", "the similarities and any scaling were chosen without these rows"),
            *(("assumed", text) for text in self.assumed),
            *(("warning", text) for text in self.warnings),
        ]
        return [Table(self._statement(), rows, _HEADER), Table("What this says", notes)]

    def plot(self) -> "Axes":
        """Draw each vote's test error and its guarantee, beside the error of guessing."""
        import matplotlib.pyplot as plt

        notes = [self._statement(), *self.assumed, *self.warnings]
        heading = "\n".join(textwrap.fill(note, 80) for note in notes)
        height = 1.4 + 0.35 * len(self) + 0.17 * heading.count("\n")
        figure, ax = plt.subplots(figsize=(6.4, height), layout="constrained")
        errors, bounds = np.transpose([(s.error, s.error_bound) for s in self.values()])
        rows, sure = np.arange(len(self)), f"bound (all hold, δ = {at_most(self.delta)})"
        ax.barh(rows, errors, color="#0072B2", label="test error")
        ax.barh(rows, bounds - errors, left=errors, color="#56B4E9", hatch="////", label=sure)
        ax.axvline(self.baseline_error, color="#D55E00", ls="--", label="guessing")
        names = [textwrap.fill(_label(*item), 28) for item in self.items()]
        ax.set_yticks(rows, names, parse_math=False)
        ax.set(xlabel="error of the vote", xlim=(0, None), ylim=(len(self) - 0.4, -0.6))
        figure.suptitle(heading, fontsize=10, parse_math=False)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        return ax


def compare_similarities(
    similarities: Mapping[Any, SimilarityLike],
    X: ArrayLike,
    y: ArrayLike,
    *,
    delta: float = 0.05,
    random_state: Seed = None,
    assume: Assume = None,
) -> SimilarityComparison:
    """Rank J similarities by how good they are for a task, in the sense of chapter 2.

    A random third of the rows, or all beyond 6,000, are kept for testing. Of the others, up to 100
    of each class are voters, and up to 1,000 of each choose how reasonable the voters are, and γ,
    by linear programming. The test rows then measure each similarity's vote. Its error bound is
    `goodsim.bounds.holdout` at δ/J, and so covers the winner too. It does not cover a classifier
    that is trained afterwards: for that, call `certify` on other rows, or on these with δ/J.

    Each row is compared with each voter once. A function that takes whole batches is also tried on
    some pairs again, to see that their values do not depend on the batch.

    Parameters
    ----------
    similarities : dict
        Maps names to similarities, as `LandmarkClassifier` takes them, but for "precomputed". They
        may have any scale or sign, and need no range. They must be chosen without these rows.
    X : (n, d) array, or a sequence of n points for an `ObjectSimilarity`
        From 30 to 100,000 independent points. They are not rescaled.
    y : (n,) array
        Any two labels.
    delta : float
        The probability δ that any of the error bounds is false, at most 0.5.
    random_state : int, optional
        The seed of the split. To keep the best of N splits, give each ``delta / N``.
    assume : str or sequence of str, optional
        What you vouch for, as in `certify`.

    Examples
    --------
    >>> from goodsim import Bilinear, Gaussian
    >>> X = np.random.default_rng(0).uniform(-1, 1, size=(300, 2))
    >>> y = np.where(np.linalg.norm(X, axis=1) < 0.8, "in", "out")
    >>> r = compare_similarities({"flat": Bilinear(), "round": Gaussian(0.5)}, X, y, random_state=0)
    >>> [(name, score.beats_guessing) for name, score in r.items()]
    [('round', True), ('flat', False)]
    """
    if not isinstance(similarities, Mapping):
        raise TypeError(
            "similarities must be a dict such as {'edit': K1, 'overlap': K2}; "
            f"got {type(similarities).__name__}."
        )
    if not similarities:
        raise ValueError("similarities is empty: give at least one.")
    delta, rng, assumed = check_delta(delta), check.generator(random_state), Assumptions(assume)
    check.aligned(X=X, y=y)
    candidates = {}
    for name, given in similarities.items():
        with _naming(name):
            similarity = as_similarity(given)
            points = similarity.read_points(X)
            candidates[name] = similarity, points
    classes, signs = check.signs(y, len(points))
    training, test, remarks = _split(classes, signs, rng)
    assumed.refuse(*signs_in(X, (signs > 0).astype(np.intp))[0])
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)

    trainer, scores = VoteTrainer(training, signs), {}
    with progress_bar("Comparing similarities", len(candidates)) as advance:
        for name, (similarity, points) in candidates.items():
            with _naming(name):
                assumed.refuse(*frozen_parts(similarity))
                require_pair_by_pair(similarity, points, points[trainer.voters])
                values = similarity.matrix(points, points[trainer.voters])
                scores[name] = _score(values, signs, trainer, test, delta / len(candidates))
            advance(1)
    ranked = sorted(scores.items(), key=lambda item: (item[1].error, item[1].epsilon))
    return SimilarityComparison(
        _scores=dict(ranked),
        delta=delta,
        baseline_error=float(min(np.mean(signs[test] > 0), np.mean(signs[test] < 0))),
        voter_rows=trainer.voters,
        test_rows=test,
        warnings=remarks,
        assumed=tuple(assumed),
    )


def _split(
    classes: Any, signs: Array, rng: np.random.Generator
) -> tuple[Indices, Indices, tuple[str, ...]]:
    """Return the training rows, the test rows and any remark. The draw ignores the labels."""
    if (n := len(signs)) < _MIN_ROWS:
        raise ValueError(f"{_OWNER} needs at least {_MIN_ROWS} rows, and got {n}.")
    check.size(n, _MAX_ROWS, "rows", owner=_OWNER, instead="Use a random subset of the rows.")
    parts = np.split(rng.permutation(n), [min(n - n // 3, _MAX_TRAINING_ROWS)])
    counts = np.bincount(signs[parts[0]] > 0, minlength=2)
    shortage = (
        f"Only {counts.min()} of the {len(parts[0]):,} rows that choose the votes have the label "
        f"{classes.tolist()[counts.argmin()]!r}"
    )
    if counts.min() < _MIN_OF_A_CLASS:
        raise ValueError(f"{shortage}, and {_OWNER} needs {_MIN_OF_A_CLASS}. Collect more.")
    remark = f"{shortage}. The bounds hold, but the order is unreliable."
    return parts[0], parts[1], (remark,) if counts.min() < _ENOUGH_OF_A_CLASS else ()


def _score(
    values: Array, signs: Array, trainer: VoteTrainer, test: Indices, delta: float
) -> SimilarityScore:
    with one_thread():
        vote = trainer.fit(values)
    votes, labels = values[test] / vote.scale @ (vote.shares * signs[trainer.voters]), signs[test]
    wrong = labels * votes <= 0
    return SimilarityScore(
        epsilon=float(hinge(votes / vote.gamma, labels).mean()),
        error=float(wrong.mean()),
        error_bound=holdout(errors=int(wrong.sum()), n=len(test), delta=delta).value,
        beats_guessing=all(_sign_test(wrong, labels != guess) <= delta for guess in (-1, 1)),
        **vote._asdict(),
    )


def _sign_test(wrong: Mask, rival_wrong: Mask) -> float:
    """Return the chance of losing so few of the rows where two differ, if each were even odds."""
    return float(stats.binom.cdf((wrong & ~rival_wrong).sum(), (wrong != rival_wrong).sum(), 0.5))


def _cells(score: SimilarityScore) -> list[str]:
    numbers = f"{score.epsilon:.2f}", f"{score.gamma:.2g}", f"{score.tau:.2g}", f"{score.error:.1%}"
    verdict = "yes" if score.beats_guessing else "not shown"
    return [*numbers, at_most(score.error_bound, ".1%"), verdict]


def _label(name: Any, score: SimilarityScore) -> str:
    return f"{name} (negated)" if score.scale < 0 else str(name)


@contextmanager
def _naming(name: Any) -> Iterator[None]:
    """Say in any error which similarity it is about."""
    try:
        yield
    except Exception as error:
        if type(error) in (TypeError, ValueError, HypothesisError):
            raise type(error)(f"Similarity {name!r}: {error}") from error
        error.add_note(f"Raised by the similarity {name!r}.")
        raise
