"""Joining and leaving a study, and leaving a player or a hand out of it."""

import secrets
from collections.abc import Iterable
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q
from django.utils import timezone

from game.models import Arm, Consent, Enrolment, Hand, Player, Study, StudyEvent, VisitCount
from game.prepared import Prepared
from game.rules import Refusal
from game.selectors import participation
from game.services import ratings, studies, training

Action = StudyEvent.Action

_VISITS, _ONE_MORE = Prepared(VisitCount.objects.all()), F("count") + 1
_ENROLMENTS = Prepared(Enrolment.objects.all())
_ARMS = Prepared(Arm.objects.all())


def join(*, player: Player, study: Study, consent: str = "", invitation: str = "") -> Enrolment:
    """Enrol a player, or confirm them. `consent` is the version that they just accepted."""
    if not study.is_playable:
        raise Refusal("closed", "This study is not open for play.")
    enrolment = participation.enrolment_of(player, study)
    if not (enrolment or player.is_simulated or participation.is_invited(study, invitation)):
        raise Refusal("not_invited", "This study is by invitation.")
    if study.audience == Study.Audience.ACCOUNTS and not (player.user_id or player.is_simulated):
        raise Refusal("sign_in", "This study is for players who have signed in.")
    asked = None if player.is_simulated else participation.consent_wanted(study, enrolment)
    if asked and consent != str(asked.version):
        raise Refusal("consent", "Please read what you are agreeing to.")
    if enrolment and not (asked or enrolment.withdrawn_at):
        return enrolment
    return _enrol(player, study, enrolment, asked)


@transaction.atomic
def _enrol(
    player: Player, study: Study, enrolment: Enrolment | None, asked: Consent | None
) -> Enrolment:
    if enrolment is None:
        # The lock keeps the arms balanced when many join at once.
        studies.lock(study)
        enrolment = participation.enrolment_of(player, study) or _ENROLMENTS.create(
            study=study, player=player, arm=_emptiest_arm(study, player)
        )
    if asked or enrolment.withdrawn_at:
        enrolment.withdrawn_at = None
        enrolment.consent, enrolment.consented_at = asked, timezone.now() if asked else None
        _ENROLMENTS.save(enrolment, ["withdrawn_at", "consent", "consented_at"])
    return enrolment


def record_expertise(enrolment: Enrolment, **answers: str) -> None:
    Enrolment.objects.filter(pk=enrolment.pk).update(**{k: v for k, v in answers.items() if v})


@transaction.atomic
def withdraw(enrolment: Enrolment) -> None:
    """Take every hand so far out of the study. They stay out if the player joins again."""
    enrolment.withdrawn_at, enrolment.consent = timezone.now(), None
    enrolment.training = enrolment.familiarity = ""
    enrolment.rated = False
    enrolment.save()
    enrolment.hands.update(withdrawn=True, note="")
    ratings.refresh([enrolment])
    enrolment.study.duel_ratings.filter(player=enrolment.player).delete()
    studies.log(enrolment.study, Action.WITHDREW, None, enrolment.pseudonym)
    revise(enrolment.study)


@transaction.atomic
def set_excluded(
    records: Iterable[Hand | Enrolment], *, excluded: bool, actor: Any, reason: str
) -> None:
    if not reason.strip():
        raise Refusal("no_reason", "Give a reason. It is kept in the study’s log.")
    changed = set()
    for record in records:
        enrolment = record.enrolment if isinstance(record, Hand) else record
        if enrolment is None or record.excluded == excluded:
            continue
        record.excluded = excluded
        record.save(update_fields=["excluded"])
        subject = f"Hand {record.pk}" if isinstance(record, Hand) else f"Player {record.pseudonym}"
        action = Action.EXCLUDED if excluded else Action.REINSTATED
        studies.log(enrolment.study, action, actor, subject, reason.strip())
        ratings.refresh([enrolment])
        changed.add(enrolment.study)
    for study in changed:
        revise(study)


def count_visit(study: Study, day: date) -> None:
    while not _VISITS.update({"study": study, "day": day}, count=_ONE_MORE):
        VisitCount.objects.get_or_create(study=study, day=day)


def _emptiest_arm(study: Study, player: Player) -> Arm:
    """At random among the smallest. People and simulated players are balanced apart."""
    people = Q(enrolments__player__strategy="")
    alike = Q(enrolments__player__strategy__gt="") if player.is_simulated else people
    arms = _ARMS.all(study=study)
    if len(arms) == 1:
        return arms[0]
    sizes = dict(
        study.arms.annotate(size=Count("enrolments", filter=alike)).values_list("pk", "size")
    )
    return secrets.choice([arm for arm in arms if sizes[arm.pk] == min(sizes.values())])


def revise(study: Study) -> None:
    """Have the forests rebuilt, since hands have left them or changed owner."""
    study.crowds.update(revision=F("revision") + 1)
    training.request_retrain(study, automated=False)
