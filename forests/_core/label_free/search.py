"""Find the cut of the lowest cost among eight candidates. It is exact in a node of any size."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..grower import grow_trees
from ..jit import inline, kernel
from ..lanes import (
    LANES,
    floats,
    greater,
    in_lane,
    ints,
    lane_numbers,
    lesser,
    load,
    mask_bits,
    store,
    take,
    top_lane,
    where,
)
from ..projections import project_each, value_range
from ..records import Cut, Features, Sampler, Summary, Workspace
from ..rng import uniform
from ..scan import Goal
from .ordering import count_sides, put_in_order, sort_values, value_of
from .records import FAST_BIC, GAUSSIAN, RANDOM, RENYI, TWO_MEANS, Judge, Sweep
from .spreads import (
    gather_points,
    gaussian_entropies,
    ln,
    neighbour_distances,
    sum_plain_squares,
    sum_squares,
)

# As a share of the squared range of the candidate in the node. Tied values would have none.
VARIANCE_FLOOR = 1e-6
# Cuts are ruled out, or else tried, in runs of at least this many.
_LEAST_STRIDE = 8


@inline
def _fast_bic(n: int, left: Any, right: Any, on_left: Any, on_right: Any, floor: float) -> Any:
    """Of two Gaussians with a variance each or one for both, less what all cuts share."""
    apart = left * ln(greater(on_left / left, floor))
    apart += right * ln(greater(on_right / right, floor)) + ln(floats(n))
    pooled = n * ln(greater((on_left + on_right) / n, floor))
    return lesser(apart, pooled) - 2.0 * (left * ln(left / n) + right * ln(right / n))


@inline
def _cost(judge: Judge, sweep: Sweep, n: int, row: int) -> Any:
    left, right = load(sweep.masses[0], row), load(sweep.masses[1], row)
    on_left, on_right = load(sweep.spreads[0], row), load(sweep.spreads[1], row)
    if judge.criterion == GAUSSIAN:
        return left * on_left + right * on_right
    if judge.criterion == RENYI:
        others = left * ln(floats(row)) + right * ln(floats(n - row - 2))
        return others + judge.n_columns * (on_left + on_right)
    if judge.criterion == FAST_BIC:
        return _fast_bic(n, left, right, on_left, on_right, VARIANCE_FLOOR)
    return on_left + on_right


@inline
def _allowed(goal: Goal, sweep: Sweep, row: int, value: Any) -> Any:
    """`value` where the cut after `row` parts unequal values into sides that weigh enough."""
    lighter = lesser(load(sweep.masses[0], row), load(sweep.masses[1], row))
    value = where(lighter >= goal.min_weight, value, np.inf)
    return where(load(sweep.keys, row + 1) > load(sweep.keys, row), value, np.inf)


@inline
def _bic_bound(sweep: Sweep, n: int, first: int, last: int) -> Any:
    """No cut after a row from `first` to `last` has a lower Fast-BIC.

    A side's squares only grow with the side. Held at their least, and with no floor, they leave a
    cost that is concave in the sides' weights, and so is lowest at one of the two ends.
    """
    on_left, on_right = load(sweep.spreads[0], first), load(sweep.spreads[1], last)
    bound = floats(np.inf)
    for row in first, last:
        left, right = load(sweep.masses[0], row), load(sweep.masses[1], row)
        bound = lesser(_fast_bic(n, left, right, on_left, on_right, 0.0), bound)
    return where(load(sweep.keys, last + 1) > load(sweep.keys, first), bound, np.inf)


@inline
def _cheapest(judge: Judge, goal: Goal, sweep: Sweep, n: int, offsets: Any) -> tuple[Any, Any]:
    """Each lane's lowest cost, or infinity, and the last key on the left of that cut.

    `offsets` bring Fast-BIC's lanes to one scale. Cuts that another has beaten may go untried.
    """
    lowest, keys, to_beat = floats(np.inf), ints(0), floats(sweep.lowest[0])
    first, end, stride = goal.min_samples - 1, n - goal.min_samples, _LEAST_STRIDE
    while first < end:
        stop = min(first + stride, end)
        if judge.criterion == FAST_BIC and not mask_bits(
            _bic_bound(sweep, n, first, stop - 1) + offsets < to_beat
        ):
            first, stride = stop, 2 * stride
        elif stride > _LEAST_STRIDE:
            stride //= 2
        else:
            for row in range(first, stop):
                cost = _allowed(goal, sweep, row, _cost(judge, sweep, n, row))
                keys = where(cost < lowest, load(sweep.keys, row), keys)
                lowest = lesser(cost, lowest)
            found = lesser(lowest + offsets, to_beat)
            first, to_beat = stop, floats(in_lane(found, top_lane(0.0 - found)))
    return lowest, keys


@inline
def _at_random(goal: Goal, sweep: Sweep, n: int, random: np.ndarray) -> tuple[Any, Any]:
    """As `_cheapest`, for a place that is uniform over the allowed gaps of the first lane."""
    total, key = 0.0, 0
    for row in range(goal.min_samples - 1, n - goal.min_samples):
        if in_lane(_allowed(goal, sweep, row, floats(0.0)), 0) == 0:
            gap = np.float64(sweep.values[row + 1, 0]) - sweep.values[row, 0]
            total += gap
            if uniform(random) * total < gap:
                key = sweep.keys[row, 0]
    return floats(0.0 if key else np.inf), ints(key)


@inline
def _scale_terms(judge: Judge, work: Workspace, side: int) -> Any:
    """Put the scales into the sums. A lone column keeps its units, so return its scale, or 1."""
    if len(judge.scales) == 0:
        return floats(1.0)
    columns, coefficients, n_terms = work.columns[side], work.coefficients[side], work.n_terms[side]
    lone = load(n_terms, 0) <= 1
    for term in range(in_lane(load(n_terms, 0), top_lane(load(n_terms, 0)))):
        scales = where(lone, 1.0, take(judge.scales, load(columns, term), 1, 0))
        store(coefficients, term, load(coefficients, term) * scales)
    return where(lone, take(judge.scales, load(columns, 0), 1, 0), 1.0)


@inline
def _unit(width: Any, units: Any, lane: int) -> float:
    """The variance that a lane's 1 stands for. It may be too large for float32."""
    return (np.float64(in_lane(width, lane)) * in_lane(units, lane)) ** 2


