"""Manifold forests: the patches that they draw, the splits that they choose, and their errors."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import forests
from forests._integrity import check_forest
from forests.datasets.manifold import make_bars, make_circle, make_impulse
from forests.manifold import ManifoldForestClassifier
from tests.forests import reference, test_estimator_checks


def every_patch(shape, min_patch, max_patch, wrap):
    """The chance of each set of cells."""
    chances, grid = {}, np.arange(np.prod(shape)).reshape(shape)
    by_axis = [
        [
            (np.arange(start, start + side) % length, 1 / len(starts) / (most - least + 1))
            for side in range(least, most + 1)
            for starts in [range(length if wraps else length - side + 1)]
            for start in starts
        ]
        for length, least, most, wraps in zip(shape, min_patch, max_patch, wrap, strict=True)
    ]
    for choice in itertools.product(*by_axis):
        places, shares = zip(*choice, strict=True)
        cells = tuple(sorted(grid[np.ix_(*places)].ravel().tolist()))
        chances[cells] = chances.get(cells, 0) + np.prod(shares)
    return chances


GRIDS = [
    {"shape": (7,), "min_patch": (2,), "max_patch": (5,), "wrap": (False,)},
    {"shape": (5,), "min_patch": (1,), "max_patch": (5,), "wrap": (True,)},
    {"shape": (3, 4), "min_patch": (1, 2), "max_patch": (2, 3), "wrap": (False, True)},
    {"shape": (2, 3, 2), "min_patch": (1, 1, 2), "max_patch": (2, 2, 2), "wrap": (False,) * 3},
]


def noise(grid, n):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, np.prod(grid["shape"]))), rng.permutation(n) % 3


@pytest.mark.parametrize("grid", GRIDS)
def test_patches_are_drawn_as_stated(grid):
    forest = ManifoldForestClassifier(4000, max_features=1, max_depth=1, random_state=0, **grid)
    drawn = forests.projection_importance(forest.fit(*noise(grid, 12)))
    chances = every_patch(**grid)
    shares = dict(zip(drawn["features"], drawn["n_splits"] / 4000, strict=True))
    assert shares == pytest.approx(chances, abs=0.02)
    assert set(drawn["weights"].sum()) == {1.0}
    cells = range(forest.n_features_in_)
    coverage = [sum(chance for patch, chance in chances.items() if j in patch) for j in cells]
    np.testing.assert_allclose(forest.coverage_, coverage)


@pytest.mark.parametrize("n", [50, 5000], ids=["by columns", "by rows"])
def test_copying_a_nodes_columns_changes_no_tree(n, monkeypatch):
    X, y = noise(GRIDS[2], n)
    forest = ManifoldForestClassifier(3, max_features=20, max_depth=6, random_state=0, **GRIDS[2])
    copied = forest.fit(X, y).apply(X)
    monkeypatch.setattr("forests._core.records.Sampler.copies_nodes", False)
    np.testing.assert_array_equal(forest.fit(X, y).apply(X), copied)


@pytest.mark.parametrize("grid", GRIDS)
def test_every_split_is_the_best_patch(grid):
    X, y = noise(grid, 30)
    forest = ManifoldForestClassifier(1, max_features=999, bootstrap=False, random_state=0, **grid)
    tree = forests.export_dict(forest.fit(X, y))
    sums = np.column_stack([X[:, cells].sum(axis=1) for cells in every_patch(**grid)])
    for split, rows in reference.visit(tree, X, np.arange(30)):
        if "left" in split:
            node = np.eye(3)[y[rows]], np.ones(len(rows)), "gini"
            gain = reference.gain(reference.goes_left(split, X[rows]), *node)
            assert gain == pytest.approx(reference.best_gain(sums[rows], *node))
    np.testing.assert_array_equal(forest.predict(X), y)


@pytest.mark.parametrize(
    ("make", "n", "settings"),
    [
        (make_circle, 400, {"max_patch": 15, "max_features": 40, "wrap": True}),
        (make_impulse, 100, {"min_patch": 2, "max_patch": 20}),
        (make_bars, 20, {"shape": (28, 28), "min_patch": (4, 1), "max_patch": (4, 1)}),
    ],
)
def test_patches_beat_single_columns(make, n, settings):
    train, test = make(n, random_state=0), make(2000, random_state=1)
    patches = ManifoldForestClassifier(random_state=0, **settings).fit(*train)
    columns = forests.RandomForestClassifier(random_state=0).fit(*train)
    assert patches.score(*test) > columns.score(*test) + 0.03


def test_importance_is_fair_to_the_edges_and_finds_the_pulse():
    X, y = noise({"shape": 30}, 600)
    flat = ManifoldForestClassifier(50, min_patch=4, max_patch=8, random_state=0).fit(X, y)
    assert flat.coverage_[0] < flat.coverage_[15] / 5
    assert flat.feature_importances_ == pytest.approx(np.full(30, 1 / 30), rel=0.4)
    X, y = make_impulse(500, random_state=0)
    forest = ManifoldForestClassifier(random_state=0).fit(X, y)
    assert 20 <= forest.feature_importances_.argmax() < 28
    assert 20 <= forests.permutation_importance(forest, X).argmax() < 28


def test_it_is_a_forest_like_the_others():
    X, y = make_impulse(80, random_state=0)
    X[::5, 22] = np.nan
    X, y = pd.DataFrame(X).add_prefix("t"), np.array(["quiet", "pulse"])[y]
    forest = ManifoldForestClassifier(40, min_patch=3, oob_score=True, random_state=0).fit(X, y)
    check_forest(forest)
    assert forest.oob_score_ > 0.7
    assert " + t" in forests.export_text(forest)
    votes = forest.predict_proba(X)
    np.testing.assert_array_equal(forest.set_params(n_jobs=2).fit(X, y).predict_proba(X), votes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shape": (3, 5)}, "15 cells, but X has 12 columns"),
        ({"shape": (-3, -4)}, "shape must hold whole numbers"),
        ({"shape": ()}, "shape must hold whole numbers"),
        ({"shape": (3, 4), "max_patch": 4}, "max_patch <= shape"),
        ({"min_patch": 3, "max_patch": 2}, "min_patch <= max_patch"),
        ({"min_patch": (1.5,)}, "min_patch must hold whole numbers"),
        ({"max_patch": (2, 2)}, "each of 1 axes"),
        ({"wrap": ("no",)}, "True or False"),
        ({"categorical_features": [2]}, "column 2 has categories"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=message):
        ManifoldForestClassifier(**settings).fit(*noise({"shape": 12}, 9))


def test_the_simulations_are_as_described():
    X, y = make_circle(500, random_state=0)
    for ring, label in zip(X, y, strict=True):
        text = "".join(map(str, np.roll(ring, -ring.argmin()).astype(int)))
        assert sorted(map(len, text.replace("0", " ").split())) == [[5, 5], [4, 6]][label]
    X, y = make_impulse(20_000, random_state=0)
    pulse = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    assert norm.cdf(-np.linalg.norm(pulse) / 2) == pytest.approx(0.12, abs=0.005)
    X, y = make_bars(500, random_state=0)
    images = X.reshape(-1, 28, 28)
    assert not np.ptp(images[y == 0], axis=2).any()
    assert not np.ptp(images[y == 1], axis=1).any()
    assert X.mean() == pytest.approx(1 - np.exp(-10 / 28), abs=0.01)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts():
    test_estimator_checks.test_scikit_learn_accepts(ManifoldForestClassifier(10))
