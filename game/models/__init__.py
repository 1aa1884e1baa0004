from game.models.data import Cohort, Gene, GeneSet, GoTerm, Network
from game.models.forests import (
    AutomatedForest,
    Contribution,
    CrowdForest,
    DuelRating,
    FamilyKey,
    HeldGene,
    Representative,
    Standing,
)
from game.models.gatherings import DailyBoard, Room, RoomMember
from game.models.jobs import Job
from game.models.play import Game, Hand, Pick, Trial
from game.models.players import Arm, Consent, Enrolment, Player, Team, VisitCount
from game.models.research import Analysis, Experiment, ExperimentResult, JunctionGame, Verdict
from game.models.studies import Study, StudyCohort, StudyEvent
from game.models.uploads import Upload

__all__ = [
    "Analysis",
    "Arm",
    "AutomatedForest",
    "Cohort",
    "Consent",
    "Contribution",
    "CrowdForest",
    "DailyBoard",
    "DuelRating",
    "Enrolment",
    "Experiment",
    "ExperimentResult",
    "FamilyKey",
    "Game",
    "Gene",
    "GeneSet",
    "GoTerm",
    "Hand",
    "HeldGene",
    "Job",
    "JunctionGame",
    "Network",
    "Pick",
    "Player",
    "Representative",
    "Room",
    "RoomMember",
    "Standing",
    "Study",
    "StudyCohort",
    "StudyEvent",
    "Team",
    "Trial",
    "Upload",
    "Verdict",
    "VisitCount",
]
