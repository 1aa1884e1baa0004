"""Measure how spread out the samples are on each side of every cut, into `Sweep.spreads`.

A side is swept from its far end, so that each cut adds one sample to the one before.
"""

from typing import Any

import numpy as np

from ..jit import inline
from ..lanes import floats, greater, lesser, load, root, store, take, where
from ..rng import below
from ..scan import log2
from .ordering import value_of
from .records import Judge, Sweep

_TINY = 1e-30


@inline
def ln(x: Any) -> Any:
    return log2(x) * 0.6931471805599453


@inline
def _joining(n: int, side: int, step: int) -> tuple[int, int]:
    """The row that joins a side at this step, and the cut that then bounds the side."""
    row = n - 1 - step if side else step
    return row, row - side


@inline
def _add_square(
    sweep: Sweep, n: int, side: int, step: int, shrink: Any, mean: Any, squares: Any
) -> tuple[Any, Any]:
    row, cut = _joining(n, side, step)
    weight, origin = load(sweep.weights, row), load(sweep.values, side * (n - 1))
    distance = (load(sweep.values, row) - origin) * shrink - mean
    share = weight / greater(load(sweep.masses[side], cut), _TINY)
    squares += distance * distance * (weight - weight * share)
    store(sweep.spreads[side], cut, squares)
    return mean + distance * share, squares


@inline
def sum_squares(sweep: Sweep, n: int, width: Any) -> None:
    """Squared distances from the side's mean along the candidate, in units of its `width`."""
    shrink = 1.0 / greater(width, 1e-37)
    left = right = floats(0.0), floats(0.0)
    for step in range(n - 1):  # Each mean waits for the last, so the two sides take turns.
        left = _add_square(sweep, n, 0, step, shrink, left[0], left[1])
        right = _add_square(sweep, n, 1, step, shrink, right[0], right[1])


@inline
def sum_plain_squares(sweep: Sweep, n: int, low: Any, high: Any) -> None:
    """As `sum_squares`, after `sort_values`. With running sums, no step waits for a product."""
    shrink = 1.0 / greater(high - low, 1e-37)
    left = right = on_left = on_right = floats(0.0)
    store(sweep.spreads[0], 0, 0.0)
    store(sweep.spreads[1], n - 2, 0.0)
    for size in range(1, n - 1):
        share, kept = floats(sweep.shares[size]), floats(np.float32(1) - sweep.shares[size + 1])
        above = (value_of(load(sweep.keys, size)) - low) * shrink
        below = (high - value_of(load(sweep.keys, n - 1 - size))) * shrink
        up, down = above - left * share, below - right * share
        left, right = left + above, right + below
        on_left, on_right = on_left + up * up * kept, on_right + down * down * kept
        store(sweep.spreads[0], size, on_left)
        store(sweep.spreads[1], n - 2 - size, on_right)


@inline
def gather_points(judge: Judge, sweep: Sweep, samples: np.ndarray, random: np.ndarray) -> None:
    """Choose the node's dimensions, by Floyd's method if not all fit, and copy its samples."""
    dimensions, n_columns = sweep.dimensions, judge.n_columns
    for i in range(len(dimensions)):
        last = n_columns - len(dimensions) + i
        dimensions[i] = below(random, last + 1) if last > i else last
        for earlier in range(i):
            if dimensions[earlier] == dimensions[i]:
                dimensions[i] = last
    for position in range(len(samples)):
        for i in range(len(dimensions)):
            value = judge.table[samples[position], dimensions[i]]
            sweep.points[position * len(dimensions) + i] = value


@inline
def _log_determinant(
    scatter: np.ndarray, factor: np.ndarray, size: int, mass: Any, ridge: float
) -> Any:
    """Of scatter / mass + ridge × I, by Cholesky's method. Lower triangles lie column by column."""
    shrink, total, first = 1.0 / mass, floats(0.0), 0
    for cell in range(size * (size + 1) // 2):
        store(factor, cell, load(scatter, cell) * shrink)
    for height in range(size, 0, -1):
        pivot = greater(load(factor, first), 0.0) + ridge
        total += log2(pivot)
        scale, cell = 1.0 / root(pivot), first + height
        for i in range(first + 1, first + height):
            store(factor, i, load(factor, i) * scale)
        for j in range(first + 1, first + height):
            top = load(factor, j)
            for i in range(j, first + height):
                store(factor, cell, load(factor, cell) - top * load(factor, i))
                cell += 1
        first += height
    return total * 0.6931471805599453


@inline
def gaussian_entropies(judge: Judge, sweep: Sweep, n: int, min_samples: int) -> None:
    """The log determinant of the side's covariance, with the ridge added."""
    size, means, distances = len(sweep.dimensions), sweep.moments[0], sweep.moments[1]
    scatter, factor = sweep.matrices[0], sweep.matrices[1]
    for side in range(2):
        means[:], scatter[:] = 0.0, 0.0
        for step in range(n - min_samples):
            row, cut = _joining(n, side, step)
            weight, mass = load(sweep.weights, row), greater(load(sweep.masses[side], cut), _TINY)
            share, cell = weight / mass, 0
            for i in range(size):
                distance = take(sweep.points, load(sweep.order, row), size, i) - load(means, i)
                store(distances, i, distance)
                store(means, i, load(means, i) + distance * share)
            for j in range(size):
                pull = load(distances, j) * (weight - weight * share)
                for i in range(j, size):
                    store(scatter, cell, load(scatter, cell) + pull * load(distances, i))
                    cell += 1
            if step + 1 >= min_samples:
                entropy = _log_determinant(scatter, factor, size, mass, judge.ridge)
                store(sweep.spreads[side], cut, entropy)


@inline
def _add_third_nearest(
    sweep: Sweep, n: int, side: int, logs: np.ndarray, position: int, weight: float
) -> None:
    """Add a sample's log distance to its third neighbour to each cut that has it on this side."""
    first = second = third = floats(np.inf)
    share, totals = floats(0.0), sweep.spreads[side]
    for step in range(n - 1):
        row, cut = _joining(n, side, step)
        log = load(logs, row)
        third = lesser(third, greater(second, log))
        second, first = lesser(second, greater(first, log)), lesser(first, log)
        share = where(load(sweep.order, row) != position, share, weight)
        store(totals, cut, load(totals, cut) + share * third)


@inline
def neighbour_distances(
    judge: Judge, sweep: Sweep, samples: np.ndarray, weights: np.ndarray, unweighted: bool
) -> None:
    """The weighted sum of log distances to the third neighbour within the side."""
    n, logs = len(samples), sweep.spare
    for row in range(n):
        store(sweep.spreads[0], row, 0.0)
        store(sweep.spreads[1], row, 0.0)
    for position in range(n):
        own = judge.table[samples[position]]
        for other in range(n):
            sweep.points[other] = own[samples[other]]
        for row in range(n):
            store(logs, row, take(sweep.points, load(sweep.order, row), 1, 0))
        weight = np.float32(1.0) if unweighted else weights[position]
        _add_third_nearest(sweep, n, 0, logs, position, weight)
        _add_third_nearest(sweep, n, 1, logs, position, weight)
