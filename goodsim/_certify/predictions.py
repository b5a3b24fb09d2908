"""Reading a column of predictions, and noticing when it cannot be compared with the labels."""

from numbers import Real
from typing import Any

import numpy as np

from goodsim._validation import Indices, factorise, some


def read_predictions(column: Any, name: str, classes: list[Any], n: int) -> Indices:
    """Return each prediction's position among the ``classes``, or one beyond if it is no label."""
    distinct, codes = factorise(column, n, name)
    values = distinct.tolist()
    places = {label: place for place, label in enumerate(classes)}
    found = np.array([places.setdefault(value, len(places)) for value in values])[codes]
    if not (unknown := list(places)[len(classes) :]):
        return found
    numbers: list[Any] = [value for value in unknown if isinstance(value, Real)]
    are_ratings = len(numbers) > len(classes) and (found >= len(classes)).mean() > 0.5
    if are_ratings or any(number % 1 for number in numbers):
        raise ValueError(
            f"{name} holds scores or probabilities ({some(unknown)}), and not the labels "
            f"{some(classes)}. Turn them into labels first, as in scores > 0.5."
        )
    respelt = set(map(_meaning, unknown)) & set(map(_meaning, classes))
    none_is_a_label = len(unknown) == len(values) and len(classes) > 1
    if respelt or none_is_a_label or _is_shifted(values, classes):
        shown = [value for value in unknown if _meaning(value) in respelt] or values
        raise ValueError(
            f"The labels and {name} code the classes in two ways: the labels are {some(classes)}, "
            f"and {name} has {some(shown)}. Map one coding to the other. Text that is no label, "
            "such as 'no answer', may stay: it counts as a mistake."
        )
    return found


def _meaning(value: Any) -> Any:
    """Return what a label is whatever its type, its capitals and the spaces around it."""
    text = str(value).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text


def _is_shifted(values: list[Any], classes: list[Any]) -> bool:
    """Recognise other numbers in the same pattern: ±1 for 0 and 1, or 1 to 10 for 0 to 9."""
    numbers = sorted(value for value in values if isinstance(value, Real))
    if len(numbers) != len(classes) or not isinstance(classes[0], Real) or numbers == classes:
        return False
    return len(set(np.diff(np.array(numbers, float)) / np.diff(np.array(classes, float)))) == 1
