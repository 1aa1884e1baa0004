"""Put a node's samples in order along eight candidates, at any size of node."""

from typing import Any

import numpy as np

from ..jit import inline
from ..lanes import (
    LANES,
    bits_as_floats,
    float_bits,
    floats,
    ints,
    lane_numbers,
    lesser,
    load,
    store,
    take,
)
from ..projections import in_order, tame_tails, value_range
from ..records import POSITION_BITS, Summary, Workspace
from ..sorting import BLOCK, MAX_SORTED_ROWS, merge_blocks, sort_lanes
from .records import Sweep


@inline
def _sort(keys: np.ndarray, n: int) -> None:
    """Carry the network of `sort_lanes` on beyond the sizes for which it has a table."""
    for first in range(0, n, MAX_SORTED_ROWS):
        sort_lanes(keys[first:], min(n - first, MAX_SORTED_ROWS))
    run = MAX_SORTED_ROWS
    while run < n:
        gap = run
        while gap >= BLOCK:
            for start in range(gap % run, n - gap, 2 * gap):
                if (start ^ (start + gap)) < 2 * run:  # Both are in one pair of runs.
                    for low in range(start, min(start + gap, n - gap), BLOCK):
                        merge_blocks(keys, (low, low + gap))
            gap //= 2
        run *= 2


@inline
def put_in_order(
    sweep: Sweep, work: Workspace, node: Summary, projected: np.ndarray, low: Any, high: Any
) -> tuple[Any, Any]:
    """Fill `keys`, `order`, `values`, `weights` and `masses`. Return the keys' origin and scale.

    A key and a position share one number while they are sorted, so larger nodes have coarser keys.
    """
    n, bits = node.n_samples, POSITION_BITS
    while 1 << bits < n:
        bits += 1
    for i in range(n):
        store(sweep.spare, i, load(projected, i))
    if tame_tails(work, projected, n, low, high):  # One outlier could give all others one key.
        low, high, _ = value_range(projected, n)
    scale = lesser(((1 << (30 - bits)) - 2.5) / (high - low), 1e37)
    for i in range(n):
        store(sweep.keys, i, (ints((load(projected, i) - low) * scale) + 1) << bits | i)
    _sort(sweep.keys, n)
    left = right = floats(0.0)
    for row in range(n):
        position = load(sweep.keys, row) & ((1 << bits) - 1)
        weight = floats(1.0) if node.unweighted else take(work.weights, position, 1, 0)
        left += weight
        store(sweep.keys, row, load(sweep.keys, row) >> bits)
        store(sweep.order, row, position)
        store(sweep.values, row, take(sweep.spare, position * LANES + lane_numbers(), 1, 0))
        store(sweep.weights, row, weight)
        store(sweep.masses[0], row, left)
    for row in range(n - 1, -1, -1):
        store(sweep.masses[1], row, right)
        right += load(sweep.weights, row)
    return low, scale


@inline
def count_sides(sweep: Sweep, n: int) -> None:
    """Fill `masses` for a node whose samples all weigh 1."""
    for row in range(n):
        count = floats(np.int32(row + 1))
        store(sweep.masses[0], row, count)
        store(sweep.masses[1], row, floats(n) - count)


@inline
def sort_values(sweep: Sweep, projected: np.ndarray, n: int) -> None:
    """Fill `keys` alone, with the values' own bits: enough where only the values matter."""
    for i in range(n):
        store(sweep.keys, i, in_order(float_bits(load(projected, i))))
    _sort(sweep.keys, n)


@inline
def value_of(keys: Any) -> Any:
    return bits_as_floats(in_order(keys))
