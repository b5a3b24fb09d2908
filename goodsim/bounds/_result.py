"""What every bound returns."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from goodsim._display import Summary, Table, at_most


def _on_value(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> Any:
    def method(bound: "Bound", other: Any) -> Any:
        return operation(other, bound.value) if reflected else operation(bound.value, other)

    return method


@dataclass(frozen=True, repr=False)
class Bound(Summary):
    """An upper bound, kept as the terms that add up to it. ``float(bound)`` is its value.

    In sums, products and comparisons, such as ``1 - bound`` and ``bound < 0.1``, it acts as that
    value. Printed, formatted as in ``f"{bound:.3f}"``, or given to ``round``, it is rounded up.

    Attributes
    ----------
    name : str
        Which bound this is.
    quantity : str
        What it bounds, such as "gap" or "true error".
    terms : dict of str to float
        The summands, by name.
    delta : float or None
        The probability that the bound fails; None if it does not involve chance.
    two_sided : bool
        Whether it bounds the quantity's absolute value.
    vacuous_from : float
        The value from which the bound says nothing: for a gap, the range B of the loss. Where the
        loss is known to be a classifier's, as in `bounds_for` and the formulas for landmarks, it is
        at most 1, since no classification error is larger.
    """

    name: str
    quantity: str
    terms: dict[str, float]
    delta: float | None = None
    two_sided: bool = False
    vacuous_from: float = 1.0

    @property
    def value(self) -> float:
        """The sum of the terms."""
        return float(sum(self.terms.values()))

    @property
    def vacuous(self) -> bool:
        """Whether the bound is too large to say anything."""
        return self.value >= self.vacuous_from

    def __float__(self) -> float:
        return self.value

    __lt__, __le__, __gt__, __ge__ = map(
        _on_value, (operator.lt, operator.le, operator.gt, operator.ge)
    )
    __add__ = __radd__ = _on_value(operator.add)
    __mul__ = __rmul__ = _on_value(operator.mul)
    __sub__, __rsub__ = _on_value(operator.sub), _on_value(operator.sub, reflected=True)
    __truediv__ = _on_value(operator.truediv)
    __rtruediv__ = _on_value(operator.truediv, reflected=True)

    def __round__(self, digits: int | None = None) -> float:
        if digits is None or digits < 0:
            unit = 10 ** -(digits or 0)
            return math.ceil(self.value / unit) * unit
        return float(at_most(self.value, f".{digits}f"))

    def __format__(self, spec: str) -> str:
        return at_most(self.value, spec) if spec else repr(self)

    def _tables(self) -> list[Table]:
        rows = [(name, at_most(value, ".4g")) for name, value in self.terms.items()]
        holds = "always"
        if self.delta is not None:
            holds = f"with probability at least 1 − {at_most(self.delta)}"
        rows.append(("holds", f"{holds}, {'two' if self.two_sided else 'one'}-sided"))
        if self.vacuous:
            rows.append(("vacuous", f"a bound of {self.vacuous_from:.4g} or more says nothing"))
        quantity = f"|{self.quantity}|" if self.two_sided else self.quantity
        return [Table(f"{self.name}: {quantity} ≤ {self:.4g}", rows)]
