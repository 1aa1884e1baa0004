"""Arrange classes in a binary tree by the margins between them.

A split is two sorted groups of classes, the left of which holds the lowest class.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations, product

import numpy as np
from scipy.cluster import hierarchy

from ._separation import Group, Separators

Split = tuple[Group, Group]
Pairs = dict[tuple[int, int], float]


def arrange_classes(separators: Separators, linkage: str) -> list[Split]:
    """The splits from the top down, level by level."""
    classes = tuple(np.unique(separators.labels[separators.labels >= 0]).tolist())
    margins = [separators.between((j,), (k,)).margin for j, k in combinations(classes, 2)]
    divide: Callable[[Group], Split]
    if linkage == "greedy":
        pairs = dict(zip(combinations(classes, 2), margins, strict=True))
        pairs |= {(k, j): margin for (j, k), margin in pairs.items()}
        divide = partial(_widest_split, separators, pairs)
    else:
        divide = _merges(classes, margins, linkage).__getitem__
    splits = [divide(classes)]
    for split in splits:
        splits.extend(divide(group) for group in split if len(group) > 1)
    return splits


def _split(one: Group, other: Group) -> Split:
    left, right = sorted([tuple(sorted(one)), tuple(sorted(other))])
    return left, right


def _merges(classes: Group, margins: list[float], linkage: str) -> dict[Group, Split]:
    groups: list[Group] = [(k,) for k in classes]
    parts = {}
    for i, j in hierarchy.linkage(margins, linkage)[:, :2].astype(int):
        groups.append(tuple(sorted(groups[i] + groups[j])))
        parts[groups[-1]] = _split(groups[i], groups[j])
    return parts


def _widest_split(separators: Separators, pairs: Pairs, group: Group) -> Split:
    """Branch and bound: a split's margin is at most that between any parts of its two sides."""

    def margin(one: Group, other: Group) -> float:
        return separators.between(*_split(one, other)).margin

    def at_most(one: Group, other: Group) -> float:
        return min(separators.upper_bound(one, other), *map(pairs.__getitem__, product(one, other)))

    best, widest = _split(group[:1], group[1:]), 0.0
    alone: list[Split] = [((k,), tuple(j for j in group if j != k)) for k in group]
    for sides in sorted(alone, key=lambda sides: -at_most(*sides)):
        if (not widest or at_most(*sides) > widest) and margin(*sides) > widest:
            best, widest = _split(*sides), margin(*sides)

    # With many columns the bound is nearly the margin, and solving would rule out little more.
    looseness = separators.upper_bound(*best) / widest
    blocks = _blocks(pairs, group, widest)
    pending: list[tuple[Group, Group, int]] = [(blocks[0], (), 1)]
    while pending:
        one, other, n_placed = pending.pop()
        if other:
            if at_most(one, other) <= widest:
                continue
            is_close = separators.upper_bound(one, other) <= looseness * widest
            if (is_close or n_placed == len(blocks)) and margin(one, other) <= widest:
                continue
        if n_placed < len(blocks):
            block = blocks[n_placed]
            pending += [(one + block, other, n_placed + 1), (one, other + block, n_placed + 1)]
        elif other:
            best, widest = _split(one, other), margin(one, other)
    return best


def _blocks(pairs: Pairs, group: Group, width: float) -> list[Group]:
    """The sets of classes that no split wider than `width` can part, largest first."""
    block_of: dict[int, Group] = {k: (k,) for k in group}
    for j, k in combinations(group, 2):
        if pairs[j, k] <= width and k not in block_of[j]:
            joined = tuple(sorted(block_of[j] + block_of[k]))
            block_of |= dict.fromkeys(joined, joined)
    return sorted(dict.fromkeys(block_of.values()), key=len, reverse=True)
