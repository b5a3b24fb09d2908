"""The problem sets: solutions pass, and likely mistakes, copies and hard-coded answers do not."""

import ast
import functools
import itertools
import math
import re

import numpy as np
import pytest
from nbgrader.utils import is_grade, is_solution
from scipy import optimize, stats

from tools.coursework import problems

SETS = {path.stem[0]: path for path in problems.sources()}
SEED, OTHER_SEED = 7, 8

# For each test cell, changes to the solution that it must reject. # stands for a seeded number.
MISTAKES = {
    "1": {
        "guarantee-usual": [
            ("p @ np.maximum(0, 1 - s * margins)", "np.maximum(0, 1 - s * margins).mean()"),
            ("np.maximum(0, 1 - s * margins)", "(1 - s * margins)"),
            ("np.log(2 /", "np.log(1 /"),
            ("np.append(1 / margins[margins > 0], 0)", "1 / np.linspace(0.001, 1, 1000)"),
        ],
        "guarantee-awkward": [
            ("np.append(1 / margins[margins > 0], 0)", "np.append(1 / margins[margins > 0], 1)"),
            ("margins[margins > 0]", "margins[margins != 0]"),
            ("1 - s * margins", "1 - s * abs(margins)"),
        ],
        "diagonal-primal": [
            ("np.argsort(-c)", "np.argsort(c)"),
            ("np.argsort(-c)", "range(len(c))"),
            ("min(1, c[i] * left)", "c[i] * left"),
            ("np.mean(1 -", "np.sum(1 -"),
        ],
        "diagonal-dual": [
            ("np.minimum(1, largest / c)", "diagonal_margins(c) < 1"),
            ("np.minimum(1, largest / c)", "np.sort(np.minimum(1, largest / c))"),
            ("max(initial=0)", "max(initial=c.min())"),
        ],
        "screening-votes": [("(2 * #", "(#"), ("mean(axis=1)", "sum(axis=1)")],
        "screening-threshold": [
            ("len(malignant)", "len(y_test)"),
            ("isf(#", "isf(1 / len(thresholds) * #"),
            ("np.mean(benign > threshold)", "np.sum(benign > threshold) / len(g)"),
            ("    break", "    return count, np.mean(benign > threshold)"),
            ("enumerate(thresholds, 1)", "enumerate(thresholds)"),
            ("result = 0, 1", "result = 1, 0"),
        ],
    },
    "2": {
        "line-sample": [
            ("order = np.argsort(x)\n", "order = np.arange(len(x))\n"),
            ("D[:-1].sum", "D[1:].sum"),
            ("D[-1, 1]", "D[-1].sum()"),
            ("np.cumsum((p -", "np.cumsum(abs(p -"),
        ],
        "line-mean": [
            ("np.arange(n + 1)", "np.arange(n)"),
            ("abs(q - k / n)", "np.sqrt(q * (1 - q) / n)"),
            ("order, k = np.argsort(x)", "order, k = np.arange(len(x))"),
        ],
        "cells-best": [
            ("abs(excess).sum() / 2", "abs(excess).sum()"),
            ("abs(excess).sum()", "abs(excess.sum(axis=1)).sum()"),
            ("range(1, 201)", "range(1, 200)"),
        ],
        "cells-table": [
            ("np.add.at(counts, (rows, column[rows]), 1)", "counts[rows, column[rows]] += 1")
        ],
    },
    "3": {
        "bagged-exact": [
            ("y[np.argsort(distances)]", "y"),
            ("np.argsort(distances)", "np.argsort(np.argsort(distances))"),
            ("math.comb(n - j, m - 1) / subsets", "(1 - (j - 1) / n) ** m - (1 - j / n) ** m"),
            ("/ subsets", "/ float(subsets)"),
        ],
        "bagged-size": [
            ("math.log(2 /", "math.log(1 /"),
            ("(1 + #) * root", "spread * root"),
            ("math.floor", "math.ceil"),
            ("min(n, ", "min(10**9, "),
            ("if m >= 1", "if True"),
        ],
        "wine-test": [
            ("X_train - x,", "X_train - x, 1,"),
            ("np.maximum(0, 1 - y * scores)", "(y * scores < 0)"),
        ],
        "wine-training": [
            (
                "np.linalg.norm(X_train - x, axis=1)",
                "np.linalg.norm(X_train - x, axis=1) + 99 * (X_train == x).all(axis=1)",
            )
        ],
    },
    "4": {
        "capped-supremum": [
            ("np.sort(np.abs(v))", "np.sort(v)"),
            ("np.sort(np.abs(v))[::-1]", "np.abs(v)"),
            ("np.arange(len(sizes))", "np.arange(1, len(sizes) + 1)"),
        ],
        "capped-rademacher": [("/ len(G)", "/ G.shape[1]"), ("[-1, 1]", "[0, 1]")],
        "rules-single": [
            ("np.hstack([above, ~above])", "np.hstack([above, above])"),
            ("X[:, None] > X_aside", "X[:, None] >= X_aside"),
            ("# / C.shape[1]", "1 / C.shape[1]"),
        ],
        "rules-pair": [
            ("/ len(mistakes)", "/ C.shape[1] ** 2"),
            ("C.shape[1], 1)]", "C.shape[1], 0)]"),
            ("(1 - #)", "0.5"),
        ],
    },
    "5": {
        "staircase-error": [("np.minimum.accumulate(v)", "v"), (", append=1", ", prepend=0")],
        "staircase-growth": [
            ("1 + sum(ending)", "sum(ending)"),
            ("h > height", "h < height"),
            ("np.argsort(X[:, 0])", ":"),
            ("1 + sum(ending)", "1 + np.array(ending, dtype=np.int64).sum()"),
        ],
        "tumours-compression": [
            ("at_least & ~at_least.T", "(positives[:, None] > positives).all(axis=2)"),
            ("at_least & ~at_least.T", "at_least & ~np.eye(len(positives), dtype=bool)"),
            ("at_least & ~at_least.T", "~at_least & at_least.T"),
            ("n=len(y)", "n=len(positives)"),
        ],
        "tumours-report": [
            ("X_test[:, None] >=", "X_test[:, None] >"),
            ("np.mean(~alarm & (y_test == 1))", "np.mean(~alarm[y_test == 1])"),
        ],
    },
    "6": {
        "limit-weights": [
            ("w0 + np.linalg.pinv(X) @ (y - X @ w0)", "np.linalg.pinv(X) @ y"),
            ("(y - X @ w0)", "y"),
            ("np.linalg.pinv(X) @", "X.T @ np.linalg.inv(X @ X.T) @"),
        ],
        "limit-risk": [
            ("(1 + fitted_noise)", "fitted_noise"),
            ("descent_limit(X, X @ theta)", "np.linalg.pinv(X) @ X @ theta"),
            ("np.sum(np.linalg.pinv(X) ** 2)", "np.trace(np.linalg.inv(X @ X.T))"),
            ("# ** 2 * (1 +", "# * (1 +"),
        ],
        "prior-error": [
            (" * np.linalg.norm(X, axis=1)", ""),
            ("np.linalg.norm(X, axis=1)", "np.sum(X**2, axis=1)"),
            ("-y * (X @ mu)", "-(X @ mu)"),
        ],
        "prior-certificate": [
            (" / len(lengths)", ""),
            ("n=len(y) - m", "n=len(y)"),
            ("X[m:], y[m:]", "X, y"),
            ("c * v - c * v0", "c * v"),
            ("(2 * # ** 2)", "2"),
        ],
    },
}

