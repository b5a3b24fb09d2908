"""How good a similarity is (chapter 2): on a sample, at its best, and for the distribution."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from goodsim import _identity as identity
from goodsim import _validation as check
from goodsim._display import Summary, Table, at_least, at_most
from goodsim._hypotheses import (
    Assume,
    Assumptions,
    check_delta,
    frozen_parts,
    require,
    require_pair_by_pair,
    require_unit_ball,
    row_by_row,
)
from goodsim._parallel import progress_bar
from goodsim._signs import signs_in
from goodsim._similarities import ROUNDING, Similarity, SimilarityLike, as_similarity
from goodsim._solvers.backends import new_highs, run_highs
from goodsim._validation import Array, Indices, Points, Seed
from goodsim.bounds._concentration import binomial_lower, hoeffding
from goodsim.losses import hinge

Reasonable = ArrayLike | Callable[..., ArrayLike] | None

# A few minutes' work. Only a block of them is held at a time.
_MAX_PAIRS = 10**11
_MAX_ROWS = 5000
_TIE_TOLERANCE = 1e-14


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Goodness(Summary):
    """The three numbers of Definition 1, and the margins behind them.

    Attributes
    ----------
    epsilon : float
        ε, the mean of max(0, 1 − margin/γ).
    gamma : float
        The margin γ that was asked for.
    tau : float
        τ, the probability that a point is reasonable.
    error : float
        The probability that the margin is at most 0, which never exceeds ε.
    margins : (n,) array
        y·g(x) for each example, where g is the mean vote of the reasonable points.
    reasonable : (n,) array
        The probability that each example is reasonable.
    probabilities : (n,) array
        The probability of each example: 1/n on a sample.
    largest_similarity : float
        The largest absolute similarity to a reasonable point. Definition 1 needs it to be at most
        1. Dividing the similarity and γ by it achieves that, and changes neither ε nor τ.
    """

    gamma: float
    margins: Array
    reasonable: Array
    probabilities: Array
    largest_similarity: float

    @property
    def epsilon(self) -> float:
        return float(self.curve([self.gamma])[0])

    @property
    def tau(self) -> float:
        return float(np.average(self.reasonable, weights=self.probabilities))

    @property
    def error(self) -> float:
        return float(np.average(self.margins <= 0, weights=self.probabilities))

    def curve(self, gammas: ArrayLike) -> Array:
        """Return ε at each of ``gammas``, for the same reasonable points."""
        checked = [check.positive("gamma", gamma) for gamma in np.ravel(gammas)]
        losses = (np.maximum(1 - self.margins / gamma, 0) for gamma in checked)
        epsilons = [np.average(loss, weights=self.probabilities) for loss in losses]
        return np.reshape(epsilons, np.shape(gammas))

    def _tables(self) -> list[Table]:
        holds = f"on these {len(self.margins)} examples, taken as the distribution"
        if exceeds_one(self.largest_similarity):
            size = at_most(self.largest_similarity, ".4g")
            holds = f"only after dividing K and γ by {size}, so that |K| ≤ 1"
        statement = f"(ε, γ, τ) = ({at_most(self.epsilon)}, {self.gamma:g}, {at_least(self.tau)})"
        return [Table(statement, [("error of the vote", f"{self.error:.3g}"), ("holds", holds)])]


def goodness(
    similarity: SimilarityLike,
    X: ArrayLike,
    y: ArrayLike,
    *,
    gamma: float,
    reasonable: Reasonable = None,
    sees_label: bool = False,
) -> Goodness:
    """Evaluate Definition 1 (Balcan, Blum and Srebro, 2008), with the sample as the distribution.

    The vote g(x) is the mean of y′K(x, x′) over the reasonable examples, ε is the mean of
    max(0, 1 − y·g(x)/γ), and τ is the share of reasonable examples. Each example votes on itself
    too, so ε tends to flatter the similarity; `estimate_goodness` bounds the true one.

    Parameters
    ----------
    similarity : similarity or function
        As in `LandmarkClassifier`. It need not be symmetric.
    X : (n, d) array, or a sequence of n points for an `ObjectSimilarity`
    y : (n,) array
        Any two labels.
    gamma : float
        The margin γ.
    reasonable : (n,) array or function of X, optional
        A mask, or the probability that each row is reasonable. By default every row is.
    sees_label : bool
        Whether being reasonable may depend on the label too, as in Balcan, Blum and Srebro's
        definition. A function is then called as ``reasonable(X, y)``, with y as ±1.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> g = goodness(Bilinear(), [[-0.6], [0.6]], [-1, 1], gamma=0.4)
    >>> g
    (epsilon, gamma, tau) = (0.1, 0.4, 1)
      error of the vote  0
      holds              on these 2 examples, taken as the distribution
    >>> g.margins, g.curve([0.2, 0.72])
    (array([0.36, 0.36]), array([0. , 0.5]))
    """
    check.aligned(X=X, y=y, reasonable=reasonable)
    return weighted_goodness(similarity, X, y, gamma, reasonable, sees_label)


def weighted_goodness(
    similarity: SimilarityLike,
    X: Any,
    y: Any,
    gamma: float,
    reasonable: Reasonable,
    sees_label: bool = False,
    probabilities: Array | None = None,
) -> Goodness:
    similarity, X, y = examples(similarity, X, y)
    chances = reasonable_chances(reasonable, X, y, sees_label)
    probabilities = np.full(len(X), 1 / len(X)) if probabilities is None else probabilities
    gamma, mass = check.positive("gamma", gamma), probabilities * chances
    if not (voters := mass > 0).any():
        raise ValueError("No point is reasonable, so there is no vote: τ must be greater than 0.")
    votes, largest = vote(similarity, X, X[voters], (y * mass / mass.sum())[voters])
    return Goodness(
        gamma=gamma,
        margins=y * votes,
        reasonable=chances,
        probabilities=probabilities,
        largest_similarity=largest,
    )


def reasonable_chances(reasonable: Reasonable, X: Points, y: Array, sees_label: bool) -> Array:
    """Return the probability that each row is reasonable."""
    if reasonable is None:
        return np.ones(len(X))
    expected = f"reasonable must give a boolean or a probability for each of the {len(X)} rows"
    given = reasonable(*(X, y) if sees_label else (X,)) if callable(reasonable) else reasonable
    try:
        chances = check.floats(given).copy()
    except (TypeError, ValueError):
        raise ValueError(f"{expected}; got values that are not numbers.") from None
    if chances.shape != (len(X),):
        raise ValueError(f"{expected}; got shape {chances.shape}.")
    if (outside := ~((chances >= 0) & (chances <= 1))).any():
        raise ValueError(f"{expected}; row {outside.argmax()} has {chances[outside][0]:g}.")
    return chances


def vote(similarity: Similarity, X: Points, voters: Points, weights: Array) -> tuple[Array, float]:
    """Return K(X, voters) @ weights, and the largest absolute similarity met on the way."""
    pairs, instead = len(X) * len(voters), "Use a random subset of the rows."
    check.size(pairs, _MAX_PAIRS, "pairs of a point and a voter", owner="A vote", instead=instead)
    votes, largest = np.empty(len(X)), 0.0
    for rows, block in similarity.blocks(X, voters):
        sums, sizes = block @ weights, np.abs(block)
        # A tie that cancels only up to rounding must count as the mistake that it is.
        is_tie = np.abs(sums) <= _TIE_TOLERANCE * (sizes @ np.abs(weights))
        votes[rows] = np.where(is_tie, 0.0, sums)
        largest = max(largest, float(sizes.max()))
    return votes, largest


def examples(given: SimilarityLike, X: Any, y: Any) -> tuple[Similarity, Points, Array]:
    """Return the similarity, its points, and their labels as ±1."""
    check.aligned(X=X, y=y)
    similarity = as_similarity(given)
    points = similarity.read_points(X)
    return similarity, points, check.signs(y, len(points))[1]


def exceeds_one(size: float) -> bool:
    return size > 1 + check.rounding(np.array([[size]]), ROUNDING)


def best_goodness(
    similarity: SimilarityLike,
    X: ArrayLike,
    y: ArrayLike,
    *,
    gamma: float,
    tau: float,
    sees_label: bool = False,
) -> Goodness:
    """Minimise ε over the probabilities that points are reasonable, given γ and τ.

    The sample is taken as the distribution. The choice is fitted to these rows, so its ε is
    optimistic for new ones. The linear programme has n² coefficients, so n may be at most 5,000.

    Parameters
    ----------
    similarity, X, y, gamma
        As in `goodness`.
    tau : float
        The share τ of reasonable points. No larger share has a smaller ε.
    sees_label : bool
        Whether one point may get a different probability with each label, as in Balcan, Blum and
        Srebro's definition. By default equal points get equal probabilities.

    Returns
    -------
    Goodness
        Its attribute ``reasonable`` holds the best probabilities, which need not be unique.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> X, y = [[-1.0], [-0.5], [0.5], [1.0]], [-1, -1, 1, 1]
    >>> best = best_goodness(Bilinear(), X, y, gamma=1, tau=0.5)
    >>> best.epsilon, best.reasonable
    (0.25, array([1., 0., 0., 1.]))
    """
    similarity, X, y = examples(similarity, X, y)
    gamma, tau = check.positive("gamma", gamma), check.probability("tau", tau, allow_one=True)
    instead = "Use a random subset of the rows, or compare_similarities, which draws a few voters."
    check.size(len(X), _MAX_ROWS, "rows", owner="best_goodness", instead=instead)
    first, group = identity.distinct(X)
    if sees_label:
        first, group = identity.distinct(np.column_stack([group, y]))
    counts = np.bincount(group)
    margins = similarity.matrix(X, X[first], y)
    margins *= np.bincount(group, weights=y) / counts / gamma
    # A point's share of the vote is its chance of being reasonable, times this.
    largest_shares = counts / (len(X) * tau)
    shares = best_shares(margins, largest_shares)
    chances = np.where(shares > 0, np.minimum(shares / largest_shares, 1), 0.0)
    return weighted_goodness(similarity, X, y, gamma, chances[group])


def best_shares(margins: Array, largest_shares: Array) -> Array:
    """Minimise the hinge loss of ``margins @ w`` over 0 ≤ w ≤ largest_shares with sum 1."""
    (n, k), highs = margins.shape, new_highs()
    highs.addVars(k + n, np.zeros(k + n), np.append(largest_shares, np.full(n, np.inf)))
    highs.changeColsCost(n, np.arange(k, k + n, dtype=np.int32), np.ones(n))  # the n losses
    shares = np.arange(k, dtype=np.int32)
    for i, row in enumerate(margins):
        highs.addRow(1.0, np.inf, k + 1, np.append(shares, np.int32(k + i)), np.append(row, 1.0))
    highs.addRow(1.0, 1.0, k, shares, np.ones(k))
    with progress_bar("Choosing the reasonable points") as advance:
        solved = highs.getNumRow() > n and run_highs(highs, advance)  # it drops huge rows
    if not solved:
        raise RuntimeError(
            "The best reasonable points were not found. The similarities reach "
            f"{np.abs(margins).max():.3g} times gamma; try a larger gamma."
        )
    return np.array(highs.getSolution().col_value[:k])


@dataclass(frozen=True, repr=False, kw_only=True)
class GoodnessEstimate(Summary):
    """With probability at least 1 − δ, the similarity is (ε, γ, τ)-good for the distribution.

    Attributes
    ----------
    epsilon : float
        The upper bound on ε. It says nothing if it is 1 or more.
    gamma : float
        The margin γ.
    tau : float
        The lower bound on τ.
    delta : float
        The probability that either bound fails.
    terms : dict of str to float
        The three summands of ``epsilon``.
    n_voters, n_scored : int
        How many reasonable rows voted, and on how many other rows the loss was measured.
    assumed : tuple of str
        What you vouched for.
    warnings : tuple of str
        Empty, except in an estimate stored by release 0.2.0.
    """

    gamma: float
    tau: float
    delta: float
    terms: dict[str, float]
    n_voters: int
    n_scored: int
    assumed: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def epsilon(self) -> float:
        return sum(self.terms.values())

    def _tables(self) -> list[Table]:
        rows = [(name, at_most(value)) for name, value in self.terms.items()]
        rows += [
            ("holds", f"with probability at least 1 − {at_most(self.delta)}"),
            ("assumed", "the rows are independent draws from one distribution"),
            ("assumed", "|K| ≤ 1 on points not yet seen, too"),
            ("assumed", "K, γ, R and any scaling were chosen without these rows"),
            *(("assumed", text) for text in self.assumed),
        ]
        if self.epsilon >= 1:
            rows.append(("vacuous", "an ε of 1 or more says nothing"))
        rows += [("warning", warning) for warning in self.warnings]
        claim = f"ε ≤ {at_most(self.epsilon)} and τ ≥ {at_least(self.tau)}, at γ = {self.gamma:g}"
        return [Table(claim, rows)]


def estimate_goodness(
    similarity: SimilarityLike,
    X: ArrayLike,
    y: ArrayLike,
    *,
    gamma: float,
    delta: float = 0.05,
    reasonable: Callable[..., ArrayLike] | None = None,
    sees_label: bool = False,
    random_state: Seed = None,
    assume: Assume = None,
) -> GoodnessEstimate:
    """Bound the true ε from above and the true τ from below, with probability at least 1 − δ.

    The rows are split at random into halves. The k reasonable rows of one half vote, and the hinge
    loss of their vote over γ is measured on the n rows of the other. Then

        ε ≤ measured loss + (1 + 1/γ) √(ln(1/δ′) / (2n)) + √(2 ln(1/δ′) / k) / γ.

    If every point is reasonable, τ = 1 and δ′ = δ/2. Otherwise δ′ = δ/3, and the last third of δ
    pays for an exact binomial bound on τ from all the rows.

    Parameters
    ----------
    similarity : Mahalanobis, Bilinear, Gaussian, DeclaredSimilarity or ObjectSimilarity
        Its values must be known to lie in [−1, 1].
    X : (N, d) array, or a sequence of N points for an `ObjectSimilarity`
        Independent points. They must lie in the unit ball, unless the similarity is bounded
        everywhere, as a Gaussian kernel or an `ObjectSimilarity` is.
    y : (N,) array
        Any two labels.
    gamma : float
        The margin γ.
    delta : float
        The probability δ that the statement fails, at most 0.5.
    reasonable : function of X, optional
        Gives each row a boolean or a probability that depends on that row alone. It must be
        chosen without these rows, so a mask is refused. By default every point is reasonable.
    sees_label : bool
        Whether being reasonable may depend on the label too, as in Balcan, Blum and Srebro's
        definition. A function is then called as ``reasonable(X, y)``, with y as ±1.
    random_state : int or numpy.random.Generator, optional
        Seeds the split. To keep the best of J splits, give each ``delta / J``.
    assume : str or sequence of str, optional
        What you vouch for, as in `certify`.

    Examples
    --------
    >>> from goodsim import Bilinear
    >>> from goodsim.distributions import NoisySlabs
    >>> X, y = NoisySlabs().sample(2000, seed=0)
    >>> estimate = estimate_goodness(Bilinear(), X, y, gamma=0.4, random_state=0)
    >>> round(estimate.epsilon, 3), estimate.tau
    (0.365, 1.0)
    """
    table, assumed = X, Assumptions(assume)
    similarity, X, y = examples(similarity, X, y)
    gamma, delta = check.positive("gamma", gamma), check_delta(delta)
    if not (reasonable is None or callable(reasonable)):
        raise TypeError(
            "reasonable must be a function of X that was chosen without these rows. A mask says "
            "nothing about other points; goodsim.goodness accepts one."
        )

    def chances(rows: Indices) -> Array:
        return reasonable_chances(reasonable, X[rows], y[rows], sees_label)

    rng = check.generator(random_state)
    is_reasonable = rng.random(len(X)) < chances(np.arange(len(X)))
    assumed.refuse(*signs_in(table, (y > 0).astype(np.intp))[0], *frozen_parts(similarity))
    require_pair_by_pair(similarity, X, X)
    require(
        reasonable is None or row_by_row(lambda rows: chances(rows)[:, None], np.arange(len(X))),
        "The function reasonable makes each row depend on the others.",
    )
    _require_within_one(similarity, X)
    first_half, scored = np.split(rng.permutation(len(X)), [len(X) // 2])
    voters = first_half[is_reasonable[first_half]]
    if (k := len(voters)) == 0:
        raise ValueError(
            f"None of the {len(first_half)} rows set aside to vote is reasonable. Use more rows."
        )
    votes, largest = vote(similarity, X[scored], X[voters], y[voters] / k)
    if exceeds_one(largest):
        raise ValueError(f"The similarity reaches {largest:g} in size, outside its value_range.")
    share = delta / (2 if reasonable is None else 3)
    return GoodnessEstimate(
        gamma=gamma,
        tau=1.0 if reasonable is None else binomial_lower(int(is_reasonable.sum()), len(X), share),
        delta=delta,
        terms={
            "measured loss": float(hinge(votes / gamma, y[scored]).mean()),
            "sampling the points": (1 + 1 / gamma) * hoeffding(n=len(scored), delta=share),
            "sampling the voters": math.sqrt(-2 * math.log(share) / k) / gamma,
        },
        n_voters=k,
        n_scored=len(scored),
        assumed=tuple(assumed),
    )


def _require_within_one(similarity: Similarity, X: Points) -> None:
    """Refuse unless the similarity is known to lie in [−1, 1] wherever these points come from."""
    if np.shape(similarity.value_range) != (2,):
        raise TypeError(
            "The bound needs a similarity with a known range, such as goodsim.Gaussian(). Wrap "
            "your own function in DeclaredSimilarity or ObjectSimilarity, with a value_range."
        )
    low, high = similarity.value_range
    require(
        not exceeds_one(max(-low, high)),
        "The bound needs a similarity with values in [-1, 1], but this one ranges over "
        f"[{low:g}, {high:g}].",
    )
    if not similarity.range_holds_everywhere:
        require_unit_ball(X, "a row of X")
