"""How much a grove's predictions differ from those already in the forest.

A signature is a grove's out-of-bag votes with each class's mean taken out, at unit length. Two
groves that are merely both right have unrelated signatures; a copy repeats the other's quirks.

Good groves also share what every good forest sees, such as which patients are atypical. Unless two
hands are within one card of each other, that consensus is taken out before they are compared.
"""

from dataclasses import dataclass

import numpy as np

# Novelty falls in a straight line between these two correlations with the nearest grove. On the
# starter studies, a random hand's nearest is about 0.4 to 0.5, and swapping a hand's leading gene
# for its closest twin gives about 0.8.
UNRELATED = 0.5
COPY = 0.8
MOST_REPRESENTATIVES = 256


def signature(votes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    residuals = np.nan_to_num(votes)
    for label in np.unique(labels):
        residuals[labels == label] -= residuals[labels == label].mean(axis=0)
    length = np.linalg.norm(residuals)
    return (residuals.ravel() / max(float(length), 1e-9)).astype(np.float32)


def beyond(signatures: np.ndarray, consensus: np.ndarray) -> np.ndarray:
    """What is left of each signature once the consensus is taken out, at unit length."""
    rest = signatures - (signatures @ consensus)[..., None] * consensus
    return rest / np.maximum(np.linalg.norm(rest, axis=-1, keepdims=True), 1e-9)


def novelty(own: np.ndarray, others: np.ndarray) -> float:
    nearest = float((others @ own).max(initial=0))
    return float(np.clip((COPY - nearest) / (COPY - UNRELATED), 0, 1))


@dataclass(frozen=True)
class Representatives:
    """A bounded set of distinct groves, keeping those most worth copying."""

    signatures: np.ndarray  # (groves, samples × classes)
    scores: np.ndarray

    @classmethod
    def empty(cls, width: int) -> Representatives:
        return cls(np.empty((0, width), np.float32), np.empty(0))

    def would_take(self, own: np.ndarray, score: float) -> bool:
        is_outscored = len(self.scores) == MOST_REPRESENTATIVES and score <= self.scores.min()
        return not is_outscored and novelty(own, self.signatures) > 0

    def offer(self, own: np.ndarray, score: float) -> Representatives:
        if not self.would_take(own, score):
            return self
        scores = np.append(self.scores, score)
        kept = np.argsort(-scores, kind="stable")[:MOST_REPRESENTATIVES]
        return Representatives(np.vstack([self.signatures, own])[kept], scores[kept])
