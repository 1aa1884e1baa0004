"""Geodesic recall as columns of noise are added, and the speed of the forest against treeple."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import Isomap
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale, scale

from forests.datasets.geodesic import make_helix, make_line, make_mixture, make_sphere
from forests.geodesic import GeodesicForest, geodesic_recall

from .harness import Run, race_treeple, table

N_SAMPLES, K = 1000, 50
NOISE = 2, 10, 100, 1000, 10_000
MANIFOLDS = {"Line": make_line, "Helix": make_helix, "Sphere": make_sphere, "Mixture": make_mixture}
SETTINGS: dict[str, Any] = {"min_samples_split": 100, "random_state": 0}


def _by_forest(X: np.ndarray, **settings: Any) -> np.ndarray:
    return GeodesicForest(**SETTINGS, **settings).fit(X).kneighbors(None, K, False)


def _by_euclid(X: np.ndarray) -> np.ndarray:
    return NearestNeighbors().fit(scale(X)).kneighbors(None, K, False)


def _nearest(distances: np.ndarray) -> np.ndarray:
    ties = np.random.default_rng(0).random(distances.shape)
    np.fill_diagonal(distances, np.inf)
    return np.lexsort((ties, distances))[:, :K]


def _by_isomap(X: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # It says so when it joins a graph's parts.
        return _nearest(Isomap(n_neighbors=9).fit(scale(X)).dist_matrix_)


METHODS: dict[str, Any] = {
    "Fast-BIC": _by_forest,
    "Two-means": partial(_by_forest, criterion="two-means"),
    "Euclidean": _by_euclid,
    "Isomap": _by_isomap,
}


def recall(run: Run) -> str:
    figure, rows = Figure(figsize=(11, 3), layout="constrained"), []
    axes = figure.subplots(1, 4, sharey=True)
    for ax, (name, make) in zip(axes, MANIFOLDS.items(), strict=True):
        found = []
        for n_noise in NOISE:
            X, distances = make(N_SAMPLES, n_noise, random_state=0)
            found.append([geodesic_recall(method(X), distances) for method in METHODS.values()])
            rows.append([name, f"{n_noise:,}", *(f"{share:.2f}" for share in found[-1])])
        for label, shares, style in zip(METHODS, np.transpose(found), "os^v", strict=True):
            ax.plot(NOISE, shares, marker=style, label=label)
        ax.set(title=name, xscale="log", xlabel="Columns of noise", ylim=(0, 1.02))
    axes[0].set_ylabel(f"Geodesic recall at {K}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    run.save(figure, "geodesic")
    return table(["Manifold", "Columns of noise", *METHODS], rows)


def scaling(run: Run) -> str:
    rows = []
    for name, make in MANIFOLDS.items():
        X, distances = make(N_SAMPLES, 100, random_state=0)
        found = (_by_forest(Z, standardize=False) for Z in (scale(X), X, minmax_scale(X)))
        rows.append([name, *(f"{geodesic_recall(each, distances):.2f}" for each in found)])
    return table(["Manifold", "Standardised", "As simulated", "Scaled to [0, 1]"], rows)


def _leaves(reached: np.ndarray) -> str:
    return f"{np.mean([len(np.unique(tree)) for tree in reached.T]):.0f}"


def _race(criterion: str, n_noise: int, sizes: tuple[int, ...]) -> Iterator[list[object]]:
    """A row for each of our numbers of trees, against treeple's 100."""
    X, distances = make_sphere(N_SAMPLES, n_noise, random_state=0)
    X = X.astype(np.float32)
    shared: dict[str, Any] = SETTINGS | {"min_samples_leaf": 2, "feature_combinations": 1.0}
    theirs = shared | {"criterion": criterion.replace("-", "")}
    forests = [GeodesicForest(n, criterion=criterion, standardize=False, **shared) for n in sizes]
    fits = [partial(forest.fit, X) for forest in forests]
    times, peer = race_treeple(fits, "UnsupervisedObliqueRandomForest", theirs, X=X, test=X)
    for n_trees, forest, ours in zip(sizes, forests, times, strict=True):
        found = geodesic_recall(forest.kneighbors(None, K, False), distances)
        cells = ["missing"] * 4
        if peer:
            recalled = geodesic_recall(_nearest((peer[1][:, None] != peer[1]).mean(2)), distances)
            cells = [
                f"{peer[0]:.2f}",
                f"{peer[0] / ours:.1f}×",
                f"{recalled:.2f}",
                _leaves(peer[1]),
            ]
        setting = [criterion, f"{n_noise:,}", n_trees]
        own = f"{found:.2f} / {cells[2]}", f"{_leaves(forest.leaves_)} / {cells[3]}"
        yield [*setting, f"{ours:.3f}", *cells[:2], *own]


def speed(run: Run) -> str:
    races = product([("two-means", (100,)), ("fast-bic", (100, 10))], (10, 100, 1000))
    rows = [row for (name, sizes), n_noise in races for row in _race(name, n_noise, sizes)]
    header = ["Criterion", "Columns of noise", "Our trees", "Ours, s", "treeple, s", "Ratio"]
    return table([*header, "Recall / treeple's", "Leaves a tree / treeple's"], rows)


COMPARISONS = {"geodesic": recall, "geodesic-scaling": scaling, "geodesic-speed": speed}
