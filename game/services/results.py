"""Settling a finished game: each hand's scores and report, and its way into the forest."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

import forests
from game.models import Game, Hand, Study
from game.prepared import Prepared
from game.rules import RULES_VERSION, explaining, points
from game.rules.draft import Draft
from game.rules.played import shadow_recipe
from game.rules.recipe import Recipe
from game.rules.scoring import Grove
from game.rules.table import Table
from game.selectors import records, secrecy
from game.services import crowds, duels, rooms
from game.services.games import announce, lock_again

RESULT_FIELDS = [
    *("recipe", "shadow", "rules_version", "auc", "skill", "simplicity", "report", "queries"),
    "held_until",
]

_HANDS = Prepared(Hand.objects.select_related("enrolment", "arm", "player"))
_OUTSIDE = Prepared(Hand.objects.filter(entry=None).values_list("pk", flat=True))


def scores_of(hands: Sequence[Collection[str] | Recipe], table: Table) -> list[dict[str, Any]]:
    aucs = table.scorer.score_few(hands)
    return [graded(auc, len(tuple(hand)), table) for auc, hand in zip(aucs, hands, strict=True)]


def graded(auc: float, n_genes: int, table: Table) -> dict[str, Any]:
    return {"auc": auc, "skill": table.skill(auc, n_genes), "rules_version": RULES_VERSION}


def settle(game: Game, draft: Draft, table: Table) -> None:
    """Also lets in a hand that was held back, once its daily board has closed."""
    hands, entries = _HANDS.all(game=game), []
    recipes = [
        Recipe.from_json(hand.recipe) if game.is_built else Recipe.of(draft.hand(hand.seat))
        for hand in hands
    ]
    for hand, recipe, score in zip(hands, recipes, scores_of(recipes, table), strict=True):
        hand.game, hand.recipe = game, recipe.to_json()
        for field, value in score.items():
            setattr(hand, field, value)
    for hand in (hand for hand in hands if hand.enrolment_id and hand.entry is None):
        grove = _describe(hand, hands, game, draft, table)
        hand.held_until = _held_until(hand, game)
        if hand.held_until is None:
            entries.append(crowds.prepare_entry(hand, grove, game.study, table))
    with transaction.atomic():
        just_ended = lock_again(game).finished_at is None
        outside = _OUTSIDE.all(game=game)
        for hand in hands:
            if hand.pk in outside:
                _HANDS.save(hand, RESULT_FIELDS)
        for entry in entries:
            if entry.hand.pk in outside:
                crowds.accept(entry, table)
                if game.room_id:
                    rooms.add_to_forest(game.room_id, entry, table)
        if just_ended:
            announce(game, finished_at=timezone.now(), deadline=None)
            if game.mode == Game.Mode.DUEL:
                duels.rate(game, hands)


def example_tree(grove: Grove, study: Study, table: Table) -> explaining.Node:
    """A typical tree of the grove, fit to show."""
    lead = table.scorer.column[max(grove.shares, key=grove.shares.__getitem__)]
    typical = explaining.typical_tree(*forests.root_splits(grove.model), lead)
    tree = forests.export_dict(grove.model, typical)
    return shown_tree(tree, table.scorer.bags[typical], study, table)


def shown_tree(tree: explaining.Node, bag: Any, study: Study, table: Table) -> explaining.Node:
    scorer = table.scorer
    counted = explaining.with_patients(
        tree, scorer.matrix, scorer.samples.patients, bag.nonzero()[0]
    )
    return explaining.for_players(counted, scorer.genes, study.classes)


def _describe(hand: Hand, seats: list[Hand], game: Game, draft: Draft, table: Table) -> Grove:
    """Set what the result page tells of a player's hand, with its shadow and its simplicity."""
    study, recipe = game.study, Recipe.from_json(hand.recipe)
    if not game.is_built:
        hand.queries = 0 if hand.blind else draft.hand_size
    hand.shadow = shadow_recipe(records.as_played(hand, seats, draft), table, game.seed).to_json()
    grove = table.scorer.grow(recipe)
    shares = sorted(grove.shares.items(), key=lambda item: -item[1])
    splits = grove.mean_splits
    working = points.working_genes(grove.shares.values())
    rest = None if recipe.tree else recipe.without(shares[0][0])
    hand.report = {
        "shares": shares,
        "auc_without_lead": table.scorer.score(rest) if rest and rest.genes else None,
        "working_genes": working,
        "splits": splits,
        "tree": example_tree(grove, study, table),
    }
    hand.simplicity = points.simplicity(
        genes=working, most_genes=study.hand_size, splits=splits, most_splits=2**study.max_depth - 1
    )
    return grove


def _held_until(hand: Hand, game: Game) -> datetime | None:
    """Its points, and its mark on the forest, would give away a score of the daily board."""
    live = secrecy.live_daily(game.study_id)
    return live.closes_at if live and secrecy.is_drawn_from(hand.genes, live.cards) else None
