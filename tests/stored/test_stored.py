"""What an earlier commit stored still opens, and a bad restore changes nothing."""

import base64
import io
import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from benchmarks.site import MANAGE, environment, manage

FIRST = Path(__file__).with_name("1.zip")


def facts(folder):
    command = [sys.executable, "-m", "tests.stored.site", "facts"]
    return json.loads(subprocess.check_output(command, env=environment(folder), cwd=MANAGE.parent))


@pytest.mark.parametrize("backup", sorted(FIRST.parent.glob("*.zip")), ids=lambda path: path.name)
def test_a_stored_site_opens_whole_and_plays_on(backup, tmp_path):
    restored = manage(tmp_path, "restore", str(backup))
    assert restored.returncode == 0, restored.stderr

    assert "new data folder" in manage(tmp_path, "restore", str(backup)).stderr
    found = {name: fact for name, fact in facts(tmp_path).items() if fact != []}
    assert found == json.loads(backup.with_suffix(".json").read_text())
    played = manage(tmp_path, "simulate", "--study=planted", "--strategy=random", "--games=1")
    assert played.returncode == 0, played.stderr


def test_archived_sums_and_signatures_keep_their_values(tmp_path):
    def archived(table, column):
        rows = zipfile.Path(FIRST, f"rows/game_{table}.jsonl").read_text().splitlines()
        cells = [json.loads(row)[column] for row in rows]
        return [np.load(io.BytesIO(base64.b64decode(cell))) for cell in cells if cell]

    assert manage(tmp_path, "restore", str(FIRST)).returncode == 0
    with closing(sqlite3.connect(tmp_path / "hgf.sqlite3")) as site:
        kept = site.execute("SELECT score, signature FROM game_representative").fetchall()
        tallies = site.execute("SELECT tally FROM game_contribution ORDER BY id").fetchall()
    [before] = [one for one in archived("crowdforest", "representatives") if len(one["scores"])]
    assert kept == list(zip(before["scores"], map(bytes, before["signatures"]), strict=True))
    for [tally], old in zip(tallies, archived("contribution", "tally"), strict=True):
        numbers = [old["weight"], *old["votes"].flat, *old["used"], *old["gains"]]
        np.testing.assert_array_equal(np.frombuffer(tally), numbers)


def cut_short(path):
    path.write_bytes(FIRST.read_bytes()[:-100])


def from_a_later_version(path):
    manifest = {"format": 1, "migrations": [["game", "9999_later"]], "secret_key": ""}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))


@pytest.mark.parametrize(
    ("write", "message"),
    [(cut_short, "could not be restored"), (from_a_later_version, "newer version")],
)
def test_a_backup_that_cannot_be_read_is_refused(write, message, tmp_path):
    write(tmp_path / "bad.zip")
    refused = manage(tmp_path / "site", "restore", str(tmp_path / "bad.zip"))
    assert refused.returncode == 1
    assert message in refused.stderr
    assert not list((tmp_path / "site").glob("store/*"))
