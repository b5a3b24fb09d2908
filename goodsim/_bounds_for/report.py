"""`bounds_for` and its report: check what all bounds share, then try each bound."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from goodsim import _validation as check
from goodsim._bounds_for.constants import LearnerConstants
from goodsim._bounds_for.learners import LEARNERS
from goodsim._bounds_for.rules import BOUNDS, BY_TEST_SET
from goodsim._display import Summary, Table, at_most, printable
from goodsim._hypotheses import (
    Assume,
    Assumptions,
    HypothesisError,
    check_delta,
    frozen_parts,
    is_frozen,
    require,
    row_by_row,
    steps,
    take,
)
from goodsim._parallel import progress_bar
from goodsim._signs import signs_in
from goodsim.bounds import Bound, core

Result = TypeVar("Result")


@dataclass(frozen=True)
class RuledOut:
    """Takes the place of a bound whose hypotheses fail. It has a ``reason``, and no value."""

    reason: str

    def __float__(self) -> float:
        raise ValueError(f"This bound is ruled out: {self.reason.removesuffix('.')}.")

    def __repr__(self) -> str:
        return f"RuledOut(reason={printable(self.reason)!r})"


class BoundsReport(Summary, Mapping[str, Bound | RuledOut]):
    """The book's bounds for one fitted model. ``report[name]`` is a ``Bound`` or a `RuledOut`.

    Each value holds with probability at least 1 − δ on its own. The smallest of J values is
    guaranteed only with probability 1 − Jδ.

    Attributes
    ----------
    core : Bound or RuledOut
        The compression bound on the true error. It is not a key: those bound gaps.
    delta : float
        δ.
    loss : str or None
        The name of the loss whose gap is bounded. None if no bound on a gap applies.
    training_loss : float or None
        Its mean on the training rows. Adding a bound on the gap gives a bound on the risk.
    assumed : tuple of str
        The hypotheses that no program can check, and those that you vouched for.
    warnings : tuple of str
        Empty, except in a report stored by release 0.2.0.
    """

    # A report stored by release 0.1.0 has neither.
    core: Bound | RuledOut = RuledOut("this report was made without it; call bounds_for again")
    warnings: tuple[str, ...] = ()

    def __init__(
        self,
        rows: Mapping[str, Bound | RuledOut],
        *,
        delta: float,
        loss: str | None = None,
        training_loss: float | None = None,
        assumed: tuple[str, ...] = (),
        core: Bound | RuledOut = core,
    ) -> None:
        self._rows = dict(rows)
        self.delta, self.loss, self.training_loss = delta, loss, training_loss
        self.assumed, self.core = assumed, core

    def __getitem__(self, name: str) -> Bound | RuledOut:
        if name not in self._rows:
            names = f"The names are {', '.join(self)}; the compression bound is the attribute .core"
            raise KeyError(f"No bound is called {name!r}. {names}.")
        return self._rows[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def _tables(self) -> list[Table]:
        everything = {"core": self.core, **self}
        if not any(isinstance(row, Bound) for row in everything.values()):
            return [Table("No bound of the book applies", _verdicts(everything))]
        gaps = "No bound on the gap applies"
        if self.training_loss is not None:
            training_loss = at_most(self.training_loss, ".3f")
            gaps = f"Bounds on the gap in {self.loss} loss; the training loss is {training_loss}"
        level = (
            f"Each bound holds with probability at least 1 − {at_most(self.delta)} on its own, for "
            "a new row from the same source, prepared in the same way. To take the best of J "
            "bounds, divide delta by J."
        )
        notes = [("Guaranteed", level), *(("Assumed", text) for text in self.assumed)]
        return [
            Table("Compression bound on the true error", _verdicts({"core": self.core})),
            Table(gaps, _verdicts(self)),
            Table("What this says", notes + [("Warning", text) for text in self.warnings]),
        ]


def _verdicts(rows: Mapping[str, Bound | RuledOut]) -> list[tuple[str, str]]:
    table, previous = [], None
    for name, row in rows.items():
        if isinstance(row, Bound):
            quantity = f"|{row.quantity}|" if row.two_sided else row.quantity
            verdict = f"{quantity} ≤ {row:.3g}{' (vacuous)' if row.vacuous else ''}"
        else:
            verdict = f"ruled out: {'as above' if row == previous else row.reason}"
        table.append((name, verdict))
        previous = row
    return table


def bounds_for(
    model: Any, X: ArrayLike, y: ArrayLike, *, delta: float = 0.05, assume: Assume = None
) -> BoundsReport:
    """Give every bound of the book for a fitted model: a value, or the hypothesis that fails.

    The report's ``core`` bounds the true error of a `LandmarkClassifier`, or of a
    `TikhonovClassifier` with the hinge loss, for any similarity and any kind of point. Its other
    values bound the gap in the loss that the model was trained with, and are two-sided. Each holds
    at level δ on its own: if you tried J settings on these rows, pass ``delta / J``. The report
    lists the hypotheses that cannot be checked, and a plain sign that the rows are dependent rules
    out every bound. The call takes a few times as long as the fit, which it confirms.

    Parameters
    ----------
    model : fitted estimator or Pipeline
        One of the book's learners; any other has every bound ruled out. Earlier steps of a
        pipeline must need no fitting, or be fitted on other rows and wrapped in scikit-learn's
        ``FrozenEstimator``, with ``assume="unseen_rows"``.
    X, y : arrays
        The training data, as they were passed to ``fit``. Robustness needs points in the unit ball,
        and so do the other bounds on the gap unless the similarity is bounded everywhere, as a
        Gaussian kernel or an `ObjectSimilarity` is. Most bounds for a regressor need labels in
        [−1, 1].
    delta : float
        The probability δ that a bound fails, at most 0.5.
    assume : str or sequence of str, optional
        What you vouch for, as in `certify`.

    Returns
    -------
    BoundsReport
        Shows itself as text or as a table, and maps each bound's name to its result.

    Examples
    --------
    >>> import goodsim as gs
    >>> X, y = gs.distributions.NoisySlabs(noise=0.05).sample(1000, seed=0)
    >>> model = gs.LandmarkClassifier(gs.Bilinear(), gamma=0.5, landmarks=20, random_state=0)
    >>> report = bounds_for(model.fit(X, y), X, y)
    >>> f"{report['rademacher_ball']:.3f}"
    '0.256'
    >>> report["rademacher_landmarks"].reason
    'the landmarks must be fixed in advance, but training rows supply 20 of the 20'
    """
    delta, assumed = check_delta(delta), Assumptions(assume)
    check_is_fitted(model)
    assumed += [
        "The rows are independent draws from the distribution that future examples come from.",
        "The model's parameters and the number of rows were chosen before seeing these rows.",
    ]
    with progress_bar("Checking the fit", len(BOUNDS) + 3) as advance:

        def attempt(step: Callable[[], Result]) -> Result | RuledOut:
            """If a hypothesis fails, forget what the step had assumed."""
            before = len(assumed)
            try:
                return step()
            except HypothesisError as failure:
                del assumed[before:]
                return RuledOut(str(failure))
            finally:
                advance(1)

        fit = attempt(partial(_constants, model, X, y, assumed))
        if isinstance(fit, RuledOut):
            return BoundsReport(dict.fromkeys(BOUNDS, fit), delta=delta, core=fit)
        compression = attempt(partial(_compression, fit, delta))
        failure = attempt(fit.find_constants)
        rows = {name: failure or attempt(partial(_gap, name, fit, delta)) for name in BOUNDS}
    if failure and isinstance(compression, RuledOut):
        return BoundsReport(rows, delta=delta, core=compression)
    return BoundsReport(
        rows,
        delta=delta,
        loss=None if failure else fit.loss.name,
        training_loss=None if failure else fit.training_loss,
        assumed=tuple(dict.fromkeys(assumed)),
        core=compression,
    )


def _constants(model: Any, table: Any, y: ArrayLike, assumed: Assumptions) -> LearnerConstants:
    *earlier, learner = steps(model)
    require(
        not hasattr(learner, "cv_results_"),
        "the search chose the parameters on these rows; if it tried J settings of a learner of the "
        "book, pass its best_estimator_ with delta divided by J, and ignore expected_gap. Or else "
        f"{BY_TEST_SET}",
    )
    require(
        type(learner) in LEARNERS,
        f"{type(learner).__name__} is not one of {', '.join(kind.__name__ for kind in LEARNERS)}; "
        f"{BY_TEST_SET}, and a model from certify has the certificate's other_bounds",
    )
    try:
        check.aligned(X=table, y=y)
    except ValueError as error:
        raise HypothesisError(str(error)) from None
    X = learner.read_points(_transform(earlier, table, assumed))
    if is_classifier(learner):
        y = check.signs(y, len(X), learner.classes_)[1]
    else:
        y = check.targets(y, len(X))
    classes = (y > 0) & is_classifier(learner)
    assumed.refuse(*signs_in(table, classes.astype(np.intp))[0], *frozen_parts(earlier))
    fit = LEARNERS[type(learner)](learner, X, y, assumed)
    # Other rows can have the same optimum, so being optimal for these is not enough.
    require(
        learner.fingerprint is None or learner.fingerprint.matches(X, y),
        "X and y are not the rows that the model was fitted on",
    )
    return fit


def _transform(earlier: list[Any], X: Any, assumed: Assumptions) -> Any:
    """Pass the rows through a pipeline's first steps, which must be fixed functions of one row."""
    for step in earlier:
        name = type(step).__name__
        require(
            is_frozen(step)
            or (hasattr(step, "__sklearn_tags__") and not get_tags(step).requires_fit),
            f"the step {name} learns from the same rows as the model; fit it on other rows, wrap "
            'it in sklearn.frozen.FrozenEstimator and pass assume="unseen_rows". '
            f"Or else {BY_TEST_SET}",
        )
        require(
            row_by_row(step.transform, X), f"the step {name} makes each row depend on the others"
        )
        assumed.append("The pipeline's first steps were fixed without these rows.")
        X = step.transform(take(X))
    return X


def _compression(fit: LearnerConstants, delta: float) -> Bound:
    size, n = fit.compression_size()
    return core(size=size, n=n, delta=delta)


def _gap(name: str, fit: LearnerConstants, delta: float) -> Bound:
    bound = BOUNDS[name](fit, delta)
    # Whatever the range of the loss, the score 0 has a risk of at most 1.
    return replace(bound, vacuous_from=min(bound.vacuous_from, 1.0))
