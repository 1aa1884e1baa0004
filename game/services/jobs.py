"""The life of a job: queued with the change that needs it, run once, sent again if lost."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import timedelta
from typing import IO, Any

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from game import lanes, store
from game.models import Job, Study
from game.prepared import Prepared
from game.rules import Progress, Refusal

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 5
UNFINISHED = [Job.Status.QUEUED, Job.Status.RUNNING]

REPORT_SECONDS = 0.25

_JOBS = Prepared(Job.objects.all())
_CLAIM = {"status": Job.Status.RUNNING, "attempts": F("attempts") + 1, "claim": F("claim") + 1}


class Stopped(Exception):
    """The job was cancelled, or has been given to another worker."""


class GiveWay(Exception):
    """The job has saved its work so far, and goes to the back of its queue."""


def enqueue(task: str, *, queue: Job.Queue, study: Study | None, **arguments: Any) -> Job:
    job = _JOBS.create(task=task, queue=queue, study=study, arguments=arguments)
    carried = [arguments] if queue == Job.Queue.SCORE else []
    transaction.on_commit(lambda: _send(job, *carried))
    return job


@contextmanager
def unclaimed(job_id: int) -> Iterator[None]:
    """For a scoring job's first message, which carries its arguments.

    The work is quick and safe to repeat, so it is claimed only to count a failure.
    """
    try:
        yield
    except Exception:
        with running(job_id):
            raise
    _JOBS.delete(pk=job_id)


@contextmanager
def running(job_id: int) -> Iterator[Job | None]:
    """Claim the job, or yield None if another delivery has, and record how it ends."""
    if not _JOBS.update(
        {"pk": job_id, "status": Job.Status.QUEUED}, seen_at=timezone.now(), **_CLAIM
    ):
        yield None
        return
    job = _JOBS.get(pk=job_id)
    try:
        with _heartbeat(job) if job.queue == Job.Queue.BATCH else nullcontext():
            yield job
    except Stopped:
        return
    except GiveWay:
        if _change(job, status=Job.Status.QUEUED, attempts=0):
            _send(job)
        return
    except Refusal as refusal:
        # Trying again would be refused again.
        _change(job, status=Job.Status.FAILED, note=str(refusal))
        return
    except Exception as error:
        status = Job.Status.FAILED if job.attempts >= MOST_ATTEMPTS else Job.Status.QUEUED
        _change(job, status=status, note=f"{type(error).__name__}: {error}")
        raise
    if job.queue == Job.Queue.SCORE:
        # The picks are the record, and there would be a row for each of them.
        _JOBS.delete(**_still_ours(job))
    else:
        _change(job, status=Job.Status.DONE, progress=1, note="")
        logger.info("Job done", extra={"job": job.pk, "task": job.task, "attempts": job.attempts})


def reporter(job: Job) -> Progress:
    """Records progress as a sign of life, and is where a cancelled job stops."""
    due = 0.0

    def report(share: float, step: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + REPORT_SECONDS
            if not _change(job, progress=share, note=step):
                raise Stopped

    return report


def keep_output(job: Job, file: IO[bytes], name: str, notes: Sequence[str] = ()) -> None:
    _change(job, output={"file": store.put_file(file), "name": name, "notes": notes})


def cancel(jobs: QuerySet[Job]) -> int:
    batch = jobs.filter(queue=Job.Queue.BATCH, status__in=UNFINISHED)
    return batch.update(status=Job.Status.CANCELLED, note="")


def sweep() -> None:
    """Send again what has shown no sign of life. Batch work may fairly wait its turn for longer."""
    now, patience = timezone.now(), timedelta(seconds=settings.PATIENCE_SECONDS)
    in_line = Q(queue=Job.Queue.BATCH, status=Job.Status.QUEUED, attempts=0)
    silent = Job.objects.filter(seen_at__lt=now - patience)
    _recover(silent.exclude(in_line & Q(seen_at__gt=now - 4 * patience)))


def recover_all() -> None:
    """For a server that has just started: whatever is unfinished died with the last one."""
    _recover(Job.objects.all())


def retry(jobs: QuerySet[Job]) -> int:
    ended = jobs.filter(status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
    chosen = Job.objects.filter(pk__in=list(ended.values_list("pk", flat=True)))
    count = chosen.update(status=Job.Status.QUEUED, attempts=0, note="")
    _recover(chosen)
    return count


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    """One step can take longer than the sweeper waits."""
    stopped = threading.Event()

    def beat() -> None:
        with closing(connection):
            while not stopped.wait(settings.PATIENCE_SECONDS / 4):
                with suppress(Error):
                    _change(job)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def _still_ours(job: Job) -> dict[str, Any]:
    return {"pk": job.pk, "status": Job.Status.RUNNING, "claim": job.claim}


def _change(job: Job, **changes: Any) -> bool:
    """Any change is a sign of life. False if the job is no longer this run's."""
    return bool(_JOBS.update(_still_ours(job), seen_at=timezone.now(), **changes))


def _recover(jobs: QuerySet[Job]) -> None:
    for job in jobs.filter(status__in=UNFINISHED).order_by("pk"):
        unchanged = Job.objects.filter(pk=job.pk, status=job.status, seen_at=job.seen_at)
        if job.attempts >= MOST_ATTEMPTS:
            unchanged.update(status=Job.Status.FAILED, note="Its worker stopped each time.")
        elif unchanged.update(status=Job.Status.QUEUED, seen_at=timezone.now()):
            logger.warning("Job sent again", extra={"job": job.pk, "task": job.task})
            _send(job)


def _send(job: Job, *carried: Any) -> None:
    lanes.send(f"game.tasks.{job.task}", job.pk, *carried, queue=job.queue)
