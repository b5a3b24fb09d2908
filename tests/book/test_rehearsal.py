"""Each fault that a rehearsal must find is planted in one page, beside cells that are sound."""

import os

import pytest

from tools.book import cells
from tools.book.rehearsal import mistakes, mutants, rehearse


def exercise(name, cases, solution, options="", before=""):
    return {
        f"{name} starter": ("tags: [starter]", f"def {name}(x):\n    return ..."),
        f"{name} check": (
            "tags: [self-check]",
            f"{before}check_{name} = course.self_check(*(course.Case((x,), y, '') "
            f"for x, y in {cases}))\ncheck_{name}({name})",
        ),
        name: (
            f"tags: [solution]\n{options}",
            f"def {name}(x):\n    {solution}\ncheck_{name}({name})",
        ),
    }


def live(changes, source):
    return f"tags: [live]\nlive: {changes}", source


PAGE = {
    "imports": (
        "tags: []",
        "import matplotlib.pyplot as plt\nimport numpy as np\nfrom goodsim import course\n"
        "rng, data, sizes = np.random.default_rng(0), [1, 2], [1, 2]",
    ),
    "shared generator": ("tags: []", "rng.random()"),
    "own generator": ("tags: []", "np.random.default_rng(0).random()"),
    "stale figure": ("tags: []", "plt.plot(data)\nplt.show()"),
    "stale slider": (
        "tags: []",
        "course.slider(lambda i: plt.plot(data[:i + 1])[0].figure, [0, 1], label='i', alt='')",
    ),
    "stale error": ("tags: []", "len(sizes)"),
    "rebinding": ("tags: []", "data, sizes = [1, 3], 2"),
    "sound": live("[{n: 3}, {lam: 1e-3}]", "n = 2\nlam = 0.5\nplt.plot([0, n * lam])\nplt.show()"),
    "written in": live("[{m: 3}]", "m = 2\nprint(2)"),
    "crashes": live("[{k: 0}]", "k = 2\nprint(1 / k)"),
    "warns": live("[{z: 0}]", "z = 2\nprint(np.log(z))"),
    "buried": live("[{j: 0}]", "print(1)\nj = 2"),
    "unlisted": ("tags: [live]", "i = 2"),
    "spoils a check": live("[{scale: 3}]", "scale = 2\nprint(scale)"),
    "spoils a cell": live("[{index: 3}]", "index = 0\nprint(index)"),
    "reader": ("tags: []", "'a'[index]"),
    **exercise("double", "[(3, 6), (-5, -10)]", "return scale * x"),
    **exercise("hinge", "[(0.25, 0.75)]", "return max(1 - x, 0)"),
    **exercise("rows", "[(np.array([[1, 2], [2, 5]]), [3, 7])]", "return x.sum(axis=1)"),
    **exercise(
        "halve",
        "[(8, 1), (12, 0.75), (1.5, 0.75)]",
        "while x > 1:\n        x = x / 2\n    return x",
    ),
    # Without the division it is one endless call to C, which Python could not interrupt.
    **exercise("tower", "[(14 * 10**8, 81), (5 * 10**8, 9)]", "return 9 ** (x // 500_000_000)"),
    **exercise(
        "size",
        "[(-0.5, 0.5), (0.25, 0.25)]",
        "return x if x > 0 else -x",
        "equivalent: {'[a -> b]': stale, 'return x if x [> -> >=] 0 else -x': both are 0}",
    ),
    **exercise("copy", "[(3, 3), (4, 4)]", "return x"),
    "needs a solution": ("tags: []", "print(copy(1))"),
    "kept": ("tags: []", "kept = 1"),
    "removed": ("tags: [remove-cell]", "kept = 2"),
    "needs a removed cell": ("tags: []", "print(kept)"),
    **exercise("leak", "[(3, 9)]", "return x * x", before="square = lambda t: t**2\n"),
}
TEXT = "\n".join(
    f"```{{code-cell}} ipython3\n---\n{options}\n---\n{source}\n```\n"
    for options, source in PAGE.values()
)
CELLS = dict(
    zip(
        PAGE, cells.parse(TEXT, "page.md", {"print(copy(1))": "1", "print(kept)": "2"}), strict=True
    )
)
pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="mutants need fork")


