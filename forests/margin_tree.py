"""Margin trees (Tibshirani and Hastie 2007): a tree over classes, for many more columns than rows.

A junction parts two groups of classes by the hyperplane with the widest margin. Hard thresholding
then keeps only the junction's heaviest columns, and moves its cut without fitting it again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from ._base import all_or_nothing
from ._class_tree import Split, arrange_classes
from ._classifier import read_labels
from ._encoding import unmask
from ._margin_plot import plot_margin_tree
from ._parameters import estimator, parameter
from ._separation import Separators, inner_products
from ._thresholding import Thresholdings, sizes_to_try, threshold

__all__ = ["Junction", "MarginTreeClassifier", "plot_margin_tree"]

MAX_SAMPLES = 5_000
MAX_CLASSES = 200
MAX_GREEDY_CLASSES = 30
_ALPHAS = np.linspace(0, 1, 20)
_Tree = dict[Split, Thresholdings]


@dataclass(frozen=True, eq=False)
class Junction:
    """A sample goes right if `sample[features] @ weights` exceeds `threshold`."""

    left: list[Any]  # class labels
    right: list[Any]
    margin: float  # with all columns
    gap: float  # between the sides' training samples along `weights`; negative if they overlap
    features: np.ndarray  # positions of the columns kept, heaviest first
    weights: np.ndarray  # of length 1 as a vector
    threshold: float


def _junction(
    split: Split, options: Thresholdings, alpha: float, classes: np.ndarray, means: np.ndarray
) -> Junction:
    left, right = (classes[[*side]].tolist() for side in split)
    chosen = options.choose(alpha)
    features = options.order[: options.sizes[chosen]].copy()
    weights = options.weights[: len(features)] / options.lengths[chosen]
    gap, cut = float(options.gaps[chosen]), float(options.cuts[chosen] + means[features] @ weights)
    return Junction(left, right, options.margin, gap, features, weights, cut)


def _class_scores(splits: Sequence[Split], distances: Any, n_classes: int) -> np.ndarray:
    """For each class, the least distance to its side of a junction on its path. Classes go last.

    Only the class that a sample reaches from the root has no negative distance.
    """
    scores = np.full((n_classes, *np.shape(distances[0])), np.inf)
    for (left, right), distance in zip(splits, distances, strict=True):
        scores[[*left]] = np.minimum(scores[[*left]], -distance)
        scores[[*right]] = np.minimum(scores[[*right]], distance)
    return np.moveaxis(scores, 0, -1)


def _deal_folds(labels: np.ndarray, n_folds: int, random_state: Any) -> np.ndarray:
    """Stratified folds. A class of one sample is in none, since no tree could get it right."""
    shuffled = check_random_state(random_state).permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return np.where(np.bincount(labels)[labels] > 1, folds, -1)


@estimator
class MarginTreeClassifier(ClassifierMixin, BaseEstimator):
    """A binary tree of classes with a maximum-margin hyperplane at each junction.

    Columns are not rescaled. A missing value counts as its column's training mean.

    Parameters
    ----------
    linkage : {"complete", "single", "greedy"}, default="complete"
        The first two cluster the classes by their pairwise margins. "greedy" takes the widest of
        all splits at each junction, from the top down.
    alpha : float from 0 to 1, "cv" or None, default=None
        Each junction keeps the fewest columns that leave this share of its margin. None keeps all.
        "cv" takes, of 20 values, the smallest with the least cross-validated error.
    C : float or "auto", default="auto"
        The cost of squared slack, as in `LinearSVC`. "auto" allows no slack if any two groups of
        the samples can be separated, and otherwise is 1 over the median variance of a column.
    cv : int, default=10
        The number of folds for `alpha="cv"`.
    random_state : int, RandomState or None, default=None
        Deals the folds. Nothing else is random.

    Attributes
    ----------
    junctions_ : list of Junction
        From the top down.
    alpha_ : float or None
    C_ : float
        Infinite if the margins are hard.
    cv_results_ : dict of arrays, or None
        For each "alpha", the cross-validated "error" and the mean "n_features" of a junction.
    """

    linkage: str = parameter(
        StrOptions({"complete", "single", "greedy"}), default="complete", kw_only=False
    )
    alpha: float | str | None = parameter(
        Interval(Real, 0, 1, closed="both"), StrOptions({"cv"}), None, default=None
    )
    C: float | str = parameter(
        Interval(Real, 0, None, closed="neither"), StrOptions({"auto"}), default="auto"
    )
    cv: int = parameter(Interval(Integral, 2, None, closed="left"), default=10)
    random_state: Any = parameter("random_state", default=None)

    def fit(self, X: Any, y: Any) -> Self:
        with all_or_nothing(self):
            self._fit(X, y)
        return self

    def _fit(self, X: Any, y: Any) -> None:
        self._validate_params()
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        classes, labels = read_labels(y)
        X = self._read(X, reset=True)
        check_consistent_length(X, labels)
        self._check_size(len(X), len(classes))
        centred, means = _centre(X, order="K" if self.alpha is None else "F")
        products, ridge = inner_products(centred, self.C)
        sizes = np.array([X.shape[1]]) if self.alpha is None else sizes_to_try(X.shape[1])

        def grow(labels: np.ndarray) -> _Tree:
            separators = Separators(products, labels)
            splits = arrange_classes(separators, self.linkage)
            found = [separators.between(*split) for split in splits]
            return dict(zip(splits, threshold(centred, products, found, ridge, sizes), strict=True))

        tree, results = grow(labels), None
        alpha: Any = self.alpha
        if alpha == "cv":
            kept = [[sizes[options.choose(a)] for a in _ALPHAS] for options in tree.values()]
            errors = self._cross_validate(grow, labels)
            results = {"alpha": _ALPHAS.copy(), "error": errors, "n_features": np.mean(kept, 0)}
            alpha = 1.0 if np.isnan(errors).any() else float(_ALPHAS[errors.argmin()])
        self.classes_, self.means_, self.C_ = classes, means, 0.5 / ridge if ridge else np.inf
        self.alpha_, self.cv_results_ = alpha, results
        self.junctions_ = [_junction(*item, alpha or 0, classes, means) for item in tree.items()]

    def _check_size(self, n_samples: int, n_classes: int) -> None:
        if n_samples > MAX_SAMPLES:
            raise ValueError(f"X has {n_samples:,} samples; a margin tree takes {MAX_SAMPLES:,}.")
        if n_classes < 2:
            raise ValueError("y has one class, and a margin tree needs at least two.")
        most = MAX_GREEDY_CLASSES if self.linkage == "greedy" else MAX_CLASSES
        if n_classes > most:
            raise ValueError(f"y has {n_classes} classes; {self.linkage} linkage takes {most}.")

    def _cross_validate(
        self, grow: Callable[[np.ndarray], _Tree], labels: np.ndarray
    ) -> np.ndarray:
        """The error at each alpha, with the tree of classes built anew in each fold."""
        folds, wrong = _deal_folds(labels, self.cv, self.random_state), []
        for fold in np.unique(folds[folds >= 0]):
            held = folds == fold
            tree = grow(np.where(held, -1, labels))
            distances = [
                options.distances[:, held][[options.choose(alpha) for alpha in _ALPHAS]]
                for options in tree.values()
            ]
            scores = _class_scores(list(tree), distances, labels.max() + 1)
            wrong.append(scores.argmax(axis=-1) != labels[held])
        return np.hstack(wrong).mean(axis=1) if wrong else np.full(len(_ALPHAS), np.nan)

    def _read(self, X: Any, reset: bool) -> np.ndarray:
        X, floats = unmask(X), (np.float64, np.float32)
        return validate_data(self, X, reset=reset, dtype=floats, ensure_all_finite="allow-nan")

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "junctions_")
        X = self._read(X, reset=False)
        if (gaps := np.isnan(X)).any():
            X = np.where(gaps, self.means_, X)
        directions, splits = np.zeros((len(self.junctions_), X.shape[1])), []
        for direction, junction in zip(directions, self.junctions_, strict=True):
            direction[junction.features] = junction.weights
            left, right = map(self.classes_.searchsorted, (junction.left, junction.right))
            splits.append((tuple(left), tuple(right)))
        distances = [
            (along - junction.threshold) / (junction.margin / 2)
            for along, junction in zip(directions @ X.T, self.junctions_, strict=True)
        ]
        return _class_scores(splits, distances, len(self.classes_))

    def decision_function(self, X: Any) -> np.ndarray:
        """How far each sample is inside each class's region, in half margins; negative outside.

        The shape is (n_samples, n_classes) or, for two classes, (n_samples,) for the second.
        """
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _centre(X: np.ndarray, order: Any) -> tuple[np.ndarray, np.ndarray]:
    """X less its column means, with gaps at 0, and those means."""
    means = X.mean(axis=0, dtype=np.float64)
    gapped = np.flatnonzero(np.isnan(means))
    known = ~np.isnan(X[:, gapped])
    totals = X[:, gapped].sum(axis=0, dtype=np.float64, where=known)
    means[gapped] = totals / np.maximum(known.sum(axis=0), 1)
    centred = np.subtract(X, means, order=order)
    centred[:, gapped] = np.where(known, centred[:, gapped], 0.0)
    return centred, means
