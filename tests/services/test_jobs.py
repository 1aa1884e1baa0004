from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from game import store, tasks
from game.models import Job
from game.services import games, jobs


@pytest.fixture
def lost_job(game, player, no_worker, monkeypatch):
    games.take_card(player_id=player.pk, game_id=game.pk, turn=0, gene=game.board[0])
    monkeypatch.undo()
    return Job.objects.get()


def age_jobs(**changes):
    Job.objects.update(seen_at=timezone.now() - timedelta(minutes=1), **changes)


@pytest.mark.parametrize("status", ["queued", "running"])
def test_the_sweeper_sends_a_lost_job_again_but_not_a_fresh_one(game, lost_job, status):
    tasks.sweep()
    assert game.picks.get().auc is None
    age_jobs(status=status)
    tasks.sweep()
    assert [pick.auc is not None for pick in game.picks.all()] == [True, True]


@pytest.mark.parametrize("is_first", [True, False])
def test_a_task_delivered_twice_does_its_work_once(game, lost_job, is_first):
    message = lost_job.pk, lost_job.arguments if is_first else None
    tasks.advance_game(*message)
    before = list(game.picks.values())
    tasks.advance_game(*message)
    assert list(game.picks.values()) == before
    assert len(before) == 2


def test_a_job_that_always_fails_stops_and_can_be_retried(game, lost_job, monkeypatch):
    monkeypatch.setattr("game.services.referee.advance_game", lambda game: 1 / 0)
    for _ in range(jobs.MOST_ATTEMPTS):
        age_jobs()
        with pytest.raises(ZeroDivisionError):
            tasks.sweep()
    age_jobs()
    tasks.sweep()
    lost_job.refresh_from_db()
    assert (lost_job.status, lost_job.note) == ("failed", "ZeroDivisionError: division by zero")

    monkeypatch.undo()
    assert jobs.retry(Job.objects.all()) == 1
    assert game.picks.count() == 2


def test_a_failure_at_the_first_message_is_counted_and_tried_again(game, lost_job, monkeypatch):
    monkeypatch.setattr("game.services.referee.advance_game", lambda game: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tasks.advance_game(lost_job.pk, lost_job.arguments)
    assert Job.objects.values_list("status", "attempts").get() == ("queued", 1)

    monkeypatch.undo()
    age_jobs()
    tasks.sweep()
    assert (game.picks.count(), Job.objects.count()) == (2, 0)


def test_a_host_drops_its_copies_of_what_another_has_deleted(settings, tmp_path):
    settings.SCALED, settings.DATA_DIR = True, tmp_path
    names = [default_storage.save(name, ContentFile(b"x")) for name in ("a", "b", "uploads/1/c")]
    copies = [store.local_path(name) for name in names]
    for name in names[1:]:
        default_storage.delete(name)
    store.drop_stale_copies()
    assert [copy.exists() for copy in copies] == [True, False, False]
    default_storage.delete(names[0])
