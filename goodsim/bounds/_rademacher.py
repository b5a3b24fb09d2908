"""Bounds that hold for a whole class of functions at once (chapter 11)."""

import math
from dataclasses import replace

import numpy as np

from goodsim import _validation as check
from goodsim._validation import Array
from goodsim.bounds._concentration import hoeffding
from goodsim.bounds._result import Bound


def rademacher(
    *,
    n: int,
    complexity: float,
    loss_bound: float,
    delta: float,
    loss_lipschitz: float = 1.0,
    empirical: bool = False,
    two_sided: bool = False,
) -> Bound:
    """Bound the gap of every function of a fixed class by 2 L Rad + B √(ln(1/δ) / (2n)).

    Parameters
    ----------
    n : int
        The number of independent points.
    complexity : float
        Rad: the Rademacher complexity of the class of score functions, or an upper bound on it.
    loss_bound : float
        B: the loss of every function of the class lies in [0, B].
    delta : float
        The probability δ that the bound fails.
    loss_lipschitz : float
        The Lipschitz constant L of the loss in the score.
    empirical : bool
        Whether ``complexity`` is that of the sample at hand, which triples the second term.
    two_sided : bool
        Bound the absolute gap, which costs δ/2 in place of δ.

    Examples
    --------
    >>> rademacher(n=1000, complexity=0.1, loss_bound=1, delta=0.05)
    Rademacher bound: gap <= 0.2388
      complexity  0.2
      confidence  0.03871
      holds       with probability at least 1 - 0.05, one-sided
    """
    complexity = check.non_negative("complexity", complexity, allow_infinite=True)
    loss_lipschitz = check.positive("loss_lipschitz", loss_lipschitz)
    one_function = hoeffding(n=n, delta=delta, loss_bound=loss_bound, two_sided=two_sided)
    terms = {
        "complexity": 2 * loss_lipschitz * complexity,
        "confidence": (3 if empirical else 1) * one_function.value,
    }
    name = "Empirical Rademacher bound" if empirical else "Rademacher bound"
    return replace(one_function, name=name, terms=terms)


def rademacher_landmarks(
    *,
    n: int,
    n_landmarks: int,
    gamma: float,
    loss_bound: float,
    delta: float,
    similarity_bound: float = 1.0,
    two_sided: bool = False,
) -> Bound:
    """Bound the gap of a landmark classifier by (2‖K‖/γ) √(2 ln(2m) / n) + B √(ln(1/δ) / (2n)).

    The similarity, γ and the m landmarks must be chosen without the n points. The loss must be
    1-Lipschitz in the score, as the hinge and the ramp are.

    Parameters
    ----------
    n, loss_bound, delta, two_sided
        As in `rademacher`. B is 1 + ‖K‖/γ for the hinge loss, and 1 for the ramp.
    n_landmarks : int
        The number m of landmarks on offer, whether or not their weights are zero.
    gamma : float
        The margin γ: the weights have an L1 norm of at most 1/γ.
    similarity_bound : float
        ‖K‖, the largest absolute value of the similarity.

    Examples
    --------
    >>> bound = rademacher_landmarks(n=10**4, n_landmarks=100, gamma=0.25, loss_bound=5, delta=0.05)
    >>> f"{bound:.3f}"
    '0.322'
    """
    complexity = _massart(n, check.count("n_landmarks", n_landmarks), gamma, similarity_bound)
    bound = rademacher(
        n=n, complexity=complexity, loss_bound=loss_bound, delta=delta, two_sided=two_sided
    )
    return replace(
        bound, name="Rademacher bound, fixed landmarks", vacuous_from=min(loss_bound, 1.0)
    )


def rademacher_training_landmarks(
    *,
    n: int,
    gamma: float,
    loss_bound: float,
    delta: float,
    similarity_bound: float = 1.0,
    two_sided: bool = False,
) -> Bound:
    """Bound the gap of a landmark classifier by (2‖K‖/γ) √(2 ln(4n) / n) + B √(2 ln(1/δ) / n).

    The landmarks are any of the n training points, picked in any way. The other hypotheses and
    the parameters are those of `rademacher_landmarks`.

    Examples
    --------
    >>> f"{rademacher_training_landmarks(n=10_000, gamma=0.25, loss_bound=5, delta=0.05):.3f}"
    '0.491'
    """
    # The proof offers the sample and a ghost sample as landmarks, and pays twice for confidence.
    bound = rademacher_landmarks(
        n=n,
        n_landmarks=2 * check.count("n", n),
        gamma=gamma,
        loss_bound=loss_bound,
        delta=delta,
        similarity_bound=similarity_bound,
        two_sided=two_sided,
    )
    terms = bound.terms | {"confidence": 2 * bound.terms["confidence"]}
    return replace(bound, name="Rademacher bound, training landmarks", terms=terms)


def rademacher_ball(
    *,
    n: int,
    radius: float,
    kappa: float,
    loss_bound: float,
    delta: float,
    loss_lipschitz: float = 1.0,
    two_sided: bool = False,
) -> Bound:
    """Bound the gap on a ball of a kernel's Hilbert space by 2Lκr/√n + B √(ln(1/δ) / (2n)).

    The kernel and the radius must be chosen without the n points. Tikhonov regularisation stays in
    the ball of radius `tikhonov_radius`. A landmark classifier whose similarity is a kernel stays
    in the ball of radius κ/γ, wherever its landmarks come from.

    Parameters
    ----------
    n, loss_bound, delta, loss_lipschitz, two_sided
        As in `rademacher`.
    radius : float
        The radius r of the ball.
    kappa : float
        κ, the largest value of √K(x, x).

    Examples
    --------
    >>> f"{rademacher_ball(n=10_000, radius=4, kappa=1, loss_bound=5, delta=0.05):.3f}"
    '0.142'
    """
    largest_score = check.non_negative("radius", radius) * check.non_negative("kappa", kappa)
    bound = rademacher(
        n=n,
        complexity=largest_score / math.sqrt(check.count("n", n)),
        loss_bound=loss_bound,
        delta=delta,
        loss_lipschitz=loss_lipschitz,
        two_sided=two_sided,
    )
    return replace(bound, name="Rademacher bound, Hilbert ball")


def empirical_landmark_complexity(values: Array, gamma: float) -> float:
    """Bound the complexity on a sample, from the (n, m) similarities of its points to landmarks."""
    n, m = values.shape
    return _massart(n, m, gamma, math.sqrt(np.einsum("ij,ij->j", values, values).max() / n))


def _massart(n: int, n_landmarks: int, gamma: float, similarity_bound: float) -> float:
    """Bound the complexity of the landmark class, whose 2m corners are ±K(·, landmark)/γ."""
    size = check.non_negative("similarity_bound", similarity_bound, allow_infinite=True)
    largest_score = size / check.positive("gamma", gamma)
    return largest_score * math.sqrt(2 * math.log(2 * n_landmarks) / check.count("n", n))
