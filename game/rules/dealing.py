"""Dealing a board. Nothing here is handed an expression value or a label."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

WELL_STUDIED_SHARE = 0.36
THEME_SHARE = 0.32
WELL_STUDIED_POOL = 500
# A process with fewer genes cannot fill a theme, and one with more says too little.
PROCESS_SIZES = range(12, 151)
SMALLEST_NEIGHBOURHOOD = 8


@dataclass(frozen=True)
class Theme:
    name: str
    genes: Sequence[str]
    centre: str | None = None


@dataclass(frozen=True)
class Deck:
    genes: Sequence[str]
    well_studied: Sequence[str]
    processes: Mapping[str, Sequence[str]]
    neighbours: Mapping[str, frozenset[str]]

    @cached_property
    def centres(self) -> list[str]:
        """The genes whose partners can be a board's theme."""
        return [
            gene
            for gene in self.well_studied or sorted(self.neighbours)
            if len(self.neighbours.get(gene, ())) >= SMALLEST_NEIGHBOURHOOD
        ]


@dataclass(frozen=True)
class Board:
    cards: tuple[str, ...]
    theme: str


def most_studied(papers: Mapping[str, int]) -> list[str]:
    studied = sorted((gene for gene in papers if papers[gene]), key=lambda g: (-papers[g], g))
    return studied[: min(WELL_STUDIED_POOL, len(papers) // 4)]


def playable_processes(members: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {
        name: sorted(genes)
        for name, genes in sorted(members.items())
        if len(genes) in PROCESS_SIZES
    }


def neighbours_of(edges: Iterable[Sequence[str]]) -> dict[str, frozenset[str]]:
    partners: dict[str, set[str]] = {}
    for first, second in edges:
        partners.setdefault(first, set()).add(second)
        partners.setdefault(second, set()).add(first)
    return {gene: frozenset(others - {gene}) for gene, others in partners.items()}


def deal(deck: Deck, size: int, seed: int) -> Board:
    """Mix a theme, well-studied genes and genes at random, in shuffled order."""
    rng = np.random.default_rng(seed)
    theme = _draw_theme(deck, rng)
    cards = [theme.centre] if theme.centre else []
    _add(cards, theme.genes, round(THEME_SHARE * size) - len(cards), rng)
    _add(cards, deck.well_studied, round(WELL_STUDIED_SHARE * size), rng)
    _add(cards, deck.genes, size - len(cards), rng)
    return Board(tuple(cards[i] for i in rng.permutation(len(cards))), theme.name)


def _draw_theme(deck: Deck, rng: np.random.Generator) -> Theme:
    centres = deck.centres
    if centres and (not deck.processes or rng.random() < 0.5):
        centre = centres[rng.integers(len(centres))]
        return Theme(f"{centre} and its partners", sorted(deck.neighbours[centre]), centre)
    if deck.processes:
        name = list(deck.processes)[rng.integers(len(deck.processes))]
        return Theme(name, deck.processes[name])
    return Theme("", ())


def _add(cards: list[str], pool: Sequence[str], count: int, rng: np.random.Generator) -> None:
    # Draw spares, since some of the pool may be on the board already.
    drawn = rng.choice(len(pool), min(len(pool), count + len(cards)), replace=False)
    cards += [pool[i] for i in drawn if pool[i] not in cards][:count]
