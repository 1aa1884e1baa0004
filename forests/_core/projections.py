"""Project a node's samples on a batch of candidates."""

from typing import Any

import numpy as np

from .jit import inline
from .lanes import (
    LANES,
    bits_as_floats,
    float_bits,
    floats,
    greater,
    lesser,
    load,
    load_at,
    mask_bits,
    prefetch,
    root,
    store,
    store_at,
    take,
    take_listed,
    take_one,
    take_two,
    transpose,
    where,
)
from .records import RANDOM_CUT, SQUARED_ERROR, Features, Matrix, Summary, Workspace
from .rng import below, uniform
from .sorting import sort_lanes

_CACHE_LINE = 16  # in values
_PROBES = 32  # samples that stand for a large node
_GLANCES, _CROWDING = 8, 2.0**18


@inline
def value_at(X: Matrix, sample: int, column: int) -> np.float32:
    return X.flat[np.uint64(sample * X.row_step + column * X.column_step)]


@inline
def _add_term(
    table: Matrix,
    projected: np.ndarray,
    samples: np.ndarray,
    columns: Any,
    weights: Any,
    first: bool,
    width: int,
) -> None:
    """`width` is how many lanes may differ in their column."""
    for i in range(len(samples)):
        place = table.flat, columns, table.column_step, samples[i] * table.row_step
        value = (
            take(*place) if width == LANES else take_two(*place) if width == 2 else take_one(*place)
        )
        store(projected, i, value * weights if first else load(projected, i) + value * weights)


@inline
def _fetch_column(table: Matrix, column: int, n_samples: int) -> None:
    """Ask for a column ahead of its use, if that many samples will touch most of it."""
    if table.row_step == 1 and table.column_step <= 2 * _CACHE_LINE * n_samples:
        for cell in range(
            column * table.column_step, (column + 1) * table.column_step, _CACHE_LINE
        ):
            prefetch(table.flat, cell)


@inline
def project(
    table: Matrix, work: Workspace, samples: np.ndarray, side: int, n_lanes: int, shared: bool
) -> None:
    """Terms are added in order and in float32, exactly as a walk through the tree adds them.

    Lanes have `shared` columns if they differ only in their coefficients.
    """
    projected, n_terms = work.projected[side], 1
    for lane in range(LANES):
        n_terms = max(n_terms, work.n_terms[side, lane])
    for term in range(n_terms):
        columns, weights = load(work.columns[side], term), load(work.coefficients[side], term)
        # Each call has constants, so that LLVM makes a tight loop of each.
        if shared and term:
            _fetch_column(table, work.columns[side, min(term + 4, n_terms - 1), 0], len(samples))
            _add_term(table, projected, samples, columns, weights, False, 1)
        elif term:
            _add_term(table, projected, samples, columns, weights, False, LANES)
        elif n_lanes <= 2:
            _add_term(table, projected, samples, columns, weights, True, 2)
        else:
            _add_term(table, projected, samples, columns, weights, True, LANES)


@inline
def _gather(table: Matrix, work: Workspace, position: int, column: int) -> Any:
    """A column's values for the eight samples from `position` on."""
    if table.row_step == 1:  # A constant spares eight products.
        return take_listed(table.flat, work.samples, position, 1, column * table.column_step)
    return take_listed(table.flat, work.samples, position, table.row_step, column)


@inline
def copy_node(table: Matrix, work: Workspace, start: int, n: int, square: np.ndarray) -> None:
    """Turn the node's rows into columns, eight by eight, where candidates would each gather them.

    The table is then in C order, with at least eight columns.
    """
    length, n_columns = (n + LANES - 1) & -LANES, len(work.node_values)
    for i in range(0, n if n_columns else 0, LANES):
        for step in range(0, n_columns, LANES):
            first = min(step, n_columns - LANES)
            for row in range(LANES):
                cell = work.samples[np.uint64(start + i + row)] * table.row_step + first
                store(square, row, load_at(table.flat, cell))
            transpose(square, 0)
            for row in range(LANES):
                store_at(work.node_values, (first + row) * length + i, load(square, row))


@inline
def project_each(
    table: Matrix, work: Workspace, start: int, n: int, side: int, n_lanes: int
) -> None:
    """As `project`, with eight samples in the lanes, so that no sum waits for a longer one."""
    columns, projected, length = work.columns[side], work.projected[side], (n + LANES - 1) & -LANES
    for row in range(length):
        store(projected, row, 0.0)
    for lane in range(n_lanes):
        n_terms = max(work.n_terms[side, lane], 1)
        for term in range(n_terms):
            column, weight = columns[term, lane], work.coefficients[side, term, lane]
            if len(work.node_values):
                for i in range(0, n, LANES):
                    values = load_at(work.node_values, column * length + i)
                    store(projected, i + lane, load(projected, i + lane) + values * weight)
                continue
            is_last = term + 1 == n_terms
            ahead = columns[0, min(lane + 1, n_lanes - 1)] if is_last else columns[term + 1, lane]
            for i in range(0, n, LANES):
                row = work.samples[np.uint64(start + i)] * table.row_step
                prefetch(table.flat, ahead * table.column_step + row)
                values = _gather(table, work, start + i, column)
                store(projected, i + lane, load(projected, i + lane) + values * weight)
    for i in range(0, n, LANES):
        transpose(projected, i)


