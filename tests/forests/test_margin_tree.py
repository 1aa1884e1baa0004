"""Margin trees, against scikit-learn's SVMs and against enumeration."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
    check_param_validation,
)

from forests import _separation, margin_tree
from forests._separation import Separators, exchange_support, grow_support, inner_products
from forests.margin_tree import MarginTreeClassifier, plot_margin_tree


def grouped(n_classes, seed, n_each=5, n_features=60):
    """Classes whose means differ in three columns, so that some lie closer than others."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_each * n_classes) % n_classes
    X = rng.normal(size=(len(y), n_features))
    X[:, :3] += 6 * rng.normal(size=(n_classes, 3))[y]
    return X, y


def five_classes(seed, n_each=10):
    """Only the first 100 of 1,000 columns matter."""
    y = np.repeat(np.arange(5), n_each)
    X = np.random.default_rng(seed).normal(size=(len(y), 1000))
    X[:, :50] += np.array([0, 1, 1, -1, -1])[y, None]
    X[:, 50:100] += np.array([0, 0, 1, 0, 1])[y, None]
    return X, y


def svm_between(X, y, left, right):
    inside = np.isin(y, [*left, *right])
    return SVC(kernel="linear", C=1e8, tol=1e-8).fit(X[inside], np.isin(y[inside], right))


def margin_between(X, y, left, right):
    return 2 / np.linalg.norm(svm_between(X, y, left, right).coef_)


def all_splits(classes):
    for n_right in range(1, len(classes)):
        for right in combinations(classes[1:], n_right):
            yield tuple(k for k in classes if k not in right), right


def descend(model, sample):
    group = set(model.classes_)
    for junction in model.junctions_:
        if {*junction.left, *junction.right} == group:
            goes_right = sample[junction.features] @ junction.weights > junction.threshold
            group = set(junction.right if goes_right else junction.left)
    (label,) = group
    return label


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model", [MarginTreeClassifier(), MarginTreeClassifier("greedy", alpha="cv", cv=2)]
)
def test_scikit_learn_accepts(model):
    outcomes = check_estimator(model, on_fail=None)
    assert {o["check_name"]: o["exception"] for o in outcomes if o["status"] == "failed"} == {}
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 45
    check_dataframe_column_names_consistency("MarginTreeClassifier", model)
    check_param_validation("MarginTreeClassifier", model)


def test_each_junction_is_the_hard_margin_svm():
    X, y = grouped(6, seed=0)
    model = MarginTreeClassifier().fit(X + 100, y)
    assert (model.C_, len(model.junctions_)) == (np.inf, 5)
    for junction in model.junctions_:
        svm = svm_between(X, y, junction.left, junction.right)
        along = (X + 100)[:, junction.features] @ junction.weights - junction.threshold
        assert along / (junction.margin / 2) == pytest.approx(svm.decision_function(X), abs=1e-4)
        assert junction.gap == pytest.approx(junction.margin)
        assert np.all(np.diff(np.abs(junction.weights)) <= 0)


def test_a_soft_junction_is_the_svm_with_squared_slack():
    X, y = load_iris(return_X_y=True)
    X, y = X[y > 0] - X[y > 0].mean(axis=0), y[y > 0]
    model = MarginTreeClassifier(C=0.3).fit(X, y)
    svm = LinearSVC(C=0.3, tol=1e-10, intercept_scaling=1000).fit(X, y)
    (junction,), length = model.junctions_, np.linalg.norm(svm.coef_)
    assert junction.weights == pytest.approx(svm.coef_[0, junction.features] / length, abs=1e-4)
    assert junction.threshold == pytest.approx(-svm.intercept_[0] / length, abs=1e-4)
    assert junction.gap < 0 < junction.margin


@pytest.mark.parametrize("n_features", [3, 60])
def test_both_solvers_find_the_same_optimum(n_features):
    X, y = grouped(4, seed=1, n_each=10, n_features=n_features)
    products, signs = inner_products(X - X.mean(axis=0), "auto")[0], 2.0 * (y % 2) - 1
    exchanged = exchange_support(products, signs)
    assert grow_support(products, signs) == pytest.approx(exchanged, abs=1e-5 * exchanged.max())


def test_the_second_solver_takes_over_if_the_first_does_not_settle(monkeypatch):
    X, y = grouped(4, seed=2)
    expected = MarginTreeClassifier().fit(X, y).decision_function(X)
    monkeypatch.setattr(_separation, "_MOST_EXCHANGES", 0)
    found = MarginTreeClassifier().fit(X, y).decision_function(X)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("linkage", "between"), [("complete", max), ("single", min)])
