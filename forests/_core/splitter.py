"""Find a node's best cut: propose, project and scan candidates, a batch at a time."""

from typing import Any

import numpy as np

from .candidates import propose
from .jit import inline, replaceable
from .lanes import LANES, in_lane, lane_numbers, mask_bits, top_lane, where
from .narrow import improve_narrowly, is_narrow
from .projections import (
    copy_node,
    is_crowded,
    order_categories,
    project,
    project_each,
    spread,
    tame_tails,
    value_range,
)
from .records import (
    EXACT_SIZE,
    GAUSSIAN_SUMS,
    PATCHES,
    RANDOM_CUT,
    Cut,
    Features,
    Sampler,
    Summary,
    Workspace,
)
from .scan import NO_GAIN, Batch, Goal, key_scale, scan


@replaceable
def improve(
    search: Any,
    features: Features,
    sampler: Sampler,
    goal: Goal,
    work: Workspace,
    node: Summary,
    start: int,
    side: int,
    n_lanes: int,
    best: Cut,
) -> Cut:
    """Return the best cut of the batch on `side`, if it beats `best`."""
    samples = work.samples[start : start + node.n_samples]
    if is_narrow(features, goal, work, node, n_lanes):
        return improve_narrowly(features, goal, work, start, len(samples), side, n_lanes, best)
    if sampler.kind == PATCHES:
        if best.gain < 0:
            copy_node(features.table, work, start, len(samples), work.projected[side])
        project_each(features.table, work, start, len(samples), side, n_lanes)
    else:
        project(features.table, work, samples, side, n_lanes, sampler.kind == GAUSSIAN_SUMS)
    for lane in range(n_lanes if features.max_categories else 0):
        if features.n_categories[work.columns[side, 0, lane]]:
            order_categories(features, goal.criterion, work, node, samples, side, lane)
    projected, n = work.projected[side], len(samples)
    low, high, has_gaps = value_range(projected, n)
    spreads = spread(projected, n, low, high) if goal.criterion == RANDOM_CUT else low
    coarse = not features.ranked and (n > EXACT_SIZE or is_crowded(projected, n, low, high))
    if coarse and tame_tails(work, projected, n, low, high):
        low, high, has_gaps = value_range(projected, n)
    scale = key_scale(low, high, n)
    for attempt in range(1 + has_gaps):  # Missing values go right, then left.
        gains, keys = scan(goal, work, node, Batch(projected, n_lanes, low, scale, attempt == 0))
        if goal.criterion == RANDOM_CUT:
            gains = where(gains >= 0.0, spreads, NO_GAIN)
        gains = where(lane_numbers() < n_lanes, gains, NO_GAIN)
        if mask_bits(gains > best.gain):
            lane = top_lane(gains)
            gain, key = np.float64(in_lane(gains, lane)), np.int64(in_lane(keys, lane))
            own_low, own_scale = in_lane(low, lane), in_lane(scale, lane)
            best = Cut(gain, side, lane, lane, LANES, key, own_low, own_scale, attempt == 0)
    return best


@inline
def find_cut(
    features: Features,
    sampler: Sampler,
    goal: Goal,
    work: Workspace,
    node: Summary,
    start: int,
    n_candidates: int,
    pool_size: int,
) -> Cut:
    """The best of `n_candidates`, or of further rounds of as many until one can be cut at all.

    Candidates come in random order and the first of equals wins, so ties favour no column.
    """
    best = Cut(NO_GAIN, 1, 0, 0, 0, 0, np.float32(0), np.float32(0), False)
    enough = np.inf if goal.criterion >= RANDOM_CUT else max(node.best_possible_gain, 0.0)
    used, wanted = 0, n_candidates
    work.clock[0] += 1
    while wanted and best.gain < enough:
        side = 1 - best.side
        n_lanes, n_drawn, used = propose(features, sampler, work, side, pool_size, used, wanted)
        if n_drawn == 0:
            break
        wanted -= n_drawn
        if n_lanes:
            best = improve(
                work.search, features, sampler, goal, work, node, start, side, n_lanes, best
            )
        # Projections never run out, so they get as many tries as there are columns, and a few.
        if wanted == 0 and best.gain < 0 and used < pool_size + 16:
            wanted = n_candidates
    return best
