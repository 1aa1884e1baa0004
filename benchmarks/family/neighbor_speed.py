"""Queries a second and build time at a recall of 0.99, beside Annoy, MRPT and hnswlib.

Every library is tuned alike. It offers ladders: settings in order of rising effort. On the tuning
queries, bisection finds each ladder's lowest rung that reaches the recall with two standard errors
to spare, and the quickest of those is then measured on other queries.
"""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.datasets import load_sample_image, make_blobs
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from forests.datasets.neighbors import make_subspace_clusters
from forests.neighbors import RandomProjectionNeighbors

from .harness import Run, in_turns, table

K, RECALL = 10, 0.99
N_SAMPLES, N_TUNING, N_TIMED, N_ALONE = 50_000, 1000, 2000, 200


@dataclass(frozen=True)
class Rung:
    settings: str
    search: Callable[[np.ndarray], Any]
    build_seconds: Callable[[], float]


Ladder = Sequence[Callable[[], Rung]]


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _seconds(work: Callable[[], Any]) -> float:
    return min(_timed(work)[1] for _ in range(2))


def _steps(first: int, last: int) -> list[int]:
    """Whole numbers that rise by about 6%."""
    return np.unique(np.geomspace(first, last, int(17 * np.log(last / first)), dtype=int)).tolist()


def _our_rung(X: np.ndarray, **settings: Any) -> Rung:
    index = RandomProjectionNeighbors(K, random_state=0, **settings).fit(X)
    trees = f"{index.n_estimators_} trees, leaves of {index.leaf_size_}"
    return Rung(
        trees if index.n_estimators_ else "exact",
        partial(index.kneighbors, return_distance=False),
        lambda: _seconds(lambda: index.fit(X)),
    )


