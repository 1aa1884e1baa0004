"""Celery tasks. Each is safe to run twice."""

from celery import shared_task
from django.core.management import call_command

from game.models import Player
from game.services import (
    analyses,
    archives,
    dailies,
    experiments,
    games,
    jobs,
    parts,
    players,
    predictions,
    referee,
    studies,
    training,
    uploads,
    verdicts,
)


@shared_task
def advance_game(job_id: int, arguments: dict[str, str] | None = None) -> None:
    if arguments:
        with jobs.unclaimed(job_id):
            referee.advance_game(arguments["game"])
        return
    with jobs.running(job_id) as job:
        if job:
            referee.advance_game(job.arguments["game"])


@shared_task
def retrain(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            training.retrain(job.study, progress=jobs.reporter(job), **job.arguments)


@shared_task
def review_study(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            studies.review(job.study)


@shared_task
def open_study(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            studies.open_study(job.study, jobs.reporter(job), **job.arguments)


@shared_task
def run_experiment(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            experiment = job.study.experiments.get(pk=job.arguments["experiment"])
            experiments.run_experiment(experiment, jobs.reporter(job))


@shared_task
def run_analysis(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job:
            analyses.run(job.arguments["analysis"], jobs.reporter(job))


@shared_task
def judge(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            verdict = job.study.verdicts.get(pk=job.arguments["verdict"])
            verdicts.judge(verdict, progress=jobs.reporter(job))


@shared_task
def export_study(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            archives.export_job(job, job.study, **job.arguments)


@shared_task
def predict(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            predictions.prediction_job(job, job.study, **job.arguments)


@shared_task
def advance_upload(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job:
            uploads.advance(job.arguments["upload"], jobs.reporter(job))


@shared_task
def discard_old_uploads() -> None:
    uploads.discard_old()


@shared_task
def score_daily(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job and job.study:
            board = job.study.dailies.get(pk=job.arguments["board"])
            dailies.score_all_hands(board, jobs.reporter(job))


@shared_task
def erase_games(job_id: int) -> None:
    with jobs.running(job_id) as job:
        if job:
            players.erase_games(Player.objects.get(pk=job.arguments["player"]), jobs.reporter(job))


@shared_task
def grow_part(job_id: int) -> None:
    parts.run_part(job_id)


@shared_task
def sweep() -> None:
    jobs.sweep()
    games.wake_overdue()


@shared_task
def retrain_changed_studies() -> None:
    training.request_retrains_where_changed()


@shared_task
def clear_sessions() -> None:
    call_command("clearsessions")
