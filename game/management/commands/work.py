import logging
import os
import socket
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from game import lanes, warming
from game.models import Job
from hgf.celery import app as celery_app

logger = logging.getLogger("game")


class Command(BaseCommand):
    help = "Run one process of a scaled site: a worker on one queue, or the schedule."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", choices=[*Job.Queue.values, "beat"])

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        if not settings.SCALED:
            raise CommandError("Set DATABASE_URL and REDIS_URL. An embedded site needs no worker.")
        lanes.use_broker()
        if role != "beat":
            warming.warm_up(pages=False)
        if role == Job.Queue.BATCH:
            lanes.lower_priority()
        else:
            warming.use_one_core()
        logger.info("%s is ready", role)
        if role == "beat":
            celery_app.Beat(schedule=str(settings.DATA_DIR / "beat-schedule"), quiet=True).run()
            return
        # One task at a time in this very process, so nothing forks.
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        name = f"{role}-{os.getpid()}@{socket.gethostname()}"
        celery_app.worker_main(
            ["--quiet", "worker", "--pool=solo", f"--queues={role}", f"--hostname={name}", *quiet]
        )
