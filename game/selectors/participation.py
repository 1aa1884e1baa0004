"""What a player has agreed to, and may see."""

from django.utils.crypto import constant_time_compare

from game.models import Arm, Consent, Enrolment, Player, Study
from game.models.studies import FOR_RESEARCH
from game.prepared import Prepared
from game.rules.opponents import OPPONENTS, Opponent

_ENROLMENTS = Prepared(Enrolment.objects.select_related("arm"))
_CONSENTS = Prepared(Consent.objects.reverse())
_BLIND_ARMS = Prepared(Arm.objects.filter(blind=True).values("pk"))
_PUBLIC = Prepared(Study.objects.seen_by(None).playable().defer(*FOR_RESEARCH))


def playable_by(player_id: int | None) -> list[Study]:
    return list(Study.objects.seen_by(player_id).playable()) if player_id else _PUBLIC.all()


def enrolment_of(player: Player | None, study: Study) -> Enrolment | None:
    enrolment = _ENROLMENTS.first(study=study, player=player) if player else None
    if player and enrolment:
        enrolment.study, enrolment.player = study, player
    return enrolment


def is_invited(study: Study, invitation: str) -> bool:
    return not study.is_private or constant_time_compare(invitation, study.invitation)


def consent_wanted(study: Study, enrolment: Enrolment | None) -> Consent | None:
    """The current version, if the player has yet to agree to it."""
    current = _CONSENTS.first(study=study)
    agreed = enrolment and current and enrolment.consent_id == current.pk
    return current if current and current.text and not agreed else None


def is_blinded(study: Study) -> bool:
    return study.revealed_at is None and bool(_BLIND_ARMS.first(study=study))


def may_see_scores(player: Player | None, study: Study) -> bool:
    """While an arm is blind, anyone who has not joined might still land in it."""
    if not is_blinded(study):
        return True
    enrolment = enrolment_of(player, study)
    return enrolment is not None and not enrolment.arm.blind


def opponents_in(study: Study) -> list[Opponent]:
    """Statistician's picks give scores away. No arm meets it, so that arms differ in one thing."""
    blinded = is_blinded(study)
    return [one for one in OPPONENTS.values() if not (blinded and one.key == "statistician")]
