"""The two general solvers that the library calls: HiGHS, and Clarabel through cvxpy."""

import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import highspy

from goodsim._parallel import Advance

# Clarabel judges its own iterates. The gap of the scores that they imply can be much larger.
_CLARABEL_TOLERANCES = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-11)


def new_highs(**options: Any) -> highspy.Highs:
    """Return a silent HiGHS. Presolve finds nothing to remove from a dense matrix."""
    highs = highspy.Highs()
    highs.callbacks.clear()  # in highspy 1.8 they form a cycle, which keeps the model in memory
    options |= {"output_flag": False, "presolve": "off", "threads": 1}
    for name, value in options.items():
        highs.setOptionValue(name, value)
    return highs


def run_highs(highs: highspy.Highs, advance: Advance) -> bool:
    """Solve, and return whether it found an optimum.

    HiGHS ignores Ctrl-C, and swallows an exception from a callback. So it runs in a thread while
    this one waits. Short runs in a row would not do: with many ties they may never finish.
    """
    steps, cancelled = 0, False

    def report(kind: Any, message: str, state: Any, request: Any, data: None) -> None:
        nonlocal steps
        advance(state.simplex_iteration_count - steps)
        steps, request.user_interrupt = state.simplex_iteration_count, cancelled

    highs.setCallback(report, None)
    highs.startCallback(highspy.cb.HighsCallbackType.kCallbackSimplexInterrupt)
    with ThreadPoolExecutor(1) as pool:
        try:
            run = pool.submit(highs.run)
            while not wait([run], timeout=0.1).done:  # Windows cannot interrupt an endless wait
                pass
        finally:
            cancelled = True
    run.result()
    return highs.getModelStatus() == highspy.HighsModelStatus.kOptimal


def solve_with_clarabel(problem: Any) -> bool:
    """Solve a cvxpy problem, and return whether that gave an answer for the caller to judge."""
    import cvxpy as cp  # takes a second to import, and most programs never need it

    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cp.CLARABEL, **_CLARABEL_TOLERANCES)
    except cp.SolverError:
        return False
    return all(variable.value is not None for variable in problem.variables())