def test_linkage_merges_the_nearest_groups(linkage, between):
    X, y = grouped(7, seed=3)
    pairs = {frozenset(p): margin_between(X, y, p[:1], p[1:]) for p in combinations(range(7), 2)}
    groups, merges = {frozenset([k]) for k in range(7)}, set()
    while len(groups) > 1:
        a, b = min(
            combinations(groups, 2),
            key=lambda two: between(pairs[frozenset([j, k])] for j in two[0] for k in two[1]),
        )
        groups = groups - {a, b} | {a | b}
        merges.add(frozenset([a, b]))
    junctions = MarginTreeClassifier(linkage).fit(X, y).junctions_
    assert {frozenset(map(frozenset, (j.left, j.right))) for j in junctions} == merges


def test_greedy_equals_enumeration_up_to_seven_classes():
    n_balanced = 0
    for seed, n_classes in enumerate([2, 3, 4, 5, 6, 6, 7, 7, 7]):
        X, y = grouped(n_classes, seed)
        for junction in MarginTreeClassifier("greedy").fit(X, y).junctions_:
            splits = all_splits(junction.left + junction.right)
            widest = max(margin_between(X, y, *split) for split in splits)
            assert junction.margin == pytest.approx(widest, rel=1e-5)
            n_balanced += min(len(junction.left), len(junction.right)) > 1
    assert n_balanced >= 3


@pytest.mark.parametrize("seed", range(4))
def test_greedy_stays_exact_with_slack(seed):
    X, y = grouped(7, seed, n_each=8, n_features=3)
    separators = Separators(inner_products(X - X.mean(axis=0), "auto")[0], y)
    widest = max(separators.between(*split).margin for split in all_splits(range(7)))
    assert MarginTreeClassifier("greedy").fit(X, y).junctions_[0].margin == pytest.approx(widest)


@pytest.mark.parametrize("n_features", [3, 200])
def test_the_distance_between_means_bounds_every_margin(n_features):
    X, y = grouped(5, 0, n_each=8, n_features=n_features)
    y[::3] = -1
    separators = Separators(inner_products(X - X.mean(axis=0), "auto")[0], y)
    for split in [*all_splits(range(5)), *all_splits([0, 2, 3])]:
        means = [np.isin(y, side) / np.isin(y, side).sum() for side in split]
        between = np.subtract(*means) @ separators.products @ np.subtract(*means)
        assert separators.between(*split).margin < separators.upper_bound(*split)
        assert separators.upper_bound(*split) == pytest.approx(between**0.5)


@pytest.mark.parametrize("alpha", [0, 0.5, 0.9, 1])
def test_thresholding_keeps_the_fewest_columns_that_leave_the_share(alpha):
    X, y = five_classes(0)
    whole, thinned = (MarginTreeClassifier(alpha=a).fit(X, y).junctions_ for a in (None, alpha))
    sizes = sorted(size for size in np.geomspace(1000, 2, 50).astype(int) if size > 10)
    for full, thin in zip(whole, thinned, strict=True):
        for size in sizes:
            weights = full.weights[:size] / np.linalg.norm(full.weights[:size])
            along = X[:, full.features[:size]] @ weights
            low, high = along[np.isin(y, full.left)].max(), along[np.isin(y, full.right)].min()
            if high - low >= alpha * full.margin:
                break
        assert thin.features.tolist() == full.features[:size].tolist()
        assert thin.weights == pytest.approx(weights)
        assert (thin.gap, thin.threshold) == pytest.approx((high - low, (high + low) / 2))


def test_cross_validation_equals_fitting_each_fold_afresh():
    X, y = five_classes(1, n_each=6)
    model = MarginTreeClassifier(alpha="cv", cv=3, random_state=0).fit(X, y)
    folds, results = margin_tree._deal_folds(y, 3, 0), model.cv_results_
    assert np.all(pd.crosstab(y, folds) == 2)
    for alpha, error in zip(results["alpha"][::4], results["error"][::4], strict=True):
        fits = [
            MarginTreeClassifier(alpha=alpha).fit(X[folds != k], y[folds != k]) for k in range(3)
        ]
        right = [fit.score(X[folds == k], y[folds == k]) for k, fit in enumerate(fits)]
        assert error == pytest.approx(1 - np.mean(right))
    assert model.alpha_ == results["alpha"][results["error"] == results["error"].min()].min()


def test_thresholding_finds_the_columns_that_matter():
    model = MarginTreeClassifier(alpha="cv", random_state=0).fit(*five_classes(2, n_each=16))
    assert np.mean([len(junction.features) for junction in model.junctions_]) < 250
    assert np.mean([junction.features[:10] < 100 for junction in model.junctions_]) > 0.8
    assert model.score(*five_classes(3, n_each=40)) > 0.9


