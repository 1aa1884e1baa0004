"""Adding a finished hand to its forest: novelty, points, running sums and the player's rating."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import F
from django.utils import timezone

from game import store
from game.models import (
    AutomatedForest,
    Contribution,
    CrowdForest,
    Enrolment,
    FamilyKey,
    Hand,
    HeldGene,
    Study,
)
from game.prepared import Prepared
from game.rules import novelty, tally
from game.rules.recipe import Recipe
from game.rules.scoring import Grove
from game.rules.table import Table
from game.rules.tally import HUMAN, SHADOW, Tally
from game.services import packing, ratings, representatives

ACCEPTED_FIELDS = ["forest", "entry", "accepted_at", "after_reveal", "votes", "novelty", "points"]
FOREST_FIELDS = ["n_entries", "n_players", "n_hands", "curve", "leaders", "tally"]

_MACHINE_FILES = Prepared(AutomatedForest.objects.values_list("votes_file", "gains_file"))
_RELATIVES = Prepared(FamilyKey.objects.values_list("hand__recipe", flat=True))
_WHOLE_KEYS = Prepared(FamilyKey.objects.filter(whole=True).values("pk"))
_LOCKED_FORESTS = Prepared(CrowdForest.objects.select_for_update(no_key=True))
_CONTRIBUTIONS = Prepared(Contribution.objects.all())
_STATUS = Prepared(Hand.objects.values_list("withdrawn", "misses", "player"))
_ENROLMENTS = Prepared(Enrolment.objects.annotate(revealed_at=F("study__revealed_at")))


@dataclass(frozen=True)
class Machines:
    """The automated forests' part in the ensemble."""

    votes: list[np.ndarray]
    gains: np.ndarray  # each gene's share, summed over the forests

    def own_part(self, signature: np.ndarray, table: Table) -> np.ndarray:
        consensus = novelty.signature(tally.ensemble_votes(self.votes), table.scorer.labels)
        return novelty.beyond(signature, consensus)


@dataclass(frozen=True)
class Entry:
    """A hand with all its trees grown, so that accepting it holds the lock only briefly."""

    hand: Hand
    forest_id: int
    tally: Tally
    signatures: np.ndarray
    own_part: np.ndarray
    machines: Machines


def hand_tally(grove: Grove, shadow: Grove, table: Table) -> Tally:
    genes = np.zeros((2, len(table.deck.genes)))
    for side, grown in ((HUMAN, grove), (SHADOW, shadow)):
        for gene, share in grown.shares.items():
            genes[side, table.scorer.column[gene]] = share
    return Tally(1.0, np.stack([grove.votes, shadow.votes]), genes)


def machines_of(study: Study) -> Machines:
    return _machines(tuple(_MACHINE_FILES.all(study=study)))


@lru_cache(maxsize=16)
def _machines(files: tuple[tuple[str, str], ...]) -> Machines:
    return Machines(
        [store.get_array(votes) for votes, _ in files],
        np.sum([store.get_array(gains) for _, gains in files], axis=0),
    )


def prepare_entry(hand: Hand, grove: Grove, study: Study, table: Table) -> Entry:
    simulated = bool(hand.player and hand.player.is_simulated)
    forest_id = ratings.FOREST_IDS.get(study=study, simulated=simulated)
    signatures = _signatures(Recipe.from_json(hand.recipe), grove.votes, forest_id, table)
    shadow = table.scorer.grow(Recipe.from_json(hand.shadow))
    machines = machines_of(study)
    own_part = machines.own_part(signatures[0], table)
    return Entry(hand, forest_id, hand_tally(grove, shadow, table), signatures, own_part, machines)


def novelty_now(recipe: Recipe, votes: np.ndarray, study: Study, table: Table) -> float:
    """What a hand would get if it were planted this moment."""
    forest_id = ratings.FOREST_IDS.get(study=study, simulated=False)
    signatures = _signatures(recipe, votes, forest_id, table)
    own_part = machines_of(study).own_part(signatures[0], table)
    return _novelty(signatures, own_part, representatives.kept_by(forest_id, len(own_part)))


def _signatures(recipe: Recipe, own_votes: np.ndarray, forest_id: int, table: Table) -> np.ndarray:
    """The hand's own, then those of earlier hands that differ from it by at most one card."""
    family = _RELATIVES.all(forest=forest_id, key__in=list(recipe.family_keys))
    relatives = {Recipe.from_json(stored) for stored in family}
    votes = [own_votes, *table.scorer.votes(relatives)]
    return np.array([novelty.signature(one, table.scorer.labels) for one in votes])


def _novelty(signatures: np.ndarray, own_part: np.ndarray, kept: novelty.Representatives) -> float:
    own, relatives = signatures[0], signatures[1:]
    return min(novelty.novelty(own, relatives), novelty.novelty(own_part, kept.signatures))


