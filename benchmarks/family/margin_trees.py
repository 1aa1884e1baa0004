"""Margin trees beside the all-pairs SVM and the nearest centroid."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC

from forests.margin_tree import MarginTreeClassifier, plot_margin_tree

from .harness import Run, in_turns, seconds, table

N_SPLITS = 20
HARD_SVM = SVC(kernel="linear", C=1e6)
# With the published errors on the Ramaswamy data.
METHODS: dict[str, tuple[Any, str]] = {
    "All-pairs SVM": (HARD_SVM, "20"),
    "Nearest centroid": (NearestCentroid(), "35"),
    "Margin tree, complete": (MarginTreeClassifier("complete"), "18"),
    "Margin tree, single": (MarginTreeClassifier("single"), "–"),
    "Margin tree, greedy": (MarginTreeClassifier("greedy"), "18"),
    "Margin tree, complete, α by CV": (MarginTreeClassifier(alpha="cv", random_state=0), "–"),
}
ALPHAS = None, 0.95, 0.9, 0.8, 0.7, 0.6, 0.4, 0.2, 0.0
Task = tuple[np.ndarray, np.ndarray, list[Any]]


def _splits(y: np.ndarray, n_train: int) -> list[Any]:
    return list(StratifiedShuffleSplit(N_SPLITS, train_size=n_train, random_state=0).split(y, y))


def _tasks(run: Run) -> dict[str, Task]:
    X, y = run.cohort("ramaswamy14_filtered:class")
    tasks = {
        "Ramaswamy": (X, y, _splits(y, 144)),
        "Ramaswamy, log": (np.log2(X), y, _splits(y, 144)),
    }
    X, y = run.cohort("khan_srbct:class")
    is_training = run.cohort("khan_srbct:split")[1] == 1
    known = np.isin(y, y[is_training])  # Five test samples are of none of the four tumours.
    X, y, is_training = X[known], y[known], is_training[known]
    own = [(np.flatnonzero(is_training), np.flatnonzero(~is_training))]
    return tasks | {"Khan": (X, y, _splits(y, 63)), "Khan, own split": (X, y, own)}


def _trials(model: Any, task: Task) -> Iterator[tuple[Any, float]]:
    """For each split, the fitted model and its test error in %."""
    X, y, splits = task
    for train, test in splits:
        fitted = clone(model).fit(X[train], y[train])
        yield fitted, 100 * (1 - fitted.score(X[test], y[test]))


def _with_error(errors: Any) -> str:
    spread = f" ± {pd.Series(errors).sem():.1f}" if len(errors) > 1 else ""
    return f"{np.mean(errors):.1f}{spread}"


def accuracy(run: Run) -> str:
    tasks = _tasks(run)
    rows = [
        [name, published, *(_with_error([e for _, e in _trials(model, t)]) for t in tasks.values())]
        for name, (model, published) in METHODS.items()
    ]
    assert run.data
    folder = run.data / "khan_srbct"
    samples = pd.read_table(folder / "samples.tsv", index_col=0).query("split == 'train'")
    genes = pd.read_table(folder / "expression.tsv.gz", index_col=0)[samples.index].T
    figure = Figure(figsize=(7, 3.2))
    tree = MarginTreeClassifier(alpha=0.5).fit(genes, samples["class"])
    plot_margin_tree(tree, ax=figure.add_subplot())
    run.save(figure, "margin-tree")
    return (
        f"Test error in %, with its standard error over {N_SPLITS} random splits of the same "
        f"samples.\n\n{table(['', 'Published, Ramaswamy', *tasks], rows)}"
    )


def _genes_and_error(task: Task, alpha: float | None) -> tuple[float, float, float]:
    """Means over the splits: genes at a junction, genes in the whole tree, and error."""
    found = []
    for model, error in _trials(MarginTreeClassifier(alpha=alpha), task):
        kept = np.concatenate([junction.features for junction in model.junctions_])
        found.append((len(kept) / len(model.junctions_), len(np.unique(kept)), error))
    return tuple(np.mean(found, axis=0))


def genes_kept(run: Run) -> str:
    tasks, figure = _tasks(run), Figure(figsize=(9, 3.2), layout="constrained")
    header, columns = ["α"], []
    for name, ax in zip(("Ramaswamy", "Khan"), figure.subplots(1, 2), strict=True):
        curve = np.array([_genes_and_error(tasks[name], alpha) for alpha in ALPHAS])
        header += [f"{name}: genes a junction", "in the tree", "error, %"]
        columns += [[f"{v:,.{d}f}" for v in c] for c, d in zip(curve.T, (0, 0, 1), strict=True)]
        ax.semilogx(curve[:, 0], curve[:, 2], "o-", label="Margin tree")
        for peer, style in ("All-pairs SVM", "--"), ("Nearest centroid", ":"):
            error = np.mean([error for _, error in _trials(METHODS[peer][0], tasks[name])])
            ax.axhline(error, color="0.3", linestyle=style, label=f"{peer}, all genes")
        ax.set(title=name, xlabel="Genes at a junction", ylabel="Test error, %", ylim=(0, None))
    figure.axes[0].legend(loc="lower left", frameon=False)
    run.save(figure, "margin-tree-genes")
    return table(header, zip(map(str, ALPHAS), *columns, strict=True))


def _enumerate(X: np.ndarray, y: np.ndarray, classes: list[int]) -> float:
    """The widest margin of all splits of these classes, by scikit-learn's SVM."""
    inside, margins = np.isin(y, classes), []
    for n_right in range(1, len(classes)):
        for right in combinations(classes[1:], n_right):
            svm = clone(HARD_SVM).set_params(tol=1e-7).fit(X[inside], np.isin(y[inside], right))
            margins.append(2 / float(np.linalg.norm(svm.coef_)))
    return max(margins)


