"""Bringing raw data into the unit ball, where the book's constants hold."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from goodsim import _validation as check
from goodsim._validation import Array

# Just under 1, so that no way of summing the squares rounds a norm to above 1.
_LARGEST_NORM = 1 - 1e-12
# A column that varies by less than this share of its size varies only by rounding.
_CONSTANT_SPREAD = 1e-15
# Squares of larger numbers overflow.
_LARGEST_ENTRY = 1e150


class UnitBallScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Standardise each column, then shrink all rows by one factor into the unit ball.

    A later row that would still land outside is pulled back to the sphere along its radius, so
    every output has norm at most 1. A column that was constant in ``fit`` becomes zero.

    The scaler learns from its rows. A bound that needs choices made in advance therefore needs
    a scaler fitted on other rows than those that the bound counts.

    Attributes
    ----------
    mean_, scale_ : (d,) arrays
        Each column's mean and standard deviation; the scale of a constant column is infinite.
    radius_ : float
        The largest norm among the standardised rows of ``fit``.

    Examples
    --------
    >>> scaler = UnitBallScaler().fit([[1.0, 7.0], [3.0, 7.0]])
    >>> scaler.transform([[2.5, 7.0], [1000.0, 7.0]])
    array([[0.5, 0. ],
           [1. , 0. ]])
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the means, the scales and the radius from ``X``."""
        check.aligned(X=X, y=y)  # the next step of a pipeline no longer sees the index
        X = check.features(self, X, reset=True)
        # Dividing by each column's size first keeps tiny variances from underflowing.
        size = np.abs(X).max(axis=0)
        relative = X / np.where(size > 0, size, 1.0)
        varies = np.ptp(relative, axis=0) > _CONSTANT_SPREAD
        self.mean_ = relative.mean(axis=0) * size
        self.scale_ = np.where(varies, relative.std(axis=0) * size, np.inf)
        del relative
        self.radius_ = float(np.linalg.norm((X - self.mean_) / self.scale_, axis=1).max()) or 1.0
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the scaled rows, as a dense array of doubles."""
        check_is_fitted(self)
        X = check.features(self, X, reset=False)
        with np.errstate(over="ignore"):
            scaled = (X - self.mean_) / self.scale_ / self.radius_
        scaled.clip(-_LARGEST_ENTRY, _LARGEST_ENTRY, out=scaled)
        scaled /= np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True) / _LARGEST_NORM, 1.0)
        return scaled

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