def accept(entry: Entry, table: Table) -> None:
    """Call inside a transaction that holds the game's lock."""
    hand, recipe = entry.hand, Recipe.from_json(entry.hand.recipe)
    forest = _LOCKED_FORESTS.get(pk=entry.forest_id)
    # Read under the lock, since a reveal or a withdrawal may have come while the trees grew.
    enrolment = _ENROLMENTS.get(hands=hand)
    hand.withdrawn, hand.misses, hand.player_id = _STATUS.get(pk=hand.pk)
    counts = not (enrolment.excluded or hand.withdrawn or hand.misses)
    is_new = not _WHOLE_KEYS.first(forest=forest, key=recipe.key)
    kept = representatives.kept_by(forest.pk, len(entry.own_part))

    forest.n_entries += 1
    hand.forest, hand.entry, hand.accepted_at = forest, forest.n_entries, timezone.now()
    hand.after_reveal = enrolment.revealed_at is not None
    hand.votes = counts and is_new
    hand.novelty = is_new * _novelty(entry.signatures, entry.own_part, kept)
    hand.points = hand.axes.total
    _STATUS.save(hand, ACCEPTED_FIELDS)
    HeldGene.objects.bulk_create(HeldGene(forest=forest, gene=gene, hand=hand) for gene in recipe)
    _count_hand(enrolment)

    if counts:
        own = _CONTRIBUTIONS.first(forest=forest, player=enrolment.player_id)
        if own is None:
            own = Contribution.objects.create(forest=forest, player_id=enrolment.player_id)
            forest.n_players += 1
        if is_new:
            keys = family_keys(forest, recipe, hand.pk)
            FamilyKey.objects.bulk_create(keys, ignore_conflicts=True)
            _add_votes(forest, own, entry, table)
            representatives.offer(forest.pk, kept, entry.own_part, hand.auc or 0)
    _LOCKED_FORESTS.save(forest, FOREST_FIELDS)
    ratings.refresh([enrolment])


def added_by(own: Contribution, table: Table) -> dict[str, Any]:
    """A player's share of the forest's vote, and its practice score with and without them."""
    total = packing.unpack_tally(own.forest.tally, table)
    mine = packing.unpack_tally(own.tally, table)
    others = total.plus(mine, -tally.hand_weight(mine.weight))
    alone = others.weight < 1e-6
    only_mine = (mine.genes[HUMAN] > 0) & (others.genes[HUMAN] < 1e-9)
    return {
        "study": own.forest.study,
        "n_hands": round(mine.weight),
        "share": 1 - others.weight / total.weight,
        "auc": table.scorer.auc(total.mean_votes(HUMAN)),
        "auc_without": None if alone else table.scorer.auc(others.mean_votes(HUMAN)),
        "own_genes": int(only_mine.sum()),
    }


def family_keys(forest: CrowdForest, recipe: Recipe, hand_id: int) -> list[FamilyKey]:
    return [
        FamilyKey(forest=forest, key=key, whole=key == recipe.key, hand_id=hand_id)
        for key in recipe.family_keys
    ]


def _count_hand(enrolment: Enrolment) -> None:
    today = timezone.localdate()
    enrolment.n_hands += 1
    enrolment.first_hand_on = enrolment.first_hand_on or today
    if today > enrolment.first_hand_on:
        enrolment.returned_on = enrolment.returned_on or today
    _ENROLMENTS.save(enrolment, ["n_hands", "first_hand_on", "returned_on"])


def _add_votes(forest: CrowdForest, contribution: Contribution, entry: Entry, table: Table) -> None:
    total, own = tally.add_hand(
        packing.unpack_tally(forest.tally, table),
        packing.unpack_tally(contribution.tally, table),
        entry.tally,
    )
    forest.n_hands += 1
    point = curve_point(forest.n_hands, total, entry.machines, table)
    forest.curve = tally.extend_curve(forest.curve, point)
    set_tally(forest, total, entry.machines, table)
    contribution.tally = packing.pack_tally(own)
    _CONTRIBUTIONS.save(contribution, ["tally"])


def curve_point(n_hands: int, total: Tally, machines: Machines, table: Table) -> dict[str, float]:
    auc = table.scorer.auc
    if not n_hands:
        return {"hands": 0, "ensemble": auc(tally.ensemble_votes(machines.votes))}
    human = total.mean_votes(HUMAN)
    return {
        "hands": n_hands,
        "human": auc(human),
        "shadow": auc(total.mean_votes(SHADOW)),
        "ensemble": auc(tally.ensemble_votes([human, *machines.votes])),
    }


def set_tally(forest: CrowdForest, total: Tally, machines: Machines, table: Table) -> None:
    forest.tally = packing.pack_tally(total)
    human, shadow = total.genes / max(total.weight, 1)
    forest.leaders = {
        name: tally.leading_genes(table.deck.genes, gains)
        for name, gains in (
            ("human", human),
            ("shadow", shadow),
            ("ensemble", human + machines.gains),
        )
    }