def greedy(run: Run) -> str:
    rows, rng = [], np.random.default_rng(0)
    for n_classes in range(3, 8):
        y, found = np.arange(6 * n_classes) % n_classes, []
        for _ in range(20):
            # Means in few dimensions make groups, so the best split is often not of one class.
            X = rng.normal(size=(len(y), 100))
            X[:, :3] += 6 * rng.normal(size=(n_classes, 3))[y]
            for j in MarginTreeClassifier("greedy").fit(X, y).junctions_:
                ratio = j.margin / _enumerate(X, y, j.left + j.right)
                found.append((abs(ratio - 1) < 1e-5, min(len(j.left), len(j.right)) > 1))
        rows.append([n_classes, len(found), *np.sum(found, axis=0)[::-1]])
    header = "Classes", "Junctions in 20 data sets", "with several classes on both sides"
    return table([*header, "as wide as the best of all splits"], rows)


def speed(run: Run) -> str:
    rows, rng = [], np.random.default_rng(0)
    for n, p, n_classes in (144, 16_063, 14), (63, 2_308, 4), (576, 16_063, 14):
        y = np.arange(n) % n_classes
        X = rng.normal(size=(n, p)) + 0.2 * rng.normal(size=(n_classes, p))[y]
        clocks = [
            partial(seconds, partial(clone(METHODS[name][0]).fit, X, y), 1)
            for name in METHODS
            if name.endswith(("SVM", "complete", "greedy", "CV"))
        ]
        peer, *ours = in_turns(*clocks, rounds=9 if n < 500 else 1)
        cells = [f"{1000 * own:,.0f} ms ({peer / own:.1f}×)" for own in ours]
        rows.append([f"{n:,} × {p:,}, {n_classes}", f"{1000 * peer:,.0f} ms", *cells])
    return table(["Samples × genes, classes", "`SVC`", "Complete", "Greedy", "α by CV"], rows)


COMPARISONS: dict[str, Callable[[Run], str]] = {
    "margin-trees": accuracy,
    "margin-trees-genes": genes_kept,
    "margin-trees-greedy": greedy,
    "margin-trees-speed": speed,
}
