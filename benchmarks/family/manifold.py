"""Manifold forests against the random forest on the paper's simulations, and against treeple."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from forests import RandomForestClassifier
from forests.datasets.manifold import make_bars, make_circle, make_impulse
from forests.manifold import ManifoldForestClassifier

from .harness import Run, race_treeple, table

N_TEST, N_DRAWS = 10_000, 5


class Problem(NamedTuple):
    make: Callable[..., tuple[np.ndarray, np.ndarray]]
    sizes: tuple[int, ...]
    shown: tuple[int, ...]  # in the table
    settings: dict[str, Any]


def _patches(shape: list[int], least: list[int], most: list[int], n: int) -> dict[str, Any]:
    return {"shape": shape, "min_patch": least, "max_patch": most, "max_features": n}


_SIZES = 50, 100, 200, 400, 1000, 2000
PROBLEMS = {
    "Circle": Problem(make_circle, _SIZES, _SIZES[1::2], _patches([100], [1], [15], 40)),
    "Impulse": Problem(make_impulse, _SIZES, _SIZES[1::2], _patches([100], [2], [20], 40)),
    "Bars": Problem(
        make_bars,
        (10, 20, 50, 100, 200, 1000),
        (10, 20, 50, 100),
        _patches([28, 28], [4, 1], [4, 1], 28),
    ),
}


def _errors(problem: Problem, forest: Any) -> list[float]:
    """In per cent, for each size of the training set."""
    X, y = problem.make(N_TEST, random_state=N_DRAWS)
    X = X.astype(np.float32)

    def error(n: int, draw: int) -> float:
        forest.set_params(random_state=draw).fit(*problem.make(n, random_state=draw))
        return 100 * (1 - forest.score(X, y))

    return [float(np.mean([error(n, draw) for draw in range(N_DRAWS)])) for n in problem.sizes]


def accuracy(run: Run) -> str:
    figure, rows = Figure(figsize=(10, 3), layout="constrained"), []
    for ax, (name, problem) in zip(figure.subplots(1, 3), PROBLEMS.items(), strict=True):
        patches = _errors(problem, ManifoldForestClassifier(**problem.settings))
        columns = _errors(problem, RandomForestClassifier())
        ax.plot(problem.sizes, patches, "o-", label="Manifold forest")
        ax.plot(problem.sizes, columns, "s--", label="Random forest")
        ax.set(title=name, xscale="log", xlabel="Training samples", ylim=(-2, 55))
        cells = zip(problem.sizes, patches, columns, strict=True)
        rows += [(name, n, f"{a:.1f}", f"{b:.1f}") for n, a, b in cells if n in problem.shown]
    figure.axes[0].set_ylabel("Test error, %")
    figure.axes[2].legend()
    run.save(figure, "manifold")
    return table(["Problem", "Samples", "Manifold forest, error %", "Random forest, error %"], rows)


def speed(run: Run) -> str:
    rows = []
    names = {"shape": "data_dims", "min_patch": "min_patch_dims", "max_patch": "max_patch_dims"}
    for name, (make, _, _, settings) in PROBLEMS.items():
        for n in 200, 2000:
            (X, y), (test, truth) = make(n, random_state=0), make(N_TEST, random_state=N_DRAWS)
            X = X.astype(np.float32)
            shared: dict[str, Any] = settings | {"random_state": 0}
            forest = ManifoldForestClassifier(replace=True, stratify=False, **shared)
            theirs = {names.get(key, key): value for key, value in shared.items()}
            [ours], peer = race_treeple(
                [partial(forest.fit, X, y)],
                "PatchObliqueRandomForestClassifier",
                theirs,
                X=X,
                y=y,
                test=test,
            )
            error = 1 - forest.score(test, truth)
            cells = ["missing"] * 3
            if peer:
                wrong = np.mean(peer[1].argmax(axis=1) != truth)
                cells = [f"{peer[0]:.3f}", f"{peer[0] / ours:.1f}×", f"{100 * wrong:.1f}"]
            rows.append([name, n, f"{ours:.3f}", *cells[:2], f"{100 * error:.1f}", cells[2]])
    header = ["Problem", "Samples", "Ours, s", "treeple, s", "Ratio"]
    return table([*header, "Our error %", "treeple's error %"], rows)


COMPARISONS = {"manifold": accuracy, "manifold-speed": speed}