@inline
def order_categories(
    features: Features,
    criterion: int,
    work: Workspace,
    node: Summary,
    samples: np.ndarray,
    side: int,
    lane: int,
) -> None:
    """Project a categorical column by giving each category its mean target in this node.

    For two classes or one output, a cut of that order is the best of all subsets (Fisher 1958).
    With more, one is drawn to order by. Label-free trees order the categories at random.
    """
    column, sums = work.columns[side, 0, lane], work.category_sums
    values = work.projected[side, : len(samples), lane]
    target = below(work.random, len(work.responses) if criterion == SQUARED_ERROR else node.n_runs)
    for i in range(len(samples)):
        values[i] = value_at(features.values, samples[i], column)
        if not np.isnan(values[i]):
            sums[int(values[i]), 0] = sums[int(values[i]), 1] = 0.0
    for i in range(len(samples)):
        if np.isnan(values[i]):
            continue
        category, weight = int(values[i]), 1.0 if node.unweighted else work.weights[i]
        if criterion == RANDOM_CUT:
            sums[category, 0], sums[category, 1] = uniform(work.random), 1.0
            continue
        sums[category, 1] += weight
        if criterion == SQUARED_ERROR:
            sums[category, 0] += work.responses[target, i]
        elif i < work.run_stops[target] and (target == 0 or i >= work.run_stops[target - 1]):
            sums[category, 0] += weight
    for i in range(len(samples)):
        if not np.isnan(values[i]):
            category = int(values[i])
            # The nudge parts categories of equal mean, which may differ in another class.
            nudge = 1e-4 * category / features.n_categories[column]
            values[i] = sums[category, 0] / max(sums[category, 1], 1e-30) + nudge


@inline
def value_range(projected: np.ndarray, n: int) -> tuple[Any, Any, bool]:
    """Each lane's least and greatest value, and whether any lane has a missing one."""
    low, high, gaps = floats(np.inf), floats(-np.inf), floats(0.0)
    for i in range(n):
        value = load(projected, i)
        low, high = lesser(value, low), greater(value, high)
        gaps = where(value != value, value, gaps)
    return low, high, mask_bits(gaps != gaps) != 0


@inline
def in_order(bits: Any) -> Any:
    """Turn a float's bits into an integer that sorts as the float does, or back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


@inline
def _probe(work: Workspace, place: int) -> Any:
    return bits_as_floats(in_order(load(work.keys, place)))


@inline
def is_crowded(projected: np.ndarray, n: int, low: Any, high: Any) -> bool:
    """A quick look at a small node: whether unequal values would all but share a sort key."""
    nearest = floats(np.inf)
    for i in range(1, min(n, _GLANCES)):
        step = load(projected, i) - load(projected, i - 1)
        gap = greater(step, 0.0 - step)
        nearest = lesser(where(gap > 0.0, gap, np.inf), nearest)
    return mask_bits(high - low > _CROWDING * nearest) != 0


@inline
def tame_tails(work: Workspace, projected: np.ndarray, n: int, low: Any, high: Any) -> bool:
    """If outliers would crowd most values into a few bins, put all on a signed log scale.

    Their order stays. Without this, shallow oblique trees on raw counts lose up to 0.1 of accuracy.
    """
    for i in range(_PROBES):
        store(work.keys, i, in_order(float_bits(greater(load(projected, i * n // _PROBES), low))))
    sort_lanes(work.keys, _PROBES)
    least, lower = _probe(work, 0), _probe(work, _PROBES // 4)
    upper, most = _probe(work, 3 * _PROBES // 4), _probe(work, _PROBES - 1)
    width = where(upper > lower, upper - lower, where(most > least, most - least, high - low))
    if not mask_bits(high - low > 16.0 * width):
        return False
    middle, scale = _probe(work, _PROBES // 2), lesser(8.0 / width, 1e37)
    for i in range(n):
        distance = (load(projected, i) - middle) * scale
        size = floats(float_bits(greater(distance, 0.0 - distance) + 1.0) - float_bits(floats(1.0)))
        tamed = where(distance < 0.0, 0.0 - size, size)
        store(projected, i, where(distance != distance, distance, tamed))
    return True


@inline
def spread(projected: np.ndarray, n: int, low: Any, high: Any) -> Any:
    """Each lane's standard deviation, with missing values counted as the least."""
    width = greater(high - low, 1e-30)
    total, squares = floats(0.0), floats(0.0)
    for i in range(n):
        value = greater((load(projected, i) - low) / width, 0.0)
        total += value
        squares += value * value
    return root(greater(squares / n - (total / n) * (total / n), 0.0)) * width