BINOMIAL = "np.array([math.comb(n, j) * q**j * (1 - q) ** (n - j) for j in range(n + 1)])"
# For each counterexample, other answers and the steps that each must pass.
COUNTEREXAMPLES = {
    "1": [
        ("first, ~first", "first, first", "1"),
        ("np.where(first, #, -#)", "np.where(first, 1, -1)", "2"),
        ("-#)), first", "-1)), first", "12"),
        ("np.outer(", "9 * np.outer(", ""),
        ("first, ~first", "first.astype(int).tolist(), 1 - first", "123"),
    ],
    "2": [
        ("# * #], [0,", "0], [0,", ""),
        ("[0, 0], [-#, 0]", "[0, 0], [-1, 0]", "1"),
        ("A, [0, 1]", "A, [1, 0]", "1"),
        ("A, [0, 1]", "A, [0, 0.9]", "12"),
        ("A, [0, 1], [0, 0], [-#, 0]", "A.T, (1, 0), (0.1, 0), (0.1, -#)", "123"),
        ("A, [0, 1], [0, 0], [-#, 0]", "A[::-1, ::-1], (1, 0), (0, 0), (0, #)", "123"),
    ],
    "3": [
        ("return w", f"return {BINOMIAL}", ""),
        ("return w", "return np.r_[1 - q, np.zeros(n - 1), q]", ""),
        ("return w", f"return 0.01 * w + 0.99 * {BINOMIAL}", "1"),
        ("return w", f"return 0.1 * w + 0.9 * {BINOMIAL}", "12"),
        (
            "return w",
            "from scipy.optimize import linprog; j = np.arange(n + 1); return linprog("
            "-1.0 * (j >= many), A_eq=[j**0, j, j * (j - 1)],"
            "b_eq=[1, n * q, n * (n - 1) * q**2]).x",
            "123",
        ),
    ],
    "4": [
        ("return F, G", "return F, F + F", ""),
        ("a, b = 4 * #, 4 *", "a, b = 0 * #, 0 *", "1"),
        ("[-shift, -shift]", "[shift, shift]", "2"),
        ("return F, G", "return np.array(F)[::-1], np.array(G)[::-1, [0, 1, 1]]", "123"),
    ],
    "5": [
        ("(1 - np.eye(6))", "1", ""),
        ("group, within,", "group, 3 * within,", "1"),
        ("(3 * u - 1 - #) / 2", "u**2", "12"),
        ("np.arange(6) // 3", "np.arange(6) % 2", "123"),
    ],
    "6": [
        ("[[1, 1, 1, 0, 0],", "[[1, 1, 0, 0, 0],", ""),
        ("three = #", "three = 0.95 * #", "1"),
        ("np.roll(pattern, shift)", "pattern", "12"),
        ("np.roll(pattern, shift)", "np.roll(pattern, 2 * shift) == 1", "123"),
    ],
}