class Search(NamedTuple):
    judge: Judge
    sweep: Sweep

    def improve(
        self,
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
        """Return the best cut of the batch on `side`, if it beats `best`. Any cut gains 0."""
        judge, sweep, n = self.judge, self.sweep, node.n_samples
        samples, projected = work.samples[start : start + n], work.projected[side]
        plain = node.unweighted and judge.criterion >= TWO_MEANS
        if best.gain < 0:
            sweep.lowest[0] = np.inf
            count_sides(sweep, n * plain)
            gather_points(judge, sweep, samples, work.random)
        units = _scale_terms(judge, work, side)
        project_each(features.table, work, start, n, side, n_lanes)
        if plain:
            sort_values(sweep, projected, n)
            low, high = value_of(load(sweep.keys, 0)), value_of(load(sweep.keys, n - 1))
            width, scale = high - low, floats(1.0)
        else:
            low, high, _ = value_range(projected, n)
            width = high - low
            low, scale = put_in_order(sweep, work, node, projected, low, high)
        if judge.criterion == RANDOM:
            costs, keys = _at_random(goal, sweep, n, work.random)
        else:
            if judge.criterion == GAUSSIAN:
                gaussian_entropies(judge, sweep, n, goal.min_samples)
            elif judge.criterion == RENYI:
                neighbour_distances(judge, sweep, samples, work.weights, node.unweighted)
            elif plain:
                sum_plain_squares(sweep, n, low, high)
            else:
                sum_squares(sweep, n, width)
            offsets = floats(np.inf)
            for lane in range(n_lanes if judge.criterion == FAST_BIC else 0):
                own = n * np.log(_unit(width, units, lane))
                offsets = where(lane_numbers() != lane, offsets, own)
            costs, keys = _cheapest(judge, goal, sweep, n, offsets)
        if plain:  # A value goes left if it is below the next number after the left's last.
            low, keys = value_of(keys + 1), ints(0)
        for lane in range(n_lanes):
            cost, unit = np.float64(in_lane(costs, lane)), _unit(width, units, lane)
            if judge.criterion == TWO_MEANS:
                cost *= unit
            elif judge.criterion == FAST_BIC:
                cost += n * np.log(unit)
            if cost < sweep.lowest[0]:
                sweep.lowest[0], key = cost, np.int64(in_lane(keys, lane))
                own_low, own_scale = in_lane(low, lane), in_lane(scale, lane)
                best = Cut(0.0, side, lane, lane, LANES, key, own_low, own_scale, False)
        return best


grow_label_free = kernel(grow_trees.py_func, Path(__file__).parent)  # type: ignore[attr-defined]
