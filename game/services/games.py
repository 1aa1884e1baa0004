"""Starting games and taking cards. People and simulated players come through here alike."""

import secrets
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from game import events
from game.models import Enrolment, Game, Hand, Job, Pick, Player, Study
from game.prepared import Prepared
from game.rules import Refusal, clock
from game.rules.dealing import deal
from game.rules.draft import Draft
from game.selectors import games as selectors
from game.selectors import participation
from game.services import enrolments, jobs
from game.services.tables import table_of

PLAYER_SEAT, BOT_SEAT = 0, 1
SECOND_CHANCE = timedelta(minutes=5)
Mode = Game.Mode

# A move reads nothing else of its study. Any other field costs a query.
_STUDY_IN_PLAY = (
    "study__is_playable",
    "study__hand_size",
    "study__table_file",
    "study__classes",
    "study__max_depth",
)
_IN_PLAY = (
    *(field.name for field in Game._meta.fields if field.name not in ("theme", "created_at")),
    *_STUDY_IN_PLAY,
)
_WITH_STUDY = Game.objects.select_related("study").only(*_IN_PLAY)
_PICKS, _HANDS = Prepared(Pick.objects.all()), Prepared(Hand.objects.all())
GAMES = Prepared(_WITH_STUDY)
_LOCKED_GAMES = Prepared(_WITH_STUDY.select_for_update(of=["self"]))
_LOCKED_VERSIONS = Prepared(Game.objects.select_for_update().values_list("version", flat=True))
_SEATS_AT_LOCKED_GAMES = Prepared(
    Hand.objects.filter(withdrawn=False, player__isnull=False)
    .select_related("game__study")
    .only("seat", *(f"game__{name}" for name in _IN_PLAY))
    .select_for_update(of=["game"])
)
_LOCKED_PLAYERS = Prepared(Player.objects.select_for_update().values("pk"))
_NEXT_VERSION = F("version") + 1


def start_game(
    *, player: Player, study: Study, opponent: str, seed: int | None = None, guided: bool = False
) -> Game:
    """Deal a draft, or return to the player's unfinished one: walking away buys no new deal."""
    enrolment = enrolments.join(player=player, study=study)
    if opponent not in [one.key for one in participation.opponents_in(study)]:
        raise Refusal("no_opponent", "This study has no such opponent.")
    fresh = dealt(study, seed, mode=Mode.FIRST if guided else Mode.DRAFT)
    with transaction.atomic():
        if game := resume(player, study, Game.DRAFTS):
            game = lock_game(game.pk)
            if not game.picks.exists():
                game.hands.filter(seat=BOT_SEAT).update(bot=opponent)
            return game
        fresh.save()
        seat_player(fresh, PLAYER_SEAT, enrolment)
        _HANDS.create(game=fresh, seat=BOT_SEAT, bot=opponent)
    return fresh


def dealt(study: Study, seed: int | None = None, **fields: Any) -> Game:
    """An unsaved game with a board."""
    seed = new_seed() if seed is None else seed
    board = deal(table_of(study).deck, study.board_size, seed)
    return Game(study=study, seed=seed, board=list(board.cards), theme=board.theme, **fields)


def new_seed() -> int:
    return secrets.randbits(63)


def resume(player: Player, study: Study, modes: tuple[str, ...]) -> Game | None:
    """The player's unfinished game of those modes. Locks the player, so two taps make one game."""
    lock_player(player)
    game_id = selectors.unfinished_id(player, study, modes)
    return GAMES.first(pk=game_id) if game_id else None


def seat_player(game: Game, seat: int, enrolment: Enrolment, **fields: Any) -> Hand:
    return _HANDS.create(game=game, seat=seat, **seated(enrolment) | fields)


def seated(enrolment: Enrolment) -> dict[str, Any]:
    return {
        "player": enrolment.player,
        "enrolment": enrolment,
        "arm": enrolment.arm,
        "consent_id": enrolment.consent_id,
        "blind": enrolment.is_blind,
        "rated": enrolment.rated,
    }


@transaction.atomic
def take_card(*, player_id: int, game_id: UUID, turn: int, gene: str) -> Game:
    """Record a pick, and with it the job that scores it, answers it and pushes all that."""
    seat, game = lock_own_game(player_id, game_id)
    if game.waiting:
        raise Refusal("waiting", "Your rival has not arrived yet.")
    record_pick(game, game.draft().take(seat=seat, turn=turn, gene=gene), seat)
    request_advance(game)
    return game


def lock_own_game(player_id: int | None, game_id: UUID) -> tuple[int, Game]:
    """The player's seat at a game that can still be played."""
    hand = _SEATS_AT_LOCKED_GAMES.first(game=game_id, player=player_id)
    if hand is None:
        raise Refusal("not_yours", "This is not your game.")
    seat, game = hand.seat, hand.game
    if not game.study.is_playable:
        raise Refusal("closed", "This study is not open for play.")
    if game.is_closed:
        raise Refusal("board_closed", "This board has closed.")
    return seat, game


def lock_game(game_id: UUID | str) -> Game:
    return _LOCKED_GAMES.get(pk=game_id)


def lock_again(game: Game) -> Game:
    """The same object if the game has not changed since it was read."""
    return game if _LOCKED_VERSIONS.get(pk=game.pk) == game.version else lock_game(game.pk)


def lock_player(player: Player) -> None:
    _LOCKED_PLAYERS.get(pk=player.pk)


def record_pick(game: Game, moved: Draft, seat: int, **score: float) -> None:
    """The one path of a move, for people, bots and the clock. The caller holds the game's lock."""
    _PICKS.create(game=game, seat=seat, turn=moved.turn - 1, gene=moved.picks[-1], **score)
    _change(game, deadline=None if moved.is_over else deadline_for(game, moved.turn))


def deadline_for(game: Game, turn: int) -> datetime | None:
    if game.turn_time is None:
        return None
    return timezone.now() + clock.time_for(turn, game.turn_time, is_quick=game.is_quick)


def request_advance(game: Game) -> None:
    jobs.enqueue("advance_game", queue=Job.Queue.SCORE, study=game.study, game=str(game.pk))


def wake_overdue(game_id: UUID | None = None) -> None:
    """Let the clock act on one game, or on all, and let held hands into the forest."""
    now = timezone.now()
    due = Game.objects.filter(deadline__lte=now, study__is_playable=True)
    games = list(due.filter(pk=game_id) if game_id else due)
    if game_id:
        # A player is waiting at a game whose job gave up a while ago. Its cause may have passed.
        own = Job.objects.filter(task="advance_game", arguments__game=str(game_id))
        jobs.retry(own.filter(status=Job.Status.FAILED, seen_at__lt=now - SECOND_CHANCE))
    else:
        games += Game.objects.filter(hands__held_until__lte=now).distinct()
    if games:
        unfinished = Job.objects.filter(task="advance_game").values_list("arguments", flat=True)
        in_hand = {arguments["game"] for arguments in unfinished}
        for game in games:
            if str(game.pk) not in in_hand:
                request_advance(game)


def announce(game: Game, **changes: Any) -> None:
    _change(game, **changes)
    push_state(game.pk)


def push_state(game_id: UUID) -> None:
    """To each player, once any open transaction is committed."""

    def push() -> None:
        for seat, state in selectors.game_states(game_id).items():
            events.push(events.seat_group(game_id, seat), state)

    transaction.on_commit(push)


def _change(game: Game, **changes: Any) -> None:
    GAMES.update({"pk": game.pk}, version=_NEXT_VERSION, **changes)
