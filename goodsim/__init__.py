"""Good similarities, robustness and stability: the library under the book.

Learners, goodness and experiments are here. Formulas are in `goodsim.bounds`, and the helpers that
only the chapters need are in `goodsim.course`, which this module does not import.

To read the source, start with `bounds/`, which has a file to each family of theorems, and
`_estimators/`, which has a file to each learner. Chapter 8, for one, is `bounds/_tikhonov.py` and
`_estimators/tikhonov.py`. A name or a module with a leading underscore is private.
"""

from goodsim import _compat, as_published, bounds, distributions, losses
from goodsim._bounds_for.report import BoundsReport, RuledOut, bounds_for
from goodsim._certify.certificate import Certificate
from goodsim._certify.certify import certify
from goodsim._certify.holdout import certify_test_set, holdout_sample_size
from goodsim._certify.landmarks import CertifiedClassifier
from goodsim._comparison import SimilarityComparison, SimilarityScore, compare_similarities
from goodsim._estimators.early_stopping import EarlyStoppingClassifier
from goodsim._estimators.landmarks import LandmarkClassifier, landmark_path
from goodsim._estimators.metric_learner import MetricLearner
from goodsim._estimators.scaler import UnitBallScaler
from goodsim._estimators.similarity_learner import SimilarityLearner
from goodsim._estimators.tikhonov import TikhonovClassifier, TikhonovRegressor
from goodsim._experiments import Estimate, Trials, WorstReplacement, monte_carlo, replace_one
from goodsim._goodness import Goodness, GoodnessEstimate, best_goodness, estimate_goodness, goodness
from goodsim._partitions import GridPartition, best_grid, robustness_sample_size
from goodsim._similarities import (
    Bilinear,
    DeclaredSimilarity,
    Gaussian,
    Mahalanobis,
    ObjectSimilarity,
)

__version__ = "0.3.0"

__all__ = [
    "losses",
    "distributions",
    "bounds",
    "as_published",
    "Mahalanobis",
    "Bilinear",
    "Gaussian",
    "DeclaredSimilarity",
    "ObjectSimilarity",
    "UnitBallScaler",
    "goodness",
    "Goodness",
    "best_goodness",
    "estimate_goodness",
    "GoodnessEstimate",
    "compare_similarities",
    "SimilarityComparison",
    "SimilarityScore",
    "GridPartition",
    "best_grid",
    "robustness_sample_size",
    "LandmarkClassifier",
    "landmark_path",
    "TikhonovClassifier",
    "TikhonovRegressor",
    "EarlyStoppingClassifier",
    "SimilarityLearner",
    "MetricLearner",
    "monte_carlo",
    "Trials",
    "Estimate",
    "replace_one",
    "WorstReplacement",
    "bounds_for",
    "BoundsReport",
    "RuledOut",
    "certify",
    "certify_test_set",
    "Certificate",
    "CertifiedClassifier",
    "holdout_sample_size",
]

_compat.register_former_modules(
    "goodsim", "goodsim.bounds", "goodsim.as_published", "goodsim.distributions"
)
