"""compare_similarities: its numbers by the definitions, and its order by training."""

import pickle
from collections import Counter

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

import goodsim as gs
from goodsim import _parallel as running
from goodsim._best_vote import _best_weights

THREE = {
    "flat": gs.Bilinear(),
    "round": gs.Gaussian(0.5),
    "one": lambda X, L: -cdist(X[:, :1], L[:, :1]),
}


def disc(n=450, seed=0, radius=0.8, noise=0.03):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, size=(n, 2))
    return X, np.where((np.linalg.norm(X, axis=1) < radius) ^ (rng.random(n) < noise), 1, -1)


def words(n=300):
    """Words of one class have a motif in the middle."""
    rng = np.random.default_rng(0)
    X, y = ["".join(rng.choice(list("ACGT"), 12)) for _ in range(n)], rng.random(n) < 0.5
    return [w[:4] + "GTAA" + w[8:] if motif else w for w, motif in zip(X, y, strict=True)], y


def matches(a, b):
    return sum(p == q for p, q in zip(a, b, strict=True))


def compare(similarities, X, y, **options):
    return gs.compare_similarities(similarities, X, y, random_state=0, **options)


@pytest.fixture(scope="module")
def result():
    return compare(THREE, *disc(), delta=0.03)


@pytest.mark.parametrize("name", THREE)
def test_every_number_follows_from_the_vote(result, name):
    (X, y), score, test, voters = disc(), result[name], result.test_rows, result.voter_rows
    assert len(test) == 150 and not set(test) & set(voters)
    assert score.shares.min() >= 0 and score.shares.sum() == pytest.approx(1)
    margins = y[test] * (THREE[name](X[test], X[voters]) / score.scale @ (score.shares * y[voters]))
    assert score.epsilon == pytest.approx(np.maximum(1 - margins / score.gamma, 0).mean())
    assert score.error == np.mean(margins <= 0)
    assert stats.binom.cdf((margins <= 0).sum(), 150, score.error_bound) == pytest.approx(0.01)
    # The voters are a third of each class, and so all stand for nearly the same probability.
    assert score.tau == pytest.approx((score.shares / score.shares.max()).mean(), rel=0.03)
    assert result.baseline_error == min(Counter(y[test]).values()) / 150


def test_the_weights_solve_the_primal_programme():
    rng = np.random.default_rng(0)
    Z, mass = rng.normal(0.1, 1, size=(40, 6)), rng.dirichlet(np.ones(40))
    boxes = np.outer([0.1, 0.5, 9], rng.random(6))
    for box in boxes:
        weights = _best_weights(Z, mass, box)
        limits = [(0, top) for top in box] + [(0, None)] * 40
        best = linprog(np.r_[np.zeros(6), mass], -np.c_[Z, np.eye(40)], -np.ones(40), bounds=limits)
        assert mass @ np.maximum(1 - Z @ weights, 0) == pytest.approx(best.fun, abs=1e-6)
        assert best.fun < 0.999 and (weights >= 0).all() and (weights <= box + 1e-12).all()


def test_the_test_rows_play_no_part_in_choosing(result):
    X, y = disc()
    X[result.test_rows] *= 3
    y[result.test_rows] = 1
    again = compare(THREE, X, y)
    assert again.test_rows.tolist() == result.test_rows.tolist()
    for name, score in result.items():
        assert again[name].shares.tolist() == score.shares.tolist()
        assert (again[name].gamma, again[name].scale) == (score.gamma, score.scale)


def test_the_order_is_that_of_trained_classifiers(result):
    new = disc(3000, seed=1)
    accuracy = {
        name: gs.LandmarkClassifier(K, random_state=0).fit(*disc()).score(*new)
        for name, K in THREE.items()
    }
    assert list(result) == sorted(accuracy, key=accuracy.get)[::-1] == ["round", "one", "flat"]
    assert [score.beats_guessing for score in result.values()] == [True, True, False]


def test_votes_that_are_right_but_faint_rank_high():
    found = compare({"one": THREE["one"], "narrow": gs.Gaussian(0.015)}, *disc(900, noise=0))
    assert list(found) == ["narrow", "one"] and found["narrow"].epsilon > found["one"].epsilon


@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1e9, 0), (-1, 0), (1, 1000), (-5, 5)])
def test_scale_sign_and_offset_hardly_matter(factor, shift):
    both = {"K": THREE["round"], "other": lambda X, L: factor * THREE["round"](X, L) + shift}
    found = compare(both, *disc())
    assert found["other"].epsilon == pytest.approx(found["K"].epsilon, abs=0.05 if shift else 1e-6)
    assert np.sign(found["other"].scale) == np.sign(factor)
    assert ("other (negated)" in repr(found)) == (factor < 0)


@pytest.mark.parametrize("share", [0.5, 0.1])
@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in (1, 2))])
def test_nothing_looks_good_on_noise(share, seed):
    X, y = disc(750, seed)[0], np.random.default_rng(99 + seed).random(750) < share
    found = compare(THREE | {"narrow": gs.Gaussian(0.01)}, X, y)
    assert "no similarity is shown to beat guessing" in repr(found)
    for score in found.values():
        assert not score.beats_guessing and score.error_bound > share
        assert score.epsilon > 0.9 * 2 * found.baseline_error