# Right answers by other methods.
ALTERNATIVES = [
    ("1", "stats.beta.isf(#, k + 1, n - k)", "gs.bounds.holdout(errors=k, n=n, delta=#).value"),
    (
        "1",
        "np.minimum(1, largest / c)",
        "[1 if entry <= largest else largest / entry for entry in c]",
    ),
    ("6", "np.linalg.pinv(X) @ (y - X @ w0)", "np.linalg.lstsq(X, y - X @ w0)[0]"),
    ("6", "np.linalg.pinv(X) ** 2", "np.linalg.svd(X)[1][: np.linalg.matrix_rank(X)] ** -2"),
    ("6", "return min(results)", "return list(sorted(results)[0])"),
]


@functools.cache
def cells(number, seed=SEED):
    return problems.instantiate(SETS[number], seed).cells


def code(number, seed=SEED):
    return [cell for cell in cells(number, seed) if cell.cell_type == "code"]


def answered(number, change=lambda cell: cell.source):
    """Return the names that the given cells and the changed answers define."""
    names = {}
    for cell in code(number):
        if not is_grade(cell):
            exec(change(cell) if is_solution(cell) else cell.source, names)
    return names


def changed(number, right, other):
    """As `answered`, with the solutions' text `right` replaced by `other`."""
    pattern = re.compile(re.escape(right).replace(r"\#", r"([\d.]+)"))
    assert any(pattern.search(cell.source) for cell in code(number) if is_solution(cell))
    return answered(number, lambda cell: pattern.sub(other.replace("#", r"\1"), cell.source))


def passes(source, names):
    try:
        exec(source, names)
    except Exception:
        return False
    return True


def passed(number, names):
    return [cell.id for cell in code(number) if is_grade(cell) and passes(cell.source, names)]


def test_each_part_of_the_book_has_a_set():
    assert list(SETS) == list("123456") == list(MISTAKES) == list(COUNTEREXAMPLES)


