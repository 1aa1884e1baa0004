from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from game.admin.base import OwnedAdmin, OwnStudyFilter, RecordInline, figure
from game.admin.study_forms import ReasonForm
from game.models import Enrolment, Game, Hand, Pick, Player, Team
from game.services import enrolments


class ExcludingAdmin(OwnedAdmin):
    actions = ["exclude_selected", "reinstate_selected", "hide_words", "show_words"]

    def set_hidden(self, rows: QuerySet, hidden: bool) -> int:
        raise NotImplementedError

    @admin.action(description="Hide their name or note from players", permissions=["view"])
    def hide_words(self, request: HttpRequest, queryset: QuerySet) -> None:
        self.message_user(request, f"Hidden: {self.set_hidden(queryset, True)}.")

    @admin.action(description="Show it again", permissions=["view"])
    def show_words(self, request: HttpRequest, queryset: QuerySet) -> None:
        self.message_user(request, f"Shown again: {self.set_hidden(queryset, False)}.")

    @admin.action(description="Exclude, with a reason", permissions=["view"])
    def exclude_selected(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse | None:
        return self._ask_why(request, queryset, "Exclude", excluded=True)

    @admin.action(description="Reinstate, with a reason", permissions=["view"])
    def reinstate_selected(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse | None:
        return self._ask_why(request, queryset, "Reinstate", excluded=False)

    def _ask_why(
        self, request: HttpRequest, rows: QuerySet, verb: str, excluded: bool
    ) -> HttpResponse | None:
        form = ReasonForm(request.POST if "reason" in request.POST else None, label_suffix="")
        if not form.is_valid():
            # Not a field for each row: "select all" can mean more than a request may carry.
            chosen = {"posted": request.POST, "ticked": request.POST.getlist(ACTION_CHECKBOX_NAME)}
            return self.page(request, "reason", verb, form=form, rows=rows, **chosen)
        enrolments.set_excluded(rows, excluded=excluded, actor=request.user, **form.cleaned_data)
        self.message_user(request, "That is logged, and the forest is being rebuilt.")
        return None


class HandColumns:
    @admin.display(description="held by")
    def held_by(self, hand: Hand) -> str:
        return f"{hand.holder} (bot)" if hand.bot else hand.holder

    @admin.display(description="cards")
    def cards(self, hand: Hand) -> str:
        return ", ".join(hand.genes)

    @admin.display(description="practice AUC", ordering="auc")
    def score(self, hand: Hand) -> str:
        return figure(hand.auc)

    @admin.display(description="skill, novelty, simplicity")
    def three_axes(self, hand: Hand) -> str:
        return ", ".join(figure(x, ".0%") for x in (hand.skill, hand.novelty, hand.simplicity))

    @admin.display(description="points", ordering="points")
    def earned(self, hand: Hand) -> str:
        return figure(hand.points, ".0f")


class HandInline(HandColumns, RecordInline):
    model = Hand
    fields: ClassVar[Any] = ["seat", "held_by", "cards", "score", "earned"]
    readonly_fields = fields


class PickInline(RecordInline):
    model = Pick
    fields: ClassVar[Any] = ["turn", "seat", "gene", "score", "passed_over", "created_at"]
    readonly_fields = fields

    @admin.display(description="practice AUC")
    def score(self, pick: Pick) -> str:
        return figure(pick.auc)

    @admin.display(description="also on offer")
    def passed_over(self, pick: Pick) -> str:
        return ", ".join(pick.game.draft().before(pick.turn + 1).offered)


@admin.register(Game)
class GameAdmin(OwnedAdmin):
    list_display = ["__str__", "study", "sides", "theme", "created_at", "finished_at"]
    list_filter = [("study", OwnStudyFilter), ("finished_at", admin.EmptyFieldListFilter)]
    ordering = ["-created_at"]
    fields = ["study", "mode", "theme", "dealt", "created_at", "finished_at"]
    inlines = [HandInline, PickInline]
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Game]:
        return super().get_queryset(request).prefetch_related("study", "hands__player")

    def sides(self, game: Game) -> str:
        return " against ".join(hand.holder for hand in game.hands.all())

    def dealt(self, game: Game) -> str:
        return ", ".join(game.board)


@admin.register(Hand)
class HandAdmin(HandColumns, ExcludingAdmin):
    study_path = "forest__study"
    list_display = ["cards", "held_by", "study", "mode", "score", "earned", "votes", "note"]
    list_filter = [
        ("forest__study", OwnStudyFilter),
        "forest__simulated",
        "excluded",
        "after_reveal",
    ]
    list_select_related = ["player", "game", "forest__study"]
    search_fields = ["player__name", "recipe", "note"]
    ordering = ["-pk"]
    fields: ClassVar[Any] = [
        *list_display,
        "game",
        "three_axes",
        "excluded",
        "shadow_cards",
        "accepted_at",
        "blind",
        "after_reveal",
        "rules_version",
    ]
    readonly_fields = fields

    def get_queryset(self, request: HttpRequest) -> QuerySet[Hand]:
        heavy = ["report", "forest__tally", "forest__curve"]
        return super().get_queryset(request).filter(withdrawn=False).defer(*heavy)

    def set_hidden(self, rows: QuerySet, hidden: bool) -> int:
        return rows.update(note_hidden=hidden)

    def mode(self, hand: Hand) -> str:
        return hand.game.get_mode_display()

    def study(self, hand: Hand) -> str:
        return str(hand.forest.study) if hand.forest else ""

    @admin.display(description="shadow hand")
    def shadow_cards(self, hand: Hand) -> str:
        return ", ".join(hand.shadow_genes)


@admin.register(Enrolment)
class EnrolmentAdmin(ExcludingAdmin):
    list_display = ["player", "pseudonym", "study", "arm", "training", "familiarity", "n_hands"]
    list_display += ["excluded", "withdrawn_at"]
    list_filter = [("study", OwnStudyFilter), "training", "familiarity", "excluded"]
    list_select_related = ["player", "study", "arm"]
    # Drawing the rows is most of this page's time.
    list_per_page = 25
    search_fields = ["player__name", "player__team__name"]
    actions = [*ExcludingAdmin.actions, "hide_team"]
    ordering = ["-pk"]
    fields: ClassVar[Any] = [*list_display, "consent", "consented_at", "joined_at"]
    readonly_fields = fields

    def set_hidden(self, rows: QuerySet, hidden: bool) -> int:
        return Player.objects.filter(enrolments__in=rows).update(name_hidden=hidden)

    @admin.action(description="Hide their team’s name", permissions=["view"])
    def hide_team(self, request: HttpRequest, queryset: QuerySet) -> None:
        hidden = Team.objects.filter(players__enrolments__in=queryset).update(name_hidden=True)
        self.message_user(request, f"Team names hidden: {hidden}.")
