"""What `certify` and `certify_test_set` return: a table of facts, as text, JSON or a plot."""

import re
import textwrap
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from sklearn.frozen import FrozenEstimator

from goodsim._certify.landmarks import CertifiedClassifier
from goodsim._display import Summary, Table, at_least, at_most, confidence, printable
from goodsim._hypotheses import steps
from goodsim._validation import Indices
from goodsim.bounds import Bound

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_CLASSES_LISTED, _MAX_DESCRIPTION = 20, 160
# Colour and hatching for each term of the bound, from Okabe and Ito's palette.
_TERM_STYLES = (("#0072B2", ""), ("#56B4E9", "////"), ("#E69F00", "...."))


class ClassCount(NamedTuple):
    """The ``errors`` among the ``rows`` of a true or a predicted class, which form so many groups.

    ``bound`` is an upper bound on the share of errors, or None if those are training rows.
    """

    label: Any
    errors: int
    rows: int
    groups: int
    bound: float | None = None


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Certificate(Summary):
    """A guarantee on a classifier's true error. Print it to read what is guaranteed.

    It makes up to four statements: the error, all the classes' errors, all their precisions, and
    the difference from a baseline. Each holds with probability at least 1 − δ on its own, and so
    k of them hold together with probability at least 1 − kδ.

    Attributes
    ----------
    model : CertifiedClassifier, the fitted copy of your estimator, or None
        The classifier that the bound covers. It predicts on raw rows. `certify_test_set` has none.
    bound : Bound
        The bound on the true error, with its terms and its δ.
    difference_bound : float or None
        An upper bound on the true error minus that of the ``baseline``, if one was given. Below 0,
        it shows that this classifier is the better one.
    method : str
        "holdout" or "sparsity".
    errors : int
        The mistakes that the bound counted: on the test rows if there are any, and otherwise on
        the training rows.
    invalid_predictions : int
        How many of those mistakes are predictions that are none of the labels.
    set_aside_rows, training_rows, test_rows : arrays of int
        The positions of the rows that were given each role.
    test_groups : int or None
        How many groups the test rows form, if ``groups`` was given.
    baseline_error : float
        The share of all the rows that always guessing the largest class gets wrong.
    duplicates : int
        How many rows repeat an earlier row and its label.
    other_bounds : dict
        By name, each other bound of the book on this classifier's true error, as a float; or, as
        text, the hypothesis that rules it out. Most are vacuous, so only `plot` shows them. Each
        has the same δ, so taking the least of J would need δ/J.
    assumed, warnings : tuples of str
        What is assumed beyond independence, and remarks on which model was certified.
    seed : int or None
        The ``random_state`` that gives this certificate again. None if nothing was random.
    versions : dict
        The versions of the libraries that made it.
    """

    model: Any
    bound: Bound
    method: str
    errors: int
    set_aside_rows: Indices
    training_rows: Indices
    test_rows: Indices
    baseline_error: float
    duplicates: int = 0
    other_bounds: dict[str, float | str] = field(default_factory=dict)
    test_groups: int | None = None
    difference_bound: float | None = None
    invalid_predictions: int = 0
    assumed: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    seed: int | None = None
    versions: dict[str, str] | None = None
    _classes: tuple[ClassCount, ...] = ()
    _predicted: tuple[ClassCount, ...] = ()
    # The rows that only this classifier gets wrong, and those that only the baseline does.
    _disagreements: tuple[int, int] | None = None

    @property
    def error_bound(self) -> float:
        """The upper bound on the true error."""
        return self.bound.value

    @property
    def class_error_bounds(self) -> dict[Any, float]:
        """For each label, an upper bound on the share of its rows that get another prediction.

        The class's recall is at least 1 minus this. A class with no test row gets 1, and with no
        test rows this is empty. With groups, it is the share within a new group, on average over
        those that have the class.
        """
        return {each.label: each.bound for each in self._classes if each.bound is not None}

    @property
    def precision_bounds(self) -> dict[Any, float]:
        """For each label, a lower bound on the share of the rows predicted so that have it.

        A class that is never predicted gets 0, and with no test rows this is empty. With groups,
        it is the share within a new group, on average over those in which the class is predicted.
        """
        return {each.label: 1 - each.bound for each in self._predicted if each.bound is not None}

    def to_dict(self) -> dict[str, Any]:
        """Return the certificate as plain JSON data. Labels become text; no bound is rounded."""

        def counts(classes: tuple[ClassCount, ...]) -> dict[str, dict[str, int]]:
            return {str(each.label): {"errors": each.errors, "rows": each.rows} for each in classes}

        return {
            "statement": self._statement(),
            "error_bound": self.error_bound,
            "class_error_bounds": {str(k): v for k, v in self.class_error_bounds.items()},
            "precision_bounds": {str(k): v for k, v in self.precision_bounds.items()},
            "difference_bound": self.difference_bound,
            "delta": self.bound.delta,
            "method": printable(self._method()),
            "model": self._model(),
            "counts": {
                "errors": self.errors,
                "invalid_predictions": self.invalid_predictions,
                "set_aside_rows": len(self.set_aside_rows),
                "training_rows": len(self.training_rows),
                "test_rows": len(self.test_rows),
                "test_groups": self.test_groups,
                "duplicates": self.duplicates,
                "true_classes": counts(self._classes),
                "predicted_classes": counts(self._predicted),
                "disagreements": self._disagreements and list(self._disagreements),
            },
            "assumptions": self._assumptions(),
            "warnings": list(self.warnings),
            "seed": self.seed,
            "versions": self.versions and dict(self.versions),
        }

    def plot(self) -> "Axes":
        """Draw the bound beside guessing and the book's other bounds. This needs Matplotlib."""
        import matplotlib.pyplot as plt

        notes = [self._statement(), f"Assumed: {' '.join(self._assumptions())}", *self.warnings]
        heading = "\n".join(textwrap.fill(note, 100) for note in notes)
        names = [self.bound.name, "Guessing the largest class", *self.other_bounds]
        height = 1.2 + 0.3 * len(names) + 0.16 * heading.count("\n")
        figure, ax = plt.subplots(figsize=(7.4, height), layout="constrained")

        def write(row: int, x: float, text: str) -> None:
            ax.annotate(text, (x, row), (4, 0), textcoords="offset points", va="center", size=8.5)

        left = 0.0
        for (term, size), (colour, hatch) in zip(
            self.bound.terms.items(), _TERM_STYLES, strict=False
        ):
            ax.barh(0, size, left=left, color=colour, hatch=hatch, label=term)
            left += size
        write(0, left, f"at most {self.bound:.1%}")
        ax.barh(1, self.baseline_error, color="#D55E00")
        write(1, self.baseline_error, f"{self.baseline_error:.1%} of these rows")
        for row, other in enumerate(self.other_bounds.values(), start=2):
            if isinstance(other, str):
                write(row, 0, f"ruled out: {other}")
            else:
                ax.barh(row, min(other, 1), color="#CCCCCC")
                text = at_most(other, ".1%") if other < 1 else f"vacuous ({at_most(other, '.1f')})"
                write(row, 0, text)
        ax.set_yticks(range(len(names)), names, fontsize=9)
        ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.6), xlabel="error")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=9, frameon=False)
        figure.suptitle(heading, fontsize=9, x=0.02, ha="left")
        return ax

    def _statement(self) -> str:
        scope = "new rows that come from the same source and are prepared in the same way"
        if self.test_groups is not None:
            scope = "a new group's rows, on average, if it comes from the same source and is "
            scope += "prepared in the same way"
        return (
            f"With {confidence(self.bound.delta or 0)} confidence, this classifier is wrong on at "
            f"most {self.bound:.1%} of {scope}."
        )

    def _tables(self) -> list[Table]:
        facts = {
            "Method": [self._method()],
            "Model": [self._model()],
            "Rows": [self._counts()],
            "Error": [self._error()],
            "Guessing": [self._guessing()],
            "Recall": _by_class(self._classes, "missed {:,} of its {:,} {} rows", self.method),
            "Precision": _by_class(
                self._predicted, "wrong in {:,} of {:,} such predictions", "holdout"
            ),
            "Baseline": self._difference(),
            "Confidence": [self._confidence()],
            "Assumed": self._assumptions(),
            "Warning": self.warnings,
            "Seed": [f"random_state={self.seed}"] if self.seed is not None else [],
            "Versions": [", ".join(map(" ".join, self.versions.items()))] if self.versions else [],
        }
        rows = [("" if i else name, text) for name in facts for i, text in enumerate(facts[name])]
        return [Table(self._statement(), rows)]

    def _method(self) -> str:
        if self.method == "sparsity":
            return "Sparsity bound: Clopper–Pearson with a weighted union bound (Occam's razor)"
        if self.test_groups is not None:
            return "Chernoff–Hoeffding bound on held-out groups"
        return "Clopper–Pearson bound on a held-out test set"

    def _model(self) -> str:
        if self.model is None:
            return "The one that made y_pred"
        if isinstance(self.model, CertifiedClassifier):
            alpha = self.model.alpha_
            return f"Landmark classifier, using {(alpha != 0).sum()} of {len(alpha)} landmarks"
        is_frozen = isinstance(self.model, FrozenEstimator)
        parts = steps(self.model.estimator if is_frozen else self.model)
        origin = "as it was given" if is_frozen else "fitted afresh on the training rows"
        return f"{', then '.join(map(_describe, parts))}; {origin}"

    def _counts(self) -> str:
        counts = {
            "for testing": len(self.test_rows),
            "for training": len(self.training_rows),
            "set aside for the landmarks": len(self.set_aside_rows),
        }
        text = ", ".join(f"{count:,} {role}" for role, count in counts.items() if count)
        return text + f"; repeats of an earlier row: {self.duplicates:,}" * bool(self.duplicates)

    def _error(self) -> str:
        rows = len(self.test_rows) or len(self.training_rows)
        text = (
            f"true error at most {self.bound:.1%}; wrong on {self.errors:,} of {rows:,} "
            f"{'test' if len(self.test_rows) else 'training'} rows "
            f"({self.errors / rows:.1%})"
        )
        if self.invalid_predictions:
            text += f", {self.invalid_predictions:,} of them by a prediction that is no label"
        if self.test_groups is not None:
            mean = self.bound.terms["test error"]
            text += f"; their {self.test_groups:,} groups have a mean error of {mean:.1%}"
        return text

    def _guessing(self) -> str:
        verdict = "is below that" if self.bound < self.baseline_error else "is not below that"
        share = f"{self.baseline_error:.1%}"
        return (
            f"Always guessing the largest class has an error of {share} here. The bound {verdict}."
        )

    def _difference(self) -> list[str]:
        if self.difference_bound is None or self._disagreements is None:
            return []
        points = 100 * self.difference_bound
        verdict = (
            f"Better: its error is at least {at_least(-points, '.2f')} percentage points below"
            if points < 0
            else f"Not shown to be better: its error is at most {at_most(points, '.2f')} "
            "percentage points above"
        )
        own, other = self._disagreements
        counts = f"It alone misses {own:,} rows, and the baseline alone {other:,}."
        return [f"{verdict} the baseline's. {counts}"]

    def _confidence(self) -> str:
        delta, statements = self.bound.delta or 0, ["the error"]
        statements += ["all the recalls"] * bool(self.class_error_bounds)
        statements += ["all the precisions"] * bool(self.precision_bounds)
        statements += ["the baseline"] * (self.difference_bound is not None)
        if len(statements) == 1:
            return f"The chance of drawing data that make this false is at most δ = {delta:.3g}."
        return (
            f"{confidence(delta)} (δ = {delta:.3g}) for each of {len(statements)} statements: "
            f"{', '.join(statements)}. All hold together with "
            f"{confidence(len(statements) * delta)}."
        )

    def _assumptions(self) -> list[str]:
        units = "rows" if self.test_groups is None else "groups"
        independent = (
            f"The {units} are independent draws from one distribution: none is synthetic, no "
            "column was chosen by looking at them, and this run was not picked from among "
            "several."
        )
        return [independent, *self.assumed]


def _describe(step: Any) -> str:
    text = " ".join(re.sub(r" at 0x\w+", "", repr(step)).split())
    return text if len(text) <= _MAX_DESCRIPTION else f"{type(step).__name__}(...)"


def _by_class(classes: tuple[ClassCount, ...], counted: str, method: str) -> list[str]:
    lines = []
    if len(classes) > _MAX_CLASSES_LISTED:
        lines = [f"The {_MAX_CLASSES_LISTED} lowest of {len(classes):,} classes:"]
        classes = tuple(sorted(classes, key=lambda c: -(c.bound or 0))[:_MAX_CLASSES_LISTED])
    for label, errors, rows, _, bound in classes:
        claim = "no bound" if bound is None else f"at least {at_least(1 - bound, '.1%')}"
        count = counted.format(errors, rows, "test" if method == "holdout" else "training")
        lines.append(f"{label!r}: {claim}; {count}")
    return lines
