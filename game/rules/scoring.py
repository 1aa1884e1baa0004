"""Growing and scoring groves on a study's practice samples."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

import forests
from game.rules.recipe import Recipe, Split
from game.rules.samples import Samples

# Bounds the votes held in memory while many hands are scored.
HANDS_PER_BATCH = 256

Genes = Iterable[str]


@dataclass(frozen=True)
class GroveSettings:
    max_depth: int
    max_features: int
    min_samples_leaf: int
    random_state: int


@dataclass(frozen=True)
class Grove:
    """What a grown hand says about the practice samples."""

    votes: np.ndarray  # (samples, classes) out-of-bag probabilities
    shares: dict[str, float]  # each gene's share of the splits' gain
    model: Any

    @property
    def mean_splits(self) -> float:
        # Each split adds two nodes to a root.
        return (len(self.model.trees_.nodes) / self.model.n_trees_ - 1) / 2


def tree_of(hand: Genes) -> Split | None:
    return hand.tree if isinstance(hand, Recipe) else None


class Scorer:
    """The same genes get the same score here, in any order and in any process."""

    def __init__(
        self,
        genes: Sequence[str],
        samples: Samples,
        bags: np.ndarray,
        settings: GroveSettings,
    ) -> None:
        self.genes = genes
        self.column = {gene: index for index, gene in enumerate(genes)}
        self.samples = samples
        self.matrix = samples.ranks.T
        self.labels = samples.labels
        self.bags = bags
        self.settings = settings
        self._grower = forests.GroveGrower(self.matrix, self.labels, bags, **asdict(settings))
        # A game's hands are scored at its last picks and again when it is settled.
        self._recent = lru_cache(maxsize=1024)(lambda hands: tuple(self.scores(hands).tolist()))

    def columns(self, hand: Genes) -> list[int]:
        return sorted(self.column[gene] for gene in hand)

    def votes(self, hands: Iterable[Genes]) -> np.ndarray:
        """Out-of-bag probabilities, shaped (hands, samples, classes)."""
        hands = list(hands)
        if any(map(tree_of, hands)):
            return np.array([self.model(hand).oob_decision_function_ for hand in hands])
        return self._grower.oob([self.columns(hand) for hand in hands])

    def auc(self, votes: np.ndarray) -> float:
        return float(forests.auc(self.labels, votes))

    def scores(self, hands: Sequence[Genes]) -> np.ndarray:
        batches = (hands[i : i + HANDS_PER_BATCH] for i in range(0, len(hands), HANDS_PER_BATCH))
        return np.concatenate([forests.auc(self.labels, self.votes(batch)) for batch in batches])

    def score(self, hand: Genes) -> float:
        return self.score_few([hand])[0]

    def score_few(self, hands: Sequence[Genes]) -> tuple[float, ...]:
        keys: Any = tuple(hand if tree_of(hand) else frozenset(hand) for hand in hands)
        return self._recent(keys)

    def model(self, hand: Genes) -> Any:
        """The hand's grove as a fitted classifier over the whole deck's columns."""
        tree = tree_of(hand)
        return self.built(tree, self.bags) if tree else self._grower.grow(self.columns(hand))

    def built(self, tree: Split, bags: np.ndarray) -> Any:
        """The player's shape, with its thresholds and leaves fitted on each bag."""

        def shape(split: Split) -> dict[str, Any]:
            sides = {"left": split.low, "right": split.high}
            return {
                "features": [self.column[gene] for gene, _ in split.terms],
                "weights": [sign for _, sign in split.terms],
                **{side: shape(below) for side, below in sides.items() if below},
            }

        forest = forests.PrescribedForestClassifier(
            shape=shape(tree),
            n_estimators=len(bags),
            min_samples_leaf=self.settings.min_samples_leaf,
            oob_score=len(bags) > 1,
            random_state=self.settings.random_state,
        )
        return forest.fit(self.matrix, self.labels, bags=bags)

    def forest(self, hands: Sequence[Genes]) -> Any:
        """The groves of several hands of cards as one classifier, with the very same trees."""
        columns, settings = [self.columns(hand) for hand in hands], asdict(self.settings)
        forest = forests.GuidedForestClassifier(columns, trees_per_hand=len(self.bags), **settings)
        return forest.fit(self.matrix, self.labels, bags=self.bags)

    def grow(self, hand: Genes) -> Grove:
        columns, model = self.columns(hand), self.model(hand)
        gains = model.feature_importances_
        shares = {self.genes[column]: float(gains[column]) for column in columns}
        return Grove(model.oob_decision_function_, shares, model)

    def random_scores(self, size: int, count: int) -> np.ndarray:
        """The sorted scores of random hands of one size: what a hand's skill is read against."""
        rng = np.random.default_rng([self.settings.random_state, size])
        draws = (rng.choice(len(self.genes), size, replace=False) for _ in range(count))
        return np.sort(self.scores([[self.genes[i] for i in draw] for draw in draws]))
