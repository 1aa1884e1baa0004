"""The records that kernels exchange. Arrays that a kernel only reads are passed read-only."""

from typing import Any, NamedTuple

import numpy as np

# How a node routes a sample.
LEAF, COLUMN, PROJECTION, CATEGORIES = range(4)
# Where candidate splits come from.
FROM_POOL, FROM_NETWORK, FROM_ANCESTORS, SIGNED_SUMS, UNIFORM_SUMS, GAUSSIAN_SUMS = range(6)
# Node i of a heap sums `neighbours[neighbour_starts[i]:neighbour_starts[i + 1]]`, times `scales`.
PRESCRIBED = 6
# The sum of a box of neighbouring cells, if the columns are a grid in C order.
PATCHES = 7
# What makes a cut good. From RANDOM_CUT on, no target is read. OWN_SEARCH is `Workspace.search`.
GINI, ENTROPY, SQUARED_ERROR, RANDOM_CUT, OWN_SEARCH = range(5)

# Nodes of up to EXACT_SIZE samples try every cut; larger ones try the edges of N_BINS bins.
POSITION_BITS = 8
EXACT_SIZE = 1 << POSITION_BITS
N_BINS = 256

# The left child is `jump` nodes further on, and the right child follows it. A leaf has a jump of
# 0 and an infinite threshold, so a walk that has arrived stays put. `feature` is a column or, for
# a node with terms, its first term. The terms of a CATEGORIES node hold, as sorted weights, the
# categories that go the other way than missing values do.
NODE = np.dtype(
    [
        ("threshold", "<f4"),
        ("feature", "<u4"),
        ("jump", "<u4"),
        ("n_terms", "<u2"),
        ("kind", "u1"),
        ("missing_right", "u1"),
    ],
    align=True,
)
TERM = np.dtype([("column", "<u4"), ("weight", "<f4")], align=True)
STATS = np.dtype(
    [("weight", "<f8"), ("impurity", "<f8"), ("n_samples", "<u4"), ("first_member", "<u4")],
    align=True,
)
MEMBER = np.dtype([("sample", "<u4"), ("share", "<f4")], align=True)
PENDING = np.dtype([("node", "i4"), ("start", "i4"), ("stop", "i4"), ("depth", "i4")], align=True)
MAX_TERMS = np.iinfo(NODE["n_terms"]).max


def frozen(array: Any, dtype: Any = None) -> np.ndarray:
    """A read-only, C-ordered view. numba would compile again for each other kind of array."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.setflags(write=False)
    return view


class Matrix(NamedTuple):
    """float32 samples by columns, in either memory order under one compiled type."""

    flat: np.ndarray
    row_step: int
    column_step: int


def as_matrix(X: np.ndarray) -> Matrix:
    if X.flags.f_contiguous and not X.flags.c_contiguous:
        return Matrix(frozen(X.T.reshape(-1)), 1, X.shape[0])
    return Matrix(frozen(X.reshape(-1)), X.shape[1], 1)


class Features(NamedTuple):
    table: Matrix  # what is scanned: the ranks of `values`, or `values` for projections
    values: Matrix
    n_categories: np.ndarray  # int32 for each column; 0 if it is numeric
    max_categories: int
    ranked: bool


class Targets(NamedTuple):
    labels: np.ndarray  # int32 class of each sample; 0 for regression
    responses: np.ndarray  # float64 (n_samples, n_outputs); no outputs for classification
    weights: np.ndarray  # float64
    order: np.ndarray  # uint32: the samples of positive weight, class by class
    n_classes: int
    weighted: bool  # whether any weight is not 1
    balance_bags: bool  # give each class the same weight in every bag


class Rules(NamedTuple):
    criterion: int
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    min_weight_fraction_leaf: float
    min_impurity_decrease: float


class Sampler(NamedTuple):
    """How candidates are proposed. A pool is the columns that a tree, or its root, may use."""

    kind: int
    pools: np.ndarray  # uint32, one pool after another
    pool_starts: np.ndarray  # int64
    n_candidates: np.ndarray  # int64 for each pool
    neighbours: np.ndarray  # uint32, one column's after another
    neighbour_starts: np.ndarray  # int64
    term_odds: np.ndarray  # float64: the chance that a projection has at most i terms
    scales: np.ndarray  # float32 for each column, multiplying its UNIFORM_SUMS weights
    axes: np.ndarray  # int64 rows: length, a patch's least and greatest side, and whether it wraps

    @property
    def most_terms(self) -> int:
        """In a projection, or 0 if there are none."""
        return int(self.axes[:, 2].prod()) if self.kind == PATCHES else len(self.term_odds[1:])

    @property
    def copies_nodes(self) -> bool:
        """It pays if a node's patches cover all the columns, of which there must be eight."""
        if self.kind != PATCHES or len(self.pools) < 8:
            return False
        lengths, least, most, _ = self.axes.T
        return bool(self.n_candidates.max() * np.prod((least + most) / (2 * lengths)) >= 1)


