"""Running sums as bytes for a database row.

They are little-endian doubles: the weight, the votes, the places of the genes used, their gains.
"""

import numpy as np

from game.rules.table import Table
from game.rules.tally import Tally

STORED_AS = "<f8"


def empty_tally(table: Table) -> Tally:
    labels = table.scorer.labels
    return Tally.empty(len(labels), labels.max() + 1, len(table.deck.genes))


def pack_tally(tally: Tally) -> bytes:
    # One player touches few genes of the deck.
    used = np.flatnonzero(tally.genes)
    parts = [tally.weight], tally.votes.ravel(), used, tally.genes.flat[used]
    return np.concatenate(parts, dtype=STORED_AS).tobytes()


def unpack_tally(packed: bytes | memoryview, table: Table) -> Tally:
    empty = empty_tally(table)
    if not packed:
        return empty
    stored, end = np.frombuffer(packed, STORED_AS), 1 + empty.votes.size
    used, gains = stored[end:].reshape(2, -1)
    empty.genes.flat[used.astype(np.intp)] = gains
    return Tally(float(stored[0]), stored[1:end].reshape(empty.votes.shape), empty.genes)
