"""What all forests share: parameters, the steps of `fit`, and reading X.

A kind of forest supplies a sampler and, if it needs to, its columns, seeds and criterion.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from ._bags import BAG_BYTES, Bags, GivenBags, check_bags, plan_bags, root_seed, seeds
from ._core.records import FROM_POOL, Sampler, Targets, Trees
from ._encoding import ColumnFinder, Encoded, Encoding, as_table, learn_encoding
from ._growth import Grower, join_trees, make_sampler
from ._parameters import (
    CANDIDATES,
    LEAF_SIZE,
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    count_candidates,
    estimator,
    make_rules,
    parameter,
    parameters_are_valid,
)
from ._pruning import prune
from ._tables import lay_out
from ._threads import count_threads
from ._trees import impurity_decreases, levels, one_tree, split_terms, tree_of_nodes
from ._voting import count_trees, find_leaves, mean_votes, oob_votes


@contextmanager
def all_or_nothing(model: Any) -> Iterator[None]:
    """Put a model's attributes back if its fit fails or is interrupted."""
    before = dict(vars(model))
    try:
        yield
    except BaseException:
        vars(model).clear()
        vars(model).update(before)
        raise


@estimator
class BaseForest(BaseEstimator):
    max_depth: int | None = parameter(POSITIVE, None, default=None)
    min_samples_split: float = parameter(
        Interval(Integral, 2, None, closed="left"), SHARE, default=2
    )
    min_samples_leaf: float = parameter(*LEAF_SIZE, default=1)
    min_weight_fraction_leaf: float = parameter(Interval(Real, 0, 0.5, closed="both"), default=0.0)
    max_features: float | str | None = parameter(*CANDIDATES, default="sqrt")
    bootstrap: bool = parameter("boolean", default=True)
    replace: bool = parameter("boolean", default=False)
    max_samples: float | None = parameter(POSITIVE, SHARE, None, default=None)
    oob_score: Any = parameter("boolean", callable, default=False)
    categorical_features: Any = parameter("array-like", None, default=None)
    n_jobs: int | None = parameter(Integral, None, default=None)
    random_state: Any = parameter("random_state", default=None)
    verbose: int = parameter("verbose", default=0)
    warm_start: bool = parameter("boolean", default=False)

    _projects: ClassVar[bool] = False
    _part = slice(None)  # Which of the planned trees to grow.

    def _validate_params(self) -> None:
        if not parameters_are_valid(self):
            super()._validate_params()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, bags: Any = None) -> Self:
        """Grow the forest. A fit that fails or is interrupted leaves the estimator as it was.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            NaN is a missing value.
        y : array of shape (n_samples,), or (n_samples, n_outputs) for regression
        sample_weight : array of shape (n_samples,), optional
        bags : array of shape (n_bags, n_samples), optional
            In-bag counts. Tree i grows on `bags[i % n_bags]`.
        """
        with all_or_nothing(self):
            self._fit(X, y, sample_weight, bags)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, given_bags: Any) -> None:
        self._validate_params()
        extending = self.warm_start and hasattr(self, "trees_")
        for name in "oob_score_", "oob_decision_function_", "oob_prediction_":
            self.__dict__.pop(name, None)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        table = as_table(X, keep_objects=self.categorical_features is not None)
        self._check_columns(table, reset=not extending)
        earlier: Any = self._truth() if extending else None
        targets = self._read_targets(y, self._read_weights(sample_weight, table), extending)

        finder = ColumnFinder(self.n_features_in_, getattr(self, "feature_names_in_", None))
        self.encoding_: Encoding
        self.encoding_, matrix = learn_encoding(
            table,
            self._choose_columns(finder, extending),
            self._declared_categorical(finder),
            self._projects,
            self.encoding_ if extending else None,
        )
        self.seed_: int = self.seed_ if extending else root_seed(self.random_state)
        bags = self._make_bags(targets, given_bags)
        # Trees added on other samples or bags leave nothing that is out of bag for all to judge.
        fingerprints = _fingerprints(matrix)
        same = not extending or (
            _same_bags(self.bags_, bags)
            and self.fingerprint_ in fingerprints
            and np.array_equal(earlier, self._truth())
        )
        self.bags_: Bags | None = bags if same else None
        self.fingerprint_: int = fingerprints[-1]
        tree_seeds, pools = self._plan_trees()
        if (self._part.stop or 0) > len(tree_seeds):
            raise ValueError(f"The part lies beyond the forest's {len(tree_seeds)} trees.")
        tree_seeds, pools = tree_seeds[self._part], pools[self._part]
        n_threads = count_threads(self.n_jobs)
        grower = self._make_grower(matrix.values, targets, finder, bags.size, n_threads)
        if self.oob_score and len(tree_seeds) * self._known_bags().n_samples <= BAG_BYTES:
            bags = GivenBags(bags[range(len(tree_seeds))])  # Draw them once, not twice.
        first = count_trees(self.trees_) if extending else 0
        if len(tree_seeds) < first:
            raise ValueError(f"warm_start cannot shrink a forest of {first} trees.")
        batches = self._prune(grower.grow(tree_seeds, pools, bags, first, n_threads, self.verbose))
        self.trees_: Trees = join_trees(
            chain([self.trees_] if extending else [], batches), len(tree_seeds)
        )
        if self.oob_score:
            self._score_oob(oob_votes(self.trees_, matrix, bags, n_threads), targets)

    def _make_grower(
        self, X: np.ndarray, targets: Targets, finder: ColumnFinder, bag_size: int, n_threads: int
    ) -> Grower:
        rules = make_rules(
            self._criterion(),
            len(X),
            self.max_depth,
            self.min_samples_leaf,
            self.min_samples_split,
            self.min_weight_fraction_leaf,
            getattr(self, "min_impurity_decrease", 0.0),
        )
        sampler = self._make_sampler(X, finder)
        n_categories = self.encoding_.n_categories(X.shape[1])
        features = lay_out(X, n_categories, self._projects, n_threads, sampler.copies_nodes)
        return Grower(features, targets, rules, sampler, bag_size)

    def _check_columns(self, table: Any, reset: bool) -> None:
        """scikit-learn's check takes longer than predicting a row, so it runs only if needed."""
        if reset:
            self.n_features_in_ = table.shape[1]
        named = type(table) is not np.ndarray or hasattr(self, "feature_names_in_")
        if named or table.shape[1] != self.n_features_in_:
            validate_data(self, table, reset=reset, skip_check_array=True)

    def _read_weights(self, sample_weight: Any, table: Any) -> np.ndarray:
        if sample_weight is None:
            return np.ones(len(table))
        return _check_sample_weight(
            sample_weight, table, dtype=np.float64, ensure_non_negative=True
        )

    def _declared_categorical(self, finder: ColumnFinder) -> list[int]:
        declared = self.categorical_features
        if declared is None:
            return []
        if np.asarray(declared).dtype == bool and len(declared) == finder.n_columns:
            return np.flatnonzero(declared).tolist()
        return finder.positions(declared)

    def _make_bags(self, targets: Targets, given: Any) -> Bags:
        if self.max_samples is not None and (given is not None or not self.bootstrap):
            raise ValueError("max_samples needs bootstrap=True, and cannot apply to given bags.")
        if given is not None:
            return check_bags(given, targets.weights)
        if self.bootstrap:
            strata = targets.labels if getattr(self, "stratify", True) else 0 * targets.labels
            return plan_bags(
                strata, targets.order, self.seed_, self.max_samples, bool(self.replace)
            )
        if self.oob_score:
            raise ValueError("oob_score is only available if bootstrap=True.")
        return GivenBags(np.ones((1, len(targets.labels)), dtype=np.uint8))

    def _known_bags(self) -> Bags:
        if self.bags_ is None:
            raise ValueError("This needs every tree to have grown on the same samples and bags.")
        return self.bags_

    # What a kind of forest, or of target, supplies.

    def _read_targets(self, y: Any, weights: np.ndarray, extending: bool) -> Targets:
        raise NotImplementedError

    def _truth(self) -> Any:
        """The training labels or responses."""
        raise NotImplementedError

    def _score_oob(self, votes: np.ndarray, targets: Targets) -> None:
        raise NotImplementedError

    def _criterion(self) -> int:
        raise NotImplementedError

    def _choose_columns(self, finder: ColumnFinder, extending: bool) -> np.ndarray | None:
        """The only columns of X that the trees may read, or None for all."""
        return None

    def _make_sampler(self, X: np.ndarray, finder: ColumnFinder) -> Sampler:
        n_candidates = count_candidates(self.max_features, X.shape[1])
        return make_sampler(FROM_POOL, [np.arange(X.shape[1])], [n_candidates])

    def _plan_trees(self) -> tuple[np.ndarray, np.ndarray]:
        """Each tree's seed and pool."""
        n_trees = self.n_estimators
        return seeds(self.seed_, "trees", range(n_trees)), np.zeros(n_trees, dtype=np.int64)

    def _prune(self, batches: Iterator[Trees]) -> Iterator[Trees]:
        return batches

    # Using a fitted forest.

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")

    def _encode(self, X: Any) -> Encoded:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        table = as_table(X, keep_objects=bool(self.encoding_.categories))
        self._check_columns(table, reset=False)
        return self.encoding_.encode(table)

    def _training_data(self, X: Any) -> tuple[Encoded, Bags]:
        """For whatever is judged out of bag after the fit."""
        encoded, bags = self._encode(X), self._known_bags()
        if len(encoded.values) != bags.n_samples or self.fingerprint_ not in _fingerprints(encoded):
            raise ValueError("X must be the training data, with its rows in the same order.")
        if isinstance(bags, GivenBags) and bags.counts.all():
            raise ValueError("No sample is out of bag. Fit with bootstrap=True.")
        return encoded, bags

    def _mean_votes(self, X: Any) -> np.ndarray:
        matrix = self._encode(X)
        return mean_votes(self.trees_, matrix, count_threads(self.n_jobs))

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each sample reaches in each tree, shape (n_samples, n_trees)."""
        matrix = self._encode(X)
        return find_leaves(self.trees_, matrix, n_threads=count_threads(self.n_jobs))

    def decision_path(self, X: Any) -> tuple[Any, np.ndarray]:
        """A sparse indicator of the nodes that each sample passes, and each tree's first node."""
        leaves, firsts = self.apply(X), self.trees_.starts[:, 0].copy()
        parent = np.full(firsts[-1], -1)
        for parents, left in levels(self.trees_):
            parent[left] = parent[left + 1] = parents
        passed = [
            np.stack([np.arange(len(leaves)).repeat(self.n_trees_), (leaves + firsts[:-1]).ravel()])
        ]
        while passed[-1].size:
            samples, nodes = passed[-1]
            passed.append(np.stack([samples, parent[nodes]])[:, parent[nodes] >= 0])
        places = np.concatenate(passed, axis=1)
        ones, shape = np.ones(places.shape[1], dtype=np.int8), (len(leaves), firsts[-1])
        return sparse.csr_array((ones, tuple(places)), shape), firsts

    @property
    def n_trees_(self) -> int:
        check_is_fitted(self)
        return count_trees(self.trees_)

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The samples that each tree grew on, with repeats."""
        trees, bags = range(self.n_trees_), self._known_bags()
        return [np.repeat(np.arange(bags.n_samples), bag) for bag in bags[trees]]

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the fall in impurity, averaged over the trees.

        The terms of a projection share its gain in proportion to the size of their coefficients.
        """
        check_is_fitted(self)
        decreases, tree = impurity_decreases(self.trees_), tree_of_nodes(self.trees_)
        decreases /= np.maximum(np.bincount(tree, decreases), np.finfo(float).tiny)[tree]
        nodes, columns, coefficients = split_terms(self.trees_)
        sizes = np.abs(coefficients) * self._term_scales(columns)
        credit = decreases[nodes] * sizes / np.bincount(nodes, sizes)[nodes]
        totals = np.bincount(self.encoding_.position(columns), credit, self.n_features_in_)
        return totals / (totals.sum() or 1.0)

    def _term_scales(self, columns: np.ndarray) -> Any:
        """What coefficients must be multiplied by to be compared."""
        return 1.0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def require_forest(forest: Any) -> None:
    """For functions that read trees."""
    if not isinstance(forest, BaseForest):
        kind = type(forest)
        raise TypeError(
            f"This needs one forest of this library, not a {kind.__module__}.{kind.__name__}. "
            "Of a pipeline pass its last step, and of a merged forest one of its `forests`."
        )
    if not forest.__sklearn_is_fitted__():
        check_is_fitted(forest)