class Trees(NamedTuple):
    """Trees laid end to end. Within a tree, every index counts from that tree's own start."""

    starts: np.ndarray  # int64 (n_trees + 1, 4): first node, term, row of values and member
    nodes: np.ndarray  # NODE
    stats: np.ndarray  # STATS for each node
    outcomes: np.ndarray  # int32 for each leaf node: its row of values, or ~class if it is pure
    terms: np.ndarray  # TERM
    values: np.ndarray  # float64 (n_rows, n_classes or n_outputs)
    members: np.ndarray  # MEMBER: the samples in each leaf of a regression tree, for quantiles

    def __reduce__(self) -> tuple[Any, ...]:
        return frozen_trees, tuple(self)


def frozen_trees(*arrays: np.ndarray) -> Trees:
    return Trees(*map(frozen, arrays))


class Workspace(NamedTuple):
    """One thread's scratch arrays. A position is a sample's place within the current node.

    Candidates and their projections have two sides: one holds the best batch so far, and the next
    batch goes to the other, so that nothing is copied.
    """

    random: np.ndarray
    pending: np.ndarray  # nodes that wait to be split
    parents: np.ndarray
    samples: np.ndarray  # the bag, padded with samples; a node owns a slice, in class order
    spare: np.ndarray  # (left or right, position)
    bag_weights: np.ndarray  # by sample
    weights: np.ndarray  # by position, scaled to a mean of 1
    responses: np.ndarray  # (n_outputs, position): centred, scaled and weighted
    means: np.ndarray  # of the responses; for classes, the unscaled weight of each run
    runs: np.ndarray  # by position: which of the node's classes it is in
    run_stops: np.ndarray
    run_weights: np.ndarray  # on the scale of `weights`
    pool: np.ndarray
    drawn_at: np.ndarray  # by column: when it was last drawn
    in_tree: np.ndarray  # by column
    clock: np.ndarray
    columns: np.ndarray  # (side, term, lane)
    coefficients: np.ndarray  # (side, term, lane)
    n_terms: np.ndarray  # (side, lane)
    projected: np.ndarray  # (side, position, lane)
    node_values: np.ndarray  # room for (column, position), if candidates share many columns
    keys: np.ndarray  # (position, lane)
    sums: np.ndarray  # (class or output, lane)
    bins: np.ndarray  # (quantity, bin, lane), flat; all 0 between scans
    category_sums: np.ndarray  # (category, 2)
    search: Any = None  # a method's own record, whose `improve` takes the place of the scan


class Summary(NamedTuple):
    """What is known of a node before it is split. Gains are on the scale of scaled weights."""

    n_samples: int
    weight: float
    impurity: float
    n_runs: int  # classes present
    unweighted: bool
    class_term: float  # the sum over classes of weight² for Gini, weight × log(weight) for entropy
    best_possible_gain: float
    gain_unit: float  # the fall in weight × impurity that a gain of 1 stands for


class Cut(NamedTuple):
    """The best candidate. A value goes left if its key, on this scale, is at most `key`."""

    gain: float
    side: int
    lane: int
    first: int  # where its values start in the side's `projected`, taken flat
    step: int
    key: Any
    low: np.float32
    scale: np.float32
    missing_right: bool
