"""The losses of the book. Each is called as ``loss(scores, y)``, and knows its own constants.

The classification losses expect labels −1 and +1.

>>> hinge([2.0, 0.5, -1.0], 1)
array([0. , 0.5, 2. ])
>>> hinge.lipschitz, hinge.convex, hinge.c0()
(1.0, True, 1.0)
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from goodsim import _validation as check
from goodsim._validation import Array

__all__ = ["Loss", "zero_one", "hinge", "ramp", "logistic", "squared", "absolute"]


@dataclass(frozen=True)
class Loss:
    """A loss, as a function of a score and a label.

    Attributes
    ----------
    name : str
        What the estimators call it.
    lipschitz : float
        The least Lipschitz constant L in the score: infinite if there is none.
    convex : bool
        Whether it is convex in the score.
    for_classification : bool
        Whether labels are ±1, rather than real numbers.
    """

    name: str
    lipschitz: float
    convex: bool
    for_classification: bool
    _formula: Callable[[Array, Array], Array] = field(repr=False)

    def __call__(self, scores: ArrayLike, y: ArrayLike) -> Array:
        """Return the loss of each score."""
        check.aligned(X=scores, y=y)
        values, labels = (_flat_if_table(given) for given in (scores, y))
        # A column beside a vector of its length is one label a score, and not all n × n pairs.
        if {values.shape, labels.shape} == {(values.size,), (values.size, 1)}:
            values, labels = values.ravel(), labels.ravel()
        if self.for_classification and (np.abs(labels) != 1).any():
            raise ValueError(f"The {self.name} loss needs y to be -1 or +1.")
        return self._formula(values, labels)

    def c0(self, label_bound: float = 1.0) -> float:
        """Return C₀, the largest loss of the score 0, for real labels up to ``label_bound``."""
        label_bound = check.non_negative("label_bound", label_bound)
        return float(self(0.0, 1.0 if self.for_classification else label_bound))


def _flat_if_table(given: ArrayLike) -> Array:
    values = check.floats(given)
    return values[:, 0] if len(getattr(given, "columns", ())) == 1 else values


# Named functions, because a lambda cannot be pickled with a fitted model.
def _zero_one(scores: Array, y: Array) -> Array:
    return np.heaviside(-y * scores, 1.0)


def _hinge(scores: Array, y: Array) -> Array:
    return np.maximum(1 - y * scores, 0.0)


def _ramp(scores: Array, y: Array) -> Array:
    return np.clip(1 - y * scores, 0.0, 1.0)


def _logistic(scores: Array, y: Array) -> Array:
    return np.logaddexp(0.0, -y * scores)


def _squared(scores: Array, y: Array) -> Array:
    return (scores - y) ** 2


def _absolute(scores: Array, y: Array) -> Array:
    return np.abs(scores - y)


#: 1 if the margin y·score is at most 0, so that a score of zero counts as a mistake; otherwise 0.
zero_one = Loss("zero-one", math.inf, convex=False, for_classification=True, _formula=_zero_one)
#: max(0, 1 − y·score).
hinge = Loss("hinge", 1.0, convex=True, for_classification=True, _formula=_hinge)
#: The hinge loss, capped at 1.
ramp = Loss("ramp", 1.0, convex=False, for_classification=True, _formula=_ramp)
#: ln(1 + exp(−y·score)).
logistic = Loss("logistic", 1.0, convex=True, for_classification=True, _formula=_logistic)
#: (score − y)².
squared = Loss("squared", math.inf, convex=True, for_classification=False, _formula=_squared)
#: The absolute value of score − y.
absolute = Loss("absolute", 1.0, convex=True, for_classification=False, _formula=_absolute)
