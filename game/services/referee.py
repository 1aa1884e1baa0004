"""Carrying a game forward: score what is unscored, move for a bot or the clock, settle the result.

Every step reads the stored position and changes it only if it still stands, so the whole is safe
to repeat. Trees are grown between transactions, never inside one.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from game.models import Game, Hand, Pick
from game.prepared import Prepared
from game.rules import clock
from game.rules.draft import Draft
from game.rules.opponents import OPPONENTS, chance, choose
from game.rules.table import Table
from game.services import duels, ratings, results
from game.services.games import GAMES, announce, lock_again, push_state, record_pick
from game.services.tables import table_of

Score = dict[str, Any]

_PICKS = Prepared(Pick.objects.values_list("turn", "seat", "gene", "auc"))
_MOVERS = Prepared(Hand.objects.only("seat", "bot", "withdrawn", "misses", "enrolment"))


class _Move(NamedTuple):
    mover: Hand
    moved: Draft
    if_overdue: bool


def advance_game(game_id: str) -> None:
    game = GAMES.first(pk=game_id)
    if game is None:
        return
    if game.waiting:
        if duels.stop_waiting(game):
            advance_game(game_id)
        return
    table, picks, hands = table_of(game.study), _PICKS.all(game=game), _MOVERS.all(game=game)
    draft = game.draft_after([gene for _, _, gene, _ in picks])
    moves = [] if game.is_built else list(_moves_for_the_absent(game, draft, hands, table))
    unscored = {
        turn: draft.before(turn + 1).hand(seat) for turn, seat, _, auc in picks if auc is None
    } | {moved.turn - 1: moved.hand(mover.seat) for mover, moved, _ in moves}
    if unscored:
        scores = zip(unscored, results.scores_of(list(unscored.values()), table), strict=True)
        draft = _record(game, draft, dict(scores), moves)
    if game.submitted or draft.is_over:
        results.settle(game, draft, table)
    elif game.mode in Game.DRAFTS and len(draft.hand(0)) == 1 and hands[0].enrolment_id:
        ratings.refresh_one(hands[0].enrolment_id)


def _moves_for_the_absent(
    game: Game, draft: Draft, hands: list[Hand], table: Table
) -> Iterator[_Move]:
    overdue = game.is_overdue
    while not draft.is_over:
        mover = hands[draft.seat_to_move]
        is_absent = bool(mover.bot) or mover.withdrawn or mover.misses >= clock.MISSES_TO_FORFEIT
        if not (overdue or mover.bot or (is_absent and game.turn_time)):
            return
        gene = choose(
            OPPONENTS[mover.bot].strategy if mover.bot else chance, draft, table, game.seed
        )
        draft, overdue = draft.take(seat=mover.seat, turn=draft.turn, gene=gene), False
        mover.misses += not mover.bot
        yield _Move(mover, draft, not is_absent)


@transaction.atomic
def _record(game: Game, draft: Draft, scores: dict[int, Score], moves: list[_Move]) -> Draft:
    """The draft after the moves that were made. The player or another delivery may come first."""
    locked, before, now = lock_again(game), draft, timezone.now()
    # The version was read before the picks, so an unchanged one vouches for the draft.
    if locked is not game and locked.draft().turn != draft.turn:
        moves = []
    n_scored = sum(
        _PICKS.update({"game": game, "turn": turn, "auc": None}, scored_at=now, **score)
        for turn, score in scores.items()
        if turn < draft.turn
    )
    for mover, moved, if_overdue in moves:
        if if_overdue and not locked.is_overdue:
            break
        record_pick(locked, moved, mover.seat, **scores[moved.turn - 1])
        if not mover.bot:
            Hand.objects.filter(pk=mover.pk).update(misses=F("misses") + 1)
        draft = moved
    if draft is not before:
        push_state(game.pk)
    elif n_scored:
        announce(game)
    return draft
