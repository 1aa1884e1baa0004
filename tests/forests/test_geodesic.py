"""Geodesic forests: their splits and neighbours against slow versions, and their recall."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import forests
from forests.datasets.geodesic import make_helix, make_line, make_mixture, make_sphere
from forests.geodesic import GeodesicForest, geodesic_recall
from tests.forests import reference, test_estimator_checks


def sides(values, weights, left):
    """The weight and the variance of each side, with weights of mean 1."""
    parts = [(values[side], weights[side] / weights.mean()) for side in (left, ~left)]
    return np.array([(w.sum(), np.cov(v, aweights=w, ddof=0)) for v, w in parts]).T


def two_means(values, weights, left):
    return np.dot(*sides(values, weights, left))


def fast_bic(values, weights, left):
    (sizes, variances), n = sides(values, weights, left), len(values)

    def bic(variances, n_parameters):
        floored = np.maximum(variances, 1e-6 * np.ptp(values) ** 2)
        fit = sizes @ (np.log(2 * np.pi * floored) - 2 * np.log(sizes / n))
        return fit + n + n_parameters * np.log(n)

    return min(bic(variances, 5), bic(sizes @ variances / n, 4))


@pytest.mark.parametrize("score", [two_means, fast_bic])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("n", "weighted"), [(60, True), (1100, False)])
def test_every_split_has_the_lowest_score(score, standardize, n, weighted):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=n) + 3 * rng.integers(2, size=n), 9 * rng.gamma(2, size=n)]
    X, weights = np.round(X * [2, 1]), rng.uniform(0.2, 3, n) if weighted else np.ones(n)
    settings = {"standardize": standardize, "max_features": 60, "max_depth": 2, "random_state": 0}
    forest = GeodesicForest(1, criterion=score.__name__.replace("_", "-"), **settings)
    tree = forests.export_dict(forest.fit(X, sample_weight=weights))
    scaled = X / X.std(axis=0) if standardize else X
    sums = scaled @ [[1, 0, 1, 1], [0, 1, 1, -1]]
    splits = [(s, rows) for s, rows in reference.visit(tree, X, np.arange(n)) if "left" in s]
    assert len(splits) >= 2
    for split, rows in splits:
        lowest = min(
            score(values, weights[rows], left)
            for values in sums[rows].T
            for left in reference.ways_to_cut(values)
            if 2 <= left.sum() <= len(rows) - 2
        )
        values = scaled[rows][:, split["features"]] @ np.sign(split["weights"])
        found = score(values, weights[rows], reference.goes_left(split, X[rows]))
        assert found == pytest.approx(lowest, rel=1e-4)


@pytest.mark.parametrize("draw", ["standard_normal", "standard_cauchy", "random", "lognormal"])
@pytest.mark.parametrize("weighted", [True, False])
def test_no_better_cut_is_ruled_out_unseen(draw, weighted):
    rng = np.random.default_rng(1)
    x = getattr(rng, draw)(size=200).astype(np.float32).astype(np.float64)
    weights = rng.uniform(0.2, 3, 200) if weighted else np.ones(200)
    forest = GeodesicForest(1, standardize=False, max_depth=4, random_state=0)
    tree = forests.export_dict(forest.fit(x[:, None], sample_weight=weights))
    splits = [s for s in reference.visit(tree, x[:, None], np.arange(200)) if "left" in s[0]]
    assert len(splits) >= 4
    for split, rows in splits:
        cuts = [left for left in reference.ways_to_cut(x[rows]) if 2 <= left.sum() <= len(rows) - 2]
        lowest = min(fast_bic(x[rows], weights[rows], left) for left in cuts)
        found = fast_bic(x[rows], weights[rows], reference.goes_left(split, x[rows, None]))
        assert found == pytest.approx(lowest, abs=0.01)


@pytest.mark.parametrize("n", [511, 513, 1024, 1537, 5000])
def test_large_nodes_are_sorted(n):
    X = np.random.default_rng(n).exponential(size=(n, 1))
    values, sizes = np.sort(X[:, 0]) - X.mean(), np.arange(1, n)
    costs = values @ values - n * values.cumsum()[:-1] ** 2 / sizes / (n - sizes)
    forest = GeodesicForest(1, criterion="two-means", max_depth=1).fit(X)
    n_left = np.sum(forest.leaves_ == 1)
    assert forest.trees_.stats["n_samples"][1] == n_left
    # As near as float32 can tell.
    assert costs[n_left - 1] == pytest.approx(costs.min(), rel=2e-7)


def test_a_cut_parts_neighbouring_numbers_and_never_the_two_zeros():
    tiny = np.finfo(np.float32).tiny
    for low, high in (1, np.nextafter(np.float32(1), 2)), (-tiny, 0), (0, tiny):
        X = np.array([low, low, low, high, high, high], np.float32)[:, None]
        X[[1, 4]] = np.where(X[[1, 4]] == 0, -0.0, X[[1, 4]])
        forest = GeodesicForest(1, standardize=False, min_samples_split=2, random_state=0).fit(X)
        assert forest.leaves_.ravel().tolist() == [1, 1, 1, 2, 2, 2]
        assert forest.trees_.stats["n_samples"].tolist() == [6, 3, 3]


def test_defaults_follow_the_samples_and_ignore_scale():
    X = make_helix(400, 5, random_state=0)[0]
    forest = GeodesicForest(40, random_state=0).fit(X)
    sizes, split = forest.trees_.stats["n_samples"], forest.trees_.nodes["jump"] > 0
    assert (sizes[split].min(), sizes[~split].max(), sizes.min()) == (20, 19, 2)
    assert forest.feature_importances_[:3].sum() > 0.7
    other = GeodesicForest(40, random_state=0, n_jobs=2).fit(X * 4.0 ** np.arange(8))
    np.testing.assert_array_equal(other.leaves_, forest.leaves_)


@pytest.mark.parametrize("k", [1, 10, 599])
def test_neighbours_are_the_most_similar(k):
    X, new = np.split(make_sphere(650, 2, random_state=0)[0], [600])
    forest = GeodesicForest(8, random_state=0, n_jobs=2).fit(X)
    among_own = forest.similarity(X) - 2 * np.eye(600)
    for queries, similarity in (None, among_own), (new, forest.similarity(new, X)):
        distances, indices = forest.kneighbors(queries, k)
        np.testing.assert_allclose(1 - distances, -np.sort(-similarity)[:, :k])
        np.testing.assert_allclose(1 - distances, np.take_along_axis(similarity, indices, 1))
        assert np.diff(np.sort(indices)).all()
    np.testing.assert_array_equal(forest.kneighbors(new[7:9], k, False), indices[7:9])


def test_ties_do_not_follow_the_order_of_the_rows():
    places = np.arange(400)
    found = GeodesicForest(2, random_state=0).fit(np.ones((400, 1))).kneighbors(None, 20, False)
    recall = geodesic_recall(found, np.abs(places[:, None] - places))
    assert recall == pytest.approx(20 / 399, abs=0.01)
    assert np.bincount(found.ravel()).max() < 45


@pytest.mark.parametrize("make", [make_line, make_helix, make_sphere, make_mixture])
def test_fast_bic_withstands_noise_that_defeats_euclid(make):
    X, distances = make(400, 50, random_state=0)

    def recall(model):
        return geodesic_recall(model.fit(X).kneighbors(None, 20, False), distances)

    bic = recall(GeodesicForest(50, min_samples_split=40, random_state=0))
    assert bic > recall(NearestNeighbors()) + 0.25
    assert bic > recall(GeodesicForest(50, criterion="two-means", min_samples_split=40))


@pytest.mark.parametrize("make", [make_line, make_helix, make_sphere])
def test_a_manifold_is_flat_from_close_up(make):
    X, distances = make(1000, 2, random_state=0)
    straight, nearest = NearestNeighbors().fit(X[:, :3]).kneighbors(None, 1)
    np.testing.assert_allclose(np.take_along_axis(distances, nearest, 1), straight, rtol=0.01)
    assert X[:, 3:].var() == pytest.approx(70, rel=0.1)


def test_recall_by_hand():
    places = np.array([0, 1, 3, 7])
    distances = np.abs(places[:, None] - places)
    assert geodesic_recall([[1], [2], [1], [0]], distances) == 0.5
    groups = np.array([0, 0, 0, 1, 1])
    distances = np.where(groups[:, None] == groups, 0, np.inf)
    assert geodesic_recall([[1, 2], [0, 3], [3, 4], [4, 0], [0, 1]], distances) == 0.5


@pytest.mark.parametrize(
    "neighbours", [[[0], [0], [0]], [[1, 1], [0, 2], [0, 1]], [[3], [0], [0]], [[1], [0]], [1.0]]
)
def test_recall_refuses_what_are_not_neighbours(neighbours):
    with pytest.raises(ValueError, match=r"neighbours must|distances must"):
        geodesic_recall(neighbours, np.ones((3, 3)))


def test_neighbours_refuse_bad_counts_and_damaged_leaves():
    forest = GeodesicForest(2).fit(make_line(30)[0])
    for k in 0, 30, 1.5:
        with pytest.raises(ValueError, match="from 1 to 29"):
            forest.kneighbors(n_neighbors=k)
    forest.leaves_[0, 1] = 10**6
    with pytest.raises(ValueError, match="do not fit"):
        forest.kneighbors()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts():
    test_estimator_checks.test_scikit_learn_accepts(GeodesicForest(5))
