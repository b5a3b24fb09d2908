import dataclasses

import numpy as np
import pytest
from scipy import stats

import goodsim as gs

# Every voter gives every example the margin 0.36, so the split cannot change the measured loss.
Y = np.repeat([-1, 1], [500, 501])
X = 0.6 * Y[:, None]


def estimate(similarity=None, X=X, y=Y, **settings):
    settings = {"gamma": 0.4, "random_state": 0, "assume": "separate_cases"} | settings
    return gs.estimate_goodness(similarity or gs.Bilinear(), X, y, **settings)


def test_with_everyone_reasonable_delta_is_split_in_two():
    result = estimate()
    terms = [0.1, 3.5 * np.sqrt(np.log(40) / 1002), 2.5 * np.sqrt(2 * np.log(40) / 500)]
    assert list(result.terms.values()) == pytest.approx(terms)
    assert result.epsilon == pytest.approx(sum(terms))
    assert (result.gamma, result.tau, result.delta) == (0.4, 1, 0.05)
    assert (result.n_voters, result.n_scored) == (500, 501)


def test_with_a_rule_delta_is_split_in_three():
    result = estimate(delta=0.03, reasonable=lambda X: X[:, 0] > 0)
    k = result.n_voters
    assert 220 < k < 280  # sorted rows: a split without a shuffle would find none
    terms = [0.1, 3.5 * np.sqrt(np.log(100) / 1002), 2.5 * np.sqrt(2 * np.log(100) / k)]
    assert list(result.terms.values()) == pytest.approx(terms)
    assert stats.binom.sf(500, 1001, result.tau) == pytest.approx(0.01)


def test_a_rule_may_see_the_label():
    by_label = estimate(reasonable=lambda X, y: y > 0, sees_label=True)
    assert by_label == estimate(reasonable=lambda X: X[:, 0] > 0)


def test_probabilities_give_bernoulli_draws():
    result = estimate(reasonable=lambda X: np.full(len(X), 0.2))
    assert 70 < result.n_voters < 130
    assert 0.14 < result.tau < 0.2


def test_no_row_votes_on_itself():
    points, labels = gs.distributions.NoisySlabs(noise=0.5).sample(50, seed=0)
    assert estimate(gs.Gaussian(1e-5), points, labels).terms["measured loss"] == 1


def test_the_seed_decides_the_split():
    points, labels = gs.distributions.NoisySlabs(noise=0.2).sample(50, seed=0)
    first, again, other = (estimate(X=points, y=labels, random_state=s) for s in (1, 1, 2))
    assert first == again != other


def test_the_report_states_the_claim_its_assumptions_and_vacuity():
    assert repr(estimate()).startswith("epsilon <= 0.617 and tau >= 1, at gamma = 0.4\n")
    assert "independent draws" in repr(estimate()) and "vacuous" not in repr(estimate())
    exactly_one = dataclasses.replace(estimate(), terms={"measured loss": 1.0})
    assert "vacuous" in repr(exactly_one)
    assert "vacuous" in estimate(gamma=0.1)._repr_html_()


def test_a_gaussian_kernel_needs_no_ball_and_a_declared_range_is_accepted():
    assert estimate(gs.Gaussian(), 100 * X).terms["measured loss"] == 0
    declared = gs.DeclaredSimilarity(lambda X, L: X @ L.T, value_range=(-1, 1))
    assert estimate(declared) == estimate()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"similarity": lambda X, L: X @ L.T}, "^The bound needs a similarity with a known range"),
        ({"similarity": gs.DeclaredSimilarity(gs.Bilinear())}, "with a value_range"),
        ({"similarity": gs.Mahalanobis(A=1)}, r"^The bound needs .* ranges over \[-3, 1\]"),
        ({"reasonable": lambda X: np.full(len(X), 1 / len(X))}, "^The function reasonable makes"),
        ({"similarity": gs.Gaussian(A=-0.01)}, r"ranges over \[1, 1.08"),
        ({"similarity": gs.DeclaredSimilarity(gs.Bilinear(5), value_range=(-1, 1))}, "reaches 1.8"),
        ({"X": np.vstack([[1.2], X[1:]])}, "row of X has norm 1.2"),
        ({"y": np.arange(1001) % 3}, "y has 3 classes"),
        ({"reasonable": Y > 0}, r"^reasonable must be a function .* accepts one\.$"),
        ({"reasonable": lambda X: X[:, 0] > 1}, "None of the 500 rows"),
        ({"gamma": 0}, "gamma must be greater than 0"),
        ({"delta": 1}, "delta must lie"),
    ],
)
def test_no_bound_is_reported_when_a_hypothesis_fails(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate(**arguments)


def test_a_similarity_or_a_scale_taken_from_the_rows_is_refused():
    X, y = gs.distributions.NoisySlabs().sample(100, seed=0)
    learnt = gs.SimilarityLearner(lam=1).fit(X, y).similarity_
    with pytest.raises(ValueError, match=r"^The similarity was learnt"):
        gs.estimate_goodness(learnt, X, y, gamma=0.1)
    with pytest.raises(ValueError, match="was fitted on these very rows"):
        gs.estimate_goodness(gs.Bilinear(), gs.UnitBallScaler().fit_transform(X), y, gamma=0.1)
