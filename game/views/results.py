from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from game import drawing
from game.forms import ExpertiseForm
from game.models import Game, Gene, Hand
from game.rules import clock, explaining
from game.selectors import cards, games, participation, profiles, rankings, secrecy, standings
from game.views.access import own_hand


@require_safe
def result(request: HttpRequest, game_id: UUID) -> HttpResponse:
    own = own_hand(request, game_id)
    game, study = own.game, own.game.study
    if own.report is None:
        return redirect(game)
    if game.daily and game.daily.is_live:
        return redirect("daily", study.slug)
    rival = games.rival_of(own)
    crowd = standings.crowd_of(study)
    context: dict[str, Any] = {
        "game": game,
        "study": study,
        "crowd": crowd,
        "rival": rival,
        "others": [o for o in participation.opponents_in(study) if rival and o.key != rival.bot],
        "questions": ExpertiseForm.if_unanswered(study, own.enrolment),
    }
    daily, held = secrecy.daily_cards(study.pk), _cards_by_seat(game, own, rival)
    if profiles.is_hidden(own, daily):
        context |= {
            "cards": held[own.seat],
            "blind": not participation.may_see_scores(own.player, study),
        }
        return render(request, "game/result_hidden.html", context)
    shares, faces = dict(own.report["shares"]), {gene.symbol: gene for gene in held[own.seat]}
    if secrecy.is_drawn_from(list(shares)[1:], daily):
        own.report["auc_without_lead"] = None
    context |= _contest(own, rival, daily, held) | {
        "own": own,
        "work": [(faces[symbol], share) for symbol, share in shares.items()],
        "tree": drawing.tree_layout(own.report["tree"]),
        "leaves": explaining.leaves_in_words(own.report["tree"]),
        "place": rankings.place_of(own.player_id, crowd) if game.mode in game.DRAFTS else None,
    }
    return render(request, "game/result.html", context)


def _contest(
    own: Hand, rival: Hand | None, daily: set[str], held: dict[int, list[Gene]]
) -> dict[str, Any]:
    if rival is None or secrecy.is_drawn_from(rival.genes, daily):
        return {"outcome": "alone", "sides": [(own, held[own.seat])]}
    places = clock.places([own.auc or 0, rival.auc or 0], [own.misses, rival.misses])
    return {
        "outcome": "drawn" if places[0] == places[1] else "won" if places[0] == 1 else "lost",
        "forfeit": max(own.misses, rival.misses) >= clock.MISSES_TO_FORFEIT,
        "sides": [(hand, held[hand.seat]) for hand in (own, rival)],
    }


def _cards_by_seat(game: Game, *hands: Hand | None) -> dict[int, list[Gene]]:
    """In the order taken."""
    draft = game.draft()
    held = {hand.seat: draft.hand(hand.seat) or hand.genes for hand in hands if hand}
    faces = iter(cards.faces([symbol for symbols in held.values() for symbol in symbols]))
    return {seat: [next(faces) for _ in symbols] for seat, symbols in held.items()}