@pytest.fixture(scope="module")
def found():
    """Map each trial to what it says of each cell, by the cell's name above."""
    names = {cell.place: name for name, cell in CELLS.items()}
    return {
        trial: {names[fault.partition(": ")[0]]: fault for fault in faults}
        for trial, faults in rehearse(list(CELLS.values())).items()
    }


def assert_says(faults, wanted):
    assert faults.keys() == wanted.keys(), faults
    for name, words in wanted.items():
        assert words in faults[name]


def test_a_place_is_the_first_line_of_the_code():
    for cell in CELLS.values():
        line = int(cell.place.removeprefix("page.md:"))
        assert TEXT.splitlines()[line - 1] == cell.source.splitlines()[0]


@pytest.mark.slow
def test_cells_that_change_when_run_again_are_named(found):
    rebound = "assign ['data'] again"
    wanted = {"stale figure": rebound, "stale slider": rebound, "stale error": "TypeError"}
    wanted |= {"needs a solution": "", "needs a removed cell": "other than its snapshot"}
    assert_says(found["again"], wanted | {"shared generator": "its own generator"})


@pytest.mark.slow
def test_faulty_live_cells_are_named(found):
    wanted = {
        "written in": "the output is the same",
        "crashes": "ZeroDivisionError",
        "warns": "divide by zero",
        "buried": "put `j = ...`",
        "unlisted": "lists changes",
        "spoils a check": f"{CELLS['double check'].place} refuses its solution",
        "spoils a cell": f"{CELLS['reader'].place} then gives IndexError",
    }
    assert_says(found["live"], wanted)


@pytest.mark.slow
def test_weak_checks_are_named_and_endless_mutants_end(found):
    wanted = {
        "hinge check": "[max(1 - x, 0) -> 1 - x]",
        "rows check": "axis=[1 -> 0]",
        "leak check": "`square` solves the exercise",
        "size": "remove ['[a -> b]']",
    }
    assert_says(found["mutants"], wanted)


def refuse(*arguments):
    raise ValueError("not allowed")


@pytest.mark.parametrize(("code", "accepted"), [("print('Correct.')", True), ("1 / 0", False)])
def test_a_mutant_is_still_tried_where_memory_cannot_be_limited(monkeypatch, code, accepted):
    monkeypatch.setattr("resource.setrlimit", refuse)
    assert mutants._accepted(code, {}, seconds=5) == accepted


def test_a_mutant_that_could_not_be_tried_does_not_count_as_rejected(monkeypatch):
    monkeypatch.setattr("signal.setitimer", refuse)
    with pytest.raises(RuntimeError, match="could not be started"):
        mutants._accepted("1 / 0", {}, seconds=5)


@pytest.mark.parametrize(
    ("solution", "mistake"),
    [
        ("np.maximum(g, 0)", "g"),
        ("np.maximum(g, 0)", "abs(g)"),
        ("np.maximum(g, 0)", "np.minimum(g, 0)"),
        ("np.abs(g).sum()", "g.sum()"),
        ("np.abs(g).sum()", "np.abs(g).mean()"),
        ("np.clip(g, 0, 1)", "np.clip(g, 0, None)"),
        ("G @ y", "G.T @ y"),
        ("G.T @ y", "G @ y"),
        ("G.max(axis=0)", "G.max()"),
        ("cdf(k, n)", "cdf(n, k)"),
        ("a / (n - 1)", "a / n"),
        ("a / (n - 1)", "a / (n - 2)"),
        ("-a", "a"),
    ],
)
def test_a_likely_mistake_is_among_the_mutants(solution, mistake):
    assert mistake in [code for _, code in mistakes.mutants(solution, {"G"})]


@pytest.mark.parametrize(
    ("expected", "leaks"),
    [("min(fit(a, seed=s).error for s in (0, 1))", True), ("min(0.3, 1 / 2)", False)],
)
def test_a_check_that_repeats_its_solution_is_noticed(expected, leaks):
    sources = exercise("best", f"[(1, {expected})]", "return min(fit(x, seed=i).error for i in x)")
    starter, check, solution = (cells.Cell(source, {}, "") for _, source in sources.values())
    assert cells.gives_away(cells.Exercise(starter, check, [], solution)) == leaks