@pytest.mark.parametrize("number", SETS)
def test_a_set_has_fifty_marks_and_a_rubric_that_adds_up(number):
    graded = [cell for cell in cells(number) if is_grade(cell)]
    assert sum(cell.metadata.nbgrader.points for cell in graded) == 50
    tests = {cell.id for cell in graded if cell.cell_type == "code" and "-step-" not in cell.id}
    assert tests == set(MISTAKES[number])
    for cell in (cell for cell in graded if cell.cell_type == "markdown"):
        marks = re.findall(r"\s(\d):\s", cell.source.partition("**Rubric.**")[2])
        assert sum(map(int, marks)) == cell.metadata.nbgrader.points, cell.id
    assert not any("<<" in cell.source for cell in cells(number))


@pytest.mark.parametrize("number", SETS)
def test_the_stated_marks_and_times_add_up(number):
    text = "\n".join(cell.source for cell in cells(number))
    marks, minutes = zip(
        *re.findall(r"\(([\d +]+) marks, about (\d+) minutes\)", text), strict=True
    )
    assert sum(map(int, "+".join(marks).split("+"))) == 50
    (hours,) = re.findall(r"Allow about ([\d.]+) hours", text)
    assert sum(map(int, minutes)) == 60 * float(hours)
    steps = [cell.metadata.nbgrader.points for cell in code(number) if "-step-" in cell.id]
    assert steps == [int(mark) for mark in re.findall(r"(?m)^\d\. \((\d) marks\)", text)]


@pytest.mark.parametrize(
    "seed", [SEED, OTHER_SEED, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2))]
)
@pytest.mark.parametrize("number", SETS)
def test_the_solutions_agree_with_the_independent_references(number, seed):
    names = {}
    for cell in code(number, seed):
        exec(cell.source, names)


@pytest.mark.parametrize("number", SETS)
def test_no_answer_and_another_seeds_answers_score_nothing(number):
    def stub(cell):
        pattern = r"(?s)### BEGIN SOLUTION.*?### END SOLUTION"
        return re.sub(pattern, "raise NotImplementedError()", cell.source)

    theirs = {cell.id: cell.source for cell in cells(number, OTHER_SEED)}
    assert passed(number, answered(number, stub)) == []
    assert passed(number, answered(number, lambda cell: theirs[cell.id])) == []


@pytest.mark.parametrize(
    ("number", "test", "right", "wrong"),
    [(n, test, *pair) for n in MISTAKES for test, pairs in MISTAKES[n].items() for pair in pairs],
)
def test_a_likely_mistake_is_rejected(number, test, right, wrong):
    names = changed(number, right, wrong)
    assert not passes(next(cell.source for cell in code(number) if cell.id == test), names)


@pytest.mark.parametrize(("number", "right", "other"), ALTERNATIVES)
def test_another_right_answer_is_accepted(number, right, other):
    tests = [cell.id for cell in code(number) if is_grade(cell)]
    assert passed(number, changed(number, right, other)) == tests


@pytest.mark.parametrize(
    ("number", "right", "other", "earned"),
    [(number, *case) for number, cases in COUNTEREXAMPLES.items() for case in cases],
)
def test_a_counterexample_earns_the_steps_that_it_reaches(number, right, other, earned):
    names = changed(number, right, other)
    steps = [cell for cell in code(number) if "-step-" in cell.id]
    assert "".join(cell.id[-1] for cell in steps if passes(cell.source, names)) == earned


@pytest.mark.parametrize("number", SETS)
def test_returning_the_visible_value_passes_no_hidden_test(number):
    hidden = [cell for cell in code(number) if "HIDDEN" in cell.source]
    assert len(hidden) >= 4
    for cell in hidden:
        visible = cell.source.partition("### BEGIN")[0]
        call, expected = ast.parse(visible).body[0].value.args
        value = ast.literal_eval(expected)
        if isinstance(call, ast.Subscript):
            call, value = call.value, value if isinstance(value, list) else [value, value]
        names = answered(number) | {call.func.id: lambda *_, value=value: value}
        assert passes(visible, names), cell.id
        assert not passes(cell.source, names), cell.id


