"""What forests share that choose each cut by how it parts the samples themselves."""

import math
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._core.label_free.records import FAST_BIC, GAUSSIAN, MAX_DIMENSIONS, RENYI, Judge, Sweep
from ._core.label_free.search import Search, grow_label_free
from ._core.lanes import LANES
from ._core.records import OWN_SEARCH, Targets, Workspace
from ._encoding import ColumnFinder, Encoding
from ._growth import Grower, lane_arrays
from ._parameters import estimator, make_rules
from ._tables import lay_out
from ._trees import split_terms
from ._unlabelled import UnlabelledForest


def require_numbers(forest: Any, encoding: Encoding) -> None:
    if encoding.categories:
        column = min(encoding.categories)
        name = getattr(forest, "feature_names_in_", range(column + 1))[column]
        raise ValueError(
            f"{type(forest).__name__} needs numbers, but column {name} has categories."
        )


class _LabelFreeGrower(Grower):
    _grow_trees = staticmethod(grow_label_free)

    def __init__(self, judge: Judge, *recipe: Any) -> None:
        super().__init__(*recipe)
        self.judge = judge
        self.n_dimensions = min(judge.n_columns, MAX_DIMENSIONS) * (judge.criterion == GAUSSIAN)

    def _visits(self, n_samples: int) -> int:
        # One measures all pairs, and the other may grow trees half as deep as they have samples.
        quadratic = self.judge.criterion in (RENYI, FAST_BIC)
        each = self.bag_size // 8 if quadratic else self.n_dimensions**3 // 16
        return super()._visits(n_samples) * (2 + each)

    def _new_workspace(self) -> Workspace:
        n, size = self.bag_size + LANES, self.n_dimensions
        keys, order, values, weights, masses, spreads, spare, moments, matrices = lane_arrays(
            n, n, n, n, 2 * n, 2 * n, n, 2 * size, size * (size + 1)
        )
        sweep = Sweep(
            keys=keys.view(np.int32),
            order=order.view(np.int32),
            values=values,
            weights=weights,
            masses=masses.reshape(2, -1),
            spreads=spreads.reshape(2, -1),
            spare=spare,
            shares=1 / np.arange(n, dtype=np.float32).clip(1),
            dimensions=np.empty(size, np.int64),
            points=np.empty(n * max(size, 1), np.float32),
            moments=moments.reshape(2, -1),
            matrices=matrices.reshape(2, -1),
            lowest=np.empty(1),
        )
        return super()._new_workspace()._replace(search=Search(self.judge, sweep))


@estimator
class LabelFreeForest(UnlabelledForest):
    """Columns must be numeric. A missing value counts as its column's training median."""

    _projects: ClassVar[bool] = True

    def _make_judge(self, X: np.ndarray) -> Judge:
        raise NotImplementedError

    def _least_leaf(self) -> int:
        """The fewest samples that the criterion can measure."""
        raise NotImplementedError

    def _make_grower(
        self, X: np.ndarray, targets: Targets, finder: ColumnFinder, bag_size: int, n_threads: int
    ) -> Grower:
        require_numbers(self, self.encoding_)
        judge, n = self._make_judge(X), len(X)
        leaf = self.min_samples_leaf
        rules = make_rules(
            OWN_SEARCH,
            n,
            self.max_depth,
            max(math.ceil(leaf * n if leaf < 1 else leaf), self._least_leaf()),
            self.min_samples_split or round(math.sqrt(n)),
            self.min_weight_fraction_leaf,
        )
        features = lay_out(X, self.encoding_.n_categories(X.shape[1]), True, n_threads)
        sampler = self._make_sampler(X, finder)
        return _LabelFreeGrower(judge, features, targets, rules, sampler, bag_size)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the splits, each of which counts for its smaller side's weight."""
        check_is_fitted(self)
        nodes, columns, _ = split_terms(self.trees_)
        left, weights = nodes + self.trees_.nodes["jump"][nodes], self.trees_.stats["weight"]
        credit = np.minimum(weights[left], weights[left + 1]) / np.bincount(nodes)[nodes]
        totals = np.bincount(columns, credit, self.n_features_in_)
        return totals / (totals.sum() or 1.0)
