"""Hard thresholding: keep a separator's heaviest columns, and move its cut without refitting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ._separation import Separator


class Thresholdings(NamedTuple):
    """One separator cut down to each of several sizes. The last keeps every column."""

    margin: float
    order: np.ndarray  # the columns, heaviest first
    weights: np.ndarray  # in that order
    # For each size:
    sizes: np.ndarray
    lengths: np.ndarray  # of the weights kept
    gaps: np.ndarray  # between the two sides
    widths: np.ndarray  # the same with the samples' slack, if there is any
    cuts: np.ndarray
    distances: np.ndarray  # of every sample from the cut

    def choose(self, alpha: float) -> int:
        """Which is the smallest size to keep this share of the margin."""
        return int(np.append(self.widths[:-1] >= alpha * self.margin, True).argmax())


def sizes_to_try(n_features: int) -> np.ndarray:
    """As in the authors' R package."""
    sizes = np.geomspace(n_features, 2, 50).astype(np.int64)
    return np.union1d(sizes[sizes > 10], [n_features])


def threshold(
    centred: np.ndarray,
    products: np.ndarray,
    separators: Sequence[Separator],
    ridge: float,
    sizes: np.ndarray,
) -> list[Thresholdings]:
    """With several sizes, `centred` should be in column order."""
    duals = np.array([np.bincount(s.samples, s.duals, len(centred)) for s in separators])
    directions, wholes = duals @ centred, duals @ products - ridge * duals
    return [
        _cut_down(centred, separator, ridge, sizes, direction, whole)
        for separator, direction, whole in zip(separators, directions, wholes, strict=True)
    ]


def _heaviest_first(direction: np.ndarray) -> np.ndarray:
    lightness = -np.abs(direction)
    order = np.argsort(lightness)
    # That sort is several times as fast as a stable one, but its ties depend on the processor.
    return order if np.diff(lightness[order]).all() else np.argsort(lightness, kind="stable")


def _cut_down(
    centred: np.ndarray,
    separator: Separator,
    ridge: float,
    sizes: np.ndarray,
    direction: np.ndarray,
    whole: np.ndarray,
) -> Thresholdings:
    """`whole` is each sample's sum along the direction, over all columns."""
    margin, samples, signs, duals = separator
    order, sums = _heaviest_first(direction), whole[None]
    weights = direction[order]
    if len(sizes) > 1:
        # A band holds the columns that one size adds to the last, so X is read only once.
        bands = sparse.csr_array((weights, order, np.append(0, sizes)))
        sums = (bands @ centred.T).cumsum(axis=0)
    squares = np.cumsum(weights**2)[sizes - 1]
    lengths = np.sqrt(np.where(squares > 0, squares, 1.0))
    gaps = np.subtract(*_edges(sums[:, samples], signs)) / lengths
    # With its slack, a sample that a soft margin gave up on does not drag the cut along.
    right, left = _edges(sums[:, samples] + ridge * duals, signs)
    widths = (right - left) / np.sqrt(squares + ridge * duals @ duals)
    cuts = (right + left) / 2 / lengths
    distances = sums / lengths[:, None] - cuts[:, None]
    return Thresholdings(margin, order, weights, sizes, lengths, gaps, widths, cuts, distances)


def _edges(sums: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the right side begins and where the left side ends."""
    return sums[:, signs > 0].min(axis=1), sums[:, signs < 0].max(axis=1)
