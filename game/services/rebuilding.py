"""Building a crowd's forest again from its eligible hands, while play goes on."""

from collections.abc import Iterator

from django.db import transaction

from game.models import Contribution, CrowdForest, FamilyKey, Hand
from game.rules import Progress, novelty, part_of, tally
from game.rules.recipe import Recipe
from game.rules.scoring import Grove
from game.rules.table import Table
from game.services import crowds, packing, parts, representatives

ROWS_A_QUERY = 500
HANDS_A_PART = 100
HANDS_AT_ONCE = 5000


def rebuild(forest: CrowdForest, table: Table, progress: Progress) -> None:
    state = _Rebuild(forest, table, progress)
    while not state.catch_up_and_swap_in():
        forest.refresh_from_db(fields=["revision", "n_entries"])
        if forest.revision != state.revision:
            state = _Rebuild(forest, table, progress)


class _Rebuild:
    def __init__(self, forest: CrowdForest, table: Table, progress: Progress) -> None:
        self.forest, self.table, self.progress = forest, table, progress
        self.revision = forest.revision
        self.machines = crowds.machines_of(forest.study)
        self.total = packing.empty_tally(table)
        self.kept = novelty.Representatives.empty(self.total.votes[0].size)
        self.curve = [crowds.curve_point(0, self.total, self.machines, table)]
        self.players: dict[int | None, bytes] = {}
        self.voters: dict[Recipe, int] = {}
        self.last_entry = 0

    def catch_up_and_swap_in(self) -> bool:
        """False if a hand has arrived or been left out meanwhile."""
        hands = (
            Hand.objects.eligible()
            .filter(forest=self.forest)
            .order_by("entry")
            .only("entry", "player", "recipe", "shadow", "auc")
        )
        while batch := list(hands.filter(entry__gt=self.last_entry)[:HANDS_AT_ONCE]):
            for hand, grove, shadow in self._grown(batch):
                self._add(hand, grove, shadow)
        with transaction.atomic():
            forest = CrowdForest.objects.select_for_update().get(pk=self.forest.pk)
            if forest.revision != self.revision or hands.filter(entry__gt=self.last_entry).exists():
                return False
            self._swap_in(forest)
        return True

    def _grown(self, hands: list[Hand]) -> Iterator[tuple[Hand, Grove, Grove]]:
        chunks = [hands[i : i + HANDS_A_PART] for i in range(0, len(hands), HANDS_A_PART)]
        recipes = [
            [one for hand in chunk for one in (hand.recipe, hand.shadow)] for chunk in chunks
        ]
        last = max(self.forest.n_entries, hands[-1].entry or 1)
        step = part_of(self.progress, self.last_entry / last, (hands[-1].entry or 0) / last)
        grown = parts.spread(
            self.forest.study, "groves", [{"recipes": own} for own in recipes], step
        )
        for arrays, chunk, own in zip(grown, chunks, recipes, strict=True):
            shares = iter(arrays["shares"].tolist())
            groves = [
                Grove(votes, {gene: next(shares) for gene in Recipe.from_json(recipe)}, None)
                for votes, recipe in zip(arrays["votes"], own, strict=True)
            ]
            yield from zip(chunk, groves[::2], groves[1::2], strict=True)

    def _add(self, hand: Hand, grove: Grove, shadow: Grove) -> None:
        self.last_entry = hand.entry or 0
        packed = self.players.setdefault(hand.player_id, b"")
        recipe = Recipe.from_json(hand.recipe)
        if self.voters.setdefault(recipe, hand.pk) != hand.pk:
            return
        table, scorer = self.table, self.table.scorer
        self.total, own = tally.add_hand(
            self.total,
            packing.unpack_tally(packed, table),
            crowds.hand_tally(grove, shadow, table),
        )
        self.players[hand.player_id] = packing.pack_tally(own)
        own_part = self.machines.own_part(novelty.signature(grove.votes, scorer.labels), table)
        self.kept = self.kept.offer(own_part, hand.auc or 0)
        point = crowds.curve_point(len(self.voters), self.total, self.machines, table)
        self.curve = tally.extend_curve(self.curve, point)

    def _swap_in(self, forest: CrowdForest) -> None:
        self._replace_voters(forest)
        self._replace_contributions(forest)
        forest.n_hands, forest.n_players = len(self.voters), len(self.players)
        forest.curve = self.curve
        representatives.replace(forest.pk, self.kept)
        forest.trained_entries, forest.trained_revision = forest.n_entries, forest.revision
        crowds.set_tally(forest, self.total, self.machines, self.table)
        forest.save()

    def _replace_voters(self, forest: CrowdForest) -> None:
        before = set(forest.hands.filter(votes=True).values_list("pk", flat=True))
        after = set(self.voters.values())
        if before == after:
            return
        for votes, changed in ((False, list(before - after)), (True, list(after - before))):
            for start in range(0, len(changed), ROWS_A_QUERY):
                Hand.objects.filter(pk__in=changed[start : start + ROWS_A_QUERY]).update(
                    votes=votes
                )
        # Keys that a departed hand held pass to the next hand that has them.
        gone = forest.keys.filter(hand__votes=False)
        freed = set(gone.values_list("key", flat=True))
        gone.delete()
        keys = [
            key
            for recipe, hand in self.voters.items()
            if hand not in before or not freed.isdisjoint(recipe.family_keys)
            for key in crowds.family_keys(forest, recipe, hand)
        ]
        FamilyKey.objects.bulk_create(keys, ignore_conflicts=True)

    def _replace_contributions(self, forest: CrowdForest) -> None:
        fresh, stale = dict(self.players), []
        for own in forest.contributions.all():
            packed = fresh.pop(own.player_id, None)
            if packed is None:
                own.delete()
            elif packed != bytes(own.tally):
                own.tally = packed
                stale.append(own)
        Contribution.objects.bulk_update(stale, ["tally"], batch_size=100)
        Contribution.objects.bulk_create(
            Contribution(forest=forest, player_id=player, tally=packed)
            for player, packed in fresh.items()
            if player is not None
        )
