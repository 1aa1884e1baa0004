"""The groves that a forest keeps to judge novelty by. A process reads each signature only once."""

import hashlib
from functools import lru_cache

import numpy as np

from game.models import Representative
from game.prepared import Prepared
from game.rules.novelty import MOST_REPRESENTATIVES, Representatives

STORED_AS = "<f4"

_LISTED = Prepared(Representative.objects.order_by("-score", "pk").values_list("digest", "score"))
_SIGNATURES = Prepared(Representative.objects.values_list("digest", "signature"))
_IDS = Prepared(Representative.objects.order_by("score", "-pk").values_list("pk", flat=True))


def kept_by(forest_id: int, width: int) -> Representatives:
    listed, last_read = _LISTED.all(forest=forest_id), _memory(forest_id)
    known = {digest: last_read[0][digest] for digest, _ in listed if digest in last_read[0]}
    if unknown := [digest for digest, _ in listed if digest not in known]:
        known |= _SIGNATURES.all(forest=forest_id, digest__in=unknown)
    last_read[0] = known
    # Without the forest's lock, a row may go between the two queries.
    listed = [row for row in listed if row[0] in known]
    signatures = np.frombuffer(b"".join(known[digest] for digest, _ in listed), STORED_AS)
    return Representatives(signatures.reshape(-1, width), np.array([row[1] for row in listed]))


def offer(forest_id: int, kept: Representatives, signature: np.ndarray, score: float) -> None:
    """The caller has held the forest's lock since it read `kept`."""
    if kept.would_take(signature, score):
        if len(kept.scores) == MOST_REPRESENTATIVES:
            _IDS.delete(pk=_IDS.first(forest=forest_id))
        _IDS.create(**_fields(forest_id, signature, score))


def replace(forest_id: int, kept: Representatives) -> None:
    Representative.objects.filter(forest=forest_id).delete()
    Representative.objects.bulk_create(
        Representative(**_fields(forest_id, signature, score))
        for signature, score in zip(kept.signatures, kept.scores.tolist(), strict=True)
    )


def _fields(forest_id: int, signature: np.ndarray, score: float) -> dict[str, object]:
    stored = signature.astype(STORED_AS).tobytes()
    digest = hashlib.sha256(stored).hexdigest()[:32]
    return {"forest_id": forest_id, "score": score, "digest": digest, "signature": stored}


@lru_cache(maxsize=16)
def _memory(forest_id: int) -> list[dict[str, bytes | memoryview]]:
    """One dictionary, which threads replace and never change."""
    return [{}]