def _ours(X: np.ndarray, tuning: np.ndarray) -> Iterator[Ladder]:
    for size in 128, 256, 512:
        counts = _steps(6, 20_000 // size)
        yield [partial(_our_rung, X, leaf_size=size, n_estimators=n) for n in counts]


def _annoy(X: np.ndarray, tuning: np.ndarray) -> Iterator[Ladder]:
    from annoy import AnnoyIndex

    def build(n_trees: int) -> Any:
        index = AnnoyIndex(X.shape[1], "euclidean")
        for i, row in enumerate(X.tolist()):
            index.add_item(i, row)
        index.build(n_trees, n_jobs=1)
        return index

    def rung(index: Any, seconds: float, effort: int) -> Rung:
        def search(queries: np.ndarray) -> Any:
            return [index.get_nns_by_vector(row, K, effort) for row in queries.tolist()]

        return Rung(f"{index.get_n_trees()} trees, search_k {effort}", search, lambda: seconds)

    for n_trees in 5, 10, 25:
        built = _timed(partial(build, n_trees))
        yield [partial(rung, *built, effort) for effort in _steps(500, 15_000)]


def _mrpt(X: np.ndarray, tuning: np.ndarray) -> Iterator[Ladder]:
    """Its own tuner proposes the rungs, from every depth, number of trees and number of votes."""
    from mrpt import MRPTIndex

    def rung(grown: Any, density: float, target: float) -> Rung:
        index = grown.subset(target)
        chosen = index.parameters()
        n_trees, depth, votes = chosen["n_trees"], chosen["depth"], chosen["votes"]
        return Rung(
            f"{n_trees} trees, depth {depth}, {votes} votes, density {density:g}",
            index.ann,
            lambda: _seconds(lambda: MRPTIndex(X).build(depth, n_trees, density)),
        )

    for density in X.shape[1] ** -0.5, 1.0:
        grown = MRPTIndex(X)
        limits = {"trees_max": 250, "depth_min": 7, "depth_max": 10, "votes_max": 10}
        grown.build_autotune(None, tuning, K, projection_sparsity=density, **limits)
        yield [partial(rung, grown, density, target / 1000) for target in range(988, 999)]


def _hnswlib(X: np.ndarray, tuning: np.ndarray) -> Iterator[Ladder]:
    from hnswlib import Index

    def build(n_links: int) -> Any:
        index = Index("l2", X.shape[1])
        index.init_index(len(X), M=n_links, ef_construction=100)
        index.add_items(X, num_threads=1)
        return index

    def rung(index: Any, seconds: float, effort: int) -> Rung:
        def search(queries: np.ndarray) -> Any:
            index.set_ef(effort)
            return index.knn_query(queries, K, num_threads=1)[0]

        return Rung(f"M {index.M}, ef {effort}", search, lambda: seconds)

    for n_links in 16, 32:
        built = _timed(partial(build, n_links))
        yield [partial(rung, *built, effort) for effort in _steps(K, 1000)]


PEERS = {"Annoy": _annoy, "MRPT": _mrpt, "hnswlib": _hnswlib}


def _inputs() -> Iterator[tuple[str, np.ndarray]]:
    n, rng = N_SAMPLES + N_TUNING + N_TIMED, np.random.default_rng(0)
    yield "50 round clusters", make_blobs(n, 64, centers=50, random_state=0)[0]
    yield "30 flat clusters", make_subspace_clusters(n, 64, 30, 12, random_state=0)[0]
    yield "One cloud, unlike scales", rng.normal(size=(n, 64)) / np.arange(1, 65)
    patches = extract_patches_2d(load_sample_image("china.jpg").mean(axis=2), (8, 8))
    yield "Photo patches", patches[rng.choice(len(patches), n, replace=False)].reshape(n, -1)


class Queries:
    def __init__(self, X: np.ndarray, rows: np.ndarray) -> None:
        self.X, self.rows = X.astype(np.float64), rows
        self.reach = NearestNeighbors(n_neighbors=K).fit(self.X).kneighbors(rows)[0][:, -1:]

    def recalls(self, rung: Rung) -> np.ndarray:
        """A tie with the last true neighbour counts. MRPT fills short answers with -1."""
        found = np.asarray(rung.search(self.rows), dtype=np.int64)
        distances = np.linalg.norm(self.X[found] - self.rows[:, None], axis=2)
        return ((distances <= self.reach * (1 + 1e-6)) & (found >= 0)).mean(axis=1)

    def sure_recall(self, rung: Rung) -> float:
        recalls = self.recalls(rung)
        return float(recalls.mean() - 2 * recalls.std() / np.sqrt(len(recalls)))

    def rates(self, rungs: Iterable[Rung], *, alone: bool = False) -> list[float]:
        batches = self.rows[:N_ALONE, None] if alone else self.rows[None]

        def rate(rung: Rung) -> float:
            spent = _timed(lambda: [rung.search(batch) for batch in batches])[1]
            return batches[..., 0].size / spent

        return in_turns(*(partial(rate, rung) for rung in rungs), rounds=3 if alone else 5)


def _tune(ladders: Iterator[Ladder], tuning: Queries) -> Rung:
    """If no ladder reaches the recall, the top rung that comes nearest."""
    best = []
    for ladder in ladders:
        rungs = [cache(make) for make in ladder]
        lowest = bisect_left(
            rungs, True, hi=len(rungs) - 1, key=lambda make: tuning.sure_recall(make()) >= RECALL
        )
        best.append(rungs[lowest]())
    rates = dict(zip(best, tuning.rates(best), strict=True))
    return max(best, key=lambda rung: (min(tuning.sure_recall(rung), RECALL), rates[rung]))


def _compare(name: str, data: np.ndarray) -> Iterator[list[str]]:
    X, *parts = np.split(data.astype(np.float32), [N_SAMPLES, N_SAMPLES + N_TUNING])
    tuning, timed = (Queries(X, part) for part in parts)
    rungs = {"forests": _tune(_ours(X, tuning.rows), tuning), "forests, untuned": _our_rung(X)}
    for peer, ladders in PEERS.items():
        if find_spec(peer.lower()):
            rungs[peer] = _tune(ladders(X, tuning.rows), tuning)
    rates = dict(zip(rungs, timed.rates(rungs.values()), strict=True))
    alone = dict(zip(rungs, timed.rates(rungs.values(), alone=True), strict=True))
    for library, rung in rungs.items():
        yield [
            name if library == "forests" else "",
            library,
            rung.settings,
            f"{timed.recalls(rung).mean():.3f}",
            f"{rung.build_seconds():.2f}",
            f"{rates[library]:,.0f}",
            f"{rates['forests'] / rates[library]:.1f}×" if library in PEERS else "",
            f"{alone[library]:,.0f}",
        ]


def speed(run: Run) -> str:
    with threadpool_limits(1):
        rows = [row for name, data in _inputs() for row in _compare(name, data)]
    header = ["Data", "Library", "Settings", "Recall", "Build, s", "Queries/s", "Ours ÷ theirs"]
    missing = [peer for peer in PEERS if not find_spec(peer.lower())]
    note = f"\n\nNot installed: {', '.join(missing)}." if missing else ""
    return table([*header, "One at a time"], rows) + note


COMPARISONS = {"neighbors-speed": speed}
