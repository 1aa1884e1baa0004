import asyncio
import os
import socket
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.urls import reverse
from filelock import FileLock, Timeout
from uvicorn.supervisors import Multiprocess

from game import events, lanes, warming
from game.consumers import LONGEST_MESSAGE
from game.management.arguments import at_least, require_setup
from game.services import jobs, researchers
from hgf import addresses


class Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # uvicorn keeps both ends of a health check's pipe. If a process died during a check, it
        # would wait out the whole timeout before starting another.
        for process in self.processes:
            process.child_conn.close()
        super().keep_subprocess_alive()


class Command(BaseCommand):
    help = "Prepare the data folder and serve the game."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port.")
        parser.add_argument(
            "--host", default="127.0.0.1", help="0.0.0.0 opens the game to your local network."
        )
        parser.add_argument(
            "--workers", type=at_least(1), default=2, help="Web processes, if scaled."
        )

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        with self.only_server(), self.listen(host, port) as listener, suppress(KeyboardInterrupt):
            hosts = addresses.allowed_hosts(host)
            if settings.SCALED:
                require_setup()
                # Each web process reads the settings afresh.
                os.environ.setdefault("HGF_ALLOWED_HOSTS", ",".join(hosts))
                self.announce(host, listener.getsockname()[1])
                config = self.config("hgf.web_process:application", workers=workers)
                Supervisor(config, sockets=[listener]).run()
                return
            call_command("setup", stdout=self.stdout)
            settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, *hosts]
            import_module("hgf.asgi")
            warming.warm_up(pages=True)
            warming.use_one_core()
            with lanes.running():
                jobs.recover_all()
                self.announce(host, listener.getsockname()[1])
                self.serve(listener)

    def only_server(self) -> AbstractContextManager:
        """Embedded pushes stay within one process, so a second server would miss the first's."""
        if settings.SCALED:
            return nullcontext()
        try:
            return FileLock(settings.DATA_DIR / "server.lock").acquire(blocking=False)
        except Timeout:
            raise CommandError(f"A server is already running on {settings.DATA_DIR}.") from None

    def listen(self, host: str, port: int) -> socket.socket:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            return socket.create_server((host, port), family=family, backlog=2048)
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
            ) from None

    def announce(self, host: str, port: int) -> None:
        urls = [f"http://{name}:{port}" for name in addresses.reachable_hosts(host)]
        if settings.TLS:
            urls = [f"https://{settings.ALLOWED_HOSTS[0]}"]
        self.stdout.write(self.style.SUCCESS(f"\nPlay at {urls[0]}/"))
        for url in urls[1:]:
            self.stdout.write(f"     or {url}/")
        if token := researchers.first_researcher_token():
            link = urls[0] + reverse("first-researcher", args=[token])
            self.stdout.write(f"Create the first researcher (this link works once): {link}")
        self.stdout.write("Stop with Ctrl-C.")
        self.stdout.flush()

    def config(self, application: str, **more: Any) -> uvicorn.Config:
        return uvicorn.Config(
            application,
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws_max_size=4 * LONGEST_MESSAGE,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=3,
            # A process answers no health check while it loads the engine.
            timeout_worker_healthcheck=120,
            **more,
        )

    def serve(self, listener: socket.socket) -> None:
        config = self.config("hgf.asgi:application")
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            events.deliver_on(runner.get_loop())
            try:
                runner.run(uvicorn.Server(config).serve([listener]))
            finally:
                events.deliver_on(None)
