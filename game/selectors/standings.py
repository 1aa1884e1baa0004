"""Reading forests. None of it grows with the number of hands."""

from dataclasses import dataclass

from game.models import CrowdForest, Game, Player, Study
from game.prepared import Prepared
from game.rules import daily
from game.selectors import games, participation

# A text this short stands beside the Play button; a longer one gets a page.
SHORT_CONSENT = 200
HABITS = {
    "human": "Grown from the hands that people played.",
    "simulated": "Grown from the hands of simulated players, not people.",
    "shadow": "Random picks in the players’ place, on the same boards.",
    "random": "Tries genes drawn at random at every split.",
    "network": "Each tree stays within a connected patch of the protein network.",
    "sporf": "Splits on sums and differences of a few genes.",
    "rptree": "Splits in random directions, blind to the outcome; only the leaves vote.",
    "ensemble": "The players’ forest and the automated ones, with equal votes.",
    "machines": "Only the automated forests vote until the first hand arrives.",
}


_CROWDS = Prepared(CrowdForest.objects.defer("tally"))


@dataclass(frozen=True)
class Contender:
    key: str
    name: str
    habit: str
    auc: float | None
    leaders: list[list]


def crowd_of(study: Study, *, simulated: bool = False) -> CrowdForest:
    crowd = _CROWDS.get(study=study, simulated=simulated)
    crowd.study = study
    return crowd


def invitation_to(study: Study, player: Player | None) -> dict[str, object]:
    """What a page needs to offer a study."""
    enrolment = participation.enrolment_of(player, study)
    consent = participation.consent_wanted(study, enrolment)
    return {
        "study": study,
        "crowd": crowd_of(study),
        "enrolment": enrolment,
        "has_daily": daily.is_feasible(study.board_size, study.hand_size),
        "has_rooms": not participation.is_blinded(study),
        "consent": consent,
        "consent_is_short": consent and len(consent.text) <= SHORT_CONSENT,
        "resume": bool(player and games.unfinished_id(player, study, Game.DRAFTS)),
    }


def contenders(study: Study, crowd: CrowdForest) -> list[Contender]:
    """The crowd's forest, its shadow, the automated forests and the ensemble."""
    latest = crowd.curve[-1]

    def tallied(key: str, name: str, habit: str) -> Contender:
        return Contender(key, name, HABITS[habit], latest.get(key), crowd.leaders[key])

    return [
        tallied("human", str(crowd), "simulated" if crowd.simulated else "human"),
        tallied("shadow", "Shadow forest", "shadow"),
        *(
            Contender(f.kind, str(f), HABITS[f.kind], f.auc, f.leaders)
            for f in study.automated.all()
        ),
        tallied("ensemble", "Ensemble", "ensemble" if crowd.n_hands else "machines"),
    ]
