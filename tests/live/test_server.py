import signal
import sqlite3
import time
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from benchmarks.site import Guest, Server, await_state, manage, send_pick


def query(data_dir, sql):
    with closing(sqlite3.connect(data_dir / "hgf.sqlite3", isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def test_a_killed_server_loses_no_pick_and_the_score_arrives_after_the_restart(server, data_dir):
    guest = Guest(server.url)
    game, board = guest.start("er-status")
    with guest.socket(game) as socket:
        send_pick(socket, board, await_state(socket))
        state = await_state(socket, scored=2)
        # A slow query stalls the worker, so that the kill finds it writing the score.
        stall = "SELECT count(*) FROM game_gene a, game_gene b WHERE a.name < b.name"
        query(data_dir, f"CREATE TRIGGER hold BEFORE UPDATE ON game_pick BEGIN {stall}; END")
        send_pick(socket, board, state)
        acknowledged = await_state(socket, picks=3)
        server.kill()
    query(data_dir, "DROP TRIGGER hold")
    query(data_dir, "UPDATE game_job SET status = 'running'")
    assert query(data_dir, "SELECT turn FROM game_pick WHERE auc IS NULL") == [(2,)]

    with Server(data_dir, server.port), guest.socket(game) as socket:
        state = await_state(socket, scored=4)
    assert state["picks"][:2] == acknowledged["picks"][:2]
    assert state["picks"][2]["gene"] == acknowledged["picks"][2]["gene"]


def test_a_second_start_trains_nothing_and_is_safe_by_default(server, data_dir):
    assert "Training" not in server.output
    assert "/first-researcher/" in server.output
    assert query(data_dir, "SELECT count(*) FROM auth_user") == [(0,)]
    assert (data_dir / "secret-key").stat().st_mode & 0o077 == 0

    opener = build_opener(ProxyHandler({}))
    with pytest.raises(HTTPError, match="404") as missing:
        opener.open(f"{server.url}/static/../secret-key")
    assert b"DEBUG" not in missing.value.read()
    with pytest.raises(HTTPError, match="400"):
        opener.open(Request(server.url, headers={"Host": "elsewhere.example"}))

    second = manage(data_dir, "play", "--port", "0")
    assert second.returncode == 1
    assert "already running" in second.stderr
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(20) == 0


def test_the_starter_studies_hold_the_published_counts(prepared_folder):
    assert query(prepared_folder, "SELECT slug, class_counts FROM game_study") == [
        ("er-status", "[50, 72]"),
        ("breast-outcome", "[82, 73]"),
    ]
    assert query(prepared_folder, "SELECT min(deck_size) FROM game_study") == [(7082,)]


def test_the_server_retrains_on_its_schedule(data_dir):
    with Server(data_dir, HGF_RETRAIN_SECONDS="0.3"):
        played = manage(
            data_dir, "simulate", "--study=er-status", "--strategy=informed", "--games=1"
        )
        assert played.returncode == 0, played.stderr
        deadline = time.monotonic() + 30
        while query(data_dir, "SELECT sum(trained_entries) FROM game_crowdforest") != [(1,)]:
            assert time.monotonic() < deadline
            time.sleep(0.1)
