"""The widest margin between two groups of classes, from the samples' inner products.

A margin is the distance between the two groups' convex hulls. Where hulls may overlap, a ridge on
the inner products gives each sample a short axis of its own. That is the SVM with squared slack,
and its margins are still distances between hulls, so adding a class never widens one.
"""

import math
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dposv, dpotrf
from scipy.optimize import nnls

Group = tuple[int, ...]

_MOST_EXCHANGES = 40
_TOLERANCE = 1e-9


class Separator(NamedTuple):
    """The direction is the sum of `duals` times these `samples`. Signs are -1 on the left."""

    margin: float
    samples: np.ndarray
    signs: np.ndarray
    duals: np.ndarray


def inner_products(centred: np.ndarray, C: float | str) -> tuple[np.ndarray, float]:
    """A positive definite matrix of inner products, and the ridge that is on its diagonal."""
    with np.errstate(over="ignore", invalid="ignore"):
        products = centred @ centred.T
    total = float(products.trace())
    if not total < 1e300:
        raise ValueError("Input X contains values too large to be squared.")
    if total < 1e-280 and centred.any():
        raise ValueError("Input X varies too little to be squared. Multiply it by a constant.")
    total = total or 1.0
    # Centring cost one dimension. A constant restores it, and moves no margin.
    products += total / len(products) ** 2
    if isinstance(C, str) and _are_independent(products, centred.shape[1]):
        return products, 0.0
    ridge = 0.5 * _typical_variance(centred) if isinstance(C, str) else 0.5 / C
    if ridge < (least := 1e-12 * total):  # It would drown in rounding.
        ridge = least
        if ridge > _typical_variance(centred):
            warnings.warn(
                "Some columns or values of X are so much larger than the rest that rounding hides "
                "the rest. Bring the columns to one scale, and look for outliers.",
                UserWarning,
                stacklevel=4,
            )
    products.flat[:: len(products) + 1] += ridge
    return products, ridge


def _typical_variance(centred: np.ndarray) -> float:
    variances = np.einsum("ij,ij->j", centred, centred) / len(centred)
    varying = variances[np.ptp(centred, axis=0) > 0]
    return float(np.median(varying)) if varying.any() else 1.0


def _are_independent(products: np.ndarray, n_features: int) -> bool:
    """Whether no sample lies in the others' plane, so that any two groups can be separated."""
    if n_features < len(products) - 1:
        return False
    factor, failed = dpotrf(products)
    return not failed and bool(np.all(factor.diagonal() ** 2 > 1e-9 * products.diagonal()))


def exchange_support(products: np.ndarray, signs: np.ndarray) -> np.ndarray | None:
    """Guess which samples touch the margin, solve for them, and exchange all wrong guesses.

    This mostly ends within ten rounds, and then at the exact optimum. None if it does not.
    """
    sides, support = np.ones((len(signs), 2)), np.arange(len(signs))
    sides[:, 0] = signs
    for _ in range(_MOST_EXCHANGES):
        rows = products[support]
        _, solved, failed = dposv(rows.take(support, axis=1).T, sides[support], overwrite_a=True)
        if failed:
            break
        totals = solved.sum(axis=0)
        offset = totals[0] / totals[1]
        duals = np.zeros(len(signs))
        duals[support] = solved[:, 0] - offset * solved[:, 1]
        touches = signs * (duals[support] @ rows + offset) < 1 - _TOLERANCE
        touches[support] = (signs * duals)[support] > 0
        earlier, support = support, touches.nonzero()[0]
        if np.array_equal(earlier, support):
            return duals
        if not len(support):
            break
    return None


def grow_support(products: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The same optimum as a least-distance problem (Lawson and Hanson): slower, but it ends."""
    scale = products.diagonal().mean()
    # The heavy row holds the two sides' duals to one sum, and the last keeps them from 0.
    system = np.vstack([cholesky(products / scale) * signs, 1e4 * signs, np.ones(len(signs))])
    target = np.append(np.zeros(len(signs) + 1), 1.0)
    duals = signs * nnls(system, target, maxiter=100 * len(signs))[0]
    return duals * np.abs(duals).sum() / (duals @ products @ duals)


@dataclass
class Separators:
    """Finds each separator once. A sample whose label is -1 takes no part."""

    products: np.ndarray
    labels: np.ndarray
    _found: dict[tuple[Group, Group], Separator] = field(default_factory=dict)

    def between(self, left: Group, right: Group) -> Separator:
        if (left, right) not in self._found:
            self._found[left, right] = self._solve(left, right)
        return self._found[left, right]

    def upper_bound(self, left: Group, right: Group) -> float:
        """No margin is wider than the distance between the two sides' means."""
        sizes, sums = self._by_class
        shares = np.zeros(len(sizes))
        for sign, side in (-1, left), (1, right):
            shares.put(side, sign / sum(sizes[k] for k in side))
        return math.sqrt(max(shares @ sums @ shares, 0.0))

    @cached_property
    def _by_class(self) -> tuple[list[int], np.ndarray]:
        """The classes' sizes, and the sums of `products` for each pair of classes."""
        members = self.labels == np.arange(self.labels.max() + 1)[:, None]
        return members.sum(axis=1).tolist(), members @ self.products @ members.T

    def _solve(self, left: Group, right: Group) -> Separator:
        side = np.zeros(self.labels.max() + 2)
        side[list(left)], side[list(right)] = -1.0, 1.0
        samples = np.flatnonzero(side[self.labels])
        signs, products = side[self.labels[samples]], self.products[samples].take(samples, axis=1)
        duals = exchange_support(products, signs)
        if duals is None:
            duals = grow_support(products, signs)
        return Separator(2 / float(np.sqrt(signs @ duals)), samples, signs, duals)
