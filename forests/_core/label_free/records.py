"""What the label-free search reads and writes. A row is a place in a lane's sorted order."""

from typing import NamedTuple

import numpy as np

from ..records import frozen

RANDOM, GAUSSIAN, RENYI, TWO_MEANS, FAST_BIC = range(5)
# The Gaussian entropy costs the cube of its dimension, so a node of wider data draws this many.
MAX_DIMENSIONS = 32
# The Rényi entropy reads each sample's distance to its third nearest neighbour.
NEIGHBOUR = 3


class Judge(NamedTuple):
    criterion: int
    n_columns: int = 0  # that vary
    ridge: float = 0.0
    # float32 with a row for each sample. GAUSSIAN: its standardised columns. RENYI: the log of its
    # distance to each sample, infinite to itself.
    table: np.ndarray = frozen(np.empty((0, 0)), np.float32)
    scales: np.ndarray = frozen([], np.float32)  # if given, each column counts as multiplied by one


class Sweep(NamedTuple):
    """One thread's scratch arrays. A side is 0 for the left of the cut after a row, or 1."""

    keys: np.ndarray  # (row, lane)
    order: np.ndarray  # (row, lane): the position in the node
    values: np.ndarray  # (row, lane): the sample's projection
    weights: np.ndarray  # (row, lane)
    masses: np.ndarray  # (side, row, lane): the side's weight
    spreads: np.ndarray  # (side, row, lane): what the criterion measures on the side
    spare: np.ndarray  # (row or position, lane)
    shares: np.ndarray  # 1 / i at i
    dimensions: np.ndarray  # the columns of the table in which a node is measured
    points: np.ndarray  # the node's part of the table: (position, dimension), or one row of it
    moments: np.ndarray  # (mean or step, dimension, lane)
    matrices: np.ndarray  # (scatter or its factor, cell, lane)
    lowest: np.ndarray  # the cost of the node's best cut so far
