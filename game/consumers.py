"""The socket of one seat at one game.

In: {"type": "pick", "turn": 0, "gene": "ESR1"} and {"type": "sync"}.
Out: the whole state, or {"type": "refused", "code", "message"} followed by the state.
"""

import asyncio
import json
import time
from collections import deque
from typing import Any

from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from game import events, limits, visitors
from game.rules import Refusal
from game.selectors import games as selectors
from game.selectors import operations
from game.services import games

LONGEST_MESSAGE = 1024
# A score nearly always comes sooner, and its push then acknowledges the pick as well.
ACKNOWLEDGE_SECONDS = 0.5


def is_from_this_site(headers: dict[bytes, bytes]) -> bool:
    """Channels' own validator ignores ports, and another local site gets our cookie too."""
    host, origin = (headers.get(name, b"").decode("latin-1") for name in (b"host", b"origin"))
    allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return allowed and origin in (f"http://{host}", f"https://{host}")


class GameConsumer(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        self.unacknowledged: dict[int, asyncio.Task] = {}
        self.game_id = self.scope["url_route"]["kwargs"]["game_id"]
        self.seat = await self._seat() if is_from_this_site(dict(self.scope["headers"])) else None
        if self.seat is None:
            await self.close()
            return
        # Channels leaves the groups named here when the socket closes.
        self.groups = [events.seat_group(self.game_id, self.seat)]
        await self.channel_layer.group_add(self.groups[0], self.channel_name)
        await self.accept()
        await self._send_state()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            self._count_message()
            match _parse(text_data):
                case {"type": "pick", "turn": int(turn), "gene": str(gene)} if type(turn) is int:
                    with operations.pick_arriving():
                        await database_sync_to_async(games.take_card)(
                            player_id=self.player_id, game_id=self.game_id, turn=turn, gene=gene
                        )
                    self.unacknowledged[turn] = asyncio.create_task(self._acknowledge())
                case {"type": "sync"}:
                    await database_sync_to_async(games.wake_overdue)(self.game_id)
                    await self._send_state()
                case _:
                    raise Refusal("malformed", "That message was not understood.")
        except Refusal as refusal:
            await self.send_json({"type": "refused", "code": refusal.code, "message": str(refusal)})
            if refusal.code != "too_fast":
                await self._send_state()

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Channels would first tidy the database's thread, so a push would wait behind picks."""
        if message["type"] == "relay":
            state = message["message"]
            for turn in [turn for turn in self.unacknowledged if turn < len(state["picks"])]:
                self.unacknowledged.pop(turn).cancel()
            await self.send_json(state)
        else:
            await getattr(self, get_handler_name(message))(message)

    async def _acknowledge(self) -> None:
        await asyncio.sleep(ACKNOWLEDGE_SECONDS)
        await database_sync_to_async(games.push_state)(self.game_id)

    @database_sync_to_async
    def _seat(self) -> int | None:
        self.player_id = visitors.player_id(self.scope["session"])
        if self.player_id is None or not limits.allows("socket", self.player_id):
            return None
        self.recent: deque[float] = deque(maxlen=settings.RATE_LIMITS["message"][0])
        return selectors.seat_of(self.player_id, self.game_id)

    def _count_message(self) -> None:
        """Counted here and not in the cache, which would add a round trip to every pick."""
        (most, seconds), now = settings.RATE_LIMITS["message"], time.monotonic()
        if len(self.recent) == most and now - self.recent[0] < seconds:
            raise Refusal("too_fast", "That was too fast. Wait a moment, then try again.")
        self.recent.append(now)

    async def _send_state(self) -> None:
        await self.send_json(
            await database_sync_to_async(selectors.game_state)(self.game_id, self.seat)
        )


def _parse(text: str | None) -> Any:
    if text is None or len(text) > LONGEST_MESSAGE:
        return None
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None
