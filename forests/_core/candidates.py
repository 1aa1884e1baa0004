"""Propose candidate splits, a batch of up to eight at a time.

Every sampler fills the same buffers with the columns and coefficients of a projection. A split on
one column is a projection with one term.
"""

from typing import Any

import numpy as np
from scipy.special import ndtri

from .jit import inline
from .lanes import LANES, floats, ints, lane_numbers, load, root, store, take, where
from .records import (
    CATEGORIES,
    FROM_ANCESTORS,
    FROM_NETWORK,
    GAUSSIAN_SUMS,
    PATCHES,
    PRESCRIBED,
    SIGNED_SUMS,
    UNIFORM_SUMS,
    Features,
    Sampler,
    Workspace,
)
from .rng import below, next_bits, uniform

# Looking a normal quantile up is several times as fast as computing a normal number.
_NORMAL_QUANTILES = ndtri((np.arange(256) + 0.5) / 256).astype(np.float32)


@inline
def _extend_pool(pool: np.ndarray, size: int, columns: np.ndarray) -> int:
    end = pool[size:]
    for i in range(len(columns)):
        end[i] = columns[i]
    return size + len(columns)


@inline
def open_pool(sampler: Sampler, work: Workspace, pool: int) -> int:
    """Start a tree on one of the sampler's pools, and return its size."""
    if sampler.kind == FROM_NETWORK or sampler.kind == FROM_ANCESTORS:
        work.in_tree[:] = False
    columns = sampler.pools[sampler.pool_starts[pool] : sampler.pool_starts[pool + 1]]
    return _extend_pool(work.pool, 0, columns)


@inline
def _add_neighbours(sampler: Sampler, work: Workspace, size: int, column: int) -> int:
    """A gene stands in the pool once for each link into the tree, and is drawn in proportion."""
    if work.in_tree[column]:
        return size
    work.in_tree[column] = True
    work.pool[size] = column
    starts = sampler.neighbour_starts
    return _extend_pool(
        work.pool, size + 1, sampler.neighbours[starts[column] : starts[column + 1]]
    )


@inline
def _column_of(nodes: np.ndarray, terms: np.ndarray, node: int) -> int:
    feature = nodes[node].feature
    return terms[feature].column if nodes[node].kind == CATEGORIES else feature


@inline
def _number_in_heap(work: Workspace, node: int) -> int:
    """Left children have odd places in a tree, and right ones even."""
    turns = depth = 0
    while node:
        turns |= (1 - node % 2) << depth
        node, depth = int(work.parents[node]), depth + 1
    return turns | 1 << depth


@inline
def pool_for_node(
    sampler: Sampler, work: Workspace, size: int, nodes: np.ndarray, terms: np.ndarray, node: int
) -> int:
    """Narrow the pool to the neighbours of a node's ancestors, if the sampler asks for that."""
    if sampler.kind == PRESCRIBED:
        work.pool[0] = _number_in_heap(work, node)
    if sampler.kind != FROM_ANCESTORS or node == 0:
        return size
    size, ancestor = 0, node
    while ancestor:
        ancestor = work.parents[ancestor]
        size = _add_neighbours(sampler, work, size, _column_of(nodes, terms, ancestor))
    while node:
        node = work.parents[node]
        work.in_tree[_column_of(nodes, terms, node)] = False
    return size


@inline
def pool_after_split(sampler: Sampler, work: Workspace, size: int, node: int, column: int) -> int:
    """Let the neighbours of a gene that has joined the tree join the pool."""
    if sampler.kind != FROM_NETWORK:
        return size
    return _add_neighbours(sampler, work, size if node else 0, column)


@inline
def _draw_columns(
    sampler: Sampler, work: Workspace, side: int, size: int, used: int, wanted: int
) -> tuple[int, int, int]:
    """Carry a Fisher-Yates shuffle of the pool on from place `used`."""
    may_repeat = sampler.kind == FROM_NETWORK or sampler.kind == FROM_ANCESTORS
    pool, n_lanes = work.pool, 0
    while n_lanes < min(wanted, LANES) and used < size:
        here, there = np.uint64(used), np.uint64(used + below(work.random, size - used))
        column = pool[there]
        pool[there] = pool[here]
        pool[here] = column
        used += 1
        if may_repeat:
            if work.drawn_at[column] == work.clock[0]:
                continue
            work.drawn_at[column] = work.clock[0]
        if n_lanes == 0:
            store(work.columns[side], 0, column)
        work.columns[side, 0, n_lanes] = column
        n_lanes += 1
    return n_lanes, n_lanes, used


@inline
def _count_terms(sampler: Sampler, work: Workspace) -> int:
    chance, n_terms = uniform(work.random), 0
    for i in range(len(sampler.term_odds)):
        n_terms += sampler.term_odds[i] < chance
    return n_terms


@inline
def _draw_terms(features: Features, work: Workspace, side: int, lane: int, n_terms: int) -> int:
    """Fill a lane with distinct columns. A categorical column stands alone or not at all."""
    n_columns, kept = len(features.n_categories), 0
    work.clock[0] += 1
    for _ in range(n_terms):
        column = np.uint32(below(work.random, n_columns))
        while work.drawn_at[column] == work.clock[0]:
            column = np.uint32(below(work.random, n_columns))
        work.drawn_at[column] = work.clock[0]
        categorical = features.max_categories > 0 and features.n_categories[column] > 0
        if not (categorical and kept):
            work.columns[side, kept, lane] = column
            kept += 1
            if categorical:
                break
    return kept