def test_scores_agree_with_descending_the_tree_and_rank_each_class():
    (X, y), (new, truth) = five_classes(4), five_classes(5, n_each=20)
    names = np.array(["e", "d", "c", "b", "a"])
    model = MarginTreeClassifier(alpha=0.4).fit(X, names[y])
    scores, predicted = model.decision_function(new), model.predict(new)
    assert predicted.tolist() == [descend(model, sample) for sample in new]
    assert np.array_equal(scores > 0, model.classes_ == predicted[:, None])
    for label, own in zip(model.classes_, scores.T, strict=True):
        assert roc_auc_score(names[truth] == label, own) > 0.8


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_overlapping_classes_are_classified_well_in_any_unit(unit):
    X, y = load_iris(return_X_y=True)
    model = MarginTreeClassifier().fit(unit * X[::2], y[::2])
    assert (model.junctions_[0].left, model.junctions_[0].right) == ([0], [1, 2])
    assert np.median(X[::2].var(axis=0)) * unit**2 * model.C_ == pytest.approx(1)
    assert model.score(unit * X[1::2], y[1::2]) > 0.93


def test_a_repeated_sample_leaves_the_margins_all_but_hard():
    X, y = five_classes(6)
    repeated = MarginTreeClassifier().fit(np.vstack([X, X[:1]]), np.append(y, y[0]))
    expected = MarginTreeClassifier().fit(X, y).decision_function(X)
    assert repeated.decision_function(X) == pytest.approx(expected, abs=0.005)


def test_a_sample_under_two_labels_lies_on_the_plane_and_the_rest_on_their_sides():
    X, y = five_classes(6)
    model = MarginTreeClassifier().fit(np.vstack([X, X[:1]]), np.append(y, 4))
    assert np.isfinite(model.C_)
    assert model.decision_function(X[:1]).max() == pytest.approx(0, abs=0.05)
    assert model.score(X[1:], y[1:]) == 1


@pytest.mark.parametrize("X", [np.full((6, 20), 0.1), np.full((6, 2), np.nan), np.eye(6)])
@pytest.mark.parametrize("y", [[0, 0, 0, 1, 1, 2], list("abcdef")])
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The number of unique classes")
def test_degenerate_data_gives_finite_scores(X, y):
    model = MarginTreeClassifier("greedy", alpha="cv").fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()


def test_a_missing_value_counts_as_the_training_mean():
    X, y = grouped(3, seed=8)
    X[::4, 1] = X[2, :5] = np.nan
    filled, before = np.where(np.isnan(X), np.nanmean(X, axis=0), X), X.copy()
    expected = MarginTreeClassifier().fit(filled, y).decision_function(filled)
    assert MarginTreeClassifier().fit(X, y).decision_function(X) == pytest.approx(expected)
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize(
    ("linkage", "n_samples", "n_classes", "message"),
    [
        ("complete", 5001, 2, "takes 5,000"),
        ("single", 603, 201, "takes 200"),
        ("greedy", 93, 31, "takes 30"),
        ("complete", 5, 1, "one class"),
    ],
)
def test_limits_are_named(linkage, n_samples, n_classes, message):
    with pytest.raises(ValueError, match=message):
        MarginTreeClassifier(linkage).fit(np.ones((n_samples, 2)), np.arange(n_samples) % n_classes)


def test_the_plot_names_every_class_and_the_heaviest_genes():
    X, y = grouped(6, seed=0)
    genes = pd.DataFrame(X).add_prefix(r"$\gene$")
    model = MarginTreeClassifier(alpha=0.5).fit(genes, [f"type {k}" for k in y])
    ax = plot_margin_tree(model, ax=Figure().add_subplot())
    ax.figure.draw_without_rendering()
    texts = [text.get_text() for text in ax.texts]
    assert texts[:6] == model.classes_.tolist()
    assert len({text.get_position() for text in ax.texts}) == 11
    assert texts[-1].split("\n")[1] == genes.columns[model.junctions_[0].features[0]]
    with pytest.raises(ValueError, match="all 60 columns"):
        plot_margin_tree(model, ["one"])


def test_a_column_that_hides_the_others_is_warned_of():
    X = np.random.default_rng(0).normal(size=(20, 50))
    X[:, 0] *= 1e8
    with pytest.warns(UserWarning, match="one scale"):
        MarginTreeClassifier().fit(X, np.arange(20) % 2)