def _fingerprints(X: Encoded) -> list[int]:
    """Checksums of the columns up to the first that varies, which shows other or reordered rows.

    A fit keeps the last. Hands add their columns at the end, so it stays among them.
    """
    checksums = []
    for column in X.values.T:
        bits = (column + 0.0).view(np.uint32)
        checksums.append(zlib.crc32(bits.tobytes()))
        if (bits != bits[0]).any():
            break
    return checksums


def _same_bags(a: Bags | None, b: Bags) -> bool:
    return type(a) is type(b) and all(
        map(np.array_equal, vars(a).values(), vars(b).values(), strict=True)
    )


@estimator
class CountedForest(BaseForest):
    """A forest whose size is a parameter."""

    n_estimators: int = parameter(POSITIVE, default=100, kw_only=False)


@estimator
class PrunedForest(CountedForest):
    """A forest whose trees may be cut back after they have grown."""

    max_leaf_nodes: int | None = parameter(
        Interval(Integral, 2, None, closed="left"), None, default=None
    )
    ccp_alpha: float = parameter(NOT_NEGATIVE, default=0.0)

    def _prune(self, batches: Iterator[Trees]) -> Iterator[Trees]:
        if not (self.max_leaf_nodes or self.ccp_alpha):
            return batches
        trees = (one_tree(batch, i) for batch in batches for i in range(count_trees(batch)))
        return (prune(tree, self.max_leaf_nodes, self.ccp_alpha) for tree in trees)
