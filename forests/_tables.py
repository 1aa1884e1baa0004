"""Lay an encoded matrix out for the scan: ranked for splits on columns, as it is for sums."""

from typing import Literal

import numpy as np

from ._core.ranks import pack_columns, unpack_ranks
from ._core.records import Features, as_matrix, frozen
from ._threads import run, spans

# Columns are worked on in blocks of about this many cells, which stay in the processor's cache.
_BLOCK_CELLS = 1 << 15


def _blocks(X: np.ndarray) -> list[range]:
    return spans(0, X.shape[1], max(_BLOCK_CELLS // len(X), min(16, X.shape[1] // 16)))


def best_order(X: np.ndarray) -> Literal["C", "F"]:
    """A node reads few columns of many samples if X is wide, and most of a few rows if tall."""
    return "C" if X.shape[1] <= 128 and len(X) > 4096 else "F"


def rank_columns(X: np.ndarray, n_threads: int = 1) -> np.ndarray:
    """For each cell, the number of smaller values in its column, or NaN."""
    ranks = np.empty(X.shape, dtype=np.float32, order=best_order(X))
    matrix, blocks = as_matrix(X), _blocks(X)

    def rank(turn: range) -> None:
        scratch = np.empty((len(blocks[0]), len(X)), dtype=np.int64)
        for block in blocks[turn.start : turn.stop]:
            keys, own = scratch[: len(block)], ranks[:, block.start : block.stop].T
            pack_columns(matrix, block.start, keys)
            keys.sort(axis=1)
            if own.flags.c_contiguous:
                unpack_ranks(keys, own)
            else:
                unpack_ranks(keys, out := np.empty(keys.shape, dtype=np.float32))
                own[:] = out

    run(rank, spans(0, len(blocks), len(blocks) // (8 * n_threads)), n_threads)
    return ranks


def column_medians(X: np.ndarray) -> np.ndarray:
    """The median of each column's present values, or 0. Several times as fast as np.nanmedian."""
    middles = np.empty((2, X.shape[1]), dtype=np.float32)
    for block in _blocks(X):
        rows = X[:, block.start : block.stop].T.copy()
        rows.sort(axis=1)
        n, each = np.full(len(rows), len(X)), np.arange(len(rows))
        if np.isnan(rows[:, -1]).any():
            n -= np.isnan(rows).sum(axis=1)
        middles[:, block.start : block.stop] = rows[each, (n - 1) // 2], rows[each, n // 2]
    return (np.nan_to_num(middles) / 2).sum(axis=0)


def lay_out(
    X: np.ndarray, n_categories: np.ndarray, projects: bool, n_threads: int, by_rows: bool = False
) -> Features:
    if projects:
        X = table = np.asarray(X, order="C" if by_rows else best_order(X))
    else:
        table = rank_columns(X, n_threads)
    return Features(
        as_matrix(table), as_matrix(X), frozen(n_categories), int(n_categories.max()), not projects
    )
