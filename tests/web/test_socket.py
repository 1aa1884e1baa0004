import asyncio
import json

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator

from game import events
from game.routing import sockets
from tests import factories


def talk(game, client, messages=(), origin="http://localhost:8000", host="localhost:8000"):
    """Send each message in turn, and return all that the server said; None if it refused us."""
    cookie = "; ".join(f"{key}={morsel.value}" for key, morsel in client.cookies.items())
    headers = {"origin": origin, "host": host, "cookie": cookie}
    scope = {
        "type": "websocket",
        "path": f"/ws/games/{game.pk}/",
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }

    async def conversation():
        events.deliver_on(asyncio.get_running_loop())
        socket = ApplicationCommunicator(sockets, scope)
        await socket.send_input({"type": "websocket.connect"})
        if (await socket.receive_output(10))["type"] != "websocket.accept":
            return None
        for message in messages:
            await socket.send_input({"type": "websocket.receive", "text": message, "bytes": b""})
        # Its refusal marks the end of the answers to the messages before it.
        await socket.send_input({"type": "websocket.receive", "text": pick(99, "")})
        heard = []
        while not heard or heard[-1].get("code") != "out_of_turn":
            heard.append(json.loads((await socket.receive_output(30))["text"]))
        heard.pop()
        while not await socket.receive_nothing():
            heard.append(json.loads((await socket.receive_output())["text"]))
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait()
        return heard

    try:
        return async_to_sync(conversation)()
    finally:
        events.deliver_on(None)


def pick(turn, gene):
    return json.dumps({"type": "pick", "turn": turn, "gene": gene})


def test_a_pick_is_scored_and_answered_by_a_push(game, player, client):
    heard = talk(game, factories.sign_in(client, player), [pick(0, game.board[0])])
    assert [[p["auc"] is not None for p in state["picks"]] for state in heard[:2]] == [
        [],
        [True, True],
    ]
    assert talk(game, client)[0]["picks"] == heard[1]["picks"]


def test_a_pick_whose_score_is_late_is_acknowledged(game, player, client, no_worker, monkeypatch):
    monkeypatch.setattr("game.consumers.ACKNOWLEDGE_SECONDS", 0)
    heard = talk(game, factories.sign_in(client, player), [pick(0, game.board[0])])
    # The first state comes on connecting, and one follows the refusal that ends the talk.
    assert [[p["auc"] for p in state["picks"]] for state in heard] == [[], [None], [None]]


def test_a_repeated_message_is_refused(game, player, client):
    heard = talk(game, factories.sign_in(client, player), [pick(0, game.board[0])] * 2)
    assert [message["code"] for message in heard if "code" in message] == ["repeated"]
    assert game.picks.count() == 2


def test_malformed_messages_are_refused(game, player, client):
    gene = game.board[0]
    bad = ["", "{", "[]", "[" * 1000, None, pick("0", gene), pick(False, gene), pick(0, [gene])]
    bad.append(pick(0, gene) + " " * 2000)
    heard = talk(game, factories.sign_in(client, player), bad)
    assert [message["code"] for message in heard if "code" in message] == ["malformed"] * len(bad)
    assert not game.picks.exists()


def test_strangers_cannot_connect(game, outsider, client):
    assert talk(game, client) is None
    assert talk(game, factories.sign_in(client, outsider)) is None


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://elsewhere.example"},
        {"origin": "http://localhost:9000"},
        {"origin": ""},
        {"origin": "http://elsewhere.example", "host": "elsewhere.example"},
    ],
)
def test_another_site_cannot_use_the_players_cookie(game, player, client, headers):
    assert talk(game, factories.sign_in(client, player), **headers) is None