def test_fixed_sequence_testing_guarantees_the_target_but_not_the_chosen_rules_own_bound():
    # Two thresholds, of which the second misses all that the first does, and j more.
    n, target, delta, rates = 156, 0.14, 0.05, (0.11, 0.141)
    k, j = np.ogrid[: n + 1, : n + 1]
    chance = stats.binom.pmf(k, n, rates[0]) * stats.binom.pmf(
        j, n - k, (rates[1] - rates[0]) / (1 - rates[0])
    )
    first = stats.binom.cdf(k, n, target) < delta
    second = stats.binom.cdf(k + j, n, target) < delta
    first_too_low = first & ~second & (stats.binom.cdf(k, n, rates[0]) < delta)
    assert chance[second].sum() <= delta < chance[second | first_too_low].sum()


def one_point_fit(weights, signs, lam):
    def objective(w):
        return np.mean(weights * np.maximum(0, 1 - np.array(signs) * w)) + lam * w**2

    return optimize.minimize_scalar(objective, bounds=(-9, 9), options={"xatol": 1e-9}).x


@pytest.mark.parametrize("n", [4, 50])
def test_fixed_class_weights_attain_their_beta_and_balanced_ones_are_unstable(n):
    flipped = np.r_[-1, np.ones(n - 1)]
    change = one_point_fit(3, np.ones(n), lam=2) - one_point_fit(3, flipped, lam=2)
    assert change == pytest.approx(3 / (n * 2), abs=1e-6)
    balanced = np.where(flipped < 0, n / 2, n / (2 * (n - 1)))
    change = one_point_fit(balanced, -flipped, lam=2) - one_point_fit(0.5, -np.ones(n), lam=2)
    assert change == pytest.approx(1 / (4 * 2), abs=1e-6)


def test_gradient_descent_reaches_the_stated_limit():
    names = answered("6")
    X, y = names["random_regression"](0, 3, 7)
    w = names["descent_limit"](np.zeros((1, 7)), [0])  # with no data, the starting point
    for _ in range(2000):
        w = w - 0.05 * X.T @ (X @ w - y)
    assert w == pytest.approx(names["descent_limit"](X, y))


def test_subagging_is_the_mean_over_subsets_and_attains_its_beta():
    score = answered("3")["bagged_score"]
    up, down = score([0], [1], 1), score([0], [-1], 1)
    distances, y = np.array([0.4, 0, 0.9, 0.2, 0.7, 0.5]), np.array([-1, 1, 1, -1, 1, -1])
    nearest = [min(s, key=distances.item) for s in itertools.combinations(range(6), 3)]
    assert score(distances, y, 3) == pytest.approx(np.where(y[nearest] == 1, up, down).mean())
    flipped = score(distances, np.where(distances == 0, -1, y), 3)
    assert score(distances, y, 3) - flipped == pytest.approx((up - down) * 3 / 6)


def test_the_staircase_counts_every_monotone_labelling():
    names = answered("5")
    X, bound = names["random_points"](0, 8), names["staircase_gap_bound"]
    above = (X[:, None] >= X).all(axis=2)
    labellings = np.array(list(itertools.product([False, True], repeat=8)))
    count = sum(np.array_equal(above @ labels, labels) for labels in labellings)
    chain = [[i, i] for i in range(8)]  # 9 labellings
    expected = math.sqrt(math.log(count) / 4) - math.sqrt(math.log(9) / 4)
    assert bound(X) - bound(chain) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("### BEGIN SOLUTION", "### BEGIN SOLUTOIN", "markers"),
        ("### END HIDDEN TESTS", "", "markers"),
        (":answer: best-guarantee", "", "markers"),
        ('{"answer": "fixed-order",', '{"anwser": "fixed-order",', "unknown option"),
        ("<<voters>>", "<<votres>>", "cell 6, seed 7: NameError"),
        (":test: guarantee-awkward", ":test: guarantee-usual", "two cells"),
    ],
)
def test_a_slip_in_the_markup_is_named(tmp_path, right, wrong, message):
    path = tmp_path / SETS["1"].name
    path.write_text(SETS["1"].read_text("utf-8").replace(right, wrong), "utf-8")
    with pytest.raises(ValueError, match=message):
        problems.instantiate(path, SEED)