def test_a_rare_class_is_still_learnt():
    X, y = disc(1500, radius=0.25, noise=0)
    found = compare({"near": gs.Gaussian(0.2), "constant": lambda X, L: 1 + 0 * X @ L.T}, X, y)
    assert found["near"].beats_guessing and found["near"].error < found.baseline_error / 3
    assert not found["constant"].beats_guessing
    assert found["constant"].error == found.baseline_error < 0.07
    assert found["constant"].epsilon == pytest.approx(2 * found.baseline_error, abs=1e-3)


def test_a_similarity_that_is_zero_ties_everywhere():
    score = compare({0: lambda X, L: 0 * X @ L.T}, *disc())[0]
    assert (score.epsilon, score.error, score.error_bound) == (1, 1, 1)


def test_strings_are_compared_with_each_voter_once():
    calls, (X, y) = Counter(), words()

    def counted(a, b):
        calls[a, b] += 1
        return matches(a, b)

    ends = gs.ObjectSimilarity(lambda a, b: matches(a[:3], b[:3]), value_range=(0, 3))
    X, labels = X + X[:9], np.where(np.r_[y, y[:9]], "site", "other")
    found = compare({"ends": ends, "all": gs.ObjectSimilarity(counted)}, X, labels)
    assert list(found) == ["all", "ends"] and found["all"].error < 0.1 < found["ends"].error
    assert set(calls.values()) == {1}
    copy = pickle.loads(pickle.dumps(found))  # although the functions cannot be pickled
    assert repr(copy) == repr(found) and "only estimates" in repr(copy["all"])


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (lambda X, L: X @ L.T / np.abs(X).max(), ValueError, "depends on the other points"),
        (gs.SimilarityLearner().fit(*disc(40)).similarity_, ValueError, "was learnt"),
        (lambda X, L: np.nan * X @ L.T, ValueError, "NaN"),
        (gs.ObjectSimilarity(np.dot, value_range=(0, 1)), ValueError, "outside its value_range"),
        (lambda X, L: {}["key"], KeyError, "key"),
        ("rbf", TypeError, "must be an object"),
    ],
)
def test_an_error_names_its_similarity(bad, error, message):
    with pytest.raises(error, match=message) as caught:
        compare({"fine": gs.Gaussian(), "culprit": bad}, *disc())
    assert caught.match("imilarity 'culprit'")


@pytest.mark.parametrize(
    ("similarities", "X", "y", "message"),
    [
        ([gs.Gaussian()], *disc(), "must be a dict"),
        ({}, *disc(), "is empty"),
        (THREE, *disc(29), "at least 30 rows"),
        (THREE, *disc(100_001), "at most 100,000 rows"),
        (THREE, disc()[0], np.arange(450) % 3, "3 classes"),
        (THREE, disc()[0], np.zeros(450), "one class"),
        (THREE, disc()[0], np.arange(450) < 2, "have the label True"),
        (THREE, disc()[0], disc(449)[1], "inconsistent sizes"),
        ({"bare": matches}, *words(), "ObjectSimilarity"),
    ],
)
def test_bad_input_is_refused(similarities, X, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare(similarities, X, y)


def test_names_stay_text_and_the_plot_shows_the_bounds():
    found = compare({"<b>&": gs.Bilinear(), r"$\nonsense{$": gs.Gaussian(0.5)}, *disc())
    assert "&lt;b&gt;&amp;" in found._repr_html_() and "<b>" not in found._repr_html_()
    ax = found.plot()
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == list(found)
    ends = [bar.get_x() + bar.get_width() for bar in ax.patches]
    scores = found.values()
    assert ends == pytest.approx([s.error for s in scores] + [s.error_bound for s in scores])
    plt.close(ax.figure)


def test_progress_is_shown(monkeypatch, capsys):
    monkeypatch.setenv("GOODSIM_PROGRESS", "1")
    monkeypatch.setattr(running, "_SECONDS_BEFORE_PROGRESS", 0)
    compare(THREE, *disc())
    assert "Comparing similarities" in capsys.readouterr().err


@pytest.mark.slow
def test_a_very_wide_kernel_on_a_rare_class_of_noise_is_solved():
    X, y = disc(1500)[0], np.random.default_rng(5).random(1500) < 0.05
    found = compare({width: gs.Gaussian(width) for width in (5, 50, 5000)}, X, y)
    assert [s.error for s in found.values()] == pytest.approx([found.baseline_error] * 3, abs=0.01)


def test_a_rare_class_draws_a_remark_on_the_order_and_the_bounds_stand():
    with pytest.warns(UserWarning, match="The bounds hold, but the order is unreliable"):
        found = compare({"K": gs.Gaussian()}, *disc(40))
    assert "unreliable" in found._repr_html_()
