"""A study's own page: agreeing to take part, starting a game in any mode, and withdrawing."""

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from game import visitors
from game.forms import ExpertiseForm
from game.limits import limited, please_wait
from game.models import Enrolment, Game, Player, Room, Study
from game.models.studies import FOR_RESEARCH
from game.prepared import Prepared
from game.rules import Refusal
from game.selectors import operations, participation, standings
from game.services import building, dailies, duels, enrolments, games, rooms

_PUBLISHED = Prepared(Study.objects.published().defer(*FOR_RESEARCH))


@require_safe
def study(request: HttpRequest, slug: str) -> HttpResponse:
    found = _study(request, slug, request.GET.get("invitation", ""))
    player = visitors.player(request.session)
    context = standings.invitation_to(found, player) | {
        "opponents": participation.opponents_in(found),
        "questions": ExpertiseForm.if_unanswered(found, participation.enrolment_of(player, found)),
        "invitation": request.GET.get("invitation", ""),
    }
    return visitors.count_visits(request, render(request, "game/study.html", context), [found])


@require_POST
@limited("start")
def start(request: HttpRequest, slug: str) -> HttpResponse:
    invitation = request.POST.get("invitation", "")
    if operations.is_busy():
        return please_wait(request, status=503)
    found = _study(request, slug, invitation)
    try:
        enrolment = enrol(request, found, invitation)
        return redirect(_start(request, enrolment.player, found))
    except Refusal as refusal:
        return turn_back(request, refusal, found.get_absolute_url())


@require_POST
def expertise(request: HttpRequest, slug: str) -> HttpResponse:
    _record_answers(request, _enrolment(request, slug))
    messages.success(request, "Thank you. Your answers are saved.")
    return redirect("study", slug)


@require_POST
def withdraw(request: HttpRequest, slug: str) -> HttpResponse:
    enrolments.withdraw(_enrolment(request, slug))
    messages.success(request, "You have withdrawn, and your hands are leaving the forest.")
    return redirect("study", slug)


def enrol(request: HttpRequest, study: Study, invitation: str) -> Enrolment:
    # A page may offer several studies, so each sends the version that it showed under its name.
    version = request.POST.get(f"consent-{study.slug}", "")
    player = visitors.player_or_guest(request)
    enrolment = enrolments.join(player=player, study=study, consent=version, invitation=invitation)
    _record_answers(request, enrolment)
    return enrolment


def turn_back(request: HttpRequest, refusal: Refusal, url: str) -> HttpResponse:
    if refusal.code != "consent":
        messages.error(request, str(refusal))
    return redirect_to_login(url) if refusal.code == "sign_in" else redirect(url)


def _start(request: HttpRequest, player: Player, study: Study) -> Game | Room:
    match mode := request.POST.get("mode", "draft"):
        case "open" | "tree":
            return building.start_building(player=player, study=study, mode=mode)
        case "daily":
            return dailies.start_daily(player=player, study=study)
        case "quick":
            return duels.quick_match(player=player, study=study)
        case "friend" | "slow":
            return duels.invite(player=player, study=study, slow=mode == "slow")
        case "room":
            return rooms.open_room(player=player, study=study)
        case "draft" | "first":
            guided = mode == "first" or (study.is_warm_up and not player.hands.exists())
            opponent = request.POST.get("opponent", "chance")
            return games.start_game(player=player, study=study, opponent=opponent, guided=guided)
    raise Refusal("no_mode", "There is no such way to play.")


def _study(request: HttpRequest, slug: str, invitation: str) -> Study:
    found = _PUBLISHED.first(slug=slug)
    if found and (
        participation.is_invited(found, invitation)
        or participation.enrolment_of(visitors.player(request.session), found)
    ):
        return found
    raise Http404


def _enrolment(request: HttpRequest, slug: str) -> Enrolment:
    player = visitors.player(request.session)
    return get_object_or_404(Enrolment, study__slug=slug, player=player, withdrawn_at=None)


def _record_answers(request: HttpRequest, enrolment: Enrolment) -> None:
    if request.POST.keys().isdisjoint(ExpertiseForm.base_fields):
        return
    form = ExpertiseForm(request.POST)
    if form.is_valid():
        enrolments.record_expertise(enrolment, **form.cleaned_data)
