"""A study's life: a draft that can be reviewed, then open, then closed. Verdicts reveal it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from django.db import transaction
from django.utils.text import slugify

from game.analysis.duplicates import lookalikes
from game.models import Cohort, CrowdForest, Job, Network, Study, StudyCohort, StudyEvent
from game.prepared import Prepared
from game.rules import Progress, Refusal, part_of, silent
from game.rules.labels import Label, fold_name, listing
from game.rules.samples import split_by_patient
from game.services import cohorts, jobs, protocols, samples, seals, tables, training
from game.services.samples import PRACTICE, SEALED, UNLABELLED

# Fewer would leave too few patients out of the bag to score a class.
SMALLEST_CLASS = 10
# Every bag must leave one of a class's patients out, and every fold hold one. With two sealed
# patients in a class, the verdict's test rejects about 11% of true nulls.
FEWEST_PATIENTS = {PRACTICE: 5, SEALED: 3}
LIVE_ARM = ("Live scores", False)
Action = StudyEvent.Action

Labelled = Mapping[Cohort, Label]

# A full lock would hold up every pick, whose job points at the study.
_LOCKED = Prepared(Study.objects.select_for_update(no_key=True))


@transaction.atomic
def create_study(
    study: Study,
    *,
    practice: Labelled,
    sealed: Labelled | None = None,
    sealed_share: float | None = None,
    arms: Sequence[tuple[str, bool]] = (LIVE_ARM,),
    owner: Any = None,
) -> Study:
    """Save a draft. It seals whole cohorts, or a share of each practice cohort, from now on."""
    if bool(sealed) == bool(sealed_share):
        raise Refusal("seal", "Seal either other cohorts or a share of the practice cohorts.")
    if both := practice.keys() & (sealed or {}).keys():
        raise Refusal("seal", f"{listing(both)} cannot be both for practice and sealed.")
    study.classes = _classes({**practice, **(sealed or {})})
    study.sealed_share = sealed_share
    study.save()
    if owner:
        study.owners.add(owner)
    for cohort, label in practice.items():
        _add_practice(study, cohort, label)
    for cohort, label in (sealed or {}).items():
        everyone = list(cohorts.samples_of(cohort).index)
        study.parts.create(cohort=cohort, role=SEALED, label=label.to_json(), samples=everyone)
    set_arms(study, arms)
    check_playable(study)
    log(study, Action.CREATED, owner)
    return study


def create_quick_study(
    *,
    owner: Any,
    cohort: Cohort,
    label: Label | dict[str, Any],
    title: str,
    question: str,
    sealed_share: float = 0.3,
) -> Study:
    """A private draft with the default rules, on the site's first network."""
    study = Study(
        slug=free_slug(title),
        title=title,
        question=question,
        patients="samples",
        audience=Study.Audience.INVITED,
        network=Network.objects.filter(owners=None, is_private=False).order_by("pk").first(),
        board_size=min(25, cohort.n_genes),
        hand_size=max(2, min(5, cohort.n_genes // 2)),
    )
    chosen = label if isinstance(label, Label) else Label.from_json(label)
    return create_study(study, practice={cohort: chosen}, sealed_share=sealed_share, owner=owner)


def free_slug(title: str) -> str:
    stem = slugify(title)[:40] or "study"
    taken = set(Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    slugs = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(slug for slug in slugs if slug not in taken)


@transaction.atomic
def update_study(study: Study, fields: Sequence[str], actor: Any) -> None:
    """Save those fields alone, so that a page left open cannot undo a later step."""
    if lock(study).status != study.status:
        raise Refusal("moved_on", "The study has moved on since this page was opened.")
    study.save(update_fields=fields)
    if study.status == Study.Status.DRAFT:
        check_playable(study)
    else:
        protocols.verify(study)
        record_consent(study, actor)


def set_arms(study: Study, arms: Sequence[tuple[str, bool]]) -> None:
    if not arms or len(dict(arms)) < len(arms):
        raise Refusal("arms", "A study needs at least one arm, and each needs a name of its own.")
    study.arms.all().delete()
    for name, blind in arms:
        study.arms.create(name=name, blind=blind)


@transaction.atomic
def discard_draft(study: Study) -> None:
    if lock(study).status != Study.Status.DRAFT:
        raise Refusal("wrong_status", "Only a draft can be discarded.")
    study.delete()


def check_playable(study: Study) -> dict[str, Any]:
    """Refuse a study that could not be played or judged. Returns its sizes."""
    parts = list(study.parts.select_related("cohort"))
    deck = samples.deck_of(parts)
    if study.board_size < 2 * study.hand_size:
        raise Refusal("small_board", "The board must hold at least two hands.")
    if len(deck) < study.board_size:
        raise Refusal(
            "small_deck",
            f"The cohorts share {len(deck)} genes, and a board needs {study.board_size}.",
        )
    sizes: dict[str, Any] = {"deck": len(deck)}
    for role in (PRACTICE, SEALED):
        counts, patients = samples.class_sizes([p for p in parts if p.role == role], study.classes)
        if role == PRACTICE:
            _check_classes(study, counts, SMALLEST_CLASS, "practice samples")
        _check_classes(study, patients, FEWEST_PATIENTS[role], f"{role} patients")
        sizes[role] = counts
    return sizes | {"sealed_patients": patients}


def sealed_patients(study: Study) -> list[int]:
    """How many each class has, or nothing before the review. Some stored reviews count samples."""
    return study.review.get("sealed_patients", study.review.get("sealed", []))


def request_review(study: Study) -> Job:
    return jobs.enqueue("review_study", queue=Job.Queue.BATCH, study=study)


def review(study: Study) -> None:
    """Work out what a researcher should know before recruiting."""
    parts = list(study.parts.select_related("cohort"))
    genes = samples.deck_of(parts)
    practice = samples.practice_samples(parts, genes, study.classes)
    sealed = samples.sealed_samples(parts, genes, study.classes)
    patients = {
        role: {
            patient.casefold()
            for part in parts
            if part.role == role
            for patient in cohorts.patient_ids(part.cohort)[part.samples]
        }
        for role in (PRACTICE, SEALED)
    }
    study.review = check_playable(study) | {
        "lookalikes": lookalikes(practice, sealed),
        "same_ids": sorted(patients[PRACTICE] & patients[SEALED]),
    }
    study.save(update_fields=["review"])


def request_opening(study: Study, actor: Any = None) -> Job:
    check_playable(study)
    waiting = study.jobs.filter(task="open_study", status__in=jobs.UNFINISHED).first()
    return waiting or jobs.enqueue(
        "open_study", queue=Job.Queue.BATCH, study=study, actor=str(actor or "")
    )


def open_study(study: Study, progress: Progress = silent, actor: Any = None) -> None:
    """Prepare a draft, freeze it and let players in. If cut short, it is still a draft."""
    if study.status != Study.Status.DRAFT:
        return
    review(study)
    tables.lay_table(study, part_of(progress, 0, 0.8))
    if study.primary == "network" and not tables.table_of(study).deck.neighbours:
        raise Refusal("no_network", "The primary comparison needs a network among the genes.")
    for simulated in (False, True):
        CrowdForest.objects.get_or_create(study=study, simulated=simulated)
    training.retrain(study, progress=part_of(progress, 0.8, 1))
    protocol = protocols.describe(study)
    with transaction.atomic():
        now = lock(study)
        if protocols.describe(now) != protocol or now.network_id != study.network_id:
            raise Refusal("edited", "The draft was edited while it was opening. Open it again.")
        _move(study, Study.Status.DRAFT, Study.Status.OPEN, protocol=protocol, is_playable=True)
        log(study, Action.OPENED, actor, f"Protocol {protocol['hash']}")
        record_consent(study, actor)


@transaction.atomic
def close_study(study: Study, actor: Any) -> None:
    _set_playable(study, False, Study.Status.OPEN, Study.Status.CLOSED)
    log(study, Action.CLOSED, actor)


@transaction.atomic
def reopen_study(study: Study, actor: Any) -> None:
    _set_playable(study, True, Study.Status.CLOSED, Study.Status.OPEN)
    log(study, Action.REOPENED, actor)


@transaction.atomic
def record_consent(study: Study, actor: Any) -> None:
    """Keep the consent text as a new version, if it has changed."""
    last = lock(study).consents.last()
    if study.consent.strip() != (last.text if last else ""):
        new = study.consents.create(
            version=last.version + 1 if last else 1, text=study.consent.strip()
        )
        log(study, Action.CONSENT, actor, str(new))


def lock(study: Study) -> Study:
    return _LOCKED.get(pk=study.pk)


def log(study: Study, action: str, actor: Any, subject: str = "", reason: str = "") -> None:
    study.events.create(action=action, actor=str(actor or ""), subject=subject, reason=reason)


def _set_playable(study: Study, playable: bool, before: str, after: str) -> None:
    if lock(study).revealed_at:
        before = after = Study.Status.REVEALED
    _move(study, before, after, is_playable=playable)


def _move(study: Study, before: str, after: str, **changes: Any) -> None:
    if not Study.objects.filter(pk=study.pk, status=before).update(status=after, **changes):
        raise Refusal("wrong_status", f"Only a study that is {before} can become {after}.")
    study.refresh_from_db()


def _classes(labelled: Labelled) -> list[str]:
    names = {c: label.class_names(cohorts.samples_of(c)) for c, label in labelled.items()}
    (first, classes), *others = names.items()
    if len(classes) < 2:
        raise Refusal("one_class", f"The label of {first} must have at least two classes.")
    for cohort, own in others:
        if set(map(fold_name, own)) - set(map(fold_name, classes)):
            raise Refusal(
                "other_classes",
                f"{cohort} has the classes {listing(own)}, but {first} has {listing(classes)}. "
                "Give matching classes the same name, and leave the others out.",
            )
    return classes


def _check_classes(study: Study, counts: list[int], least: int, unit: str) -> None:
    named = zip(study.classes, counts, strict=True)
    if small := [f"“{name}” has {count}" for name, count in named if count < least]:
        way_out = " Merge or leave out small classes." if len(study.classes) > 2 else ""
        raise Refusal("small_class", f"A class needs {least} {unit}: {', '.join(small)}.{way_out}")


def _add_practice(study: Study, cohort: Cohort, label: Label) -> None:
    """Patients whom any study has sealed never become practice samples."""
    patients = cohorts.patient_ids(cohort)
    part = StudyCohort(study=study, cohort=cohort, role=PRACTICE, label=label.to_json())
    part.samples = list(patients.index)
    withheld = pd.Series(~patients.index.isin(seals.open_samples(cohort)), patients.index)
    if withheld.all():
        raise Refusal(
            "sealed", f"{cohort} is sealed in another study, so it cannot be for practice."
        )
    if study.sealed_share:
        labels = samples.labels_of(part, study.classes)
        known = labels != UNLABELLED
        rng = np.random.default_rng([study.seed, study.parts.count()])
        ids, already = patients.to_numpy(str)[known], withheld.to_numpy()[known]
        if not known.any():
            raise Refusal("no_labels", f"No sample of {cohort} has one of the study’s classes.")
        withheld |= patients.isin(
            ids[split_by_patient(labels[known], ids, study.sealed_share, rng, already)]
        )
    part.samples = list(patients.index[~withheld])
    part.save()
    if study.sealed_share:
        hidden = list(patients.index[withheld])
        study.parts.create(cohort=cohort, role=SEALED, label=part.label, samples=hidden)
