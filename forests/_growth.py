"""Steer the grower: give it scratch space and room for trees, a batch at a time, on threads."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from itertools import accumulate, chain, islice, pairwise
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ._bags import BAG_BYTES, Bags
from ._core.grower import grow_trees
from ._core.lanes import LANES
from ._core.records import (
    EXACT_SIZE,
    FROM_NETWORK,
    MEMBER,
    N_BINS,
    NODE,
    PENDING,
    STATS,
    TERM,
    Features,
    Rules,
    Sampler,
    Targets,
    Trees,
    Workspace,
    frozen,
    frozen_trees,
)
from ._core.scan import N_BIN_QUANTITIES
from ._threads import results, spans

# A batch takes up to a tenth of a second or so: long for Python's overhead, short for Ctrl-C.
_BATCH_VISITS = 4_000_000
# This bounds the memory that is in use besides the forest.
_BATCH_NODES = 1 << 17
_NOTHING, _NO_AXES = np.empty(0), np.empty((0, 4))


def make_sampler(
    kind: int,
    pools: Sequence[Any],
    n_candidates: Sequence[int],
    *,
    neighbours: np.ndarray = _NOTHING,
    neighbour_starts: np.ndarray = _NOTHING,
    term_odds: np.ndarray = _NOTHING,
    scales: np.ndarray = _NOTHING,
    axes: np.ndarray = _NO_AXES,
) -> Sampler:
    return Sampler(
        kind,
        frozen(np.concatenate(pools), np.uint32),
        frozen([*accumulate(map(len, pools), initial=0)], np.int64),
        frozen(n_candidates, np.int64),
        frozen(neighbours, np.uint32),
        frozen(neighbour_starts, np.int64),
        frozen(term_odds, np.float64),
        frozen(scales, np.float32),
        frozen(axes, np.int64),
    )


def lane_arrays(*n_rows: int) -> list[np.ndarray]:
    """Zeroed float32 arrays with these numbers of rows, none of which straddles a cache line."""
    raw = np.zeros((sum(n_rows) + 1) * LANES, dtype=np.float32)
    skip = -raw.ctypes.data % (4 * LANES) // 4
    rows = raw[skip : skip - LANES].reshape(-1, LANES)
    return [rows[start:stop] for start, stop in pairwise(accumulate(n_rows, initial=0))]


def _as_bytes(array: np.ndarray) -> np.ndarray:
    """NumPy copies records field by field, several times as slowly as their bytes."""
    return array.reshape(-1).view(np.uint8)


def _resize(array: np.ndarray, n_rows: int) -> np.ndarray:
    """In place, so that nothing is in memory twice. There must be no view of the array."""
    array.resize((n_rows, *array.shape[1:]), refcheck=False)
    return array


def _lengths(start: np.ndarray) -> tuple[int, ...]:
    """How much of each array of `Trees`, after `starts`, lies before a tree's start."""
    nodes, terms, values, members = start.tolist()
    return nodes, nodes, nodes, terms, values, members