@inline
def _random_bytes(work: Workspace) -> Any:
    """A number from 0 to 255 in each lane."""
    bits = next_bits(work.random)
    halves = where(lane_numbers() < 4, ints(bits), ints(bits >> np.uint64(32)))
    return (halves >> ((lane_numbers() & 3) << 3)) & 255


@inline
def _draw_directions(
    features: Features, sampler: Sampler, work: Workspace, side: int, used: int, wanted: int
) -> tuple[int, int, int]:
    """Gaussian unit vectors. A batch shares its columns, so that it reads the data only once."""
    columns, coefficients = work.columns[side], work.coefficients[side]
    n_terms = _draw_terms(features, work, side, 0, _count_terms(sampler, work))
    squares = floats(0.0)
    for term in range(n_terms):
        normals = take(_NORMAL_QUANTILES, _random_bytes(work), 1, 0) if n_terms > 1 else floats(1.0)
        store(columns, term, columns[term, 0])
        store(coefficients, term, normals)
        squares += normals * normals
    shrink = 1.0 / root(squares)
    for term in range(n_terms):
        store(coefficients, term, load(coefficients, term) * shrink)
    work.n_terms[side, :] = n_terms
    n_lanes = min(wanted, LANES)
    return n_lanes, n_lanes, used + n_lanes


@inline
def _draw_sums(
    features: Features, sampler: Sampler, work: Workspace, side: int, used: int, wanted: int
) -> tuple[int, int, int]:
    columns, counts = work.columns[side], work.n_terms[side]
    store(counts, 0, 0)
    n_lanes = n_drawn = most_terms = 0
    while n_lanes < LANES and n_drawn < wanted:
        n_drawn += 1
        # As in the SPORF paper, an empty projection uses up a draw.
        counts[n_lanes] = _draw_terms(features, work, side, n_lanes, _count_terms(sampler, work))
        most_terms = max(most_terms, counts[n_lanes])
        n_lanes += counts[n_lanes] > 0
    n_terms = load(counts, 0)
    first = where(n_terms > 0, load(columns, 0), columns[0, 0])
    for term in range(most_terms):
        # A lane with fewer terms adds 0 times its first column.
        store(columns, term, where(n_terms > term, load(columns, term), first))
        signed = floats(_random_bytes(work)) - 127.5
        if sampler.kind == SIGNED_SUMS:
            weights = where(signed > 0.0, floats(1.0), -1.0)
        else:
            weights = signed / 128.0 * take(sampler.scales, load(columns, term), 1, 0)
        weights = where(n_terms > 1, weights, 1.0)
        store(work.coefficients[side], term, where(n_terms > term, weights, 0.0))
    return n_lanes, n_drawn, used + n_lanes


@inline
def _draw_patch(sampler: Sampler, work: Workspace, cells: np.ndarray, lane: int) -> int:
    """On each axis draw a side, then a start where it fits. List the cells, and count them."""
    cells[0, lane], n_cells = 0, 1
    for axis in sampler.axes:
        length, wraps = axis[0], axis[3]
        size = axis[1] + below(work.random, axis[2] - axis[1] + 1)
        first = below(work.random, length if wraps and size < length else length - size + 1)
        for cell in range(n_cells - 1, -1, -1):  # Backwards, as each becomes a run in its place.
            row = cells[np.uint64(cell), lane] * length
            for step in range(size):
                place = first + step
                cells[np.uint64(cell * size + step), lane] = (
                    row + place - length * (place >= length)
                )
        n_cells *= size
    return n_cells


@inline
def _draw_patches(
    sampler: Sampler, work: Workspace, side: int, used: int, wanted: int
) -> tuple[int, int, int]:
    """Coefficients stay at 1, and `project_each` reads no unused lane or term."""
    n_lanes = min(wanted, LANES)
    for lane in range(n_lanes):
        work.n_terms[side, lane] = _draw_patch(sampler, work, work.columns[side], lane)
    return n_lanes, n_lanes, used + n_lanes


@inline
def _look_up_sum(sampler: Sampler, work: Workspace, side: int, used: int) -> tuple[int, int, int]:
    """The one projection that the shape has for this node, if any."""
    first = sampler.neighbour_starts[work.pool[0]]
    n_terms = 0 if used else sampler.neighbour_starts[work.pool[0] + 1] - first
    for term in range(n_terms):
        store(work.columns[side], term, sampler.neighbours[first + term])
        store(work.coefficients[side], term, floats(sampler.scales[first + term]))
    work.n_terms[side, :] = n_terms
    return min(n_terms, 1), min(n_terms, 1), 1


@inline
def propose(
    features: Features,
    sampler: Sampler,
    work: Workspace,
    side: int,
    pool_size: int,
    used: int,
    wanted: int,
) -> tuple[int, int, int]:
    """Draw up to `wanted` candidates. Unused lanes and terms hold harmless columns.

    Returns the lanes filled, the draws that this took, and how much of the pool is now used up.
    """
    if sampler.kind == PRESCRIBED:
        return _look_up_sum(sampler, work, side, used)
    if sampler.kind == PATCHES:
        return _draw_patches(sampler, work, side, used, wanted)
    if sampler.kind == GAUSSIAN_SUMS:
        return _draw_directions(features, sampler, work, side, used, wanted)
    if sampler.kind == SIGNED_SUMS or sampler.kind == UNIFORM_SUMS:
        return _draw_sums(features, sampler, work, side, used, wanted)
    return _draw_columns(sampler, work, side, pool_size, used, wanted)
