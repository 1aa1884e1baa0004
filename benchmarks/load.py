"""How many players a site holds: real WebSocket clients on loopback, for a bounded time.

Each scripted player starts from the front page, picks about every three seconds, reads the result
and taps Play again. The clients run on the same machine as the site, and take their share of it.
"""

import argparse
import asyncio
import json
import os
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import psutil
from platformdirs import user_cache_dir
from websockets.asyncio.client import connect

from benchmarks.play import HAND, STUDY, YARDSTICK, Timings, fit_yardstick
from benchmarks.site import Guest, Server, next_pick
from hgf.stack import Stack

THINKING_SECONDS = (2.0, 4.0)
# Players arrive over one game's length, so that they do not all finish together.
ARRIVAL_SECONDS = 15
MOST_PLAYERS, MOST_SECONDS = 2000, 600


class Crowd:
    def __init__(self, url: str, seconds: float) -> None:
        self.url, self.waits, self.told_to_wait = url, list[float](), 0
        self.counted_from = time.monotonic() + ARRIVAL_SECONDS
        self.ends = self.counted_from + seconds

    async def gather(self, n_players: int) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(64))
        async with asyncio.timeout(self.ends - time.monotonic() + 90):
            await asyncio.gather(*(self.player(random.Random(seed)) for seed in range(n_players)))

    async def player(self, rng: random.Random) -> None:
        guest = Guest(self.url)
        await asyncio.sleep(rng.uniform(0, ARRIVAL_SECONDS))
        page = await asyncio.to_thread(guest.get, "/")
        while time.monotonic() < self.ends:
            try:
                dealt = await asyncio.to_thread(guest.post, page, f"/play/{STUDY}/")
            except HTTPError as refusal:
                if refusal.code != 503:
                    raise
                self.told_to_wait += 1
                await asyncio.sleep(int(refusal.headers["Retry-After"]))
                continue
            game, board = guest.board_in(dealt)
            if await self.play(guest, game, board, rng):
                page = await asyncio.to_thread(guest.get, f"{game}result/")

    async def play(self, guest: Guest, game: str, board: list[str], rng: random.Random) -> bool:
        async with connect(**guest.socket_options(game), open_timeout=60) as socket:
            state = json.loads(await socket.recv())
            for turn in range(0, 2 * HAND, 2):
                await asyncio.sleep(rng.uniform(*THINKING_SECONDS))
                if (sent := time.monotonic()) > self.ends:
                    return False
                await socket.send(next_pick(board, state))
                while len(state["picks"]) <= turn or state["picks"][turn]["auc"] is None:
                    state = json.loads(await socket.recv())
                if sent > self.counted_from:
                    self.waits.append(time.monotonic() - sent)
                while len(state["picks"]) < turn + 2:
                    state = json.loads(await socket.recv())
            while not state["finished"]:
                state = json.loads(await socket.recv())
        return True


@contextmanager
def site(scaled: bool) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        if scaled:
            with Stack(Path(folder)) as stack:
                stack.start_services()
                stack.start_site(web=2, score=2, batch=1)
                yield stack.url
        else:
            with Server(Path(folder)) as server:
                yield server.url


def idle_share() -> float:
    """Of one core, for all of the site's processes."""
    processes = psutil.Process().children(recursive=True)
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(10)
    return (sum(sum(p.cpu_times()[:2]) for p in processes if p.is_running()) - before) / 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scaled", action="store_true")
    parser.add_argument("--players", type=int, nargs="+", default=[1, 60, 120, 200])
    parser.add_argument("--seconds", type=float, default=30, help="Measured, for each count.")
    options = parser.parse_args()
    if max(options.players) > MOST_PLAYERS or options.seconds > MOST_SECONDS:
        parser.error(f"At most {MOST_PLAYERS} players and {MOST_SECONDS} seconds.")
    os.environ.setdefault("FORESTS_CACHE_DIR", user_cache_dir("forests"))
    os.environ["HGF_GUESTS_AN_ADDRESS"] = str(sum(options.players) + 1000)
    with site(options.scaled) as url:
        print(f"\nIdle: {idle_share():.1%} of a core.\n")
        print("| Players | Picks | Median | 95th percentile | Yardstick | ÷ that | Told to wait |")
        print("|---|---|---|---|---|---|---|")
        for n_players in options.players:
            # A shared machine's speed drifts, so each crowd has its own yardstick.
            timings = Timings()
            for seed in range(8):
                fit_yardstick(timings, seed)
            crowd = Crowd(url, options.seconds)
            asyncio.run(crowd.gather(n_players))
            for seed in range(8):
                fit_yardstick(timings, seed)
            yardstick = np.median(timings.seconds[YARDSTICK])
            median, tail = np.percentile(crowd.waits, [50, 95])
            times = " | ".join(f"{1e3 * seconds:.0f} ms" for seconds in (median, tail, yardstick))
            ratios = f"{median / yardstick:.2f}, {tail / yardstick:.2f}"
            print(
                f"| {n_players} | {len(crowd.waits)} | {times} | {ratios} | {crowd.told_to_wait} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
