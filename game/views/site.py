from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from game import visitors
from game.models import Study
from game.rules import points, tally
from game.rules.opponents import OPPONENTS
from game.selectors import cards, participation, standings

SHOWN_CARDS = ["BRCA1", "TP53", "EGFR"]


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    player = visitors.player(request.session)
    playable = participation.playable_by(visitors.player_id(request.session))
    rows = [standings.invitation_to(study, player) for study in playable]
    context = {
        "studies": rows,
        "opponents": participation.opponents_in(playable[0]) if playable else [],
        "fan": cards.faces(SHOWN_CARDS),
    }
    return visitors.count_visits(request, render(request, "game/home.html", context), playable)


@require_safe
def about(request: HttpRequest) -> HttpResponse:
    context = {
        "studies": Study.objects.seen_by(visitors.player_id(request.session)).prefetch_related(
            "parts__cohort", "network"
        ),
        "opponents": OPPONENTS.values(),
        "bonus": points.SIMPLICITY_BONUS,
        "prior_hands": points.PRIOR_HANDS,
        "prior_points": points.PRIOR_POINTS,
        "cap": tally.PLAYER_CAP,
    }
    return render(request, "game/about.html", context)