def join_trees(parts: Iterable[Trees], n_trees: int) -> Trees:
    """Lay `n_trees` trees end to end, without ever holding many of them twice."""
    starts, n_joined = np.zeros((n_trees + 1, 4), dtype=np.int64), 0
    arrays: list[np.ndarray] = []
    for part in parts:
        n = len(part.starts) - 1
        if n == n_trees:
            return frozen_trees(*part)
        # Pages that stay empty cost nothing, whereas growing an array may copy it.
        arrays = arrays or [
            np.empty((len(a) * n_trees // n * 5 // 4, *a.shape[1:]), a.dtype) for a in part[1:]
        ]
        for array, more, end in zip(arrays, part[1:], _lengths(starts[n_joined]), strict=True):
            _resize(array, max(len(array), end + len(more)))
            _as_bytes(array[end : end + len(more)])[:] = _as_bytes(more)
        starts[n_joined + 1 : n_joined + 1 + n] = part.starts[1:] + starts[n_joined]
        n_joined += n
        del part, more  # Not to be held while the next part grows.
    return frozen_trees(starts, *map(_resize, arrays, _lengths(starts[-1]), strict=True))


class Grower:
    """Grows trees of one kind on one data set. Threads may share it."""

    _grow_trees = staticmethod(grow_trees)

    def __init__(
        self, features: Features, targets: Targets, rules: Rules, sampler: Sampler, bag_size: int
    ) -> None:
        """No bag may hold more than `bag_size` distinct samples."""
        self.features, self.targets, self.rules, self.sampler = features, targets, rules, sampler
        self.bag_size = bag_size
        self._scratch = threading.local()

    def _new_workspace(self) -> Workspace:
        (n_samples, n_outputs), n = self.targets.responses.shape, self.bag_size + LANES
        n_columns, n_classes = len(self.features.n_categories), self.targets.n_classes
        n_terms, width = max(self.sampler.most_terms, 1), max(n_outputs, n_classes)
        columns, coefficients, counts, projected, keys, sums, bins = lane_arrays(
            2 * n_terms, 2 * n_terms, 2, 2 * n, EXACT_SIZE, width, N_BIN_QUANTITIES * N_BINS
        )
        coefficients.fill(1.0)
        return Workspace(
            random=np.empty(1, np.uint64),
            pending=np.empty(2 * n if self.sampler.kind == FROM_NETWORK else n, PENDING),
            parents=np.empty(2 * n, np.uint32),
            samples=np.zeros(n, np.uint32),
            spare=np.empty((2, n), np.uint32),
            bag_weights=np.empty(n_samples),
            weights=np.empty(n, np.float32),
            responses=np.empty((n_outputs, n), np.float32),
            means=np.empty(width),
            runs=np.empty(EXACT_SIZE, np.int32),
            run_stops=np.zeros(n_classes + 1, np.int64),
            run_weights=np.zeros(max(n_classes, 2 * LANES), np.float32),
            pool=np.empty(n_columns + len(self.sampler.neighbours), np.uint32),
            drawn_at=np.zeros(n_columns, np.int64),
            in_tree=np.empty(n_columns, np.bool_),
            clock=np.zeros(1, np.int64),
            columns=columns.view(np.int32).reshape(2, -1, LANES),
            coefficients=coefficients.reshape(2, -1, LANES),
            n_terms=counts.view(np.int32),
            projected=projected.reshape(2, -1, LANES),
            node_values=np.empty((n_columns * self.sampler.copies_nodes, n), np.float32),
            keys=keys.view(np.int32),
            sums=sums,
            bins=bins.ravel(),
            category_sums=np.empty((self.features.max_categories, 2)),
        )

    def _visits(self, n_samples: int) -> int:
        """The work at a tree's root, in visits of the scan to a sample."""
        return n_samples * max(int(self.sampler.n_candidates.max()), LANES)

    def _most_nodes(self) -> int:
        by_size = self.bag_size // self.rules.min_samples_leaf
        return 2 * (min(by_size, 1 << min(self.rules.max_depth, 30)) + 2)

    def _new_room(self, n_trees: int, generosity: int) -> Trees:
        """A guess at the room that trees need, which generosity makes enough in the end."""
        n, n_outputs = self.bag_size, self.targets.responses.shape[1]
        width = n_outputs or self.targets.n_classes
        most = self._most_nodes() // 2
        likely = most if n_outputs else most // 4
        n_leaves = min(most * n_trees, generosity * max(likely, 1 << 13))
        most_terms = self.sampler.most_terms + self.features.max_categories
        return Trees(
            np.zeros((n_trees + 1, 4), np.int64),
            np.empty(2 * n_leaves, NODE),
            np.empty(2 * n_leaves, STATS),
            np.empty(2 * n_leaves, np.int32),
            np.empty(generosity * (most_terms and most_terms + 3 * n_leaves) + 1, TERM),
            np.empty((min(n_leaves, generosity * (1 + (1 << 17) // width)), width)),
            np.empty(n * n_trees if n_outputs else 0, MEMBER),
        )

    def grow_batch(self, seeds: np.ndarray, pools: np.ndarray, bags: np.ndarray) -> list[Trees]:
        """Grow tree i from `seeds[i]`, the sampler's pool `pools[i]` and `bags[i]`."""
        scratch = self._scratch
        if not hasattr(scratch, "work"):
            scratch.work, scratch.generosity = self._new_workspace(), 1
        recipe = self.features, self.targets, self.rules, self.sampler
        parts: list[Trees] = []
        while len(seeds):
            room = self._new_room(len(seeds), scratch.generosity)
            n = self._grow_trees(*recipe, seeds, pools, bags, scratch.work, room)
            if n < min(len(seeds), 8):  # The tree that did not fit is grown again from its seed.
                scratch.generosity *= 2
            if n == 0:
                continue
            lengths = n + 1, *_lengths(room.starts[n])
            parts.append(Trees(*map(_resize, room, lengths, strict=True)))
            seeds, pools, bags = seeds[n:], pools[n:], bags[n:]
        return parts

    def grow(
        self,
        seeds: np.ndarray,
        pools: np.ndarray,
        bags: Bags,
        first: int,
        n_threads: int,
        verbose: int,
    ) -> Iterator[Trees]:
        """Grow the trees from number `first` on. The grower is then spent."""
        n, n_trees = bags.n_samples, len(seeds) - first
        visits = self._visits(n)
        size = min(_BATCH_VISITS // visits, _BATCH_NODES // self._most_nodes(), BAG_BYTES // n)
        if n_threads > 1 or verbose:
            size = min(size, n_trees // (16 * n_threads))

        def grow_span(span: range) -> list[Trees]:
            trees = slice(span.start, span.stop)
            parts = self.grow_batch(seeds[trees], pools[trees], bags[span])
            if bar is not None:
                with bar.get_lock():
                    bar.update(len(span))
            return parts

        progress = tqdm(total=n_trees, desc="Growing", unit="tree") if verbose else nullcontext()
        pieces = spans(first, len(seeds), size)
        batches = results(grow_span, pieces, n_threads)
        with progress as bar, closing(batches):
            yield from chain.from_iterable(islice(batches, max(len(pieces) - 1, 0)))
            last = next(batches, [])
        # Memory would peak when the last batch is copied, and the ranks are as large as X.
        del self.features, self._scratch
        yield from last
